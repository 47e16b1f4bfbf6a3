package scheduler

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// A sweep looks for a jam. It holds each thread at one of its blocking calls, at
// first the earliest, and its state is every step that follows no held call.
type sweep struct {
	*order
	previous []int            // by step, the one before it of the same agent
	calls    [][]blockingCall // by thread, those still to come; the first of each is held
	queues   []dependentItems // less the items that have run
	tried    map[string]bool  // the states that it has had to branch at
}

// findJam returns a jam that holds the threads where they are now, or later.
func (s *sweep) findJam() *jam {
	s.releaseHarmlessCalls()
	reached := s.reachedCalls()
	if len(reached) == 0 {
		return nil
	}
	if !slices.ContainsFunc(reached, func(call blockingCall) bool { return !s.awaitsWork(call, s.hasRun) }) {
		return s.jamAt(reached)
	}
	// Some call has nothing to wait for yet, but another thread may give it something.
	// Any of the threads could be the one to go on.
	state := s.state()
	if s.tried[state] {
		return nil
	}
	s.tried[state] = true
	for _, chosen := range reached {
		branch := *s
		branch.calls, branch.queues = slices.Clone(s.calls), slices.Clone(s.queues)
		branch.release(func(call blockingCall) bool { return call == chosen })
		if j := branch.findJam(); j != nil {
			return j
		}
	}
	return nil
}

// releaseHarmlessCalls releases the calls that no jam from here on can hold.
// In most executions that is all of them.
func (s *sweep) releaseHarmlessCalls() {
	neverWaits := func(call blockingCall) bool {
		return !s.awaitsWork(call, func(issue int) bool { return !s.precedes(call.step, issue) })
	}
	for len(s.calls) > 0 {
		if s.release(neverWaits) {
			continue
		}
		// An agent that can move is held only by the order of this execution's
		// conflicts. A jam with the opposite order belongs to another execution.
		free, found := s.enabledStep()
		if !found {
			return
		}
		s.release(func(call blockingCall) bool { return s.precedes(call.step, free) })
	}
}

// release lets each thread whose held call matches go on to its next, and reports whether there were any.
func (s *sweep) release(matches func(blockingCall) bool) (released bool) {
	for i := len(s.calls) - 1; i >= 0; i-- {
		if !matches(s.calls[i][0]) {
			continue
		}
		released, s.calls[i] = true, s.calls[i][1:]
		if len(s.calls[i]) == 0 {
			s.calls = slices.Delete(s.calls, i, i+1)
		}
	}
	return released
}

func (s *sweep) hasRun(step int) bool {
	return step < 0 || !slices.ContainsFunc(s.calls, func(calls []blockingCall) bool { return s.precedes(calls[0].step, step) })
}

// enabled reports whether all that a step waits for has run.
func (s *sweep) enabled(step int) bool {
	if s.log.steps[step].traits&Idle != 0 || !s.hasRun(s.previous[step]) {
		return false
	}
	return !slices.ContainsFunc(s.log.enablersOf(step), func(enabler int32) bool { return !s.hasRun(int(enabler)) })
}

// awaitsWork reports whether the call's scope has an item that has not run, and whose issue counts.
func (s *sweep) awaitsWork(call blockingCall, counts func(issue int) bool) bool {
	for i := len(s.queues) - 1; i >= 0; i-- {
		q := &s.queues[i]
		if !call.overlaps(q.Scope) {
			continue
		}
		for len(q.items) > 0 && s.hasRun(q.items[0].step) {
			q.items = q.items[1:]
		}
		if len(q.items) == 0 {
			s.queues = slices.Delete(s.queues, i, i+1)
		} else if counts(q.items[0].issue) {
			return true
		}
	}
	return false
}

// enabledStep looks for a step, other than a held call, that could run and has not.
func (s *sweep) enabledStep() (step int, found bool) {
	held := s.reachedCalls()
	for step := held[0].step; step < len(s.log.steps); step++ {
		isHeld := func(call blockingCall) bool { return call.step == step }
		if !s.hasRun(step) && s.enabled(step) && !slices.ContainsFunc(held, isHeld) {
			return step, true
		}
	}
	return 0, false
}

// reachedCalls returns the held calls that their threads have come to, earliest first.
func (s *sweep) reachedCalls() (reached []blockingCall) {
	for _, calls := range s.calls {
		if s.enabled(calls[0].step) {
			reached = append(reached, calls[0])
		}
	}
	slices.SortFunc(reached, func(a, b blockingCall) int { return cmp.Compare(a.step, b.step) })
	return reached
}

func (s *sweep) state() string {
	var held []byte
	for _, calls := range s.calls {
		held = binary.AppendUvarint(held, uint64(calls[0].step))
	}
	return string(held)
}

func (s *sweep) jamAt(calls []blockingCall) *jam {
	j := &jam{before: make([]bool, len(s.log.steps)), blocking: calls}
	for step := range j.before {
		j.before[step] = s.hasRun(step)
	}
	return j
}
