package api

import (
	"time"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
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
	// unowned means that a front end uses it. Its id then differs between executions, and its caller is not the program.
	unowned bool
}

func newObject(h *Host, call string, opts []Option, allowed optionFlags) (object, optionFlags) {
	h = h.owner().enter(call)
	defer h.leave()
	w, o := h.run.w, h.parse(opts)
	_ = h.accept(call, o.given, allowed|optUnowned)
	made := object{run: h.run, info: w.Journal.Describe(trace.Object{Kind: trace.Sync, Name: o.name})}
	if o.has(optUnowned) {
		made.id, made.unowned = h.run.newUnownedID(), true
	} else {
		made.id = w.NewID()
	}
	return made, o.given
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

// look starts a call on the object, which reads the given part of it.
func (o *object) look(h *Host, op trace.Op, part uint64) {
	h.step(op)
	o.run.w.Journal.Touch(o.id+part, false)
	o.run.w.Journal.About(nil, nil, o.info)
}

// touchOwnPart writes the piece of a part that a key stands for. Steps with
// different keys then conflict only with one that touches the whole part.
func (o *object) touchOwnPart(part, key uint64) {
	at := pieceOf(key)
	o.run.w.Journal.TouchPart(o.id+part, at, at+1, true)
}

func pieceOf(key uint64) int64 { return int64(scheduler.Mix(key, 0) >> 2) }

// now returns a point that the current step has reached.
func (r *run) now() *actors.Point {
	p := r.w.NewPoint(nil)
	r.w.Reach(p)
	return p
}

func (h *Host) awaitIfAny(op trace.Op, p *actors.Point) {
	if p != nil {
		h.await(op, trace.EdgeHost, p)
	}
}

// chooseAmong takes a step in which the strategy picks one of n alternatives.
func (h *Host) chooseAmong(what string, n int) int {
	choice := h.run.w.Choose(what, func() int { return n })
	h.run.current = h
	return choice
}

// changes lets a polling thread wait for the next change of an object.
type changes struct {
	count uint64 // tells a loop that waits for one change from a loop that waits for the next
	next  *actors.Point
}

func (c *changes) happen(w *actors.World) {
	c.count++
	if c.next != nil {
		w.Reach(c.next)
		c.next = nil
	}
}

func (c *changes) point(o *object, kind string) *actors.Point {
	if c.next == nil {
		c.next = o.run.w.NewPoint(awaited{kind, o})
		c.next.Object = c.count
	}
	return c.next
}

// pollFailed counts the current step as a poll of an object, whose answer stays the same until it changes.
func (h *Host) pollFailed(o *object, kind string, c *changes) {
	h.run.w.Polling.Loaded(o.id, c.point(o, kind))
	h.run.current = h
}

func (h *Host) beginTimed(certain bool) {
	h.run.w.Timeouts.Begin(certain)
	h.run.current = h
}

// awaitUntil reports whether the point was reached before the wait timed out.
func (h *Host) awaitUntil(op trace.Op, kind trace.EdgeKind, deadline time.Duration, p *actors.Point) bool {
	reached := h.run.w.Timeouts.Await(op, kind, deadline, p)
	h.run.current = h
	return reached
}

// An attempt takes a lock or a unit if it is free. It is called in a step of its own,
// in which it touches all that its answer depends on, and reports whether it took it.
type attempt struct {
	*object
	kind    string
	changes *changes // after which another attempt may succeed
	take    func() bool
}

func (a attempt) step(h *Host, op trace.Op) bool {
	h.step(op)
	a.run.w.Journal.Varies()
	a.run.w.Journal.About(nil, nil, a.info)
	return a.take()
}

// once makes the attempt. A thread that keeps failing is parked, as a polling one is.
func (a attempt) once(h *Host) bool {
	h.beforePoll(a.id)
	taken := a.step(h, trace.OpTry)
	if taken {
		a.run.w.Changed()
	} else {
		h.pollFailed(a.object, a.kind, a.changes)
	}
	return taken
}

// within repeats the attempt until it succeeds or the time is up. It takes no
// ticket, which it might have to give back.
func (a attempt) within(h *Host, op trace.Op, limit time.Duration) bool {
	deadline := actors.Later(h.thread.Now.Time, limit)
	h.beginTimed(false)
	for !a.step(h, op) {
		if !h.awaitUntil(op, trace.EdgeHeld, deadline, a.changes.point(a.object, a.kind)) {
			return false
		}
	}
	return true
}
