package inspect

import (
	"fmt"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/report"
)

// Row returns the columns that show a step: its number, agent, action and line.
func (r *Run) Row(step int) []string {
	s := &r.Steps[step]
	return []string{fmt.Sprint("step ", step), r.Title(s.Agent), r.Describe(step), placeOf(s)}
}

// placeOf returns a step's line, and those of its nearest callers, since the line itself may be a helper's.
func placeOf(s *trace.Step) string {
	const mostCallers = 2
	place, own := report.Place(s.Site), s.Stack.Own()
	for i := 1; i < len(own) && i <= mostCallers; i++ {
		place += " < " + report.Place(own[i].Site())
	}
	return place
}

// SourceLine returns the text of a line with spaces for its tabs, and whether the trace has it.
func (r *Run) SourceLine(site trace.Site) (string, bool) {
	text, ok := r.Source[site]
	return strings.ReplaceAll(text, "\t", "    "), ok
}

// Entry returns the finding with the given index, with its fix and the steps of its parties.
func (r *Run) Entry(index int) report.Entry {
	f := r.Findings[index]
	e := report.Describe(f, report.Places{Short: true})
	e.Fix = r.Fixes[index]
	for i, party := range f.Parties {
		if at := r.StepOf(party); at != None {
			e.Parties[i].Step = fmt.Sprint("step ", at)
		}
	}
	return e
}
