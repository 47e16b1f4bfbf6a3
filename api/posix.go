package api

import (
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
)

// SignalAny is [Cond.Signal] as POSIX has it: the schedule picks which waiter wakes.
func (c *Cond) SignalAny() {
	h := c.owner().enter("Cond.SignalAny")
	defer h.leave()
	c.step(h, trace.OpSignal, 0)
	picked := 0
	if len(c.waiters) > 1 {
		candidates := slices.Clone(c.waiters)
		woken := candidates[h.chooseAmong("wake a waiter", len(candidates))]
		c.step(h, trace.OpSignal, 0)
		picked = max(slices.Index(c.waiters, woken), 0) // It may have left during the choice.
	}
	if len(c.waiters) > 0 {
		c.run.w.Reach(c.waiters[picked])
		c.waiters = slices.Delete(c.waiters, picked, picked+1)
	}
}

// WakesSpuriously reports whether a wait for a condition, which is known by its place in the program, is to end
// at once with no signal. Under that rule every other wait does, so a loop that tests its condition takes no more steps.
func (h *Host) WakesSpuriously(place uintptr) bool {
	h = h.owner().enter("Host.WakesSpuriously")
	defer h.leave()
	return h.everyOtherTime(place, "this execution ends a wait with no signal, as POSIX allows; test the condition again after the wait at ")
}

// FailsSpuriously is [Host.WakesSpuriously] for a weak compare-and-exchange, which may fail though the values are equal.
func (h *Host) FailsSpuriously(place uintptr) bool {
	h = h.owner().enter("Host.FailsSpuriously")
	defer h.leave()
	return h.everyOtherTime(place, "this execution has a weak exchange fail for no reason, as it may; use a loop or a strong one at ")
}

// everyOtherTime leaves a remark until the thread comes back to the place.
func (h *Host) everyOtherTime(place uintptr, remark string) bool {
	w := h.run.w
	if !w.Spurious {
		return false
	}
	at := slices.Index(h.more().spuriousAt, place)
	if at >= 0 {
		h.rare.spuriousAt = slices.Delete(h.rare.spuriousAt, at, at+1)
		w.Journal.WithdrawRemark(remark, w.Here().Position())
		return false
	}
	h.rare.spuriousAt = append(h.rare.spuriousAt, place)
	w.Journal.RemarkAt(remark, w.Here().Position())
	return true
}

// Remark adds a note, which ends with the thread's present line, to each later finding of the execution.
func (h *Host) Remark(note string) {
	h = h.owner().enter("Host.Remark")
	defer h.leave()
	h.run.w.Journal.RemarkAt(note, h.run.w.Here().Position())
}
