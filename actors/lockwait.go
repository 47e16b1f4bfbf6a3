package actors

// A lock wait is a loop that takes a mutex, only looks at what that guards, and goes round
// until it likes what it sees; see [Config.IsLockWait]. Its sections change nothing. So after
// one round it can wait for a section of another kind, and two such loops do not wake each other.

// A lockWait is what a thread keeps of its latest such loop.
type lockWait struct {
	site     uint64
	depth    int    // of the call of Lock, in the program's frames
	patience int    // how often it stays parked though nothing else can move, before it has another round
	unmet    *Point // what it was waiting for, if its latest round came only because nothing else could move
}

// SeekLockWait ends the execution if the current call of Lock is that of a lock wait, so that the search
// can start again with [Rules.LockWaits]. Two such loops could otherwise go on up to the step limit.
func (b *Polling) SeekLockWait() {
	w := b.w
	if _, _, found := b.findLockWait(w.Log != nil); found {
		w.Shortcuts.NeedsLockWaits, w.aborted = true, true
		w.stop()
	}
}

func (b *Polling) findLockWait(wanted bool) (site uint64, depth int, found bool) {
	w := b.w
	if !wanted || w.IsLockWait == nil || w.PollBound == 0 || w.current.Site != nil {
		return 0, 0, false
	}
	site, depth = w.sites.HashAndDepth()
	return site, depth, w.IsLockWait(site, w.sites.Frames)
}

// AtLockWait reports whether the current call of Lock is that of a lock wait, and if so whether the thread's latest was the same.
func (b *Polling) AtLockWait() (found, known bool) {
	w, t := b.w, b.w.current
	site, depth, found := b.findLockWait(w.LockWaits)
	if !found || t.lockWait.site == site {
		return found, found
	}
	b.LeaveLockWait()
	t.lockWait = lockWait{site: site, depth: depth}
	return true, false
}

// UnlocksDirectly reports whether a lock wait's call of Unlock is from the loop itself, and not
// from an Unlock of the program's own, which may change something.
func (b *Polling) UnlocksDirectly() bool {
	_, depth := b.w.sites.HashAndDepth()
	return depth == b.w.current.lockWait.depth
}

// AwaitSection parks a lock wait until a section that may have changed something has ended.
// If none can, the loop still gets a round now and then, in case it reads what its mutex does not guard.
func (b *Polling) AwaitSection(ended *Point) {
	wait := &b.w.current.lockWait
	wait.unmet = nil
	for range wait.patience + 1 {
		if b.park([]*Point{ended}) {
			return
		}
	}
	wait.patience, wait.unmet = 2*wait.patience+1, ended
}

// LeaveLockWait is for when the current thread has left its lock wait. If no section
// has ended that loop, it was parked for no reason, and the search has left out orders.
func (b *Polling) LeaveLockWait() {
	if unmet := b.w.current.lockWait.unmet; unmet != nil && !unmet.Reached() {
		b.w.end.ParkedNeedlessly = true
	}
}
