// Package rerun runs a program again, to tell what one trace does not:
// what memory held, and where another choice would have led.
package rerun

import (
	"bytes"
	"cmp"
	"errors"
	"iter"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/search"
	"github.com/streamsim/streamsim/sim/tracefile"
)

// A Program is a litmus file, a Go test or a C program, as the debugger needs it.
type Program struct {
	Name string
	// Litmus is the text of the file, if the program is one.
	Litmus string
	// Answer is sim.Answer for the program, wherever that runs.
	Answer func(Question) Answer
}

// Ask returns the answer to a question, and its error as one.
func (p *Program) Ask(q Question) (Answer, error) {
	a := p.Answer(q)
	if a.Err != "" {
		return a, errors.New(a.Err)
	}
	return a, nil
}

// Record runs one execution, and returns it with its fixes and its source.
func (p *Program) Record(q Question) (*inspect.Run, error) {
	run, _, err := p.record(q)
	return run, err
}

func (p *Program) record(q Question) (*inspect.Run, Answer, error) {
	q.Topic = Trace
	a, err := p.Ask(q)
	if err != nil {
		return nil, a, err
	}
	file, err := tracefile.Read(bytes.NewReader(a.Trace))
	if err != nil {
		return nil, a, err
	}
	file.Program = p.Name
	line := 0
	for text := range strings.Lines(p.Litmus) {
		line++
		file.Source[trace.Site{File: p.Name, Line: line}] = strings.TrimSuffix(text, "\n")
	}
	return inspect.New(file), a, nil
}

// Pick records the execution of a token, or else of a method. With neither it
// takes the first that fails, or the timed one if a short search finds none.
// Undecided reports that this search was cut short.
func (p *Program) Pick(token string, method search.Method) (run *inspect.Run, undecided bool, err error) {
	if token == "" && method == "" {
		a, err := p.Ask(Question{Topic: Failure})
		if err != nil {
			return nil, false, err
		}
		token, undecided = a.Token, a.Incomplete
	}
	q := Question{Token: token}
	if token == "" {
		q.Sample = &search.Sample{Method: cmp.Or(method, search.Timed)}
	}
	run, err = p.Record(q)
	return run, undecided, err
}

// Retrace runs the execution that another program took, for as long as it fits this one.
func (p *Program) Retrace(old *inspect.Run) (*inspect.Run, error) {
	run, err := p.Record(Question{Token: old.Token})
	if err == nil {
		return run, nil
	}
	return p.Record(Question{Token: old.Token, Loosely: true})
}

// IsLitmus reports whether memory is made of int64 cells, and each loan is the whole of its block.
func (p *Program) IsLitmus() bool { return p.Litmus != "" }

// Memory returns the contents of each allocation once the given step of r has run.
func (p *Program) Memory(r *inspect.Run, after int) (map[trace.ID][]byte, error) {
	if after == inspect.None {
		return nil, nil
	}
	a, err := p.Ask(Question{Topic: Memory, Token: r.Token, Loosely: true, Steps: after + 1})
	return a.Memory, err
}

// Branches yields, for each step that could follow the given one of r, a whole
// run that takes it. A step that makes a choice counts once for each alternative.
func (p *Program) Branches(r *inspect.Run, after int) iter.Seq2[*inspect.Run, error] {
	return func(yield func(*inspect.Run, error) bool) {
		for agent, choices := 0, []int(nil); ; {
			run, a, err := p.record(Question{Token: r.Token, Fork: &Fork{Shared: after + 1, Agent: agent, Choices: choices}})
			if err == nil && a.Fork.Agents == 0 || !yield(run, err) || err != nil {
				return
			}
			choices = a.Fork.nextChoices()
			if choices == nil {
				agent++
			}
			if agent == a.Fork.Agents {
				return
			}
		}
	}
}

// What NearestPassing tries: branches up to so many steps and runs in all, then samples.
const (
	branchSteps = 1_000_000
	branchRuns  = 1000 // if the program is no litmus file, and so may be slow to start
	sampledRuns = 100
)

var errNonePasses = errors.New("no execution that was tried passes: a race is reported whichever way it falls; in streamsim debug, why shows where the order breaks")

// NearestPassing returns a run with no finding that parts from a failing one as late as it can find.
func (p *Program) NearestPassing(failing *inspect.Run) (*inspect.Run, error) {
	budget, leastCost := branchSteps, branchSteps/branchRuns
	if p.IsLitmus() {
		leastCost = 0
	}
	for after := failing.FoundAt(failing.Findings[0]) - 1; after >= 0 && budget > 0; after-- {
		for run, err := range p.Branches(failing, after) {
			if err != nil || len(run.Findings) == 0 {
				return run, err
			}
			budget -= max(len(run.Steps), leastCost)
			if budget <= 0 {
				break
			}
		}
	}
	for i := range int64(sampledRuns) {
		a, err := p.Ask(Question{Token: failing.Token, Sample: new(search.Sampler{}.At(i)), Steps: len(failing.Steps)})
		if err == nil && !a.Failed {
			return p.Record(Question{Token: a.Token})
		}
	}
	return nil, errNonePasses
}
