package api

import (
	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A Flag is a one-shot signal between host threads.
type Flag struct {
	object
	raised *actors.Point
}

// NewFlag returns a flag that has not been signalled. It takes [Named].
func NewFlag(h *Host, opts ...Option) *Flag {
	o, _ := newObject(h, "NewFlag", opts, optNamed)
	return &Flag{object: o}
}

func (f *Flag) owner() *run {
	if f == nil {
		return nil
	}
	return f.run
}

// point returns the point that the flag's signal reaches.
func (f *Flag) point() *actors.Point {
	if f.raised == nil {
		f.raised = f.run.w.NewPoint(awaited{"a signal of flag", &f.object})
		f.raised.Object = f.id
	}
	return f.raised
}

// Signal raises the flag. Only the first signal counts, and orders.
func (f *Flag) Signal() {
	h := f.owner().enter("Flag.Signal")
	defer h.leave()
	f.step(h, trace.OpSignal, 0)
	if !f.point().Reached() {
		f.run.w.Reach(f.raised)
	}
}

// Await blocks until the flag is raised, and orders the thread after its signal.
func (f *Flag) Await() {
	h := f.owner().enter("Flag.Await")
	defer h.leave()
	h.step(trace.OpAwait)
	f.run.w.Journal.About(nil, nil, f.info)
	h.await(trace.OpAwait, trace.EdgeHost, f.point())
}

// AwaitAny blocks until one of the flags is raised, and returns its index. It
// orders the thread after that signal alone. Among flags that are raised
// already, it takes the first in the list.
func AwaitAny(h *Host, flags ...*Flag) int {
	const call = "AwaitAny"
	h = h.owner().enter(call)
	defer h.leave()
	if len(flags) == 0 {
		panic(misused(call, ErrInvalidValue, "there are no flags"))
	}
	points := make([]*actors.Point, len(flags))
	for i, f := range flags {
		if f.owner() != h.run {
			panic(misused(call, ErrInvalidHandle, "flag %d is nil, or belongs to another run", i))
		}
		points[i] = f.point()
	}
	h.step(trace.OpAwait)
	first := h.run.w.AwaitAny(trace.OpAwait, trace.EdgeHost, awaited{"a signal of any of several flags, such as flag", &flags[0].object}, points...)
	h.run.current = h
	return first
}
