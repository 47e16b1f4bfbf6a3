package api

import (
	"time"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A Semaphore counts units. A wait takes the oldest unit, and is ordered after
// the one post that gave it. The initial units order nothing.
type Semaphore struct {
	object
	initial int             // how many of those are left
	posts   []*actors.Point // that no wait has taken
	waits   []*actors.Point // that no post has ended
	changes changes
}

// The parts of a semaphore, for the search. A post does not conflict with a plain wait.
const (
	semaphorePosts = iota
	semaphoreWaits
)

// NewSemaphore returns a semaphore with some units. It takes [Named].
func NewSemaphore(h *Host, units int, opts ...Option) *Semaphore {
	o, _ := newObject(h, "NewSemaphore", opts, optNamed)
	if units < 0 {
		panic(misused("NewSemaphore", ErrInvalidValue, "it has %d units", units))
	}
	return &Semaphore{object: o, initial: units}
}

func (s *Semaphore) owner() *run {
	if s == nil {
		return nil
	}
	return s.run
}

// Post adds a unit.
func (s *Semaphore) Post() {
	h := s.owner().enter("Semaphore.Post")
	defer h.leave()
	s.step(h, trace.OpSignal, semaphorePosts)
	if len(s.waits) > 0 {
		s.run.w.Reach(s.waits[0])
		s.waits = s.waits[1:]
	} else {
		s.posts = append(s.posts, s.run.now())
	}
	s.changes.happen(s.run.w)
}

// Wait blocks until it can take a unit.
func (s *Semaphore) Wait() {
	h := s.owner().enter("Semaphore.Wait")
	defer h.leave()
	s.step(h, trace.OpAwait, semaphoreWaits)
	s.take(h)
}

func (s *Semaphore) take(h *Host) {
	s.changes.happen(s.run.w)
	var post *actors.Point
	switch {
	case s.initial > 0:
		s.initial--
	case len(s.posts) > 0:
		post, s.posts = s.posts[0], s.posts[1:]
	default:
		post = s.run.w.NewPoint(awaited{"a post of semaphore", &s.object})
		s.waits = append(s.waits, post)
	}
	h.awaitIfAny(trace.OpAwait, post)
}

func (s *Semaphore) units() int {
	s.run.w.Journal.Touch(s.id+semaphorePosts, false)
	s.run.w.Journal.Touch(s.id+semaphoreWaits, false)
	return s.initial + len(s.posts)
}

func (s *Semaphore) attempt(h *Host) attempt {
	return attempt{&s.object, "semaphore", &s.changes, func() bool {
		if s.units() == 0 {
			return false
		}
		s.run.w.Journal.Touch(s.id+semaphoreWaits, true)
		s.run.w.Changed()
		s.take(h)
		return true
	}}
}

// TryWait takes a unit if there is one, and reports whether there was.
func (s *Semaphore) TryWait() bool {
	h := s.owner().enter("Semaphore.TryWait")
	defer h.leave()
	return s.attempt(h).once(h)
}

// WaitWithin is Wait with a time limit, and reports whether it took a unit.
func (s *Semaphore) WaitWithin(limit time.Duration) bool {
	h := s.owner().enter("Semaphore.WaitWithin")
	defer h.leave()
	return s.attempt(h).within(h, trace.OpAwait, limit)
}

// Units returns how many units there are. It orders nothing.
func (s *Semaphore) Units() int {
	h := s.owner().enter("Semaphore.Units")
	defer h.leave()
	h.beforePoll(s.id)
	s.look(h, trace.OpLoad, semaphorePosts)
	units := s.units()
	h.pollFailed(&s.object, "semaphore", &s.changes)
	return units
}
