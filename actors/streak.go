package actors

import (
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
)

// A streak is a thread's polls since it last changed anything. A poll is a query,
// a load or a repeated lock. It repeats an earlier one if it comes from the same call stack and
// gets the same answer.
type streak struct {
	polls   []poll
	indexes map[uint64]int // into polls, by handle, once there are many
	sites   []uint64       // the call stacks that polls have been repeated from
	stacks  [][]Frame      // the same, if [Config.LoopStacks] asks for them
	hold

	// busy means that other steps have come between the polls, such as taking a
	// lock. Those cannot share a step, so the streak gets no grace.
	busy    bool
	open    bool // its latest step is a poll's
	joining bool // and the next poll is to share that step
}

// A hold is what has become of a streak since an answer last changed.
type hold struct {
	grace  int      // loads and inspections left before the next query
	graced bool     // it has had a grace before being parked
	awaits []*Point // what it is parked on, once that is chosen
	idle   bool     // it has been resumed only because nothing else could move

	gracedLoop *Loop // where its first grace began, if the execution lists loops
	shared     bool  // some call has shared a step
	inspected  bool  // and one of those was no poll, but an inspection

	sleepsEndlessly bool // see [Config.SleepsEndlessly]

	// leeway is the polls that a busy streak may still make. It doubles each time that it is given.
	leeway, leeways int
}

// A poll is what a streak knows of one handle.
type poll struct {
	handle   uint64
	points   []*Point // that would change the answer
	failures int
	repeats  int // of a query, in the current grace
	load     bool
	located  bool // its call stack is among the streak's sites
	handles  int  // how many the streak had when a load was last counted
}

// loadsPerQuery scales the poll bound for loads, which plain code repeats more.
const loadsPerQuery = 4

// fewPolls is how many handles a streak looks through before it keeps an index.
const fewPolls = 8

func isPoll(op trace.Op) bool {
	return op == trace.OpQuery || op == trace.OpLoad || op == trace.OpTry || op == trace.OpElapsed || op == trace.OpInspect
}

// mayBeInLoop reports whether an operation can be part of a polling loop, though it is no poll.
func mayBeInLoop(op trace.Op) bool {
	return op == trace.OpLock || op == trace.OpUnlock || op == trace.OpAccess
}

// find returns the streak's poll of a handle, or nil.
func (s *streak) find(handle uint64) *poll {
	if s.indexes != nil {
		i, known := s.indexes[handle]
		if !known {
			return nil
		}
		return &s.polls[i]
	}
	for i := range s.polls {
		if s.polls[i].handle == handle {
			return &s.polls[i]
		}
	}
	return nil
}

func (s *streak) add(handle uint64, load bool) *poll {
	s.polls = append(s.polls, poll{handle: handle, load: load})
	if s.indexes == nil && len(s.polls) > fewPolls {
		s.indexes = map[uint64]int{}
	}
	for i := len(s.indexes); s.indexes != nil && i < len(s.polls); i++ {
		s.indexes[s.polls[i].handle] = i
	}
	return &s.polls[len(s.polls)-1]
}

// count notes a poll that waits for the points, or for none if it has succeeded.
// It returns how often in a row it has failed, and whether its answer has changed.
func (s *streak) count(handle uint64, points []*Point, load bool) (failures int, changed bool) {
	p := s.find(handle)
	if p == nil {
		p = s.add(handle, load)
		p.points = slices.Clone(points)
	} else if !slices.Equal(p.points, points) {
		p.points, p.failures, changed = slices.Clone(points), 0, true
		s.progress(load)
	}
	if load && p.handles != len(s.polls) {
		// A thread that keeps polling new things is not going round a loop yet.
		p.handles, p.failures = len(s.polls), 0
	}
	if len(points) > 0 {
		p.failures++
	}
	return p.failures, changed
}

// progress notes that an answer has changed. A new value starts the count of every load afresh.
func (s *streak) progress(stored bool) {
	s.hold = hold{}
	for i := 0; stored && i < len(s.polls); i++ {
		if s.polls[i].load {
			s.polls[i].failures = 0
		}
	}
}

// isOver reports whether a poll has failed as often as the bound allows.
func (s *streak) isOver(p *poll, bound int) bool {
	if p.load {
		return p.handles == len(s.polls) && p.failures/loadsPerQuery >= bound
	}
	return p.failures >= bound
}

// isHeld reports whether the bound has treated the streak as a loop.
func (s *streak) isHeld() bool { return s.graced || s.awaits != nil }

// inFirstGrace reports whether the streak has been given a grace, and has not been parked since.
func (s *streak) inFirstGrace() bool { return s.graced && s.awaits == nil }

// failing returns the polls that a parked thread could be waiting on.
func (s *streak) failing(loadsToo bool) []poll {
	return slices.DeleteFunc(slices.Clone(s.polls), func(p poll) bool {
		return p.failures == 0 || p.load && (!loadsToo || p.failures < 2)
	})
}

func (s *streak) grant(grace int) {
	s.grace = grace
	for i := range s.polls {
		s.polls[i].repeats = 0
	}
}

// spend counts a repeat against the grace. Each query has all of it, however
// much else its loop does, as a layer does when it loads its own state first.
func (s *streak) spend(p *poll, grace int) {
	s.joining = true
	if p.load {
		s.grace--
		return
	}
	p.repeats++
	s.grace = grace
	if p.repeats >= grace {
		s.grace = 0
	}
}
