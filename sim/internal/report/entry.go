package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
)

// An Entry is a finding as a reader sees it. It needs no other file, so a saved
// result can be printed again.
type Entry struct {
	Kind    trace.Kind `json:"kind"`
	Lines   []int      `json:"lines"`
	Message string     `json:"message"`
	Parties []Row      `json:"parties,omitempty"`
	// Related are the other calls that the sentences name, such as the allocation, where a stack says more than a line.
	Related  []Row    `json:"related,omitempty"`
	Repeats  int      `json:"repeats,omitempty"` // as [trace.Finding.Repeats]
	Notes    []string `json:"notes,omitempty"`
	Rule     string   `json:"rule,omitempty"`
	RuleText string   `json:"ruleText,omitempty"`
	Fix      string   `json:"fix,omitempty"`
	Replay   string   `json:"replay"`  // the token
	Command  string   `json:"command"` // replays it, in a POSIX shell
	// Position is the place of its execution in depth-first order.
	Position []int `json:"position,omitempty"`
}

// A Row is one party of an [Entry].
type Row struct {
	Role   string `json:"role"`
	What   string `json:"what"`
	File   string `json:"file,omitempty"` // empty in the result of a litmus file, which is the only one
	Line   int    `json:"line,omitempty"`
	Source string `json:"source,omitempty"` // the text of that line
	Place  string `json:"-"`                // the file and the line, and the line inside a kernel
	Step   string `json:"-"`                // for a reader who has the trace

	Stack  trace.Stack `json:"stack,omitzero"`
	Inside trace.Stack `json:"inside,omitzero"` // the stack within a kernel
	Frames [][]string  `json:"-"`               // both, as a reader sees them, if they say more than Place
}

// Describe returns the entry of a finding that has been through [Terms.Word].
// The caller adds what it knows beside: the fix, the replay and the source text.
func Describe(f trace.Finding, places Places) Entry {
	e := Entry{Kind: f.Kind, Lines: []int{}, Repeats: f.Repeats, Rule: f.Rule, RuleText: ruleTexts[f.Rule]}
	e.Related = places.related(f)
	// A bystander that has a row needs no note too.
	f.Bystanders = slices.DeleteFunc(slices.Clone(f.Bystanders), func(other trace.Party) bool {
		return slices.ContainsFunc(e.Related, func(row Row) bool { return row.What == other.What && row.Stack == other.Stack })
	})
	e.Message, e.Notes = places.sentences(f)
	for _, p := range f.Parties {
		row := places.party(f, p)
		e.Parties = append(e.Parties, row)
		if row.Line != 0 {
			e.Lines = append(e.Lines, row.Line)
		}
	}
	slices.Sort(e.Lines)
	e.Lines = slices.Compact(e.Lines)
	return e
}

func (p Places) party(f trace.Finding, party trace.Party) Row {
	line := PartyLine(f, party)
	row := Row{
		Role: party.Role, What: party.What, Line: line.Line, Place: p.Of(cmp.Or(line, party.Inside)),
		Stack: party.Stack, Inside: party.InsideStack,
	}
	if inside := p.Of(party.Inside); inside != "" && inside != row.Place {
		row.Place += " (at " + inside + ")"
	}
	if party.Stack.Depth() > 0 {
		row.File = line.File
	}
	if Deep(party.Stack) || Deep(party.InsideStack) {
		row.Frames = append(p.StackRows(party.InsideStack), p.StackRows(party.Stack)...)
	}
	return row
}

// related returns the rows of [Entry.Related].
func (p Places) related(f trace.Finding) (rows []Row) {
	shown := map[trace.Stack]bool{}
	for _, party := range f.Parties {
		shown[party.Stack] = true
	}
	add := func(role, what string, stack trace.Stack) {
		if shown[stack] || !Deep(stack) {
			return
		}
		shown[stack] = true
		line := lineAmong(f, stack.Site(), stack)
		rows = append(rows, Row{
			Role: role, What: what, File: line.File, Line: line.Line, Place: p.Of(line), Stack: stack, Frames: p.StackRows(stack),
		})
	}
	if r := f.Reuse; r != nil {
		add("alloc", "block "+r.First, r.AllocatedStack)
		add("release", "block "+r.First, r.ReleasedStack)
		add("alloc", "block "+r.Second, r.ReallocatedStack)
	}
	add("alloc", f.Memory.String(), f.Memory.Stack)
	for _, phrase := range f.Message {
		add("alloc", phrase.Memory.String(), phrase.Memory.Stack)
	}
	for _, other := range f.Bystanders {
		add(other.Role, other.What, other.Stack)
	}
	return rows
}

// MessageLines returns the message, each line as [Plain] text. Only what the
// program itself said can have several: elsewhere a newline is part of a name.
func (e Entry) MessageLines() []string {
	if e.Kind != trace.Assert && e.Kind != trace.Panic && e.Kind != trace.Fault {
		return []string{Plain(e.Message)}
	}
	lines := strings.Split(strings.TrimRight(e.Message, "\n"), "\n")
	for i, line := range lines {
		lines[i] = Plain(strings.ReplaceAll(line, "\t", "    "))
	}
	return lines
}

// CountLine says how often the finding was met, or is "" if that was once.
func (e Entry) CountLine() string {
	if e.Repeats == 0 {
		return ""
	}
	return Total(e.Repeats+1, "time") + " in this execution"
}

// RuleLine returns the id of the entry's rule with what it says, or "" if it cites none.
func (e Entry) RuleLine() string {
	if e.RuleText == "" {
		return e.Rule
	}
	return e.Rule + ": " + e.RuleText
}

// WithKind returns the entry with a message that starts with its kind.
func (e Entry) WithKind() Entry {
	if !strings.HasPrefix(e.Message, strings.ReplaceAll(string(e.Kind), "-", " ")) {
		e.Message = string(e.Kind) + ": " + e.Message
	}
	return e
}

// String returns the entry as a [Printer] prints it, with no colour and no final newline.
func (e Entry) String() string {
	var text strings.Builder
	(&Printer{Out: &text}).Entry(e)
	return strings.TrimSuffix(text.String(), "\n")
}
