// Package debugger steps through a recorded execution, forwards and backwards.
package debugger

import (
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"unicode"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/report"
)

// A Program can run again, and so tell what a trace does not hold. Each method
// follows r up to and including the given step.
type Program interface {
	// Memory returns the contents of each allocation.
	Memory(r *inspect.Run, after int) (map[trace.ID][]byte, error)
	// IsLitmus reports whether memory is made of int64 cells, and each loan is the whole of its block.
	IsLitmus() bool
	// Branches yields, for each step that could come next, a whole run that takes it.
	Branches(r *inspect.Run, after int) iter.Seq2[*inspect.Run, error]
}

// A Session is one user's place in a run.
type Session struct {
	run     *inspect.Run
	program Program // nil if there is only a trace
	out     *report.Printer

	at          int // the step that has just run
	breakpoints []breakpoint
	lastBreak   int      // the number of the newest breakpoint
	earlier     []branch // the runs that take has left
	done        bool
}

type branch struct {
	run *inspect.Run
	at  int
}

// New returns a session that stands before the first step. The program may be nil.
func New(run *inspect.Run, program Program, out *report.Printer) *Session {
	return &Session{run: run, program: program, out: out, at: inspect.None}
}

// Do carries out one command line.
func (s *Session) Do(line string) error {
	word, args := split(line)
	if word == "" || word[0] == '#' {
		return nil
	}
	c, ok := lookup(word)
	switch {
	case !ok:
		return fmt.Errorf("there is no command %q; help lists them", word)
	case c.args == "" && args != "":
		return fmt.Errorf("%s takes no argument", c.name)
	}
	err := c.do(s, args)
	if errors.Is(err, errUsage) {
		return fmt.Errorf("usage: %s %s", c.name, c.args)
	}
	return err
}

var errUsage = errors.New("usage")

// split returns a line's first word and the rest.
func split(line string) (word, rest string) {
	line = strings.TrimSpace(line)
	if i := strings.IndexFunc(line, unicode.IsSpace); i >= 0 {
		return line[:i], strings.TrimSpace(line[i:])
	}
	return line, ""
}

// stepNumber reads the number of a step; none means the current one.
func (s *Session) stepNumber(text string) (int, error) {
	if text == "" || text == "." {
		if s.at == inspect.None {
			return 0, errors.New("no step has run yet")
		}
		return s.at, nil
	}
	step, err := strconv.Atoi(text)
	switch {
	case err != nil:
		return 0, errUsage
	case len(s.run.Steps) == 0:
		return 0, errors.New("the run has no steps")
	case !s.run.Has(step):
		return 0, fmt.Errorf("there is no step %d; the steps are 0 to %d", step, len(s.run.Steps)-1)
	}
	return step, nil
}

// count reads a positive number, or returns the default for none.
func count(text string, standard int) (int, error) {
	if text == "" {
		return standard, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, errUsage
	}
	return n, nil
}

// objects returns those of a kind that answer to a name: as the program gave it, or as printed.
func (s *Session) objects(kind trace.ObjectKind, name string) ([]trace.ID, error) {
	var ids []trace.ID
	for _, o := range s.run.Objects {
		if o.Kind == kind && (name == o.Name || name == report.Plain(s.run.Name(o.ID))) {
			ids = append(ids, o.ID)
		}
	}
	if len(ids) == 0 {
		return nil, fmt.Errorf("this run has no %s %q", kind, name)
	}
	return ids, nil
}

// maxRows keeps the answer to one command on a few screens.
const maxRows = 40

// table prints the rows of the first entries of a list, and says how many more there are.
func table[T any](s *Session, list []T, row func(T) []string) {
	var rows [][]string
	for _, entry := range list[:min(len(list), maxRows)] {
		rows = append(rows, row(entry))
	}
	s.out.Table(rows)
	s.more(len(list) - len(rows))
}

func (s *Session) more(n int) {
	if n > 0 {
		s.out.Line(report.Faint, "  and %d more", n)
	}
}
