// Package report is the one place where findings get their words and their layout.
//
// The simulator states a finding as facts. [Terms.Word] adds its sentences, in
// the vocabulary of a front end. [Describe] makes the [Entry] that a reader
// sees, and a [Printer], or one of the file formats, writes that out.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
)

// Terms are a front end's own names for things. The zero Terms are those of the Go API.
type Terms struct {
	Callback string // what a host function in a stream is called
	Call     string // stands for the name of a call that was refused
	// Memory, if set, returns the memory as the front end's programs know it.
	Memory func(trace.Memory) trace.Memory
}

// Word returns f in these terms, with its summary, its notes and the
// description of each party. A finding that has no facts is left as it is.
func (t Terms) Word(f trace.Finding) trace.Finding {
	if f.Problem == "" {
		return f
	}
	if f.Call != "" {
		f.Call = cmp.Or(t.Call, f.Call)
	}
	f.Memory, f.Message = t.memory(f.Memory), slices.Clone(f.Message)
	for i := range f.Message {
		f.Message[i].Memory = t.memory(f.Message[i].Memory)
	}
	f.Parties, f.Bystanders = t.parties(f.Parties), t.parties(f.Bystanders)
	f.Summary, f.Notes = Places{}.sentences(f)
	return f
}

func (t Terms) memory(m trace.Memory) trace.Memory {
	if t.Memory == nil || m == (trace.Memory{}) {
		return m
	}
	return t.Memory(m)
}

func (t Terms) parties(parties []trace.Party) []trace.Party {
	parties = slices.Clone(parties)
	for i, p := range parties {
		parties[i].What = t.operation(p)
		if p.Wait != (trace.Wait{}) {
			parties[i].What = t.blocked(p)
		}
		if p.Range != "" {
			parties[i].What += ", in range " + strconv.Quote(p.Range)
		}
	}
	return parties
}

func (t Terms) callback() string { return cmp.Or(t.Callback, "callback") }

// operation returns, for example, `kernel "scale" on stream a`.
func (t Terms) operation(p trace.Party) string {
	what := string(p.Op)
	switch {
	case p.Stream == 0 && p.Thread == 0:
		return what
	case p.Stream == 0 && (p.Op == trace.OpCopy || p.Op == trace.OpFill):
		return what + " by thread " + p.By
	case p.Stream == 0:
		return "thread " + p.By
	case p.Op == trace.OpLaunch:
		what = "kernel"
	case p.Op == trace.OpCallback:
		what = t.callback()
	}
	if p.Name != "" {
		what += " " + strconv.Quote(p.Name)
	}
	if p.Event != "" {
		what += " " + p.Event
	}
	return what + " on stream " + p.On
}

// blocked returns, for example, "thread main waits in sync for stream a".
func (t Terms) blocked(p trace.Party) string {
	who, target := t.operation(p), p.Wait.Reason
	if p.Wait.In != "" && p.Op != trace.OpCallback {
		who = "thread " + p.By
	}
	switch {
	case p.Wait.Callback:
		target = "its " + t.callback()
	case p.Wait.Kind != "":
		target = string(p.Wait.Kind) + " " + p.Wait.Name
	}
	switch p.Wait.In {
	case "":
		return who + " waits for " + target
	case trace.OpQuery:
		return who + " polls " + target
	}
	return who + " waits in " + string(p.Wait.In) + " for " + target
}

// sentences returns the summary and the notes of a finding whose parties have their words.
func (p Places) sentences(f trace.Finding) (summary string, notes []string) {
	f = withTellingLines(f)
	summary, known := p.summary(f)
	if !known {
		return f.Summary, f.Notes
	}
	switch {
	case f.Reuse != nil:
		notes = append(notes, p.reuse(f.Reuse, f.Problem), "a RecordStream or a wait is missing")
	case f.Unfinished != "":
		notes = append(notes, "the "+string(f.Unfinished)+" may not be done when its call returns")
	}
	for _, other := range f.Bystanders {
		notes = append(notes, "also blocked: "+other.What+parenthesized(p.inSentence(other.Site)))
	}
	for _, remark := range f.Remarks {
		notes = append(notes, p.phrases(remark))
	}
	return summary, notes
}

// withTellingLines returns f with, for each call that a sentence names, the line that tells it from the parties.
func withTellingLines(f trace.Finding) trace.Finding {
	f.Memory.Allocated = lineAmong(f, f.Memory.Allocated, f.Memory.Stack)
	if f.Reuse != nil {
		r := *f.Reuse
		r.Allocated, r.Released = lineAmong(f, r.Allocated, r.AllocatedStack), lineAmong(f, r.Released, r.ReleasedStack)
		r.Reallocated = lineAmong(f, r.Reallocated, r.ReallocatedStack)
		f.Reuse = &r
	}
	return f
}

// summary reports false for a finding from an older or a newer trace, whose facts it cannot word.
func (p Places) summary(f trace.Finding) (text string, known bool) {
	switch f.Problem {
	case trace.Overlap:
		text = "race on " + Count(f.Bytes, "byte") + " of " + p.memory(f.Memory)
	case trace.NextHolder:
		text = "race with the next holder of " + p.memory(f.Memory)
	case trace.AfterFree:
		text = "use after free of " + p.memory(f.Memory)
	case trace.AfterRelease:
		text = "use after release of " + p.memory(f.Memory)
	case trace.BeforeAllocation:
		text = "use, before its stream has allocated it, of " + p.memory(f.Memory)
	case trace.Unwritten:
		text = "read of bytes that nothing has written, in " + p.memory(f.Memory)
	case trace.Stuck:
		text = "deadlock: each waits for the next, and the last for something that nobody is free to do"
		if f.Cycle {
			text = "deadlock: each waits for the next, and the last for the first"
		}
	case trace.Stated:
		text = p.phrases(f.Message...)
		if f.Call != "" {
			text = f.Call + ": " + text
		}
	default:
		return "", false
	}
	return text, true
}

func (p Places) phrases(phrases ...trace.Phrase) string {
	var text strings.Builder
	for _, phrase := range phrases {
		text.WriteString(phrase.Text)
		if phrase.Memory != (trace.Memory{}) {
			text.WriteString(p.memory(phrase.Memory))
		}
		text.WriteString(p.inSentence(phrase.Site))
	}
	return text.String()
}

// memory returns, for example, "buffer x on device 0 (allocated at main.go:7)".
func (p Places) memory(m trace.Memory) string {
	if m.Allocated.Line == 0 {
		return m.String()
	}
	return m.String() + " (allocated at " + p.inSentence(m.Allocated) + ")"
}

func (p Places) reuse(r *trace.Reuse, problem trace.Problem) string {
	text := fmt.Sprintf("block %s (allocated at %s) was released at %s", r.First, p.inSentence(r.Allocated), p.inSentence(r.Released))
	if r.Second == "" {
		return text + " and can be handed out again at once"
	}
	if problem == trace.NextHolder {
		return text + fmt.Sprintf(" and could have been handed out again as %s at %s", r.Second, p.inSentence(r.Reallocated))
	}
	return text + fmt.Sprintf(" and handed out again as %s at %s", r.Second, p.inSentence(r.Reallocated))
}

func parenthesized(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}
