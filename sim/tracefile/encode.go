package tracefile

import (
	"encoding/binary"
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
)

// An encoder builds the body of one record. decode.go mirrors it field for field.
type encoder struct {
	body []byte
	// number returns a string's place in the file's table of texts.
	number func(string) int
	// stackNumber does the same for a stack.
	stackNumber func(trace.Stack) int
	// sites collects every line that the trace names.
	sites map[trace.Site]struct{}
}

func (e *encoder) int(v int)       { e.int64(int64(v)) }
func (e *encoder) int64(v int64)   { e.body = binary.AppendVarint(e.body, v) }
func (e *encoder) id(id trace.ID)  { e.int(int(id)) }
func (e *encoder) text(s string)   { e.int(e.number(s)) }
func (e *encoder) raw(text string) { e.body = append(e.body, text...) }

func (e *encoder) bool(v bool) {
	if v {
		e.int(1)
	} else {
		e.int(0)
	}
}

func (e *encoder) site(s trace.Site) {
	if s.Line > 0 {
		e.sites[s] = struct{}{}
	}
	e.text(s.File)
	e.int(s.Line)
}

func (e *encoder) object(o *trace.Object) {
	e.text(string(o.Kind))
	e.text(o.Name)
	e.int64(int64(o.Agent))
	e.int(o.Device)
	e.site(o.Site)
	e.id(o.Parent)
	e.bool(o.Legacy)
	e.bool(o.Blocking)
	e.text(o.Memory)
	e.int64(o.Bytes)
}

func (e *encoder) step(s *trace.Step) {
	e.id(s.Agent)
	e.text(string(s.Op))
	e.text(string(s.Phase))
	e.text(s.Name)
	e.site(s.Site)
	e.id(s.Stream)
	e.id(s.Event)
	e.id(s.Object)
	e.int(len(s.Enqueued))
	for _, item := range s.Enqueued {
		e.int(item.ID)
		e.id(item.Stream)
		e.text(string(item.Op))
	}
	e.int(s.Item)
	e.int(len(s.Awaits))
	for _, item := range s.Awaits {
		e.int(item)
	}
	e.bool(s.Ready)
	e.int(s.Choice)
	e.text(s.Error)
	e.int(len(s.Edges))
	for _, edge := range s.Edges {
		e.int(s.Index - edge.From)
		e.text(string(edge.Kind))
	}
	e.int(len(s.Accesses))
	for _, a := range s.Accesses {
		e.id(a.Buffer)
		e.id(a.Block)
		e.int64(a.Lo)
		e.int64(a.Hi)
		e.text(string(a.Mode))
		e.site(a.Site)
	}
	e.int(len(s.Messages))
	for _, m := range s.Messages {
		e.id(m.From)
		e.id(m.To)
		e.text(m.Type)
	}
	e.int64(int64(s.Start))
	e.int64(int64(s.End - s.Start))
	if s.Stack.Depth() > 0 || s.Range != "" {
		e.stack(s.Stack)
		e.text(s.Range)
	}
}

func (e *encoder) parties(parties []trace.Party) {
	e.int(len(parties))
	for _, p := range parties {
		e.text(p.Role)
		e.text(p.What)
		e.text(string(p.Op))
		e.site(p.Site)
		e.site(p.Inside)
		e.int(p.Step)
		e.int(p.Issued)
		e.id(p.Thread)
		e.id(p.Stream)
		e.text(p.On)
		e.int(p.Device)
	}
}

func (e *encoder) finding(f *trace.Finding) {
	e.text(string(f.Kind))
	e.text(f.Summary)
	e.parties(f.Parties)
	e.int(len(f.Notes))
	for _, note := range f.Notes {
		e.text(note)
	}
	e.text(f.Rule)
	e.int(f.Step)
	e.id(f.Buffer)
	e.bool(f.Reuse != nil)
	if r := f.Reuse; r != nil {
		e.text(r.First)
		e.text(r.Second)
		e.site(r.Allocated)
		e.site(r.Released)
		e.site(r.Reallocated)
	}
	e.facts(f)
	for _, stack := range stacksOf(f) {
		e.stack(*stack)
	}
	for _, p := range slices.Concat(f.Parties, f.Bystanders) {
		e.text(p.Range)
	}
	e.bool(f.PyTorch)
}

// stacksOf lists the stacks of a finding, in the order of the file.
func stacksOf(f *trace.Finding) []*trace.Stack {
	stacks := []*trace.Stack{&f.Memory.Stack}
	for _, parties := range [][]trace.Party{f.Parties, f.Bystanders} {
		for i := range parties {
			stacks = append(stacks, &parties[i].Stack, &parties[i].InsideStack, &parties[i].Launch.Stack)
		}
	}
	for _, phrases := range [][]trace.Phrase{f.Message, f.Remarks} {
		for i := range phrases {
			stacks = append(stacks, &phrases[i].Memory.Stack)
		}
	}
	if r := f.Reuse; r != nil {
		stacks = append(stacks, &r.AllocatedStack, &r.ReleasedStack, &r.ReallocatedStack)
	}
	return stacks
}

func (e *encoder) stack(s trace.Stack) { e.int(e.stackNumber(s)) }

// frame writes the innermost frame of a stack. A library's source stays out of the trace.
func (e *encoder) frame(s trace.Stack) {
	frame, callers := s.Pop()
	e.stack(callers)
	e.text(frame.Function)
	if frame.Library {
		e.text(frame.File)
		e.int(frame.Line)
	} else {
		e.site(frame.Site())
	}
	e.text(frame.Module)
	e.bool(frame.Library)
}

// facts writes the fields that older files lack.
func (e *encoder) facts(f *trace.Finding) {
	e.text(string(f.Problem))
	e.text(f.Call)
	e.phrases(f.Message)
	e.memory(f.Memory)
	e.int64(f.Bytes)
	e.text(string(f.Unfinished))
	e.bool(f.Cycle)
	e.parties(f.Bystanders)
	for _, p := range slices.Concat(f.Parties, f.Bystanders) {
		e.text(p.By)
		e.text(p.Name)
		e.text(p.Event)
		e.text(string(p.Wait.In))
		e.text(string(p.Wait.Kind))
		e.text(p.Wait.Name)
		e.bool(p.Wait.Callback)
		e.text(p.Wait.Reason)
		e.site(p.Launch.Site)
		e.id(p.Launch.Stream)
		e.text(p.Launch.On)
		e.int(p.Launch.Device)
	}
	e.phrases(f.Remarks)
}

func (e *encoder) memory(m trace.Memory) {
	e.text(m.Name)
	e.text(m.Kind)
	e.int(m.Device)
	e.site(m.Allocated)
	e.text(m.Title)
}

func (e *encoder) phrases(phrases []trace.Phrase) {
	e.int(len(phrases))
	for _, p := range phrases {
		e.text(p.Text)
		e.memory(p.Memory)
		e.site(p.Site)
	}
}
