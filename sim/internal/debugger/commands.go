package debugger

import (
	"slices"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/report"
)

type command struct {
	name, short, args, help string
	do                      func(*Session, string) error
	repeats                 bool // an empty line on a terminal does it again
}

func commands() []command {
	return []command{
		{"step", "s", "[N]", "go forwards N steps", (*Session).step, true},
		{"back", "b", "[N]", "go backwards N steps", (*Session).back, true},
		{"goto", "g", "STEP|start|end", "go to a step", (*Session).goTo, false},
		{"continue", "c", "", "go forwards to a finding or a breakpoint", (*Session).forwards, true},
		{"reverse", "r", "", "go backwards to a finding or a breakpoint", (*Session).backwards, true},
		{"break", "", "[[FILE:]LINE|KIND NAME]", "stop at a line, or at a thread, stream, event or buffer; or list", (*Session).setBreak, false},
		{"delete", "", "[N]", "delete breakpoint N, or all", (*Session).deleteBreak, false},
		{"show", "", "[STEP]", "a step's source, stack, accesses, edges and messages", (*Session).show, false},
		{"list", "l", "[STEP]", "the steps around a step", (*Session).list, false},
		{"findings", "f", "", "the findings and their fixes", (*Session).findings, false},
		{"why", "w", "[STEP STEP]", "what orders two steps, or where the order breaks", (*Session).why, false},
		{"queues", "", "[STREAM]", "the work in each stream's queue", (*Session).queues, false},
		{"events", "", "[EVENT]", "each event's current record", (*Session).events, false},
		{"blocked", "", "", "who waits for what", (*Session).blocked, false},
		{"time", "", "", "makespan, busy shares and critical path", (*Session).time, false},
		{"memory", "m", "[BUFFER [CELL]] [as TYPE]", "the cells of each buffer (needs the program)", (*Session).memory, false},
		{"enabled", "", "", "the steps that could come next (needs the program)", (*Session).enabled, false},
		{"take", "", "N", "take enabled step N, and go on from there (needs the program)", (*Session).take, false},
		{"undo", "", "", "return to the run before the last take", (*Session).undo, false},
		{"help", "h", "", "this list", (*Session).help, false},
		{"quit", "q", "", "leave", (*Session).quit, false},
	}
}

func lookup(word string) (command, bool) {
	for _, c := range commands() {
		if strings.EqualFold(word, c.name) || word == c.short && word != "" {
			return c, true
		}
	}
	return command{}, false
}

func (s *Session) help(string) error {
	table(s, commands(), func(c command) []string { return []string{c.short, c.name + " " + c.args, c.help} })
	return nil
}

func (s *Session) quit(string) error {
	s.done = true
	return nil
}

// completions returns the lines that the given start of a line could become.
func (s *Session) completions(start string) []string {
	var lines []string
	offer := func(line string) {
		if strings.HasPrefix(line, start) {
			lines = append(lines, line)
		}
	}
	names := func(prefix string, kind trace.ObjectKind) {
		if !strings.HasPrefix(start, prefix) {
			return
		}
		for _, o := range s.run.Objects {
			if o.Kind == kind {
				offer(prefix + report.Plain(s.run.Name(o.ID)))
			}
		}
	}
	switch _, rest, spaced := strings.Cut(start, " "); {
	case !spaced:
		for _, c := range commands() {
			offer(c.name + strings.Repeat(" ", min(len(c.args), 1)))
		}
	case !strings.Contains(rest, " "):
		offer("goto start")
		offer("goto end")
		for _, kind := range breakKinds {
			offer("break " + string(kind) + " ")
		}
	}
	for _, kind := range breakKinds {
		names("break "+string(kind)+" ", kind)
	}
	names("queues ", trace.Stream)
	names("events ", trace.Event)
	names("memory ", trace.Buffer)
	slices.Sort(lines)
	return lines
}
