// Package advice says what to change in a program: the smallest fix for a
// finding, and the waits that a verified program can do without.
package advice

import (
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/report"
)

// makesStream reports whether the stream is the call's own, and so cannot be made to wait before it.
func makesStream(c report.Call) bool {
	return c.Site.Line != 0 && c.Stream.Site == c.Site && !c.Stream.Legacy && !c.Stream.Blocking
}

// For returns the smallest fix for a finding of the execution t. Without t it
// goes by the finding alone, and cannot tell whether two threads are in a fixed order.
func For(f trace.Finding, t *trace.Trace) report.Fix {
	if f.Kind != trace.Race && f.Kind != trace.UseAfterFree || len(f.Parties) != 2 {
		return report.Fix{}
	}
	if f.PyTorch {
		return forPyTorch(f)
	}
	return newHistory(t).fix(f)
}

func (h history) fix(f trace.Finding) report.Fix {
	fix := report.Fix{First: h.call(f.Parties[0]), Second: h.call(f.Parties[1])}
	if fix.First.Step == fix.Second.Step && f.Parties[1].Op != trace.OpKeptWrite && f.Parties[1].Op != trace.OpPlain {
		fix.First, fix.Second = h.captured(f.Parties[0], f.Parties[1])
	}
	h.choose(&fix, f)
	if fix.AddsWait() {
		h.blameEvent(&fix)
	}
	fix.Unsure = fix.Simple() && !h.knows(fix.First, fix.Second) && f.Parties[0].Thread != f.Parties[1].Thread
	useTellingLines(&fix)
	fix.File = commonFile(report.PartyLine(f, f.Parties[0]), report.PartyLine(f, f.Parties[1]), fix.First.Site, fix.Second.Site)
	return fix
}

// useTellingLines moves the lines of a fix out of the helpers that its calls went through.
func useTellingLines(fix *report.Fix) {
	first, second := fix.First.Stack, fix.Second.Stack
	fix.Second.Site = report.TellingLine(fix.Second.Site, second, first)
	fix.Failed.Site = report.TellingLine(fix.Failed.Site, fix.Failed.Stack, first, second)
	fix.Faulty.Recorded = report.TellingLine(fix.Faulty.Recorded, fix.Faulty.Stack, first)
	if fix.Event != nil {
		fix.Event.Recorded = report.TellingLine(fix.Event.Recorded, fix.Event.Stack, first, second)
	}
	if fix.Remedy == report.MoveRecord {
		second = fix.Faulty.Stack
	}
	fix.First.Site = report.TellingLine(fix.First.Site, first, second)
}

func (h history) choose(fix *report.Fix, f trace.Finding) {
	first, second := fix.First, fix.Second
	switch failed := h.failedOrder(first, second); {
	case f.Parties[1].Op == trace.OpPlain && !first.OnHost() && f.Parties[0].Thread == f.Parties[1].Thread:
		fix.Remedy, fix.Second.What = report.StreamSync, "the "+f.Parties[1].Role
	case f.Parties[0].Op == trace.OpPlain || f.Parties[1].Op == trace.OpPlain:
		fix.Remedy = report.AccessesUnordered
	case failed != nil:
		fix.Remedy, fix.Failed = report.OrderFails, report.Call{Site: failed.Site, Stack: failed.Stack, What: "the " + string(failed.Op)}
	case h.knows(first, second) && !h.ordered(first, second):
		fix.Remedy = report.ThreadsUnordered
	case f.Parties[1].Op == trace.OpKeptWrite && endsLife(f.Parties[0]):
		fix.Remedy, fix.Second.What = report.FreedTooSoon, "the write"
	case f.Parties[1].Op == trace.OpKeptWrite && !first.OnHost():
		fix.Remedy = report.SyncBeforeWrite
	case endsLife(f.Parties[0]):
		h.delayFree(fix, f)
	case first.Step == second.Step:
		fix.Remedy = report.OneCall
	case !h.knows(first, second) && first.OnHost() && second.OnHost() && f.Parties[0].Thread != f.Parties[1].Thread:
		fix.Remedy = report.ThreadsUnordered
	case first.OnHost() || first.Stream.ID == second.Stream.ID:
		fix.Remedy = report.NoRoom
	case f.Reuse != nil && h.strangerTo(f, first):
		fix.Remedy, fix.Block = report.RecordStream, f.Reuse.First
		fix.Second = report.Call{Site: f.Reuse.Released, Stack: f.Reuse.ReleasedStack, What: "its release"}
	case h.holdsUp(second, f.Parties[1], f.Parties[0]):
		fix.Remedy = report.WouldDeadlock
	case !second.OnHost() && !makesStream(second):
		fix.Remedy, fix.Event = report.StreamWait, h.eventBetween(first, second)
	case h.streamWouldDo(first, second):
		fix.Remedy = report.StreamSync
	default:
		fix.Remedy, fix.Event = report.EventSync, h.eventBetween(first, second)
	}
}

// delayFree handles a use that is issued after the free, which no wait can mend.
func (h history) delayFree(fix *report.Fix, f trace.Finding) {
	last := h.lastUse(f, fix.Second)
	if last.Thread != fix.First.Thread || h.repeats(fix.First) || h.repeats(last) {
		fix.Remedy = report.FreedTooSoon
		return
	}
	fix.Remedy, fix.Second = report.DelayFree, last
	fix.First.What = "the " + f.Parties[0].Role
}

func endsLife(p trace.Party) bool { return p.Role == "free" || p.Role == "release" }

func commonFile(sites ...trace.Site) string {
	if slices.ContainsFunc(sites, func(s trace.Site) bool { return s.File != sites[0].File }) {
		return ""
	}
	return sites[0].File
}
