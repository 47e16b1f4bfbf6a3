package api

import (
	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// lockWaits lets the loops that only look at what a mutex guards wait for it to change; see [actors.Rules.LockWaits].
// Every step that uses its sections writes the mutex's state, so the search orders them all.
type lockWaits struct {
	sections changes // the ends of those that may have changed something
	looker   *Host   // the holder, if its section only looks
	used     bool
	retakes  int // how often a thread has asked for the mutex straight after an unlock
}

// A lockRound is a thread's latest round of such a loop.
type lockRound struct {
	mutex       *Mutex
	steps       int           // of the thread, once it had the lock
	nextSection *actors.Point // the first end of a section that may have changed something since
}

// seekEvery spaces out the looks at the call stack, which are slow. It is prime, so that it does not keep in step with a loop.
const seekEvery = 7

// lockInWait is Lock for a round of such a loop, and reports whether this is one.
func (m *Mutex) lockInWait(h *Host) bool {
	w := m.run.w
	if !w.LockWaits {
		m.waits.seek(w, h)
		return false
	}
	found, known := w.Polling.AtLockWait()
	if !found {
		return false
	}
	m.waits.used = true
	m.checkVisits()
	last := &h.more().lockRound
	onlyUnlocked := known && last.mutex == m && h.steps == last.steps+1
	if onlyUnlocked {
		w.Polling.AwaitSection(last.nextSection)
		m.run.current = h
	}
	if known && !onlyUnlocked {
		// The loop has begun again, or its rounds take steps that the source does not show and that it may be polling.
		w.Polling.LeaveLockWait()
		m.polls.lock(h, &m.object)
		m.take(h)
	} else {
		m.step(h, trace.OpLock, mutexQueue)
		m.take(h)
		m.waits.looker = h
	}
	*last = lockRound{m, h.steps, m.waits.sections.point(&m.object, "mutex")}
	return true
}

// seek looks for such a loop now and then, while the rules have none.
func (l *lockWaits) seek(w *actors.World, h *Host) {
	if h.steps != h.unlockedAt {
		return
	}
	l.retakes++
	if l.retakes%seekEvery == 0 {
		w.Polling.SeekLockWait()
	}
}

// endSection wakes the loops, unless the section was only a round of one.
func (l *lockWaits) endSection(w *actors.World, h *Host) {
	if l.looker != h || !w.Polling.UnlocksDirectly() {
		l.sections.happen(w)
	}
	l.looker, h.unlockedAt = nil, h.steps
}
