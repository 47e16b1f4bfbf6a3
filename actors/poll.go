package actors

import (
	"slices"

	"github.com/streamsim/streamsim/actors/internal/stack"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// Polling keeps the polling loops of one execution finite. Such a loop has
// executions of every length, so a thread that repeats a poll too often is parked
// until the answer changes.
//
// But the loop may give up, or be no polling loop at all. So the thread is also
// given a grace: more repeats, which share one step and so add nothing to the
// search. Whether that grace was long enough is for a [Probe] to find out. A loop
// that ends within it is listed, so that the search can ask for [SteppedPolls].
//
// A thread's streak of polls goes through these states. It starts again from the
// first whenever an answer changes, and ends when the thread does anything else.
//
//	counting  each poll is a step, until one has failed as often as the bound allows
//	graced    repeats share a step, until the grace is spent (a query may skip this)
//	parked    the thread waits for the answer to change
//	idle      nothing else could move, so it has another grace, and is then parked again
//
// A busy streak, which takes other steps between its polls, has no grace. When it
// is idle it gets some leeway of ordinary steps instead.
type Polling struct {
	w       *World
	resumes int          // of parked threads, since anything last changed
	last    scheduler.ID // the thread that was resumed last
	probe   *prober      // once the probe has met its loop
}

// idleResumes is how often parked threads get another grace, with nothing else
// to run, before their polling counts as a deadlock. However many they are, each
// gets idleResumesEach, which outlasts any loop that a search follows to its end.
const idleResumes, idleResumesEach = 2000, 1010

// BeforePoll is called before the step of each query or load. It may park the thread.
func (b *Polling) BeforePoll(handle uint64) {
	w, t := b.w, b.w.current
	if t.polls == nil && w.PollBound != 1 || w.PollBound == 0 || w.Live || w.InsideWork() {
		return
	}
	if b.probe != nil {
		b.probe.beforePoll(t, handle)
		return
	}
	s := t.streak()
	p := s.find(handle)
	if p == nil {
		// Taking the stack is slow, so it waits for the second poll unless that one is bounded.
		if w.PollBound == 1 {
			b.comesFromNewSite(t, new(poll))
		}
		return
	}
	if b.comesFromNewSite(t, p) {
		return
	}
	if s.grace == 0 && s.isOver(p, w.PollBound) && !b.isStepped(t, p) {
		b.holdBack(s, p)
	}
	if s.grace > 0 {
		s.spend(p, w.PollGrace)
	}
}

func (t *Thread) streak() *streak {
	if t.polls == nil {
		t.polls = new(streak)
	}
	return t.polls
}

// comesFromNewSite reports whether a poll is from a call stack that its streak has
// not seen. It then repeats nothing. If its handle was in a loop, that loop is over.
func (b *Polling) comesFromNewSite(t *Thread, p *poll) bool {
	if b.w.Version == 1 {
		return false
	}
	sites, stacks, site := t.polls.sites, t.polls.stacks, t.pollSite(&b.w.sites)
	inLoop := p.located && t.polls.isHeld()
	p.located = true
	if slices.Contains(sites, site) {
		return false
	}
	if inLoop {
		b.endStreak(t)
	} else {
		b.pollsSomethingNew(t)
	}
	t.streak().sites = append(sites, site)
	if b.w.LoopStacks {
		t.polls.stacks = append(stacks, b.w.sites.Frames())
	}
	return true
}

// pollSite identifies the place in the program that the thread is calling from.
func (t *Thread) pollSite(sites *stack.Table) uint64 {
	if t.Site != nil {
		return t.Site.Hash()
	}
	return sites.Hash()
}

// beforeStep moves a thread's streak on by the step that the thread is about to
// take. It reports whether that is to share the thread's current step instead.
func (b *Polling) beforeStep(t *Thread, op trace.Op) bool {
	if b.w.InsideWork() || b.w.stopped {
		return false
	}
	if b.probe != nil {
		return b.probe.beforeStep(t, op)
	}
	s := t.polls
	joins := s.open && (s.joining && isPoll(op) || s.grace > 0 && op == trace.OpInspect)
	s.open, s.joining = isPoll(op), false
	switch {
	case joins && op == trace.OpInspect:
		s.grace--
		s.inspected = true
	case op == trace.OpChoose:
		s.grace = 0
	case s.open:
	case b.allowsBusy() && mayBeInLoop(op) && (s.busy || !s.isHeld()):
		s.busy = true
	default:
		b.endStreak(t)
	}
	if joins {
		s.shared = true
		b.w.Journal.Varies()
		b.w.end.SharedPolls++
	}
	return joins
}

func (b *Polling) allowsBusy() bool { return b.w.Version > 1 && !b.w.PlainPollsOnly && !b.w.Live }

// PollsLocks reports whether taking a lock again and again can count as polling it.
func (b *Polling) PollsLocks() bool { return b.w.PollBound > 0 && b.allowsBusy() }

// Polled reports whether the current thread has polled a handle since it last changed anything.
func (b *Polling) Polled(handle uint64) bool {
	s := b.w.current.polls
	return s != nil && s.find(handle) != nil
}

func (b *Polling) endStreak(t *Thread) {
	if b.probe != nil {
		b.probe.leaves(t)
	}
	b.noteFinite(t)
	s, end := t.polls, &b.w.end
	if s.idle {
		// It was not waiting after all, and others' steps were never tried after its next.
		end.ParkedNeedlessly = end.ParkedNeedlessly || s.graced || s.busy
		end.BusyLoopEnded = end.BusyLoopEnded || s.busy
		b.resumes = 0
	}
	t.polls = nil
}

// holdBack gives a streak its grace, or parks it until one of the things that it
// polls, which the strategy chooses, changes.
func (b *Polling) holdBack(s *streak, p *poll) {
	w := b.w
	w.end.Parked = true
	if s.leeway > 0 {
		s.leeway--
		return
	}
	if s.awaits == nil {
		if !s.graced && !s.busy && (p.load || w.Choose("go on polling", func() int { return 2 }) == 1) {
			s.grant(w.PollGrace)
			s.graced = true
			b.describeGraced(w.current, p)
			return
		}
		if (s.graced || s.busy) && b.noteLoop(s, p) {
			return
		}
		s.awaits = b.chooseAwaited(s.failing(p.load))
	}
	if b.park(s.awaits) {
		*s = streak{sites: s.sites, stacks: s.stacks}
		return
	}
	if !s.idle && w.SleepsEndlessly != nil && w.Version > 1 && w.current.Site == nil {
		s.sleepsEndlessly = w.SleepsEndlessly(w.sites.Frames())
	}
	s.idle, s.open = true, false
	if s.busy {
		// Its steps are real ones, so the step limit ends it before it counts as a deadlock.
		s.leeway = 1 << min(s.leeways, 30)
		s.leeways++
	} else {
		s.grant(w.PollGrace)
	}
}

func (b *Polling) chooseAwaited(failing []poll) []*Point {
	if len(failing) == 1 {
		return failing[0].points
	}
	return failing[b.w.Choose("which poll succeeds", func() int { return len(failing) })].points
}

// Wait parks the current thread ahead of a query, so that the query does not fail.
// It returns false if the thread was resumed because nothing else could move.
func (b *Polling) Wait(points []*Point) bool {
	return len(points) == 0 || b.park(points)
}

// park holds the current thread back until the points are reached, or until
// nothing else can move, and reports which. It orders nothing.
func (b *Polling) park(points []*Point) (reached bool) {
	w, t := b.w, b.w.current
	t.parked = true
	w.block(t, trace.OpQuery, points)
	w.begin(t, trace.OpPark, trace.Return)
	reached, t.waited = t.parked, true
	if reached {
		b.resumes = 0
	} else {
		w.Journal.Has(scheduler.Idle)
	}
	for _, p := range t.BlockedOn {
		w.roster.FollowPoint(&t.Agent, p, trace.EdgeHeld)
	}
	t.parked, t.BlockedOn = false, t.BlockedOn[:0]
	return reached
}

// resumeOne wakes a parked thread, each in turn, since it may give up polling.
// It is for when nothing else can move, and reports whether it woke one.
func (b *Polling) resumeOne() bool {
	var next *Thread
	allowed := 0
	for _, t := range b.w.threads {
		if !t.parked {
			continue
		}
		if b.w.Version > 1 {
			allowed += idleResumesEach
		}
		// Unsigned subtraction wraps round to the lowest id after the highest.
		if next == nil || t.ID-b.last-1 < next.ID-b.last-1 {
			next = t
		}
	}
	if next == nil || b.resumes >= max(allowed, idleResumes) || b.onlySleepersAreLeft() {
		return false
	}
	b.resumes, b.last = b.resumes+1, next.ID
	next.parked = false
	next.GiveUp()
	b.w.roster.Enable(&next.Agent)
	return true
}

// onlySleepersAreLeft reports whether more rounds would take real time, and could end no loop.
// Each parked thread must first have had its turn to see that nothing has changed.
func (b *Polling) onlySleepersAreLeft() bool {
	if b.resumes < 2*len(b.w.threads) {
		return false
	}
	for _, t := range b.w.threads {
		if t.parked && (t.polls == nil || !t.polls.sleepsEndlessly) {
			return false
		}
	}
	return true
}

// Reached reports, in the current step, whether all the points have been reached.
func (b *Polling) Reached(points []*Point) bool {
	b.w.Journal.Varies()
	ready := true
	for _, p := range points {
		b.w.Journal.Touch(p.Object, false)
		ready = ready && p.Reached()
	}
	return ready
}

// Query is Reached for a handle's points. Success orders the thread after them (A9).
func (b *Polling) Query(handle uint64, points []*Point) bool {
	w, t := b.w, b.w.current
	ready := b.Reached(points)
	if b.probe != nil && t == b.probe.thread && handle == b.probe.awaited {
		ready = false // the work may have ended since the last round, but it need not have
	}
	if step := w.Journal.Step(); step != nil {
		step.Ready = ready
	}
	switch {
	case ready:
		t.waited = true
		for _, p := range points {
			done := p.Mark()
			w.roster.Learn(&t.Agent, &done, trace.EdgeQuery)
		}
		if t.polls != nil {
			b.count(handle, nil, false)
		}
	case w.Live:
		w.LiveRun.Advance()
	case w.PollBound > 0:
		b.count(handle, points, false)
	}
	return ready
}

// Loaded notes that the current step has loaded something whose next change
// reaches a point. In a live run, a repeat lets the devices move.
func (b *Polling) Loaded(handle uint64, changes *Point) {
	w := b.w
	if w.PollBound == 0 && !w.Live {
		return
	}
	failures := b.count(handle, []*Point{changes}, true)
	if w.Live && failures > 1 {
		w.LiveRun.Advance()
	}
	if w.Probe != nil && b.probe == nil {
		b.probeEarly(handle)
	}
}

func (b *Polling) count(handle uint64, points []*Point, load bool) (failures int) {
	t := b.w.current
	if t.polls == nil {
		t.polls = &streak{open: true}
	}
	if t.polls.graced && t.polls.find(handle) == nil {
		b.pollsSomethingNew(t)
	}
	failures, changed := t.polls.count(handle, points, load)
	if changed {
		b.resumes = 0
	}
	if changed && b.probe != nil {
		b.probe.answerChanged(t, handle)
	}
	return failures
}
