package report

import (
	"fmt"

	"github.com/dustin/go-humanize"
)

// A Status is how the `expect` lines of a file fared.
type Status string

// The statuses.
const (
	Passed    Status = "pass"
	Failed    Status = "fail"
	Undecided Status = "incomplete"
	BadFile   Status = "error"
	Skipped   Status = "skip" // it has no expect line
)

var statusStyles = map[Status]Style{Passed: Success, Failed: Alarm, BadFile: Alarm, Undecided: Caution, Skipped: Caution}

// A Test is the test of one litmus file.
type Test struct {
	File     string    `json:"file"`
	Status   Status    `json:"status"`
	Problems []Problem `json:"problems,omitempty"`
	Result   *Result   `json:"result,omitempty"`
}

// findings returns those that made the test fail. A test that passes may have others, which it expects.
func (t Test) findings() []Entry {
	if t.Status != Failed {
		return nil
	}
	return t.Result.Findings
}

// reason says in a line why the test did not pass.
func (t Test) reason() string {
	switch {
	case len(t.Problems) > 0:
		return t.Problems[0].Text
	case t.Result == nil:
		return "the run was interrupted before this file"
	}
	_, word, rest := t.Result.conclusion()
	return word + ": " + rest
}

// A Problem is why a test did not pass. In JSON it is its text.
type Problem struct {
	Text string
	Line int // of the `expect` line, if it is about one
}

// MarshalText implements [encoding.TextMarshaler].
func (p Problem) MarshalText() ([]byte, error) { return []byte(p.Text), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Problem) UnmarshalText(text []byte) error {
	*p = Problem{Text: string(text)}
	return nil
}

// A Suite is the tests of several files.
type Suite struct {
	Version int    `json:"version"`
	Status  Status `json:"status"`
	Files   []Test `json:"files"`
}

// AsSuite returns the search as a suite of one test, which passes if it finished and found nothing.
func (r *Result) AsSuite() *Suite {
	status := Undecided
	if len(r.Findings) > 0 {
		status = Failed
	} else if r.Finished() {
		status = Passed
	}
	return &Suite{Version: Version, Status: status, Files: []Test{{File: r.File, Status: status, Result: r}}}
}

// Count returns how many of the files have a status.
func (s *Suite) Count(status Status) (n int) {
	for _, test := range s.Files {
		if test.Status == status {
			n++
		}
	}
	return n
}

// Test prints how one file fared.
func (p *Printer) Test(t Test) {
	p.Lead(statusStyles[t.Status], string(t.Status), " "+t.File)
	for _, problem := range t.Problems {
		p.Source(Normal, "  ", problem.Text)
	}
	if t.Status == Failed && len(t.Result.Findings) > 0 {
		p.Entry(t.Result.Findings[0].WithKind())
		p.Blank()
	}
}

// Totals prints the last line of a suite, which is shard index of count if count is positive.
func (p *Printer) Totals(s *Suite, index, count int) {
	for _, test := range s.Files {
		if test.Result != nil {
			p.suppressed(test.Result)
		}
	}
	totals := ": " + Total(s.Count(Passed), "file") + " passed"
	for _, other := range []struct {
		status Status
		text   string
	}{{Failed, "failed"}, {BadFile, "could not be run"}, {Undecided, "cut short"}, {Skipped, "skipped"}} {
		if n := s.Count(other.status); n > 0 {
			totals += ", " + humanize.Comma(int64(n)) + " " + other.text
		}
	}
	if count > 0 {
		totals += fmt.Sprintf(" in shard %d/%d", index, count)
	}
	p.Lead(statusStyles[s.Status], string(s.Status), totals)
}
