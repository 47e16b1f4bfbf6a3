package debugger

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/report"
)

// brief names a step within a sentence.
func (s *Session) brief(step int) string {
	row := slices.DeleteFunc(s.run.Row(step), func(cell string) bool { return cell == "" })
	return fmt.Sprintf("%s (%s: %s)", row[0], row[1], strings.Join(row[2:], ", "))
}

func (s *Session) headline(step int) {
	s.out.Line(report.Strong, "%s", strings.Join(s.run.Row(step), "  "))
}

// source prints a line and the given number on each side of it.
func (s *Session) source(site trace.Site, around int) {
	for offset := -around; offset <= around; offset++ {
		text, ok := s.run.SourceLine(trace.Site{File: site.File, Line: site.Line + offset})
		switch {
		case ok && offset == 0:
			s.out.Line(report.Normal, "> %4d | %s", site.Line, text)
		case ok:
			s.out.Line(report.Faint, "  %4d | %s", site.Line+offset, text)
		}
	}
}

func (s *Session) show(args string) error {
	index, err := s.stepNumber(args)
	if err != nil {
		return err
	}
	step := &s.run.Steps[index]
	s.headline(index)
	s.source(step.Site, 2)
	facts := [][]string{{"time", fmt.Sprint(step.Start, " to ", step.End)}}
	if step.Range != "" {
		facts = append(facts, []string{"range", step.Range})
	}
	if step.Error != "" {
		facts = append(facts, []string{"error", step.Error})
	}
	for _, a := range step.Accesses {
		facts = append(facts, []string{"access", s.run.DescribeAccess(a)})
	}
	for _, edge := range step.Edges {
		if edge.Kind.Orders() {
			facts = append(facts, []string{"after", s.brief(edge.From) + ", by " + string(edge.Kind)})
		} else {
			facts = append(facts, []string{"delayed by", s.brief(edge.From) + ", which gives no order"})
		}
	}
	for _, item := range step.Enqueued {
		w, _ := s.run.Item(item.ID)
		facts = append(facts, []string{"enqueues", s.run.DescribeWork(w) + " on " + s.run.Label(w.Stream) + ", which " + fate(w)})
	}
	for _, m := range step.Messages {
		facts = append(facts, []string{"message", s.run.DescribeMessage(m)})
	}
	table(s, facts, func(row []string) []string { return row })
	if report.Deep(step.Stack) {
		s.out.Line(report.Normal, "stack")
		s.out.Table(report.Places{Short: true}.StackRows(step.Stack))
	}
	return nil
}

func fate(w inspect.Work) string {
	if w.Done == inspect.None {
		return "never completes"
	}
	return fmt.Sprint("runs at step ", w.Done)
}

func (s *Session) list(args string) error {
	centre := s.at
	if args != "" {
		var err error
		if centre, err = s.stepNumber(args); err != nil {
			return err
		}
	}
	const around = 7
	first := max(min(centre-around, len(s.run.Steps)-1-2*around), 0)
	var rows [][]string
	for step := first; step <= first+2*around && s.run.Has(step); step++ {
		row := append([]string{""}, s.run.Row(step)...)
		if step == s.at {
			row[0] = ">"
		}
		if i := slices.IndexFunc(s.run.Findings, func(f trace.Finding) bool { return slices.Contains(s.run.Culprits(f), step) }); i >= 0 {
			row = append(row, string(s.run.Findings[i].Kind))
		}
		rows = append(rows, row)
	}
	s.out.Table(rows)
	return nil
}

func (s *Session) findings(string) error {
	if len(s.run.Findings) == 0 {
		s.out.Line(report.Normal, "no findings")
	}
	s.findingsWhere(func(trace.Finding) bool { return true })
	return nil
}

func (s *Session) findingsWhere(wanted func(trace.Finding) bool) {
	n := 0
	for i, f := range s.run.Findings {
		if wanted(f) {
			if n++; n <= maxRows {
				s.out.Entry(s.run.Entry(i))
			}
		}
	}
	s.more(n - maxRows)
}

func (s *Session) time(string) error {
	s.run.PrintTiming(s.out)
	return nil
}

// chosen returns a test for the objects that a name picks; no name picks all.
func (s *Session) chosen(kind trace.ObjectKind, name string) (func(trace.ID) bool, error) {
	if name == "" {
		return func(trace.ID) bool { return true }, nil
	}
	ids, err := s.objects(kind, name)
	return func(id trace.ID) bool { return slices.Contains(ids, id) }, err
}

func (s *Session) queues(args string) error {
	wanted, err := s.chosen(trace.Stream, args)
	if err != nil {
		return err
	}
	queues := s.run.Queues(s.at)
	streams := slices.DeleteFunc(slices.Clone(s.run.Agents()), func(id trace.ID) bool { return len(queues[id]) == 0 || !wanted(id) })
	if len(streams) == 0 {
		s.out.Line(report.Normal, "no work is queued")
	}
	for _, stream := range streams[:min(len(streams), maxRows)] {
		s.out.Line(report.Strong, "%s", s.run.Title(stream))
		table(s, queues[stream], func(w inspect.Work) []string {
			state := fate(w)
			if w.Begun != inspect.None && w.Begun <= s.at {
				state = "has begun; " + state
			}
			return []string{s.run.DescribeWork(w), report.Place(s.run.Steps[w.Issued].Site), fmt.Sprint("enqueued at step ", w.Issued), state}
		})
	}
	s.more(len(streams) - maxRows)
	return nil
}

func (s *Session) events(args string) error {
	wanted, err := s.chosen(trace.Event, args)
	if err != nil {
		return err
	}
	records := slices.DeleteFunc(s.run.Records(s.at), func(r inspect.Record) bool { return !wanted(r.Event) })
	if len(records) == 0 {
		s.out.Line(report.Normal, "no event is in use")
	}
	// Programs make a fresh event for each record, so the newest matter most.
	slices.Reverse(records)
	table(s, records, func(r inspect.Record) []string {
		if r.Issued == inspect.None {
			return []string{s.run.Title(r.Event), "never recorded"}
		}
		state := "pending"
		if r.Captured {
			state = "captured"
		} else if r.Done != inspect.None {
			state = fmt.Sprint("complete since step ", r.Done)
		}
		call := &s.run.Steps[r.Issued]
		recorded := fmt.Sprintf("recorded on %s at step %d", s.run.Label(call.Stream), r.Issued)
		return []string{s.run.Title(r.Event), state, recorded, report.Place(call.Site)}
	})
	return nil
}

func (s *Session) blocked(string) error {
	waits := s.run.Waits(s.at)
	for _, w := range waits[:min(len(waits), maxRows)] {
		s.out.Line(report.Strong, "%s, in %s  %s", s.run.Title(w.Agent), w.In, report.Place(w.Site))
		if w.Stuck {
			s.out.Line(report.Normal, "  never goes on")
		}
		table(s, w.Steps, func(step int) []string { return []string{"waits for " + s.brief(step)} })
		table(s, w.Work, func(w inspect.Work) []string {
			place := report.Place(s.run.Steps[w.Issued].Site)
			return []string{fmt.Sprintf("waits for %s on %s (%s), which %s", s.run.DescribeWork(w), s.run.Label(w.Stream), place, fate(w))}
		})
	}
	s.more(len(waits) - maxRows)
	stuck := func(f trace.Finding) bool { return f.Kind == trace.Deadlock && s.run.FoundAt(f) <= s.at }
	if len(waits) == 0 && !slices.ContainsFunc(s.run.Findings, stuck) {
		s.out.Line(report.Normal, "nothing is blocked")
	}
	s.findingsWhere(stuck)
	return nil
}
