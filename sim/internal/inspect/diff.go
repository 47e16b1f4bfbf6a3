package inspect

import (
	"slices"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/report"
)

// part returns the first step at which two runs differ, or None if they are the
// same. Lines are left out of the comparison, so that a program can be
// compared with an edited copy.
func part(a, b *Run) int {
	shared := min(len(a.Steps), len(b.Steps))
	for i := range shared {
		if !SameStep(a, b, i) {
			return i
		}
	}
	if len(a.Steps) == len(b.Steps) {
		return None
	}
	return shared
}

// SameStep reports whether two runs do the same at the given step, which both must have.
// At message grain, the order of its messages can be all that differs.
func SameStep(a, b *Run, step int) bool {
	s, t := &a.Steps[step], &b.Steps[step]
	return sameStep(a, b, s, t) && slices.EqualFunc(s.Messages, t.Messages, func(x, y trace.Message) bool {
		return a.Object(x.To).Name == b.Object(y.To).Name
	})
}

func sameStep(a, b *Run, s, t *trace.Step) bool {
	same := func(x, y trace.ID) bool { return a.Object(x).Name == b.Object(y).Name }
	return a.Object(s.Agent).Agent == b.Object(t.Agent).Agent && same(s.Agent, t.Agent) &&
		s.Op == t.Op && s.Phase == t.Phase && s.Name == t.Name &&
		same(s.Stream, t.Stream) && same(s.Event, t.Event) && same(s.Object, t.Object) &&
		s.Ready == t.Ready && s.Choice == t.Choice && (s.Error == "") == (t.Error == "") &&
		slices.EqualFunc(s.Accesses, t.Accesses, func(x, y trace.Access) bool {
			return same(x.Buffer, y.Buffer) && x.Lo == y.Lo && x.Hi == y.Hi && x.Mode == y.Mode
		})
}

// A Side is one of two runs that are compared.
type Side struct {
	Name string
	*Run
}

// PrintDiff prints where two runs part, and reports whether they do.
func PrintDiff(p *report.Printer, runs [2]Side) bool {
	at := part(runs[0].Run, runs[1].Run)
	if at == None {
		p.Line(report.Normal, "the runs take the same %s", report.Count(len(runs[0].Steps), "step"))
		if runs[0].Verdict() == runs[1].Verdict() {
			return false
		}
		p.Line(report.Strong, "but %s has %s, and %s has %s", runs[0].Name, runs[0].Verdict(), runs[1].Name, runs[1].Verdict())
		return true
	}
	p.Line(report.Strong, "the runs part at step %d", at)
	if at > 0 {
		p.Line(report.Faint, "both, before that:")
		p.Table(runs[0].rows(at-3, at))
	}
	for i, r := range runs {
		p.Line(report.Strong, "%s (%s):", r.Name, r.Verdict())
		if !r.Has(at) {
			p.Line(report.Normal, "  has ended")
			continue
		}
		p.Table(r.rows(at, at+3))
		if later := r.find(runs[1-i].Run, at); later != None {
			p.Line(report.Faint, "  and takes the other's step %d only as its step %d", at, later)
		}
	}
	return true
}

// find returns the later step at which r takes what other takes at the given step, or None.
func (r *Run) find(other *Run, step int) int {
	if !other.Has(step) {
		return None
	}
	want := &other.Steps[step]
	for i := step; i < len(r.Steps); i++ {
		if r.Object(r.Steps[i].Agent).Agent == other.Object(want.Agent).Agent {
			if sameStep(r, other, &r.Steps[i], want) {
				return i
			}
			break
		}
	}
	return None
}

func (r *Run) rows(from, to int) [][]string {
	var rows [][]string
	for step := max(from, 0); step < min(to, len(r.Steps)); step++ {
		rows = append(rows, r.Row(step))
	}
	return rows
}

// Verdict sums up the findings, such as "2 findings: deadlock, race".
func (r *Run) Verdict() string {
	if len(r.Findings) == 0 {
		return "no findings"
	}
	var kinds []string
	for _, f := range r.Findings {
		kinds = append(kinds, string(f.Kind))
	}
	slices.Sort(kinds)
	return report.Count(len(r.Findings), "finding") + ": " + strings.Join(slices.Compact(kinds), ", ")
}
