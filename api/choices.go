package api

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// A FaultKind is a failure that a run can inject.
type FaultKind = actors.FaultKind

// The failures. Tokens hold their values.
const (
	OutOfMemory FaultKind = 1 << iota // an allocation returns [ErrOutOfMemory]
	KernelFault                       // a kernel faults in place of running, with [ErrLaunchFailure]
	DeviceLoss                        // a runtime call finds the devices gone, with [ErrDeviceLost]
)

var faultChoices = map[FaultKind]string{OutOfMemory: "run out of memory", KernelFault: "fault the kernel", DeviceLoss: "lose the devices"}

// choose asks the strategy whether to take an unusual course, if it is open.
func (h *Host) choose(what string, open func() bool) bool {
	choice := h.run.w.Choose(what, func() int {
		if open == nil || open() {
			return 2
		}
		return 1
	})
	h.run.current = h
	return choice == 1
}

// injects reports whether the call that is about to be made is to fail in this way.
func (h *Host) injects(kind FaultKind, call, name string) bool {
	r, w := h.run, h.run.w
	if h.thread.InCallback() {
		return false
	}
	inject := h.isNamed(kind, call)
	inject = name != "" && name != call && h.isNamed(kind, name) || inject
	if !inject && w.FaultKinds&kind != 0 {
		if inject = h.choose(faultChoices[kind], func() bool { return r.more().injected < w.FaultBound }); inject {
			r.rare.injected++
		}
	}
	if inject && w.Detail {
		if name != "" {
			call += " " + strconv.Quote(name)
		}
		w.Journal.RemarkAt(fmt.Sprintf("this execution was made to %s in %s at ", faultChoices[kind], call), w.Here().Position())
	}
	return inject
}

// isNamed counts a use of a name, and reports whether an injection asks for it.
func (h *Host) isNamed(kind FaultKind, name string) bool {
	injections, hash := h.run.w.Injections, actors.HashName(name)
	if !slices.ContainsFunc(injections, func(i actors.Injection) bool { return i.Kind == kind && i.Name == hash }) {
		return false
	}
	if h.more().calls == nil {
		h.rare.calls = map[uint64]int{}
	}
	key := hash + uint64(kind)
	h.rare.calls[key]++
	return h.run.w.Injects(actors.Injection{Kind: kind, Name: hash, Nth: h.rare.calls[key]})
}

// mayBlock lets the strategy stall a call until the points are reached, which
// orders nothing.
func (h *Host) mayBlock(op trace.Op, points []*actors.Point) {
	if !h.run.w.Behind(points) && h.choose("stall", nil) {
		if h.step(op); op == trace.OpCollective && h.run.w.Detail {
			h.run.w.Journal.Remark("a collective's call may block until all ranks call, so a thread that drives several needs Host.Group")
		}
		h.await(op, trace.EdgeHeld, points...)
	}
}

// runsSerially reports whether this thread's callbacks, or its collectives, run
// one at a time (A20, A55). With stalls on, the strategy decides at the first.
func (h *Host) runsSerially(what string) bool {
	if !h.run.w.Stalls {
		return false
	}
	serial, decided := h.more().serial[what]
	if !decided {
		if h.rare.serial == nil {
			h.rare.serial = map[string]bool{}
		}
		serial = h.choose("run "+what+" one at a time", nil)
		if h.rare.serial[what] = serial; serial && h.run.w.Detail {
			h.run.w.Journal.Remark("this execution was made to run " + what + " one at a time, as a driver may")
		}
	}
	return serial
}

// callbackGate is the gate of all callbacks. Collectives have one for each device.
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
