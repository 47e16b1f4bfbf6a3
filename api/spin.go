package api

import (
	"bytes"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// Await blocks the thread until a flag in pinned or managed memory satisfies ready, and then observes it (A71, A72).
// Ready may only read its argument.
func (b Buffer[T]) Await(h *Host, ready func([]T) bool) {
	const call = "Buffer.Await"
	for {
		var spinner *actors.Spinner
		h.Access(func(a Accessor) {
			switch {
			case b.memory == nil || b.memory.kind == DeviceMemory || b.memory.run != h.run:
				b.Read(a) // This is rejected, unless b is empty.
			case ready(b.poll(a)):
				b.followPublishers(a, SystemScope)
			default:
				spinner = b.newSpinner()
			}
		})
		if spinner == nil {
			return
		}
		func() {
			defer h.owner().enter(call).leave()
			h.run.w.Spinners.Add(spinner)
			h.await(trace.OpAwait, trace.EdgeHeld, spinner.Point)
		}()
	}
}

// Spin is the last call of a kernel that waits for a flag to satisfy ready. Other work and the host go on meanwhile.
// The kernel then observes the flag, and goes on with rest, which may be nil (A71, A72). Ready may only read its argument.
func (b Buffer[T]) Spin(k *Kernel, scope Scope, ready func([]T) bool, rest func(*Kernel)) {
	if b.memory != nil && !ready(b.poll(k)) {
		k.giveWay("Buffer.Spin", b.newSpinner(), func(k *Kernel) { b.Spin(k, scope, ready, rest) })
		return
	}
	b.followPublishers(k, scope)
	if rest != nil {
		rest(k)
	}
}

// Poll is for a front end whose kernel reads b again and again in a loop. Such a load races with nothing (A72).
func (b Buffer[T]) Poll(a Accessor) {
	if b.memory != nil {
		b.memory.runningOf(a).Accessor().Poll(b.memory.block, b.lo, b.hi)
	}
}

func (b Buffer[T]) poll(a Accessor) []T {
	b.Poll(a)
	return asElements[T](b.load())
}

func (g region) newSpinner() *actors.Spinner {
	seen := bytes.Clone(g.load())
	cause := spinsOn(func() string { return "a change of " + g.memory.block.Memory().String() })
	return &actors.Spinner{Point: g.memory.run.w.NewPoint(cause), Changed: func() bool { return g.memory.gone || !bytes.Equal(seen, g.load()) }}
}

type spinsOn func() string

func (s spinsOn) Blame() (string, *actors.Agent) { return s(), nil }

// A Loop is what a front end knows of a kernel that spins.
type Loop struct {
	// Changed reports whether the memory that it watches has changed. It is called between steps, and may make no call.
	Changed func() bool
	// What names that memory, for the report of a deadlock.
	What func() string
	// FutileTurns is how often in a row the kernel has only spun. It may yet end by itself, so it gets
	// another turn when nothing else can move, and after that a last one to avert a deadlock.
	FutileTurns int
}

// GiveWay is the last call of a kernel that spins in a front end's own way. It goes on with rest in a later step.
func (k *Kernel) GiveWay(loop Loop, rest func(*Kernel)) {
	const call = "Kernel.GiveWay"
	_, w := k.running(call)
	hope := max(actors.SomeHope-actors.Hope(loop.FutileTurns), actors.NoHope)
	k.giveWay(call, &actors.Spinner{Point: w.NewPoint(spinsOn(loop.What)), Changed: loop.Changed, Hope: hope}, rest)
}

func (k *Kernel) giveWay(call string, spinner *actors.Spinner, rest func(*Kernel)) {
	r, w := k.running(call)
	if r.GivesWay() {
		panic(misused(call, ErrNotPermitted, "the kernel is waiting already; what follows a wait belongs in its rest"))
	}
	w.Journal.Varies()
	w.Spinners.Add(spinner)
	r.GiveWay(spinner.Point, kernelBody(func(k *Kernel) {
		w.Spinners.Resume(spinner)
		rest(k)
	}))
}
