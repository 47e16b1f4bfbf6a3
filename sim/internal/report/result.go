package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/streamsim/streamsim/actors/trace"
)

// The verdicts that are not the kind of a finding.
const (
	OK         = "ok"
	Incomplete = "incomplete"
)

// FirstFinding is the bound of a search that stopped because it had found something.
const FirstFinding = "the first finding"

// A Result is what the search of one litmus file found. Call [Result.Conclude] after changing it.
type Result struct {
	Version    int                `json:"version"`
	File       string             `json:"file"`
	Verdict    string             `json:"verdict"`
	Kinds      []trace.Kind       `json:"kinds"`
	Findings   []Entry            `json:"findings"`
	Suppressed []Suppressed       `json:"suppressed,omitempty"`
	Executions int64              `json:"executions"`
	Sampled    int64              `json:"sampled"`            // beside the executions, or with Strategy the same as they
	Strategy   string             `json:"strategy,omitempty"` // set if it stood in for the complete search
	Steps      int64              `json:"steps"`
	Exhaustive bool               `json:"exhaustive"`
	Bound      string             `json:"bound,omitempty"`   // what cut the search short
	Reason     string             `json:"reason,omitempty"`  // more about the bound
	Assumes    []string           `json:"assumes,omitempty"` // what a complete search took on trust
	Extent     *Extent            `json:"extent,omitempty"`
	Outcomes   []map[string]int64 `json:"outcomes"`
	Shard      *Shard             `json:"shard,omitempty"`
}

// A Suppressed is a suppression, as its file has it, and how many distinct findings it has hidden.
type Suppressed struct {
	By       string `json:"by"`
	Findings int    `json:"findings"`
}

func (s Suppressed) String() string {
	return Total(s.Findings, "finding") + " suppressed by " + Plain(s.By)
}

// A Shard says which share of which search a result covers.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
	// Search is a digest of the program, and of all else that shapes its search.
	Search   string `json:"search"`
	All      bool   `json:"all"`      // the search went on after findings
	Complete bool   `json:"complete"` // the whole share was searched
}

// Conclude fills in the fields that follow from the others.
func (r *Result) Conclude() {
	r.Version, r.Kinds = Version, []trace.Kind{}
	for _, f := range r.Findings {
		r.Kinds = append(r.Kinds, f.Kind)
	}
	slices.Sort(r.Kinds)
	r.Kinds = slices.Compact(r.Kinds)
	r.Verdict = r.verdict()

	// Readers get [] rather than null.
	r.Findings = append([]Entry{}, r.Findings...)
	r.Outcomes = append([]map[string]int64{}, r.Outcomes...)
}

func (r *Result) verdict() string {
	switch {
	case len(r.Findings) > 0:
		return string(r.Findings[0].Kind)
	case r.Exhaustive:
		return OK
	}
	return Incomplete
}

// Finished reports whether all that was asked for was searched: the whole, or one shard.
func (r *Result) Finished() bool { return r.Exhaustive || r.Shard != nil && r.Shard.Complete }

// A printed result is for reading, so it leaves long lists to --json.
const (
	shownFindings = 10
	outcomeWidth  = 100 // of all the outcomes, in bytes
)

// Result prints the findings of a search, its verdict and its outcomes.
func (p *Printer) Result(r *Result) {
	for _, f := range r.Findings[:min(len(r.Findings), shownFindings)] {
		p.Entry(f.WithKind())
		p.Blank()
	}
	if more := len(r.Findings) - shownFindings; more > 0 {
		p.Line(Faint, "and %s more, which --json lists", humanize.Comma(int64(more)))
		p.Blank()
	}
	p.suppressed(r)
	style, word, rest := r.conclusion()
	p.Lead(style, word, ": "+rest)
	for _, assumed := range r.Assumes {
		p.Line(Caution, "  assuming that %s", assumed)
	}
	for _, line := range r.Extent.Lines(Here()) {
		p.Line(Faint, "  %s", line)
	}
	if r.Exhaustive || r.Shard == nil && len(r.Findings) == 0 {
		p.outcomes(r.Outcomes)
	}
}

func (p *Printer) suppressed(r *Result) {
	for _, s := range r.Suppressed {
		p.Line(Caution, "%s", s)
	}
}

// Log returns the findings of a suite that made a test fail, as text for a log file.
func (s *Suite) Log() string {
	var text strings.Builder
	for _, test := range s.Files {
		for _, f := range test.findings() {
			text.WriteString(f.WithKind().String() + "\n")
		}
	}
	return text.String()
}

// conclusion returns the verdict as a word, and what it rests on.
func (r *Result) conclusion() (style Style, word, rest string) {
	ran := Total(r.Executions, "execution")
	if r.Sampled > 0 && r.Strategy == "" {
		ran += " and " + Total(r.Sampled, "sample")
	}
	if r.Shard != nil {
		ran += fmt.Sprintf(" of shard %d/%d", r.Shard.Index, r.Shard.Count)
	}
	found := r.tally() + " in "
	switch {
	case len(r.Findings) > 0 && r.Exhaustive:
		return Alarm, "failed", found + "a complete search of " + ran
	case len(r.Findings) > 0 && strings.HasPrefix(r.Bound, FirstFinding):
		return Alarm, "failed", found + ran + "; --all searches on"
	case len(r.Findings) > 0:
		return Alarm, "failed", found + ran + parenthesized(r.whyShort())
	case r.Exhaustive:
		return Success, "verified", found + "a complete search of " + ran
	case r.Finished():
		return Caution, "shard done", found + ran + "; streamsim merge gives the verdict"
	}
	return Caution, "incomplete", found + ran + parenthesized(r.whyShort())
}

func (r *Result) whyShort() string {
	if r.Reason == "" {
		return r.Bound
	}
	return r.Bound + ": " + r.Reason
}

// tally returns "nothing found" or "2 findings (misuse, race)".
func (r *Result) tally() string {
	if len(r.Findings) == 0 {
		return "nothing found"
	}
	kinds := make([]string, len(r.Kinds))
	for i, kind := range r.Kinds {
		kinds[i] = string(kind)
	}
	return Total(len(r.Findings), "finding") + parenthesized(strings.Join(kinds, ", "))
}

// outcomes prints them as an `expect outcomes` line has them, if they fit on one.
func (p *Printer) outcomes(outcomes []map[string]int64) {
	if len(outcomes) == 0 || len(outcomes[0]) == 0 {
		return
	}
	text := Outcome(outcomes[0])
	for i := 1; i < len(outcomes) && len(text) <= outcomeWidth; i++ {
		text += " | " + Outcome(outcomes[i])
	}
	if len(text) > outcomeWidth {
		text = humanize.Comma(int64(len(outcomes))) + ", which --json lists"
	}
	p.Lead(Faint, "outcomes", ": "+text)
}
