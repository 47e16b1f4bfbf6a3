package scheduler

import (
	"fmt"
	"slices"
)

// A Schedule is the choices of one execution, held as its departures from a
// frozen base strategy. The zero Schedule never departs.
type Schedule struct {
	base       base
	seed       uint64
	departures []departure
}

type base uint8

const (
	baseSteady base = iota
	baseLazy
	baseEager
	baseRandom
)

// A departure overrules the base strategy at one call of Pick or Choose.
type departure struct {
	at    int    // the number of calls before it
	value uint64 // an ID for Pick, an alternative for Choose
}

// Switches returns the number of times that the schedule departs from its base.
func (s Schedule) Switches() int { return len(s.departures) }

// Seeded reports whether the base is a random strategy, whose own switches are not counted.
func (s Schedule) Seeded() bool { return s.base == baseRandom }

// Lazy reports whether the base is [Lazy].
func (s Schedule) Lazy() bool { return s.base == baseLazy }

func (s Schedule) baseStrategy() Strategy {
	switch s.base {
	case baseLazy:
		return Lazy()
	case baseEager:
		return Eager()
	case baseRandom:
		return Random(s.seed)
	}
	return steady{}
}

// A Recorder notes the choices of the strategy that it wraps.
type Recorder struct {
	inner    Strategy
	schedule Schedule
	frozen   bool // inner is itself a base, so there is nothing to note
	calls    int
}

// Record starts recording s, and returns the strategy to run in its place.
func (r *Recorder) Record(s Strategy) Strategy {
	*r = Recorder{inner: s, frozen: true}
	switch known := s.(type) {
	case lazy:
		r.schedule.base = baseLazy
	case eager:
		r.schedule.base = baseEager
	case *Replayer:
		r.schedule = known.schedule
	case *random:
		if r.frozen = known.draws == 0; r.frozen {
			r.schedule = Schedule{base: baseRandom, seed: known.seed}
		}
	default:
		r.frozen = false
	}
	if r.frozen {
		return s
	}
	return (*recording)(r)
}

// Schedule returns the choices so far.
func (r *Recorder) Schedule() Schedule {
	s := r.schedule
	s.departures = slices.Clip(s.departures)
	return s
}

type recording Recorder

func (r *recording) Pick(enabled *Enabled) int {
	i := r.inner.Pick(enabled)
	if i != (steady{}).Pick(enabled) && i >= 0 && i < enabled.Len() {
		r.depart(uint64(enabled.At(i).ID))
	}
	r.calls++
	return i
}

func (r *recording) Choose(n int) int {
	choice := r.inner.Choose(n)
	if choice != 0 {
		r.depart(uint64(choice))
	}
	r.calls++
	return choice
}

func (r *recording) depart(value uint64) {
	r.schedule.departures = append(r.schedule.departures, departure{r.calls, value})
}

// A Replayer is the strategy that repeats a [Schedule].
type Replayer struct {
	schedule     Schedule
	base         Strategy
	left         []departure
	calls, steps int
	err          error
}

// Replay returns the strategy that repeats s. Where s does not fit the
// program, it goes on with the base strategy, and [Replayer.Err] says so.
func Replay(s Schedule) *Replayer {
	return &Replayer{schedule: s, base: s.baseStrategy(), left: s.departures}
}

// Pick implements [Strategy].
func (r *Replayer) Pick(enabled *Enabled) int {
	i := r.base.Pick(enabled)
	if id, departs := r.next(); departs {
		if found, ok := enabled.Find(ID(id)); ok {
			i = found
		} else if r.err == nil {
			r.err = fmt.Errorf("at step %d it moves a thread or stream that cannot move", r.steps)
		}
	}
	r.steps++
	return i
}

// Choose implements [Strategy].
func (r *Replayer) Choose(n int) int {
	choice := r.base.Choose(n)
	if value, departs := r.next(); departs {
		if value < uint64(n) {
			choice = int(value)
		} else if r.err == nil {
			r.err = fmt.Errorf("at step %d it takes a choice that the program does not offer", r.steps-1)
		}
	}
	return choice
}

func (r *Replayer) next() (value uint64, departs bool) {
	if departs = len(r.left) > 0 && r.left[0].at == r.calls; departs {
		value, r.left = r.left[0].value, r.left[1:]
	}
	r.calls++
	return value, departs
}

// Err says where the execution, which has ended, did not fit the schedule.
func (r *Replayer) Err() error {
	if r.err == nil && len(r.left) > 0 {
		return fmt.Errorf("the program ends after %d steps, and the schedule goes on", r.steps)
	}
	return r.err
}
