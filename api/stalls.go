package api

import (
	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// This file is what sim.Stalls adds: every block that CUDA's documents allow.
// See blocking.go for those that today's drivers really make.

// mayBlock lets the strategy stall a call until the points are reached, which
// orders nothing.
func (h *Host) mayBlock(op trace.Op, points []*actors.Point) {
	if !h.run.w.Behind(points) && h.choose("stall", nil) {
		h.step(op)
		if op == trace.OpCollective && h.run.w.Detail {
			h.run.w.Journal.Remark("a collective's call may block until all ranks call, so a thread that drives several needs Host.Group")
		}
		h.await(op, trace.EdgeHeld, points...)
	}
}

// mayBlockOn lets a call stall until the work so far is done on a device, or on
// all if that is nil (A36, A37).
func (h *Host) mayBlockOn(op trace.Op, d *Device) {
	w := h.run.w
	if !w.Stalls {
		return
	}
	h.step(op)
	for _, device := range h.run.deviceOrAll(d) {
		w.Machine.TouchQueues(device)
	}
	h.mayBlock(op, h.run.workOf(d))
}

// runsSerially reports whether this thread's callbacks, or its collectives, run
// one at a time (A20, A55). With stalls on, the strategy decides at the first.
func runsSerially(h *Host, what string) bool {
	if !h.run.w.Stalls {
		return false
	}
	serial, decided := h.more().serial[what]
	if !decided {
		if h.rare.serial == nil {
			h.rare.serial = map[string]bool{}
		}
		serial = h.choose("run "+what+" one at a time", nil)
		h.rare.serial[what] = serial
		if serial && h.run.w.Detail {
			h.run.w.Journal.Remark("this execution was made to run " + what + " one at a time, as a driver may")
		}
	}
	return serial
}

// A gate lets one item through at a time. All callbacks share callbackGate, and
// each device's collectives share the gate of the device's index.
const callbackGate = -1

// enqueueAtGate enqueues a task that may not overlap the others of its gate.
// It queues for the gate when its stream gets to it.
func (r *run) enqueueAtGate(q *actors.Stream, gate int, task *actors.Task, after []actors.Dependency) (end *actors.Point) {
	if r.more().gates == nil {
		r.rare.gates = map[int]*actors.Point{}
	}
	name := "one " + string(task.Op) + " at a time"
	r.w.Machine.EnqueueAfter(q, &actors.Task{Op: trace.OpFence, Name: name, Site: task.Site, Static: true, Begin: func(running *actors.Running) {
		r.w.Journal.Touch(scheduler.Mix(gatesObject, uint64(gate)), true)
		if previous := r.rare.gates[gate]; previous != nil {
			running.Await(previous, trace.EdgeHeld)
		}
		r.rare.gates[gate] = end
	}}, after...)
	return r.w.Machine.EnqueueAfter(q, task)
}
