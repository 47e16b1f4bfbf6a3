package api

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/streamsim/streamsim/actors"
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

// choose takes a step in which the strategy decides whether something unusual
// happens, such as a fault. If open is set and returns false, it does not.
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
	inject := isNamed(h, kind, call)
	inject = name != "" && name != call && isNamed(h, kind, name) || inject
	if !inject && w.FaultKinds&kind != 0 {
		inject = h.choose(faultChoices[kind], func() bool { return r.more().injected < w.FaultBound })
		if inject {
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
func isNamed(h *Host, kind FaultKind, name string) bool {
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
