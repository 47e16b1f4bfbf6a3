package litmus

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/streamsim/streamsim/sim/internal/report"
)

// String returns the file as text that [Parse] reads back to the same program.
// Of the comments, only the opening one is kept.
func (f *File) String() string {
	var b strings.Builder
	if f.Comment != "" {
		for line := range strings.SplitSeq(strings.ReplaceAll(f.Comment, "\r", "\n"), "\n") {
			b.WriteString("#" + prefixed(" ", line) + "\n")
		}
	}
	if f.Devices != 0 {
		fmt.Fprintln(&b, "devices", f.Devices)
	}
	if f.AllowRace {
		b.WriteString("allow race\n")
	}
	for _, opt := range f.Options.table() {
		if value := opt.value(); value != "" {
			fmt.Fprintln(&b, "option", opt.name, value)
		}
	}
	for _, e := range f.Expect {
		fmt.Fprintln(&b, e)
	}
	printBlock(&b, f.Body, "")
	return b.String()
}

func printBlock(b *strings.Builder, block Block, indent string) {
	for _, s := range block {
		b.WriteString(indent + s.String() + "\n")
		blocks := blocksOf(s)
		for i, inner := range blocks {
			if i > 0 && len(inner) > 0 {
				b.WriteString(indent + "} else {\n")
			}
			printBlock(b, inner, indent+"  ")
		}
		if blocks != nil {
			b.WriteString(indent + "}\n")
		}
	}
}

// prefixed returns prefix+text, or nothing if text is empty.
func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

func on(stream string) string { return prefixed(" on ", stream) }

func lengthText(n int) string {
	if n == 0 {
		return ""
	}
	return " len " + strconv.Itoa(n)
}

func (p Place) String() string {
	switch p.Hi {
	case 0:
		return p.Name
	case p.Lo + 1:
		return fmt.Sprintf("%s[%d]", p.Name, p.Lo)
	}
	return fmt.Sprintf("%s[%d:%d]", p.Name, p.Lo, p.Hi)
}

var operatorText = []string{Plus: "+", Minus: "-", Times: "*"}

func (e Expr) String() string {
	var b strings.Builder
	for i, t := range e {
		if i > 0 {
			b.WriteString(" " + operatorText[t.Op] + " ")
		}
		if t.Place.Name == "" {
			b.WriteString(strconv.FormatInt(t.Value, 10))
		} else {
			b.WriteString(t.Place.String())
		}
	}
	return b.String()
}

func (a Assign) String() string { return a.To.String() + " = " + a.Value.String() }
func (c Cond) String() string   { return fmt.Sprintf("%s %s %d", c.Register, c.Op, c.Value) }

func (ExpectOK) String() string        { return "expect ok" }
func (e ExpectFinding) String() string { return "expect " + string(e.Kind) }
func (e ExpectExecutions) String() string {
	return "expect executions " + strconv.FormatInt(e.Count, 10)
}

func (e ExpectOutcomes) String() string {
	texts := make([]string, len(e.Outcomes))
	for i, outcome := range e.Outcomes {
		texts[i] = FormatOutcome(outcome)
	}
	return "expect outcomes " + strings.Join(texts, " | ")
}

// FormatOutcome writes final values as `expect outcomes` does: "r=0 s=1".
func FormatOutcome(values map[string]int64) string { return report.Outcome(values) }

func (s Stream) String() string {
	text := "stream " + s.Name
	if s.Blocking {
		text += " blocking"
	}
	if s.High {
		text += " high"
	}
	return text
}

func (s Buffer) String() string {
	return "buffer " + s.Name + lengthText(s.Len) + prefixed(" ", string(s.Memory)) + on(s.Stream)
}

func (s Alloc) String() string {
	if s.Stream == "" {
		return "alloc " + s.Name + lengthText(s.Len) + " pinned"
	}
	return "alloc " + s.Name + lengthText(s.Len) + on(s.Stream)
}

func (s Launch) String() string { return "launch " + s.kernel() + on(s.Stream) }

// kernel returns the text of the assignments.
func (s Launch) kernel() string {
	texts := make([]string, len(s.Assigns))
	for i, a := range s.Assigns {
		texts[i] = a.String()
	}
	return strings.Join(texts, ", ")
}

func (s Event) String() string   { return "event " + s.Name }
func (s Comm) String() string    { return "comm " + s.Name + " ranks " + strconv.Itoa(s.Ranks) }
func (s Capture) String() string { return "capture " + s.Graph + on(s.Stream) + " {" }
func (s Thread) String() string  { return "thread " + s.Name + " {" }
func (s Copy) String() string {
	return "copy " + s.To.String() + " = " + s.From.String() + on(s.Stream)
}
func (s Record) String() string   { return "record " + s.Event + on(s.Stream) }
func (s Wait) String() string     { return "wait " + s.Event + on(s.Stream) }
func (s Callback) String() string { return "callback" + on(s.Stream) + " {" }
func (s AllReduce) String() string {
	return "allreduce " + s.Comm + " " + s.Place.String() + on(s.Stream)
}
func (s Replay) String() string       { return "replay " + s.Graph + on(s.Stream) }
func (s Device) String() string       { return "device " + strconv.Itoa(s.Index) }
func (s Sync) String() string         { return "sync" + prefixed(" ", s.Target) }
func (s Query) String() string        { return "query " + s.Register + " = " + s.Target }
func (s Destroy) String() string      { return "destroy " + s.Target }
func (s Free) String() string         { return "free " + s.Buffer + on(s.Stream) }
func (s RecordStream) String() string { return "record_stream " + s.Buffer + on(s.Stream) }
func (s Release) String() string      { return "release " + s.Buffer }
func (s Read) String() string         { return "read " + s.Register + " = " + s.From.String() }
func (s Write) String() string        { return "write " + Assign{s.To, s.Value}.String() }
func (s Assert) String() string       { return "assert " + s.Cond.String() }
func (s Join) String() string         { return "join " + s.Thread }
func (s Signal) String() string       { return "signal " + s.Flag }
func (s Await) String() string        { return "await " + s.Flag }
func (s Lock) String() string         { return "lock " + s.Mutex }
func (s Unlock) String() string       { return "unlock " + s.Mutex }
func (s If) String() string           { return "if " + s.Cond.String() + " {" }
func (s Repeat) String() string       { return "repeat " + strconv.Itoa(s.Count) + " {" }
