package api

import (
	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// An Act is something that a thread has done, kept for a later report. It is for a front
// end whose programs free memory and wait for each other behind the simulator's back.
type Act struct {
	call actors.Call
	at   actors.Mark
}

// Act returns this thread's latest step, at its present site, in a role such as "read" or "free".
func (h *Host) Act(role string) Act {
	h = h.owner().enter("Host.Act")
	defer h.leave()
	w := h.run.w
	return Act{w.ThisCall(role, w.Here()), w.Mark()}
}

// Act returns the kernel, at its present site, in a role such as "read".
func (k *Kernel) Act(role string) Act {
	r, _ := k.running("Kernel.Act")
	return Act{r.Accessor().As(role), *r.Accessor().Now}
}

// Inside returns a with the line of an earlier act as the place of its access, as for the launch of a graph.
func (a Act) Inside(earlier Act) Act {
	call := *a.call
	call.Inside, call.Role = earlier.call.Site, earlier.call.Role
	return Act{&call, a.at}
}

// Follows reports whether a is ordered after earlier.
func (a Act) Follows(earlier Act) bool { return a.at.Clock.Covers(earlier.at.Clock.Now()) }

// ReportUseAfterFree reports a use of some of b that comes after their free.
func (b Buffer[T]) ReportUseAfterFree(use, free Act) {
	h := b.owner().enter("Buffer.ReportUseAfterFree")
	defer h.leave()
	h.run.w.Journal.Report(trace.UseAfterFree, func() trace.Finding {
		block, parties := b.memory.block, []trace.Party{free.call.Party(), use.call.Party()}
		return trace.Finding{Problem: trace.AfterFree, Parties: parties, Memory: block.Memory(), Buffer: block.Info.TraceID()}
	})
}

// Prompt has a live run with explicit threads call a callback on the goroutine that runs the devices, which is far
// cheaper than one of its own. The callback must then return soon, and leave whatever may block to [Host.Postpone].
func Prompt() Option { return Option{flag: optPrompt} }

// Postpone is the last call of a callback, and keeps its stream waiting until rest has returned too. It needs no [Host.Do].
func (h *Host) Postpone(rest func()) { h.thread.Postpone(rest) }

// DoubtQueries calls f, in which this thread's queries fail unless it is already ordered after the
// work. Finished work may always seem pending, and a success that is mere luck would hide a missing wait.
func (h *Host) DoubtQueries(f func() error) error {
	setDoubting(h, true)
	defer setDoubting(h, false)
	return f()
}

func setDoubting(h *Host, on bool) {
	h = h.owner().enter("Host.DoubtQueries")
	defer h.leave()
	h.more().doubting = on
}

func (h *Host) doubts(points []*actors.Point) bool {
	return h.rare != nil && h.rare.doubting && !h.run.w.Behind(points)
}

// ReportDeadlock reports threads that wait for each other by means that only the front end sees.
func (h *Host) ReportDeadlock(message string, waits ...Act) {
	h.ReportProblem(trace.Deadlock, message, waits...)
}

// ReportProblem reports a finding about some calls that only the front end can judge.
func (h *Host) ReportProblem(kind trace.Kind, message string, waits ...Act) {
	h = h.owner().enter("Host.ReportProblem")
	defer h.leave()
	calls := make([]actors.Call, len(waits))
	for i, wait := range waits {
		calls[i] = wait.call
	}
	h.run.w.Journal.ReportCalls(kind, message, "", calls...)
}

// Choose has the schedule pick one of n alternatives that only the front end knows. A token holds the choice.
func (h *Host) Choose(what string, n int) int {
	h = h.owner().enter("Host.Choose")
	defer h.leave()
	return h.chooseAmong(what, n)
}
