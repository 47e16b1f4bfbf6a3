package actors

import (
	"fmt"

	"github.com/streamsim/streamsim/actors/internal/core"
	"github.com/streamsim/streamsim/actors/internal/journal"
	"github.com/streamsim/streamsim/actors/internal/mailbox"
	"github.com/streamsim/streamsim/actors/trace"
)

// Step waits until the strategy picks the current thread, and starts its step.
// The step lasts until the thread's next call of Step, Await or Choose.
func (w *World) Step(op trace.Op) {
	t := w.current
	if t.polls != nil && w.Polling.beforeStep(t, op) {
		return
	}
	if !w.mayGoOn() || !w.roster.Enabled.TakeAgain(&t.Entry) {
		w.takeTurn()
	}
	if w.Journal.Observed() {
		t.lastOp = op
		w.noteCall(t, op)
	}
	w.roster.Begin(&t.Agent, op, trace.Call, t.Call)
}

// mayGoOn reports whether nothing but the strategy has a say in the next step.
func (w *World) mayGoOn() bool {
	return !w.stopped && !w.Live && w.Journal.Steps < w.StepLimit && w.Watchdog.Attention.Load() == 0 && len(w.Spinners.waiting) == 0
}

// begin starts a step of a thread that has the turn.
func (w *World) begin(t *Thread, op trace.Op, phase trace.Phase) {
	w.noteCall(t, op)
	w.roster.Begin(&t.Agent, op, phase, t.Call)
}

// noteCall records the call behind the step that t is about to begin, if the execution has detail.
func (w *World) noteCall(t *Thread, op trace.Op) {
	if w.Detail {
		t.Call = originOf(w, t, op)
	}
}

func originOf(w *World, t *Thread, op trace.Op) *journal.Origin {
	origin := &journal.Origin{Op: op, Site: t.Info.Site, Issued: w.Journal.Steps, Thread: t.Info}
	if op != trace.OpStart {
		origin.Site = w.Here()
	}
	if t.callback != nil {
		origin.Callback = t.callback.origin
	}
	return origin
}

// Choose takes a step in which the strategy picks one of n alternatives. The
// caller must start another step before it touches anything.
func (w *World) Choose(what string, n func() int) int {
	w.Step(trace.OpChoose)
	choice := w.choose(n())
	if w.Journal.Log != nil {
		w.Journal.Log.Chose(choice)
	}
	if step := w.Journal.Step(); step != nil {
		step.Name, step.Choice = what, choice
	}
	return choice
}

func (w *World) choose(n int) int {
	choice := w.Strategy.Choose(n)
	if choice < 0 || choice >= n {
		panic(strategyError(fmt.Sprintf("streamsim: the strategy chose %d of %d alternatives", choice, n)))
	}
	return choice
}

// takeTurn returns when the current thread is the next to move.
func (w *World) takeTurn() {
	switch {
	case w.InsideWork():
		RefuseInsideWork()
	case w.Live:
		w.LiveRun.takeTurn(w.current)
	case !w.advance(w.current):
		panic(unwind{})
	}
}

// advance is the step loop. It runs on whichever thread calls in, until that
// thread is picked, and returns false if the execution ends first.
func (w *World) advance(t *Thread) bool {
	for !w.stopped {
		a := w.pick()
		if a == &t.Agent {
			return true
		}
		if a == nil {
			continue
		}
		other, isThread := a.Self.(*Thread)
		if !isThread {
			w.move(a)
		} else if w.handOver(t, other) {
			return true
		}
	}
	return false
}

// pick asks the strategy for the next agent to move. It returns nil if there is none yet.
func (w *World) pick() *Agent {
	if len(w.Spinners.waiting) > 0 {
		w.Spinners.wakeChanged()
	}
	enabled := &w.roster.Enabled
	n := enabled.Len()
	switch {
	case n == 0:
		w.whenQuiet()
		return nil
	case w.Journal.Steps >= w.StepLimit:
		w.end.Cut = true
		w.Checker.KeepForeignMemory()
		w.stop()
		return nil
	case w.Watchdog.Attention.Load() != 0 && w.Watchdog.Answer():
		w.end.Interrupted = true
		w.stop()
		return nil
	}
	if foreseen := enabled.TakeForeseen(); foreseen != nil {
		return foreseen.Owner.(*Agent)
	}
	i := w.Strategy.Pick(enabled)
	if i < 0 || i >= n {
		panic(strategyError(fmt.Sprintf("streamsim: the strategy picked agent %d of %d", i, n)))
	}
	return enabled.Take(i).Owner.(*Agent)
}

// whenQuiet is called when no agent is enabled, which is the end or a deadlock.
func (w *World) whenQuiet() {
	w.Checker.EndStep()
	if w.Aside.wakeOne() {
		return
	}
	if w.mustGoOn() {
		if w.wakeOne() {
			return
		}
		if !w.exited {
			reportDeadlock(w)
		}
	}
	w.Checker.KeepForeignMemory()
	w.stop()
}

// mustGoOn reports whether the execution cannot end well as it is.
func (w *World) mustGoOn() bool {
	return w.roster.Enabled.Backlog > 0 || !w.exited && awaitsAThread(w)
}

// move takes the step of an agent that is not a thread.
func (w *World) move(a *Agent) {
	switch self := a.Self.(type) {
	case *core.StreamActor:
		w.runStream(self)
		w.post.Flush()
	case *core.Meeting:
		w.Machine.Meet(self)
	case *mailbox.Channel:
		w.roster.Begin(a, trace.OpDeliver, trace.Run, nil)
		w.post.Deliver(self)
	}
}

// runStream gives a stream its turn. One message serves all the steps that the
// strategy is sure to give it in a row.
func (w *World) runStream(s *core.StreamActor) {
	defer w.recoverKernel()
	w.roster.Turn.Steps = 1
	if !w.Live && len(w.Spinners.waiting) == 0 {
		w.roster.Turn.Steps = min(w.roster.Enabled.Promised(), w.StepLimit-w.Journal.Steps)
	}
	w.Machine.Run(s)
}
