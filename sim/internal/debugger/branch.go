package debugger

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/report"
)

var errOnlyTrace = errors.New("that needs the program, and this is only its trace; name its command after --, or debug the litmus file with its token")

func (s *Session) enabled(string) error {
	if s.program == nil {
		return errOnlyTrace
	}
	next := s.at + 1
	var rows [][]string
	for run, err := range s.program.Branches(s.run, s.at) {
		if err != nil {
			return err
		}
		if len(rows) == maxRows {
			rows = append(rows, []string{"", "and more"})
			break
		}
		row := append(run.Row(next), "leads to "+run.Verdict())
		row[0] = strconv.Itoa(len(rows) + 1)
		if s.run.Has(next) && inspect.SameStep(s.run, run, next) {
			row[len(row)-1] = "next in this run"
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		s.out.Line(report.Normal, "nothing can move")
	}
	s.out.Table(rows)
	return nil
}

func (s *Session) take(args string) error {
	if s.program == nil {
		return errOnlyTrace
	}
	wanted, err := count(args, 0)
	if err != nil || wanted == 0 {
		return errUsage
	}
	n := 0
	for run, err := range s.program.Branches(s.run, s.at) {
		if err != nil {
			return err
		}
		if n++; n == wanted {
			s.earlier = append(s.earlier, branch{s.run, s.at})
			s.enter(branch{run, s.at + 1})
			return nil
		}
	}
	return fmt.Errorf("only %s could come next; enabled lists them", report.Count(n, "step"))
}

func (s *Session) undo(string) error {
	if len(s.earlier) == 0 {
		return errors.New("there is no take to undo")
	}
	last := s.earlier[len(s.earlier)-1]
	s.earlier = s.earlier[:len(s.earlier)-1]
	s.enter(last)
	return nil
}

func (s *Session) enter(b branch) {
	s.run = b.run
	s.summary()
	s.arrive(b.at)
}

func (s *Session) summary() {
	text := report.Count(len(s.run.Steps), "step") + ", " + s.run.Verdict()
	if s.run.Program != "" {
		text = s.run.Program + ": " + text
	}
	if s.run.Token != "" {
		text += "; replay " + s.run.Token
	}
	s.out.Line(report.Normal, "%s", text)
}
