package api

import (
	"slices"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// Today's drivers block in a free, and in an asynchronous copy of pageable
// memory, until earlier work is done. That orders nothing that a program may rely
// on, but it is a deadlock if the work waits for the caller (A57).

// blockInFree may block until the work so far is done on a device, or on all if that is nil (A37).
func blockInFree(h *Host, d *Device) {
	r := h.run
	if r.w.Stalls {
		h.mayBlockOn(trace.OpFree, d)
		return
	}
	scope := scheduler.EveryQueue
	if d != nil {
		scope = r.w.Machine.DeviceScope(d.index)
	}
	if h.blocks(scope, "a free blocks until its device's work is done") {
		h.await(trace.OpFree, trace.EdgeHeld, r.workOf(d)...)
	}
}

// blockInCopy may block until the copy that has just been enqueued on s is done (A28, A29).
func blockInCopy(h *Host, s *Stream) {
	if h.blocks(s.queue.Scope(), "an asynchronous copy of pageable memory can block until its stream's work is done") {
		h.await(trace.OpCopy, trace.EdgeHeld, slices.Clone(h.run.w.Machine.BindStream(&s.queue))...)
	}
}

func (h *Host) blocks(scope scheduler.Scope, why string) bool {
	r := h.run
	if r.replaysVersion1() || r.openReg || !r.w.Blocks(scope, len(r.unfinishedDependentWork()) > 0) {
		return false
	}
	if r.w.Detail {
		r.w.Journal.Remark(why)
	}
	return true
}

// noteDependentWork is given the end of each callback, collective and wait for a value. No other
// work can wait for a host thread.
func (r *run) noteDependentWork(end *actors.Point) {
	r.more().dependent = append(r.unfinishedDependentWork(), end)
}

// unfinishedDependentWork returns the ends of callbacks and collectives, from the oldest that has yet to finish.
func (r *run) unfinishedDependentWork() []*actors.Point {
	if r.rare == nil {
		return nil
	}
	for len(r.rare.dependent) > 0 && r.rare.dependent[0].Reached() {
		r.rare.dependent = r.rare.dependent[1:]
	}
	return r.rare.dependent
}

// workOf returns the ends of the work so far on a device, or on all if that is nil.
func (r *run) workOf(d *Device) (ends []*actors.Point) {
	for _, device := range r.deviceOrAll(d) {
		ends = append(ends, r.w.BindDevice(device)...)
	}
	return ends
}

func (r *run) deviceOrAll(d *Device) []int {
	if d != nil {
		return []int{d.index}
	}
	all := make([]int, r.w.Devices)
	for i := range all {
		all[i] = i
	}
	return all
}
