package api

import (
	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// An Act is a thread's use or free of adopted memory, kept for a later report. It is for
// a front end whose programs free parts of a buffer behind the simulator's back.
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

// Follows reports whether a is ordered after earlier.
func (a Act) Follows(earlier Act) bool { return a.at.Clock.Covers(earlier.at.Clock.Now()) }

// ReportUseAfterFree reports a use of some of b that outlasts their free.
func (b Buffer[T]) ReportUseAfterFree(use, free Act) {
	h := b.owner().enter("Buffer.ReportUseAfterFree")
	defer h.leave()
	h.run.w.Journal.Report(trace.UseAfterFree, func() trace.Finding {
		block, parties := b.memory.block, []trace.Party{use.call.Party(), free.call.Party()}
		if free.call.Step <= use.call.Step {
			parties[0], parties[1] = parties[1], parties[0]
		}
		return trace.Finding{Problem: trace.AfterFree, Parties: parties, Memory: block.Memory(), Buffer: block.Info.TraceID()}
	})
}

// DoubtQueries calls f, in which this thread's queries fail unless it is already ordered after the
// work. Finished work may always seem pending, and a success that is mere luck would hide a missing wait.
func (h *Host) DoubtQueries(f func() error) error {
	h.setDoubting(true)
	defer h.setDoubting(false)
	return f()
}

func (h *Host) setDoubting(on bool) {
	h = h.owner().enter("Host.DoubtQueries")
	defer h.leave()
	h.more().doubting = on
}

func (h *Host) doubts(points []*actors.Point) bool {
	return h.rare != nil && h.rare.doubting && !h.run.w.Behind(points)
}
