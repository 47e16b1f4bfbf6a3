package actors

import (
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// A polling loop has executions of every length, so a thread that repeats a
// poll too often is parked until the answer changes. But it may be in a loop
// that gives up, or in no loop at all. So it is also given a grace: more repeats,
// which share one step and so add nothing to the search.
const (
	gracePolls = 100
	// loadsPerQuery scales the poll bound for loads, which plain code repeats more.
	loadsPerQuery = 4
	// idleResumes is how often parked threads get another grace, with nothing else
	// to run, before their polling counts as a deadlock.
	idleResumes = 2000
)

// A streak is the queries and loads of a thread since it last did anything else.
type streak struct {
	polls  []poll
	places map[uint64]int // indexes into polls, by handle
	stall
	open    bool // its latest step is a poll's
	joining bool // and the next poll is to share it
}

// A stall is what has become of a streak since an answer last changed.
type stall struct {
	grace  int      // loads and inspections left before the next query
	graced bool     // it has had one before being parked
	awaits []*Point // what it is parked on, once that is chosen
	idle   bool     // it has been resumed only because nothing else could move
}

type poll struct {
	points   []*Point // that would change the answer
	failures int
	repeats  int // of a query, in the current grace
	load     bool
	handles  int // how many the streak had when a load was last counted
}

// Polling keeps the polling loops of one execution finite.
type Polling struct {
	w       *World
	resumes int
	last    scheduler.ID
}

func isPoll(op trace.Op) bool {
	return op == trace.OpQuery || op == trace.OpLoad || op == trace.OpElapsed || op == trace.OpInspect
}

// sharesStep reports whether a thread with a streak goes on in its current step.
func (b *Polling) sharesStep(t *Thread, op trace.Op) bool {
	w := b.w
	if w.InsideWork() || w.stopped {
		return false
	}
	s := t.polls
	joins := s.open && (s.joining && isPoll(op) || s.grace > 0 && op == trace.OpInspect)
	s.open, s.joining = isPoll(op), false
	switch {
	case joins && op == trace.OpInspect:
		s.grace--
	case op == trace.OpChoose:
		s.grace = 0
	case !s.open:
		b.endStreak(t)
	}
	if joins {
		w.Journal.Varies()
	}
	return joins
}

func (b *Polling) endStreak(t *Thread) {
	w := b.w
	if s := t.polls; s.idle {
		// It was not waiting after all, and others' steps were never tried after its next.
		w.end.Misparked = w.end.Misparked || s.graced
		b.resumes = 0
	}
	t.polls = nil
}

// BeforePoll is called before the step of each query or load. It may park the thread.
func (b *Polling) BeforePoll(handle uint64) {
	w := b.w
	s := w.current.polls
	if s == nil || w.Live || w.InsideWork() {
		return
	}
	i, repeated := s.places[handle]
	if !repeated {
		return
	}
	p := &s.polls[i]
	if s.grace == 0 && s.isOver(p, w.PollBound) {
		b.bound(s, p.load)
	}
	if s.grace > 0 {
		s.spend(p)
	}
}

func (s *streak) grant() {
	s.grace = gracePolls
	for i := range s.polls {
		s.polls[i].repeats = 0
	}
}

// spend counts a repeat against the grace. Each query has all of it, however
// much else its loop does, as a layer does when it loads its own state first.
func (s *streak) spend(p *poll) {
	s.joining = true
	if p.load {
		s.grace--
	} else if p.repeats++; p.repeats < gracePolls {
		s.grace = gracePolls
	} else {
		s.grace = 0
	}
}

func (s *streak) isOver(p *poll, bound int) bool {
	if p.load {
		return p.handles == len(s.polls) && p.failures/loadsPerQuery >= bound
	}
	return p.failures >= bound
}

// bound gives a streak its grace, or parks it until one of the things that it
// polls, which the strategy chooses, changes.
func (b *Polling) bound(s *streak, load bool) {
	w := b.w
	t := w.current
	w.end.Parked = true
	if s.awaits == nil {
		if !s.graced && (load || w.Choose("go on polling", func() int { return 2 }) == 1) {
			s.grant()
			s.graced = true
			return
		}
		failing := slices.DeleteFunc(slices.Clone(s.polls), func(p poll) bool {
			return p.failures == 0 || p.load && (!load || p.failures < 2)
		})
		chosen := 0
		if len(failing) > 1 {
			chosen = w.Choose("which poll succeeds", func() int { return len(failing) })
		}
		s.awaits = failing[chosen].points
	}
	if b.park(t, s.awaits) {
		*s, b.resumes = streak{places: map[uint64]int{}}, 0
	} else {
		s.grant()
		s.idle, s.open = true, false
	}
}

// park holds a thread back until the points are reached, or until nothing else
// can move, and reports which. It orders nothing.
func (b *Polling) park(t *Thread, points []*Point) (reached bool) {
	w := b.w
	t.parked = true
	w.block(t, trace.OpQuery, points)
	w.begin(t, trace.OpPark, trace.Return)
	if reached = t.parked; !reached && w.Log != nil {
		w.Log.Has(scheduler.Idle)
	}
	for _, p := range t.BlockedOn {
		w.roster.FollowPoint(&t.Agent, p, trace.EdgeHeld)
	}
	t.parked, t.BlockedOn = false, t.BlockedOn[:0]
	return reached
}

// Reached reports, in the current step, whether all the points have been reached.
func (b *Polling) Reached(points []*Point) bool {
	w := b.w
	w.Journal.Varies()
	ready := true
	for _, p := range points {
		w.Journal.Touch(p.Object, false)
		ready = ready && p.Reached()
	}
	return ready
}

// Query is Reached for a handle's points. Success orders the thread after them (A9).
func (b *Polling) Query(handle uint64, points []*Point) bool {
	w := b.w
	t, ready := w.current, b.Reached(points)
	if step := w.Journal.Step(); step != nil {
		step.Ready = ready
	}
	switch {
	case ready:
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

// Loaded notes that the current step has loaded a variable, whose next store
// reaches a point. In a live run, a repeat lets the devices move.
func (b *Polling) Loaded(handle uint64, changes *Point) {
	w := b.w
	if (w.PollBound > 0 || w.Live) && b.count(handle, []*Point{changes}, true) > 1 && w.Live {
		w.LiveRun.Advance()
	}
}

// count notes a poll that waits for the points, or for none if it has succeeded.
// It returns how often in a row it has failed.
func (b *Polling) count(handle uint64, points []*Point, load bool) int {
	w := b.w
	t := w.current
	if t.polls == nil {
		t.polls = &streak{places: map[uint64]int{}, open: true}
	}
	s := t.polls
	i, repeated := s.places[handle]
	if !repeated {
		i, s.polls = len(s.polls), append(s.polls, poll{load: load})
		s.places[handle] = i
	}
	p := &s.polls[i]
	if !slices.Equal(p.points, points) {
		if p.points, p.failures = slices.Clone(points), 0; repeated {
			s.progress(load)
			b.resumes = 0
		}
	}
	if load && p.handles != len(s.polls) {
		// A thread that keeps polling new things is not going round a loop yet.
		p.handles, p.failures = len(s.polls), 0
	}
	if len(points) > 0 {
		p.failures++
	}
	return p.failures
}

// progress notes that an answer has changed. A new value starts the count of every load afresh.
func (s *streak) progress(stored bool) {
	s.stall = stall{}
	for i := 0; stored && i < len(s.polls); i++ {
		if s.polls[i].load {
			s.polls[i].failures = 0
		}
	}
}

// resumeOne wakes a parked thread, each in turn, since it may give up polling.
func (b *Polling) resumeOne() bool {
	w := b.w
	var next *Thread
	for _, t := range w.threads {
		// Unsigned subtraction wraps round to the lowest id after the highest.
		if t.parked && (next == nil || t.ID-b.last-1 < next.ID-b.last-1) {
			next = t
		}
	}
	if next == nil || b.resumes == idleResumes {
		return false
	}
	b.resumes, b.last = b.resumes+1, next.ID
	next.parked = false
	next.GiveUp()
	w.roster.Enable(&next.Agent)
	return true
}
