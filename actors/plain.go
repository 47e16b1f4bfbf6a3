package actors

import (
	"github.com/streamsim/streamsim/actors/internal/check"
	"github.com/streamsim/streamsim/actors/trace"
)

// A PlainAccess is an access to ordinary Go memory, which rewritten code reports.
type PlainAccess = check.PlainAccess

// AccessPlain checks an access by the kernel or the thread whose code is running.
func (w *World) AccessPlain(a PlainAccess) {
	if w.stopped || w.AllowRaces {
		return
	}
	if !w.InsideWork() {
		w.Checker.AccessPlain(a, &w.current.Now, func(role string) Call {
			use := w.ThisCall(role, w.Here())
			use.Op = trace.OpPlain
			return use
		})
		return
	}
	kernel := w.Machine.Running().Accessor()
	w.Checker.AccessPlain(a, kernel.Now, func(role string) Call {
		use := kernel.As(role)
		use.Inside = w.Here()
		return use
	})
}

// Stopped reports whether the execution has ended, so that its threads only unwind.
func (w *World) Stopped() bool { return w.stopped }

// IsUnwinding reports whether the value of a panic is the simulator's way of ending a thread.
func IsUnwinding(value any) bool {
	_, is := value.(unwind)
	return is
}

// MayExit lets the current thread end by runtime.Goexit, which would otherwise end
// the goroutine that started the run too. It reports false if the thread's carrier cannot do that.
func (w *World) MayExit() bool {
	exiter, can := w.current.carrier.(interface{ ExpectExit() })
	if can {
		exiter.ExpectExit()
	}
	return can || w.current == &w.main
}

// Caller returns the agent whose code is running: a kernel's stream, or else the current thread.
func (w *World) Caller() *Agent {
	if w.InsideWork() {
		return w.Machine.Running().Stream()
	}
	return &w.current.Agent
}

// CallerAfter is [World.After] for the caller.
func (w *World) CallerAfter(m *Mark) {
	switch {
	case !w.InsideWork():
		w.After(m)
	case m.Steps == w.Journal.Steps:
		w.Caller().Now.Clock.Join(&m.Clock) // A trace has no edge from a step to itself.
	case m.Steps != 0:
		w.roster.Learn(w.Caller(), m, trace.EdgeHost)
	}
}

// Released notes that a mark of the caller has been handed on, so that the rest of a kernel must not be covered by it.
func (w *World) Released() {
	if w.InsideWork() {
		w.Checker.DivideStep(&w.Caller().Now)
	}
}
