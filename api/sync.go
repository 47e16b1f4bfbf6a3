package api

import (
	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// An object is what the host's mutexes, flags, channels and variables have in
// common. Making one takes no step.
//
// None of them ever disables a thread that was enabled, which the search relies
// on: a thread that must wait first takes a ticket, and waits for that alone.
type object struct {
	run  *run
	id   uint64
	info *actors.Info
}

func newObject(h *Host, call string, opts []Option, allowed optionFlags) (object, optionFlags) {
	h = h.owner().enter(call)
	defer h.leave()
	w, o := h.run.w, h.parse(opts)
	_ = h.accept(call, o.given, allowed)
	return object{h.run, w.NewID(), w.Journal.Describe(trace.Object{Kind: trace.Sync, Name: o.name})}, o.given
}

// step starts a call on the object, which changes the given part of it.
func (o *object) step(h *Host, op trace.Op, part uint64) {
	h.step(op)
	o.run.w.Journal.Touch(o.id+part, true)
	o.run.w.Journal.About(nil, nil, o.info)
}

// awaited is a cause with no thread to blame.
type awaited struct {
	what string
	*object
}

func (a awaited) Blame() (string, *actors.Agent) { return title(a.what, a.info), nil }
