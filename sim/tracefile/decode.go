package tracefile

import (
	"encoding/binary"
	"fmt"
	"strings"
	"time"

	"github.com/streamsim/streamsim/actors/trace"
)

// A decoder reads the fields of record bodies. After its first error it yields zeros.
type decoder struct {
	body    []byte
	texts   []string
	stacks  []trace.Stack
	objects int // how many the whole file has
	err     error

	items    slab[trace.Item]
	awaits   slab[int]
	edges    slab[trace.Edge]
	accesses slab[trace.Access]
	messages slab[trace.Message]
}

// A slab cuts the many short lists of a trace from a few large allocations.
type slab[T any] []T

func (s *slab[T]) take(n int) []T {
	if n == 0 {
		return nil
	}
	if n > len(*s) {
		*s = make([]T, max(n, 1024))
	}
	list := (*s)[:n:n]
	*s = (*s)[n:]
	return list
}

func (d *decoder) fail(format string, n int) {
	if d.err == nil {
		d.err = fmt.Errorf(format, n)
	}
	d.body = nil
}

func (d *decoder) int64() int64 {
	v, n := binary.Varint(d.body)
	if n <= 0 {
		d.fail("no number in its last %d bytes", len(d.body))
		return 0
	}
	d.body = d.body[n:]
	return v
}

func (d *decoder) int() int   { return int(d.int64()) }
func (d *decoder) bool() bool { return d.int64() != 0 }

// count reads the length of a list whose entries have the given number of fields.
func (d *decoder) count(fields int) int {
	n := d.int()
	if n < 0 || n > len(d.body)/fields {
		d.fail("no room for a list of %d", n)
		return 0
	}
	return n
}

func (d *decoder) id() trace.ID {
	n := d.int()
	if n < 0 || n > d.objects {
		d.fail("no object %d", n)
		return 0
	}
	return trace.ID(n)
}

func (d *decoder) text() string {
	n := d.int()
	if n < 0 || n >= len(d.texts) {
		d.fail("no text %d", n)
		return ""
	}
	return d.texts[n]
}

func (d *decoder) site() trace.Site { return trace.Site{File: d.text(), Line: d.int()} }

func (d *decoder) stack() trace.Stack {
	n := d.int()
	if n < 0 || n >= len(d.stacks) {
		d.fail("no stack %d", n)
		return trace.Stack{}
	}
	return d.stacks[n]
}

func (d *decoder) frame() {
	callers := d.stack()
	if callers.Depth() == trace.MaxDepth {
		d.fail("a stack has more than %d frames", trace.MaxDepth)
	}
	frame := trace.Frame{Function: d.text(), File: d.text(), Line: d.int(), Module: d.text(), Library: d.bool()}
	d.stacks = append(d.stacks, callers.Push(frame))
}

func (d *decoder) repeats(findings []trace.Finding) {
	index := d.int()
	if index < 0 || index >= len(findings) {
		d.fail("no finding %d", index)
		return
	}
	findings[index].Repeats = d.int()
}

func (d *decoder) rename(t *trace.Trace) {
	id := d.int()
	if id < 1 || id > len(t.Objects) {
		d.fail("no object %d", id)
		return
	}
	t.Rename(trace.ID(id), d.text())
}

func (d *decoder) object(id trace.ID) trace.Object {
	return trace.Object{
		ID: id, Kind: trace.ObjectKind(d.text()), Name: d.text(), Agent: uint64(d.int64()), Device: d.int(),
		Site: d.site(), Parent: d.id(), Legacy: d.bool(), Blocking: d.bool(), Memory: d.text(), Bytes: d.int64(),
	}
}

func (d *decoder) step(s *trace.Step, index int) {
	s.Index = index
	s.Agent = d.id()
	if s.Agent == 0 {
		d.fail("step %d has no agent", index)
	}
	s.Op, s.Phase, s.Name, s.Site = trace.Op(d.text()), trace.Phase(d.text()), d.text(), d.site()
	s.Stream, s.Event, s.Object = d.id(), d.id(), d.id()
	s.Enqueued = d.items.take(d.count(3))
	for i := range s.Enqueued {
		s.Enqueued[i] = trace.Item{ID: d.int(), Stream: d.id(), Op: trace.Op(d.text())}
	}
	s.Item = d.int()
	s.Awaits = d.awaits.take(d.count(1))
	for i := range s.Awaits {
		s.Awaits[i] = d.int()
	}
	s.Ready, s.Choice, s.Error = d.bool(), d.int(), d.text()
	s.Edges = d.edges.take(d.count(2))
	for i := range s.Edges {
		back := d.int()
		if back < 1 || back > index {
			d.fail("step %d has an edge from no earlier step", index)
		}
		s.Edges[i] = trace.Edge{From: index - back, Kind: trace.EdgeKind(d.text())}
	}
	s.Accesses = d.accesses.take(d.count(7))
	for i := range s.Accesses {
		s.Accesses[i] = trace.Access{
			Buffer: d.id(), Block: d.id(), Lo: d.int64(), Hi: d.int64(), Mode: trace.Mode(d.text()), Site: d.site(),
		}
	}
	s.Messages = d.messages.take(d.count(3))
	for i := range s.Messages {
		s.Messages[i] = trace.Message{From: d.id(), To: d.id(), Type: d.text()}
	}
	s.Start = time.Duration(d.int64())
	s.End = s.Start + time.Duration(d.int64())
	if len(d.body) > 0 {
		s.Stack, s.Range = d.stack(), d.text()
	}
}

func (d *decoder) parties() (parties []trace.Party) {
	for range d.count(13) {
		parties = append(parties, trace.Party{
			Role: d.text(), What: d.text(), Op: trace.Op(d.text()), Site: d.site(), Inside: d.site(),
			Step: d.int(), Issued: d.int(), Thread: d.id(), Stream: d.id(), On: d.text(), Device: d.int(),
		})
	}
	return parties
}

func (d *decoder) finding() trace.Finding {
	f := trace.Finding{Kind: trace.Kind(d.text()), Summary: d.text(), Parties: d.parties()}
	for range d.count(1) {
		f.Notes = append(f.Notes, d.text())
	}
	f.Rule, f.Step, f.Buffer = d.text(), d.int(), d.id()
	if d.bool() {
		f.Reuse = &trace.Reuse{
			First: d.text(), Second: d.text(), Allocated: d.site(), Released: d.site(), Reallocated: d.site(),
		}
	}
	if len(d.body) > 0 {
		d.facts(&f)
	} else {
		// An older file has only the words, and the timeline must still close a cycle.
		f.Cycle = f.Kind == trace.Deadlock && strings.HasSuffix(f.Summary, "for the first")
	}
	if len(d.body) > 0 {
		d.findingStacks(&f)
	}
	if len(d.body) > 0 {
		f.PyTorch = d.bool()
	}
	return f
}

func (d *decoder) findingStacks(f *trace.Finding) {
	for _, stack := range stacksOf(f) {
		*stack = d.stack()
	}
	for _, parties := range [][]trace.Party{f.Parties, f.Bystanders} {
		for i := range parties {
			parties[i].Range = d.text()
		}
	}
}

func (d *decoder) facts(f *trace.Finding) {
	f.Problem, f.Call, f.Message, f.Memory = trace.Problem(d.text()), d.text(), d.phrases(), d.memory()
	f.Bytes, f.Unfinished, f.Cycle = d.int64(), trace.Op(d.text()), d.bool()
	f.Bystanders = d.parties()
	for _, parties := range [][]trace.Party{f.Parties, f.Bystanders} {
		for i := range parties {
			p := &parties[i]
			p.By, p.Name, p.Event = d.text(), d.text(), d.text()
			p.Wait = trace.Wait{
				In: trace.Op(d.text()), Kind: trace.ObjectKind(d.text()), Name: d.text(), Callback: d.bool(), Reason: d.text(),
			}
			p.Launch = trace.Launch{Site: d.site(), Stream: d.id(), On: d.text(), Device: d.int()}
		}
	}
	f.Remarks = d.phrases()
}

func (d *decoder) memory() trace.Memory {
	return trace.Memory{Name: d.text(), Kind: d.text(), Device: d.int(), Allocated: d.site(), Title: d.text()}
}

func (d *decoder) phrases() (phrases []trace.Phrase) {
	for range d.count(9) {
		phrases = append(phrases, trace.Phrase{Text: d.text(), Memory: d.memory(), Site: d.site()})
	}
	return phrases
}
