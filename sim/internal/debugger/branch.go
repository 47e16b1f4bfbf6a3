package debugger

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/report"
)

var errOnlyTrace = errors.New("that needs the program, and this is only its trace; debug the litmus file with its token")

const (
	cellBytes  = 8 // litmus memory is made of int64 cells
	cellsShown = 16
)

func (s *Session) memory(args string) error {
	if s.program == nil {
		return errOnlyTrace
	}
	name, start := split(args)
	first := 0
	if start != "" {
		var err error
		if first, err = strconv.Atoi(start); err != nil || first < 0 {
			return errUsage
		}
	}
	wanted, err := s.chosen(trace.Buffer, name)
	if err != nil {
		return err
	}
	memory, err := s.program.Memory(s.run, s.at)
	if err != nil {
		return err
	}
	buffers := slices.DeleteFunc(s.buffers(), func(id trace.ID) bool { return !wanted(id) })
	if len(buffers) == 0 {
		s.out.Line(report.Normal, "nothing is allocated yet")
	}
	table(s, buffers, func(id trace.ID) []string {
		o := s.run.Object(id)
		contents, kept := memory[id]
		if !kept {
			contents = memory[o.Parent] // a litmus loan is the whole of its block
		}
		return []string{s.run.Name(id), o.Memory, cells(contents, first, int(o.Bytes/cellBytes))}
	})
	return nil
}

// buffers returns those that exist by now. No step marks the making of a loan,
// so one exists once a step has named it or any later object.
func (s *Session) buffers() []trace.ID {
	var newest trace.ID
	for i := range s.run.Steps[:s.at+1] {
		step := &s.run.Steps[i]
		newest = max(newest, step.Agent, step.Stream, step.Event, step.Object)
		for _, a := range step.Accesses {
			newest = max(newest, a.Buffer, a.Block)
		}
	}
	var ids []trace.ID
	for _, o := range s.run.Objects[:newest] {
		if o.Kind == trace.Buffer {
			ids = append(ids, o.ID)
		}
	}
	return ids
}

// cells formats some of a buffer's cells. Those past the given contents were never touched.
func cells(contents []byte, first, length int) string {
	if first >= length {
		return "has only " + report.Count(length, "cell")
	}
	end := min(first+cellsShown, length)
	var values []string
	for cell := first; cell < end; cell++ {
		var value int64
		if cell < len(contents)/cellBytes {
			value = int64(binary.NativeEndian.Uint64(contents[cell*cellBytes:]))
		}
		values = append(values, strconv.FormatInt(value, 10))
	}
	text := "[" + strings.Join(values, " ") + "]"
	if end-first < length {
		text += fmt.Sprintf(" (cells %d:%d of %d)", first, end, length)
	}
	return text
}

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
