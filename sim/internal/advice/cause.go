package advice

import (
	"cmp"
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/report"
)

// blameEvent looks for a wait that was meant to order the two calls, and took
// the wrong record. Another wait or a sync would only hide that mistake.
func (h history) blameEvent(fix *report.Fix) {
	first := fix.First
	wait := h.lastWait(first, fix.Second)
	if wait == nil {
		h.blameEarlierWait(fix)
		return
	}
	isRecord := recordsOf(wait.Event)
	taken, meant := h.last(wait.Index, isRecord), h.next(first.Step, isRecord)
	blame := func(cause report.Cause, record int) { h.blame(fix, cause, wait, record) }
	switch {
	case taken > first.Step:
		if meant != taken && h.Steps[meant].Stream == first.Stream.ID && h.Steps[taken].Stream != first.Stream.ID {
			blame(report.RecordedAgain, taken)
			if fix.Remedy == report.StreamSync {
				fix.Remedy = report.EventSync
			}
		}
	// In a loop both of these can hold. The order of the lines tells which one a reader sees.
	case h.canMoveRecord(taken, first) && h.standsAbove(taken, first):
		if h.eventBetween(first, fix.Second) != nil && h.coversWork(taken) {
			return // that record has its own work, and the program waited for the wrong event
		}
		blame(report.RecordedEarly, taken)
		fix.Remedy = report.MoveRecord
	case h.canMoveRecord(meant, first):
		blame(report.WaitedEarly, meant)
		fix.Remedy = report.MoveRecord
	}
}

func recordsOf(event trace.ID) func(*trace.Step) bool {
	return func(s *trace.Step) bool {
		return s.Op == trace.OpRecord && s.Phase == trace.Call && s.Event == event && s.Error == ""
	}
}

func (h history) blame(fix *report.Fix, cause report.Cause, wait *trace.Step, record int) {
	fix.Cause, fix.Waited = cause, report.TellingLine(wait.Site, wait.Stack, h.Steps[record].Stack)
	fix.Faulty = report.Event{Name: h.Object(wait.Event).Name, Recorded: h.Steps[record].Site, Stack: h.Steps[record].Stack}
}

// blameEarlierWait looks for a wait that comes before even the work whose record it was meant for. That record
// cannot move up, so the wait moves down. It then holds back no less, since its stream is given no work meanwhile.
func (h history) blameEarlierWait(fix *report.Fix) {
	first, second := fix.First, fix.Second
	if !h.knows(first, second) || second.OnHost() || first.Thread != second.Thread {
		return
	}
	at := h.last(second.Step, func(s *trace.Step) bool {
		return s.Phase == trace.Call && (s.Stream == second.Stream.ID && s.Op != trace.OpCreate || addsWork(s, second.Stream.ID))
	})
	if at == inspect.None || h.Steps[at].Op != trace.OpWait || h.Steps[at].Agent != second.Thread || h.Steps[at].Error != "" {
		return
	}
	wait := &h.Steps[at]
	taken, meant := h.last(at, recordsOf(wait.Event)), h.next(at, recordsOf(wait.Event))
	if meant < first.Step || meant > second.Step || taken != inspect.None && h.Steps[taken].Stream != first.Stream.ID {
		return
	}
	record := &h.Steps[meant]
	waited := report.TellingLine(wait.Site, wait.Stack, record.Stack)
	sameCapture := (len(record.Enqueued) == 0) == (len(h.Steps[second.Step].Enqueued) == 0)
	if record.Stream == first.Stream.ID && record.Agent == wait.Agent && sameCapture && h.calls(record) == h.calls(wait) && h.onlyOrders(wait, waited) {
		h.blame(fix, report.WaitedEarly, wait, meant)
		fix.Remedy = report.MoveWait
	}
}

// lastWait returns the wait, sync or successful query of an event that the second
// call relies on, or nil. It follows the first call, and no other work comes after it.
func (h history) lastWait(first, second report.Call) *trace.Step {
	if !h.knows(first, second) {
		return nil
	}
	for at := second.Step - 1; at > first.Step; at-- {
		s := &h.Steps[at]
		if s.Phase != trace.Call || s.Agent != second.Thread || s.Error != "" {
			continue
		}
		byHost := s.Op == trace.OpSync || s.Op == trace.OpQuery && s.Ready
		byStream := s.Op == trace.OpWait && s.Stream == second.Stream.ID
		if s.Event != 0 && (byHost || byStream) {
			if !h.ordered(first, report.Call{Step: at, Thread: s.Agent}) {
				return nil
			}
			return s
		}
		if !second.OnHost() && addsWork(s, second.Stream.ID) {
			return nil
		}
	}
	return nil
}

// canMoveRecord reports whether a record can stand just after a call, and still do all that it does now.
func (h history) canMoveRecord(at int, call report.Call) bool {
	if at == inspect.None {
		return false
	}
	record := &h.Steps[at]
	sameCapture := (len(record.Enqueued) == 0) == (len(h.Steps[call.Step].Enqueued) == 0)
	if record.Stream != call.Stream.ID || record.Agent != call.Thread || !sameCapture {
		return false
	}
	recorded, called := linesOf(record, call)
	if recorded.File != called.File || !h.onlyOrders(record, recorded) || h.calls(record) != h.calls(&h.Steps[call.Step]) {
		return false
	}
	// Moving it down passes over the waits that take it, and moving it up over the work that it covers.
	between := h.Steps[min(at, call.Step)+1 : max(at, call.Step)]
	return !slices.ContainsFunc(between, func(s trace.Step) bool {
		if at < call.Step {
			return s.Phase == trace.Call && s.Event == record.Event
		}
		return addsWork(&s, record.Stream) || s.Op == trace.OpCreate && cmp.Or(s.Event, s.Object) == record.Event
	})
}

// linesOf returns the lines that tell a step and a call from each other.
func linesOf(s *trace.Step, c report.Call) (step, call trace.Site) {
	return report.TellingLine(s.Site, s.Stack, c.Stack), report.TellingLine(c.Site, c.Stack, s.Stack)
}

// standsAbove reports whether a reader meets the line of a step before that of a call.
func (h history) standsAbove(at int, c report.Call) bool {
	step, call := linesOf(&h.Steps[at], c)
	return step.Line < call.Line
}

// onlyOrders reports whether a line of a step's stack leads to nothing but calls that deal in order.
func (h history) onlyOrders(s *trace.Step, line trace.Site) bool {
	plain := plainLines(&h.Trace)
	if line == s.Site {
		return plain[line]
	}
	checked := map[trace.Stack]bool{}
	return !slices.ContainsFunc(h.Steps, func(other trace.Step) bool {
		if other.Phase != trace.Call || plain[other.Site] || checked[other.Stack] {
			return false
		}
		checked[other.Stack] = true
		return slices.ContainsFunc(other.Stack.Own(), func(f trace.Frame) bool { return f.Site() == line })
	})
}

// coversWork reports whether a record's stream has been given work since its record before that.
func (h history) coversWork(record int) bool {
	stream := h.Steps[record].Stream
	latest := h.last(record, func(s *trace.Step) bool {
		return addsWork(s, stream) || s.Op == trace.OpRecord && s.Phase == trace.Call && s.Stream == stream
	})
	return latest != inspect.None && h.Steps[latest].Op != trace.OpRecord
}

func addsWork(s *trace.Step, stream trace.ID) bool {
	return slices.ContainsFunc(s.Enqueued, func(item trace.Item) bool {
		return item.Stream == stream && item.Op != trace.OpRecord && item.Op != trace.OpWait
	})
}

// calls returns how often the line of a step makes such a call.
func (h history) calls(like *trace.Step) (n int) {
	for i := range h.Steps {
		if s := &h.Steps[i]; s.Phase == trace.Call && s.Op == like.Op && s.Site == like.Site && s.Stack == like.Stack {
			n++
		}
	}
	return n
}

// next returns the earliest step after the given one that matches, or [inspect.None].
func (h history) next(after int, matches func(*trace.Step) bool) int {
	for at := after + 1; at < len(h.Steps); at++ {
		if matches(&h.Steps[at]) {
			return at
		}
	}
	return inspect.None
}
