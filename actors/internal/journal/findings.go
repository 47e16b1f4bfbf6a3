package journal

import (
	"slices"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
)

// A FindingKey is the same for findings of one kind at the same source lines.
type FindingKey string

// KeyOf returns a finding's key.
func KeyOf(f *trace.Finding) FindingKey {
	sites := make([]string, len(f.Parties))
	for i, p := range f.Parties {
		sites[i] = p.Site.String()
	}
	slices.Sort(sites)
	return FindingKey(string(f.Kind) + "\x00" + strings.Join(slices.Compact(sites), "\x00"))
}

// Report adds a finding, once for its source lines. Without detail, describe
// is not called, and the finding is only its kind.
func (j *Journal) Report(kind trace.Kind, describe func() trace.Finding) {
	if j.Closed {
		return
	}
	if !j.Detail {
		if !j.Found(kind) {
			j.summary.Findings = append(j.summary.Findings, trace.Finding{Kind: kind, Step: j.Steps - 1})
		}
		return
	}
	f := describe()
	f.Kind, f.Step = kind, j.Steps-1
	f.Notes = append(f.Notes, j.remarks...)
	key := KeyOf(&f)
	if j.reported[key] {
		return
	}
	if j.reported == nil {
		j.reported = map[FindingKey]bool{}
	}
	j.reported[key] = true
	j.summary.Findings = append(j.summary.Findings, f)
	if j.Sink != nil {
		j.Sink.AddFinding(f)
	}
	if j.OnFinding != nil {
		j.OnFinding(f)
	}
}

// ReportCalls adds a finding about calls that have been made.
func (j *Journal) ReportCalls(kind trace.Kind, summary, rule string, calls ...*Use) {
	j.Report(kind, func() trace.Finding {
		f := trace.Finding{Summary: summary, Rule: rule}
		for _, call := range calls {
			f.Parties = append(f.Parties, call.Party())
		}
		return f
	})
}

// Found reports whether the execution has a finding of the given kind.
func (j *Journal) Found(kind trace.Kind) bool {
	return slices.ContainsFunc(j.summary.Findings, func(f trace.Finding) bool { return f.Kind == kind })
}

// Remark adds a note to every later finding.
func (j *Journal) Remark(note string) {
	if !slices.Contains(j.remarks, note) {
		j.remarks = append(j.remarks, note)
	}
}
