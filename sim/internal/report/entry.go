package report

import (
	"cmp"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
)

// An Entry is a finding as a reader sees it. It needs no other file, so a saved
// result can be printed again.
type Entry struct {
	Kind     trace.Kind `json:"kind"`
	Lines    []int      `json:"lines"`
	Message  string     `json:"message"`
	Parties  []Row      `json:"parties,omitempty"`
	Notes    []string   `json:"notes,omitempty"`
	Rule     string     `json:"rule,omitempty"`
	RuleText string     `json:"ruleText,omitempty"`
	Fix      string     `json:"fix,omitempty"`
	Replay   string     `json:"replay"`  // the token
	Command  string     `json:"command"` // replays it, in a POSIX shell
	// Position is the place of its execution in depth-first order.
	Position []int `json:"position,omitempty"`
}

// A Row is one party of an [Entry].
type Row struct {
	Role   string `json:"role"`
	What   string `json:"what"`
	Line   int    `json:"line,omitempty"`
	Source string `json:"source,omitempty"` // the text of that line
	Place  string `json:"-"`                // the file and the line, and the line inside a kernel
	Step   string `json:"-"`                // for a reader who has the trace
}

// Describe returns the entry of a finding that has been through [Terms.Word].
// The caller adds what it knows beside: the fix, the replay and the source text.
func Describe(f trace.Finding, places Places) Entry {
	e := Entry{Kind: f.Kind, Lines: append([]int{}, f.Lines()...), Rule: f.Rule, RuleText: ruleTexts[f.Rule]}
	e.Message, e.Notes = places.sentences(f)
	for _, p := range f.Parties {
		place := places.Of(cmp.Or(p.Site, p.Inside))
		if inside := places.Of(p.Inside); inside != "" && inside != place {
			place += " (at " + inside + ")"
		}
		e.Parties = append(e.Parties, Row{Role: p.Role, What: p.What, Line: p.Site.Line, Place: place})
	}
	return e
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
