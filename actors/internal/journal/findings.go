package journal

import (
	"slices"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
)

// A FindingKey is the same for findings of one kind with the same stacks.
type FindingKey string

// KeyOf returns a finding's key.
func KeyOf(f *trace.Finding) FindingKey { return keyOf(f, pathOf) }

func keyOf(f *trace.Finding, identify func(*trace.Party) string) FindingKey {
	parties := make([]string, len(f.Parties))
	for i := range f.Parties {
		parties[i] = identify(&f.Parties[i])
	}
	slices.Sort(parties)
	return FindingKey(string(f.Kind) + "\x00" + strings.Join(slices.Compact(parties), "\x00"))
}

func lineOf(p *trace.Party) string { return p.Site.String() }

// pathOf lists the program's lines in a party's stack. Each comes once, so that a recursion is one path at any depth.
func pathOf(p *trace.Party) string {
	path, seen := lineOf(p), []trace.Site{p.Site}
	for _, frame := range p.Stack.Own() {
		if !slices.Contains(seen, frame.Site()) {
			path, seen = path+"\n"+frame.Site().String(), append(seen, frame.Site())
		}
	}
	return path
}

// A sighting is a finding's place in the summary, and the latest step that met it.
type sighting struct{ index, lastStep int }

// Report adds a finding, once for its stacks, and counts its repeats. Without
// detail, describe is not called, and the finding is only its kind.
func (j *Journal) Report(kind trace.Kind, describe func() trace.Finding) {
	j.LatestIsHidden = false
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
	f.Remarks = append(f.Remarks, j.remarks...)
	if j.Screen == nil || j.Screen(&f) {
		j.ReportScreened(f)
	} else {
		j.LatestIsHidden = true
	}
}

// ReportScreened adds a finding that [Settings.Screen] has seen already.
func (j *Journal) ReportScreened(f trace.Finding) {
	if j.Hide != nil && j.Hide(&f) {
		j.LatestIsHidden = true
		return
	}
	key := KeyOf(&f)
	if j.MergeByLine {
		key = keyOf(&f, lineOf)
	}
	seen := j.reported[key]
	if seen != nil {
		if seen.lastStep != f.Step {
			seen.lastStep = f.Step
			j.summary.Findings[seen.index].Repeats++
		}
		return
	}
	if j.reported == nil {
		j.reported = map[FindingKey]*sighting{}
	}
	j.reported[key] = &sighting{index: len(j.summary.Findings), lastStep: f.Step}
	f = j.Worded(f)
	j.summary.Findings = append(j.summary.Findings, f)
	if j.Sink != nil {
		j.Sink.AddFinding(f)
	}
	if j.OnFinding != nil {
		j.OnFinding(f)
	}
}

// ForgetReported makes every finding new again.
func (j *Journal) ForgetReported() { clear(j.reported) }

// Worded returns f with the words that [Settings.Word] gives it, if that is set.
func (j *Journal) Worded(f trace.Finding) trace.Finding {
	if j.Word == nil {
		return f
	}
	return j.Word(f)
}

// ReportCalls adds a finding about calls that have been made.
func (j *Journal) ReportCalls(kind trace.Kind, message, rule string, calls ...*Use) {
	j.Report(kind, func() trace.Finding { return Stated(trace.Text(message), rule, calls) })
}

// Stated returns a finding about calls, of which the message says all.
func Stated(message []trace.Phrase, rule string, calls []*Use) trace.Finding {
	f := trace.Finding{Problem: trace.Stated, Message: message, Rule: rule}
	for _, call := range calls {
		f.Parties = append(f.Parties, call.Party())
	}
	return f
}

// Found reports whether the execution has a finding of the given kind.
func (j *Journal) Found(kind trace.Kind) bool {
	return slices.ContainsFunc(j.summary.Findings, func(f trace.Finding) bool { return f.Kind == kind })
}

// Remark adds a note to every later finding.
func (j *Journal) Remark(note string) { j.RemarkAt(note, trace.Site{}) }

// RemarkAt is Remark for a note that ends with a source line.
func (j *Journal) RemarkAt(note string, site trace.Site) {
	remark := trace.Phrase{Text: note, Site: site}
	if !slices.Contains(j.remarks, remark) {
		j.remarks = append(j.remarks, remark)
	}
}

// WithdrawRemark undoes RemarkAt, for the findings that are still to come.
func (j *Journal) WithdrawRemark(note string, site trace.Site) {
	j.remarks = slices.DeleteFunc(j.remarks, func(remark trace.Phrase) bool { return remark == trace.Phrase{Text: note, Site: site} })
}
