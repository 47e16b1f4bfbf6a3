package debugger

import (
	"errors"
	"slices"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/report"
)

func (s *Session) why(args string) error {
	a, b, err := s.pair(args)
	if err != nil {
		return err
	}
	a, b = min(a, b), max(a, b)
	if s.run.IsCollective(a) || s.run.IsCollective(b) {
		s.out.Line(report.Normal, "a collective is one step, but what a rank reads and writes in it is ordered by that rank's stream")
		for _, f := range s.run.Findings {
			if steps := s.run.Culprits(f); f.Kind == trace.Race && len(f.Parties) == 2 && len(steps) == 2 && slices.Min(steps) == a && slices.Max(steps) == b {
				s.gap(s.run.Unordered(f))
				return nil
			}
		}
	}
	if a == b {
		return errors.New("those are the same step")
	}
	if chain := s.run.Chain(a, b); chain != nil {
		s.out.Line(report.Cure, "step %d happens before step %d", a, b)
		s.chain(chain)
		return nil
	}
	s.gap(a, b)
	return nil
}

// pair reads two steps. The default is the two of the nearest finding that has two.
func (s *Session) pair(args string) (a, b int, err error) {
	if fields := strings.Fields(args); len(fields) == 2 {
		if a, err = s.stepNumber(fields[0]); err == nil {
			b, err = s.stepNumber(fields[1])
		}
		return a, b, err
	} else if len(fields) != 0 {
		return 0, 0, errUsage
	}
	err = errUsage
	for _, f := range s.run.Findings {
		steps := s.run.Culprits(f)
		if len(steps) == 2 && f.Kind != trace.Deadlock && (err != nil || s.run.FoundAt(f) <= s.at) {
			a, b, err = steps[0], steps[1], nil
		}
	}
	return a, b, err
}

func (s *Session) chain(chain []inspect.Link) {
	table(s, chain, func(link inspect.Link) []string {
		reason := inspect.Reason(link.Via)
		if link.Via == "" && link != chain[0] {
			reason = "a " + string(s.run.Object(s.run.Steps[link.Step].Agent).Kind) + " keeps its own order"
		}
		return append(s.run.Row(link.Step), reason)
	})
}

// gap shows the near misses between an earlier and a later step that nothing
// orders: the order that comes too early, and the order that comes too late.
func (s *Session) gap(a, b int) {
	s.out.Line(report.Alarm, "nothing orders step %d and step %d", a, b)
	s.out.Table([][]string{s.run.Row(a), s.run.Row(b)})
	from, to := s.run.Steps[a].Agent, s.run.Steps[b].Agent
	if known := s.run.LastBefore(b, from); known == inspect.None {
		s.out.Line(report.Normal, "step %d is ordered after no step of %s", b, s.run.Title(from))
	} else {
		s.out.Line(report.Normal, "step %d is ordered after %s only up to step %d, which is too early:", b, s.run.Title(from), known)
		s.chain(s.run.Chain(known, b))
	}
	if learns := s.run.FirstAfter(a, to); learns == inspect.None {
		s.out.Line(report.Normal, "no step of %s is ordered after step %d", s.run.Title(to), a)
	} else {
		s.out.Line(report.Normal, "%s is ordered after step %d only from step %d, which is too late:", s.run.Title(to), a, learns)
		s.chain(s.run.Chain(a, learns))
	}
	for _, edge := range s.run.Steps[b].Edges {
		if !edge.Kind.Orders() && s.run.Chain(a, edge.From) != nil {
			s.out.Line(report.Normal, "step %d did have to wait for step %d in this run, but that wait promises no order", b, edge.From)
		}
	}
}
