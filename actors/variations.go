package actors

import "github.com/streamsim/streamsim/scheduler"

// Variations are what Go leaves open beside the schedule: the order of a map, the seed of
// its random numbers, and how long a wait has taken. Few programs care, so an execution
// takes the usual alternative of each, which is 0, unless one of two rules is on.
//
//	Rules.Trial             takes other alternatives everywhere, with no step, to see whether that matters
//	Rules.SearchVariations  lets the strategy take another alternative once in an execution
type Variations struct {
	w      *World
	varied bool
	met    map[scheduler.ID]uint64 // how many each agent has had, in a trial
}

// Next returns one of n alternatives for the thread or kernel whose code is running. It takes
// a step only if mayStep is set. What completes the sentence "this execution was made to".
func (v *Variations) Next(what string, n int, mayStep bool) (alternative int) {
	w := v.w
	if w.stopped || n < 2 {
		return 0
	}
	w.end.Alternatives = max(w.end.Alternatives, n)
	if w.SearchVariations && mayStep && !w.InsideWork() {
		alternative = w.Choose(what, func() int {
			if v.varied {
				return 1
			}
			return n
		})
		v.varied = v.varied || alternative != 0
	}
	if w.Trial > 0 {
		alternative = v.inTrial(uint64(n))
	}
	if alternative != 0 && w.Detail {
		w.Journal.RemarkAt("this execution was made to "+what+" at ", w.Here().Position())
	}
	return alternative
}

// inTrial takes alternative 1 throughout the first trial. In each n trials after that, it takes every one.
func (v *Variations) inTrial(n uint64) int {
	if v.w.Trial == 1 {
		return 1
	}
	if v.met == nil {
		v.met = map[scheduler.ID]uint64{}
	}
	caller, trial := v.w.Caller().ID, uint64(v.w.Trial-2)
	v.met[caller]++
	first := scheduler.Mix(scheduler.Mix(uint64(caller), v.met[caller]), trial/n) % n
	return int((first + trial) % n)
}

// HasWaited reports whether the current thread has started, or waited for another agent, since it last asked.
func (v *Variations) HasWaited() bool {
	t := v.w.current
	waited := t.waited
	t.waited = false
	return waited
}
