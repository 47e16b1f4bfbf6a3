package advice

import (
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/tracefile"
)

// A history answers what choosing a fix asks of an execution. Where the trace
// was not kept it has no steps, and gives the answer that assumes least.
type history struct{ *inspect.Run }

func newHistory(t *trace.Trace) history {
	var file tracefile.File
	if t != nil {
		file.Trace = *t
	}
	return history{inspect.New(&file)}
}

func (h history) knows(calls ...report.Call) bool {
	return !slices.ContainsFunc(calls, func(c report.Call) bool { return !h.Has(c.Step) })
}

// call returns the call that issued a party. For a callback's access or a
// graph's node that is the call that enqueued the whole.
func (h history) call(p trace.Party) report.Call {
	c := report.Call{Site: p.Site, Stack: p.Stack, What: p.What, Step: p.Issued, Thread: p.Thread}
	if p.Stream != 0 {
		c.Stream = trace.Object{ID: p.Stream, Name: p.On, Device: p.Device, Legacy: p.On == "default"}
	}
	switch {
	case c.OnHost():
	case h.knows(c):
		issue := &h.Steps[c.Step]
		c.Site, c.Stack, c.Stream = issue.Site, issue.Stack, h.Object(p.Stream)
		if issue.Op == trace.OpGraph {
			c.Stream = h.Object(issue.Stream)
		}
	case p.Launch.Stream != 0:
		c.Site, c.Stack = p.Launch.Site, p.Launch.Stack
		c.Stream = trace.Object{ID: p.Launch.Stream, Name: p.Launch.On, Device: p.Launch.Device, Legacy: p.Launch.On == "default"}
	case p.Op == trace.OpCallback:
		c.Site, c.Stack = trace.Site{}, trace.Stack{} // the party's line is inside it
	}
	return c
}

// captured returns, for two nodes of one launch of a graph, the calls that captured them.
func (h history) captured(a, b trace.Party) (first, second report.Call) {
	first, second = h.call(a), h.call(b)
	if !h.knows(first) || h.Steps[first.Step].Op != trace.OpGraph {
		return first, second
	}
	graph := h.Steps[first.Step].Object
	end := h.last(first.Step, func(s *trace.Step) bool { return s.Op == trace.OpEndCapture && s.Object == graph })
	find := func(p trace.Party, other trace.ID) report.Call {
		at := h.last(end, func(s *trace.Step) bool {
			return s.Phase == trace.Call && s.Op == p.Op && s.Site == p.Site && s.Stack == p.Stack &&
				s.Stream != 0 && s.Stream != other && len(s.Enqueued) == 0
		})
		if at == inspect.None {
			return report.Call{}
		}
		return report.Call{Site: p.Site, Stack: p.Stack, Stream: h.Object(h.Steps[at].Stream), What: p.What, Step: at, Thread: h.Steps[at].Agent}
	}
	x := find(b, 0)
	y := find(a, x.Stream.ID)
	switch {
	case x.OnHost() || y.OnHost():
		return first, second
	case x.Step < y.Step:
		return x, y
	}
	return y, x
}

// last returns the latest step before the given one that matches, or [inspect.None].
func (h history) last(before int, matches func(*trace.Step) bool) int {
	for at := before - 1; at >= 0; at-- {
		if matches(&h.Steps[at]) {
			return at
		}
	}
	return inspect.None
}

// ordered reports whether the first call happens before the second.
func (h history) ordered(first, second report.Call) bool {
	return first.Thread == second.Thread || h.knows(first, second) && h.Chain(first.Step, second.Step) != nil
}

// failedOrder returns a record, wait or sync between two calls that failed with
// no finding to say so, or nil. One that was added might fail too.
func (h history) failedOrder(first, second report.Call) *trace.Step {
	if !h.knows(first, second) {
		return nil
	}
	for at := first.Step + 1; at < second.Step; at++ {
		s := &h.Steps[at]
		misuse := func(f trace.Finding) bool {
			return f.Kind == trace.Misuse && slices.ContainsFunc(f.Parties, func(p trace.Party) bool { return p.Site == s.Site })
		}
		if s.Error != "" && (s.Op == trace.OpSync || s.Op == trace.OpWait || s.Op == trace.OpRecord) &&
			!slices.ContainsFunc(h.Findings, misuse) {
			return s
		}
	}
	return nil
}

// strangerTo reports whether a released block's allocator knew nothing of the
// first call's stream. If that stream owns the block, only a wait helps (C18, C19).
func (h history) strangerTo(f trace.Finding, first report.Call) bool {
	if endsLife(f.Parties[1]) || h.Object(f.Buffer).Memory == "pinned" {
		return true
	}
	owner := h.owner(f.Buffer)
	return owner != 0 && owner != first.Stream.ID
}

// owner returns the stream for which an allocator took a segment from its
// device, or zero: it is the one that the same call named last.
func (h history) owner(segment trace.ID) trace.ID {
	made := slices.IndexFunc(h.Steps, func(s trace.Step) bool { return s.Op == trace.OpAlloc && s.Object == segment })
	for at := made; at != inspect.None && h.Steps[at].Site == h.Steps[made].Site; at = h.Previous(at) {
		if s := &h.Steps[at]; s.Op == trace.OpInspect && s.Stream != 0 {
			return s.Stream
		}
	}
	return 0
}

// holdsUp reports whether the earlier party cannot run before the later one
// starts, as a rank of a collective cannot, though no order comes of it.
func (h history) holdsUp(second report.Call, later, earlier trace.Party) bool {
	if !h.knows(second) || !h.Has(later.Step) || !h.Has(earlier.Step) || later.Step > earlier.Step {
		return false
	}
	held := map[int]bool{later.Step: true}
	for at := later.Step + 1; at <= earlier.Step; at++ {
		s := &h.Steps[at]
		// Other held edges are accidents of the schedule, such as a busy engine.
		needs := func(e trace.Edge) bool { return held[e.From] && (e.Kind.Orders() || s.Op == trace.OpCollective) }
		if held[h.Previous(at)] || slices.ContainsFunc(s.Edges, needs) {
			held[at] = true
		}
	}
	return held[earlier.Step]
}

// streamWouldDo reports whether a sync of the first call's stream, made before
// the second call, is possible and waits for no more work than it must.
func (h history) streamWouldDo(first, second report.Call) bool {
	if !h.knows(first, second) {
		return true
	}
	stream := first.Stream.ID
	return !slices.ContainsFunc(h.Steps[first.Step+1:second.Step], func(s trace.Step) bool {
		return s.Op == trace.OpDestroy && (s.Stream == stream || s.Object == stream) ||
			slices.ContainsFunc(s.Enqueued, func(item trace.Item) bool { return item.Stream == stream && item.Op != trace.OpRecord })
	}) && h.usableAt(stream, second)
}

// eventBetween returns the earliest event that is recorded behind the first
// call and still holds that record at the second, or nil.
func (h history) eventBetween(first, second report.Call) *report.Event {
	if !h.knows(first, second) {
		return nil
	}
	var best *report.Event
	replaced, plain := map[trace.ID]bool{}, plainLines(&h.Trace)
	h.last(second.Step, func(s *trace.Step) bool {
		if s.Index <= first.Step {
			return true
		}
		if s.Op == trace.OpDestroy {
			replaced[s.Event], replaced[s.Object] = true, true
		}
		if s.Op != trace.OpRecord || s.Phase != trace.Call || s.Error != "" || replaced[s.Event] {
			return false
		}
		replaced[s.Event] = true
		sameCapture := (len(s.Enqueued) == 0) == (len(h.Steps[first.Step].Enqueued) == 0)
		record := report.Call{Step: s.Index, Thread: s.Agent}
		if s.Stream == first.Stream.ID && sameCapture && plain[s.Site] && h.ordered(first, record) && h.ordered(record, second) {
			if h.usableAt(s.Event, second) {
				best = &report.Event{Name: h.Object(s.Event).Name, Recorded: s.Site, Stack: s.Stack}
			}
		}
		return false
	})
	return best
}

// usableAt reports whether a line can name an object every time that it runs:
// the object is made before it first does, and no other has its name.
func (h history) usableAt(id trace.ID, c report.Call) bool {
	o := h.Object(id)
	if o.Legacy {
		return true
	}
	firstTime := slices.IndexFunc(h.Steps, func(s trace.Step) bool { return s.Site == c.Site && s.Stack == c.Stack })
	made := h.last(firstTime, func(s *trace.Step) bool { return s.Object == id || s.Event == id || s.Stream == id })
	return made != inspect.None && h.Name(id) == o.Name
}

// lastUse returns the last call that uses the memory of a use after free.
func (h history) lastUse(f trace.Finding, use report.Call) report.Call {
	if !h.Has(f.Parties[1].Step) {
		return use
	}
	ours := func(a trace.Access) bool { return a.Buffer == f.Buffer }
	i := slices.IndexFunc(h.Steps[f.Parties[1].Step].Accesses, ours)
	if i < 0 {
		return use
	}
	block := h.Steps[f.Parties[1].Step].Accesses[i].Block
	for at := range h.Steps {
		s := &h.Steps[at]
		if !slices.ContainsFunc(s.Accesses, func(a trace.Access) bool { return ours(a) && a.Block == block }) {
			continue
		}
		if issue := h.issueOf(s); issue.Index > use.Step {
			use = report.Call{Site: issue.Site, Stack: issue.Stack, What: use.What, Step: issue.Index, Thread: issue.Agent}
		}
	}
	return use
}

// issueOf returns the call behind a step. For a callback's, that is the one that enqueued the callback.
func (h history) issueOf(s *trace.Step) *trace.Step {
	if o := h.Object(s.Agent); o.Kind == trace.Thread && o.Parent != 0 {
		if begin := h.last(s.Index, func(b *trace.Step) bool { return b.Agent == o.Parent }); begin != inspect.None {
			s = &h.Steps[begin]
		}
	}
	if work, ok := h.Item(s.Item); ok {
		return &h.Steps[work.Issued]
	}
	return s
}

// repeats reports whether a call's line makes such a call more than once.
func (h history) repeats(c report.Call) bool {
	return h.knows(c) && h.calls(&h.Steps[c.Step]) > 1
}

// plainLines says, for each line that makes a call, whether it only deals in
// order. An event or a sync on any other line is a part of some larger call,
// such as a framework's blocking copy, and is not the program's to use or remove.
func plainLines(t *trace.Trace) map[trace.Site]bool {
	plain := map[trace.Site]bool{}
	for i := range t.Steps {
		s := &t.Steps[i]
		if s.Phase != trace.Call {
			continue
		}
		var ordersOnly bool
		switch s.Op {
		case trace.OpWait, trace.OpSync, trace.OpRecord, trace.OpLoad, trace.OpStore, trace.OpChoose:
			ordersOnly = true
		case trace.OpCreate, trace.OpDestroy:
			ordersOnly = s.Event != 0 || t.Object(s.Object).Kind == trace.Event
		}
		before, seen := plain[s.Site]
		plain[s.Site] = ordersOnly && s.Site.Line != 0 && (before || !seen)
	}
	return plain
}
