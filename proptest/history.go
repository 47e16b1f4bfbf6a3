package proptest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
)

// A history is a trace, with what the rules demand of it. The demands come from
// the host's calls alone, so they are independent of the edges that they test.
type history struct {
	*trace.Trace
	items     []*item // in the order of their issue
	waits     []wait
	questions []question
	destroys  []destroy
	lost      []*trace.Step // calls that succeeded and enqueued nothing
	strays    []*trace.Step // steps of items that no call enqueued

	clocks  [][]int32        // for each step, the latest step, from 1, of each agent that it follows
	columns map[trace.ID]int // each agent's place in a clock
}

// An item is a piece of stream work.
type item struct {
	trace.Item
	call        *trace.Step
	first, last *trace.Step // nil until it starts, and until it ends
	runs        int
	inside      *trace.Step // the latest step of its callback

	previous *item   // in its stream
	record   *item   // of a wait
	barrier  []*item // on the other side of the default stream's
}

// A wait is a call that found a record. It should have enqueued an item.
type wait struct {
	call         *trace.Step
	record, item *item
}

// A question is a sync or a query, and the last item of each stream that it covers.
type question struct {
	call, answer *trace.Step
	covers       []*item
}

// A destroy is the end of a handle, and the unfinished items that named it.
type destroy struct {
	call    *trace.Step
	pending []*item
}

// A reading is the state of the handles as the calls go by.
type reading struct {
	*history
	numbered map[int]*item
	tails    map[trace.ID]*item
	records  map[trace.ID]*item
	running  map[trace.ID]*item
	uses     map[trace.ID][]*item
	captured map[trace.ID]bool // streams that have been in a capture, and events that are
	blocked  map[trace.ID]int  // the question that each thread is in
	latest   [][]int32         // the clock of each agent
}

func read(t *trace.Trace) *history {
	r := reading{
		history:  &history{Trace: t, columns: map[trace.ID]int{}},
		numbered: map[int]*item{}, tails: map[trace.ID]*item{}, records: map[trace.ID]*item{}, running: map[trace.ID]*item{},
		uses: map[trace.ID][]*item{}, captured: map[trace.ID]bool{}, blocked: map[trace.ID]int{},
	}
	for i := range t.Steps {
		step := &t.Steps[i]
		r.tick(step)
		switch agent := t.Object(step.Agent); agent.Kind {
		case trace.Stream:
			r.work(step)
		case trace.Thread:
			if callback := r.running[agent.Parent]; callback != nil {
				callback.inside = step
			}
			r.call(step)
		}
	}
	return r.history
}

func (r *reading) work(step *trace.Step) {
	it := r.numbered[step.Item]
	if it == nil || it.Stream != step.Agent {
		r.strays = append(r.strays, step)
		return
	}
	it.first, r.running[it.Stream] = cmp.Or(it.first, step), it
	if step.Phase == trace.Run {
		it.last, it.runs = step, it.runs+1
	}
}

func (r *reading) call(step *trace.Step) {
	if i, ok := r.blocked[step.Agent]; ok {
		r.questions[i].answer = step
		delete(r.blocked, step.Agent)
	}
	var made *item
	for _, enqueued := range step.Enqueued {
		made = r.enqueue(step, enqueued)
	}
	if step.Phase != trace.Call || step.Error != "" {
		return
	}
	switch step.Op {
	case trace.OpLaunch, trace.OpCallback, trace.OpRecord:
		if made == nil && !r.captured[step.Stream] {
			r.lost = append(r.lost, step)
		}
		if step.Op == trace.OpRecord {
			r.records[step.Event], r.captured[step.Event] = made, made == nil
		}
	case trace.OpWait:
		if r.captured[step.Event] {
			r.captured[step.Stream] = true
		}
		if record := r.records[step.Event]; made != nil || record != nil && !r.captured[step.Stream] {
			r.waits = append(r.waits, wait{step, record, made})
		}
		if made != nil {
			made.record = r.records[step.Event]
		}
	case trace.OpBeginCapture:
		r.captured[step.Stream] = true
	case trace.OpSync:
		r.blocked[step.Agent] = len(r.questions)
		r.questions = append(r.questions, question{call: step, covers: r.covered(step)})
	case trace.OpQuery:
		r.questions = append(r.questions, question{step, step, r.covered(step)})
	case trace.OpDestroy:
		pending := slices.DeleteFunc(r.uses[cmp.Or(step.Event, step.Stream)], func(it *item) bool { return it.last != nil })
		r.destroys = append(r.destroys, destroy{step, pending})
	}
}

func (r *reading) enqueue(call *trace.Step, enqueued trace.Item) *item {
	it := &item{Item: enqueued, call: call, previous: r.tails[enqueued.Stream], barrier: r.across(enqueued.Stream)}
	r.items, r.numbered[it.ID], r.tails[it.Stream] = append(r.items, it), it, it
	r.uses[it.Stream] = append(r.uses[it.Stream], it)
	if call.Event != 0 {
		r.uses[call.Event] = append(r.uses[call.Event], it)
	}
	return it
}

// lastOn returns the last item of each of a device's streams that suits.
func (r *reading) lastOn(device int, suits func(trace.Object) bool) (items []*item) {
	for _, id := range slices.Sorted(maps.Keys(r.tails)) {
		if stream := r.Object(id); stream.Device == device && suits(stream) {
			items = append(items, r.tails[id])
		}
	}
	return items
}

func (r *reading) across(id trace.ID) []*item {
	stream := r.Object(id)
	if !stream.Legacy && !stream.Blocking {
		return nil
	}
	return r.lastOn(stream.Device, func(o trace.Object) bool { return stream.Legacy && o.Blocking || stream.Blocking && o.Legacy })
}

func (r *reading) covered(call *trace.Step) []*item {
	var items []*item
	switch {
	case call.Event != 0:
		items = []*item{r.records[call.Event]}
	case call.Stream != 0:
		items = append(r.across(call.Stream), r.tails[call.Stream])
	default:
		items = r.lastOn(r.Object(call.Object).Device, func(o trace.Object) bool { return o.Parent == 0 })
	}
	// The stand-in for a block's next holder has no parent if no stream owns the block.
	return slices.DeleteFunc(items, func(it *item) bool { return it == nil || it.Op == trace.OpReuse })
}

// tick gives a step its clock.
func (r *reading) tick(step *trace.Step) {
	if _, known := r.columns[step.Agent]; !known {
		r.columns[step.Agent] = len(r.latest)
		r.latest = append(r.latest, nil)
	}
	column, clock := r.columns[step.Agent], make([]int32, len(r.latest))
	copy(clock, r.latest[column])
	for _, edge := range step.Edges {
		if edge.Kind.Orders() && edge.From >= 0 && edge.From < step.Index {
			for i, seen := range r.clocks[edge.From] {
				clock[i] = max(clock[i], seen)
			}
		}
	}
	clock[column] = int32(step.Index + 1)
	r.clocks, r.latest[column] = append(r.clocks, clock), clock
}

// precedes reports whether edges lead from one step, which may not have happened, to another.
func (h *history) precedes(earlier, later *trace.Step) bool {
	if earlier == nil {
		return false
	}
	column, clock := h.columns[earlier.Agent], h.clocks[later.Index]
	return column < len(clock) && int(clock[column]) > earlier.Index
}

// follows checks that a step, if it has happened, is ordered after the end of some items.
func (h *history) follows(step *trace.Step, items ...*item) error {
	for _, it := range items {
		if step != nil && it != nil && !h.precedes(it.last, step) {
			return fmt.Errorf("%s is not ordered after %s", h.step(step), h.item(it))
		}
	}
	return nil
}

func (h *history) deadlocked() bool {
	return slices.ContainsFunc(h.Findings, func(f trace.Finding) bool { return f.Kind == trace.Deadlock })
}

func (h *history) step(s *trace.Step) string {
	agent := h.Object(s.Agent)
	return fmt.Sprintf("step %d (%s by %s %s, line %d)", s.Index, s.Op, agent.Kind, agent.Name, s.Site.Line)
}

func (h *history) item(it *item) string {
	if it == nil {
		return "nothing"
	}
	return fmt.Sprintf("the %s on stream %s from line %d", it.Op, h.Object(it.Stream).Name, it.call.Site.Line)
}
