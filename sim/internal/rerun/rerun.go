// Package rerun runs a litmus program again, to tell what one trace does not:
// what memory held, and where another choice would have led.
package rerun

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/search"
	"github.com/streamsim/streamsim/sim/litmus"
	"github.com/streamsim/streamsim/sim/tracefile"
)

// A Program is a litmus program, as the debugger needs it.
type Program struct{ *litmus.Program }

// Record runs one execution, and returns it with its fixes and its source.
func (p *Program) Record(options ...sim.Option) (*inspect.Run, error) {
	source := p.File()
	file := &tracefile.File{Fixes: map[int]string{}, Source: map[trace.Site]string{}}
	r := p.Run(append(options, sim.TraceTo(&file.Trace))...)
	if r.Err != nil {
		return nil, r.Err
	}
	file.Info = tracefile.Info{Program: source.Name, Token: r.Token}
	for i, f := range r.Findings {
		file.Fixes[i] = f.Fix
	}
	for line := range strings.Count(source.Text(), "\n") {
		file.Source[trace.Site{File: source.Name, Line: line + 1}] = source.Source(line + 1)
	}
	return inspect.New(file), nil
}

// shortSearch bounds the search for a failing execution, in steps.
const shortSearch = 5_000_000

// Pick records the execution of a token, or else of a method. With neither it
// takes the first that fails, or the timed one if a short search finds none.
// Undecided reports that this search was cut short.
func (p *Program) Pick(token string, method search.Method) (run *inspect.Run, undecided bool, err error) {
	if token == "" && method == "" {
		r := p.Check(sim.MaxSteps(shortSearch))
		if r.Err != nil {
			return nil, false, r.Err
		}
		token, undecided = r.Token, r.Verdict == sim.Incomplete
	}
	how := sim.Replay(token)
	if token == "" {
		how = sim.Using(search.Sample{Method: cmp.Or(method, search.Timed)}.Strategy(0))
	}
	run, err = p.Record(how)
	return run, undecided, err
}

// Retrace runs the execution that another program took, for as long as it fits this one.
func (p *Program) Retrace(old *inspect.Run) (*inspect.Run, error) {
	token, err := scheduler.ParseToken(old.Token)
	if err != nil {
		return nil, err
	}
	if run, err := p.Record(sim.Replay(old.Token)); err == nil {
		return run, nil
	}
	return p.Record(sim.Replay(old.Token), sim.Using(scheduler.Replay(token.Schedule)))
}

// Memory returns the contents of each allocation once the given step of r has run.
func (p *Program) Memory(r *inspect.Run, after int) (map[trace.ID][]byte, error) {
	token, err := scheduler.ParseToken(r.Token)
	if err != nil || after == inspect.None {
		return nil, err
	}
	result := p.Run(sim.Replay(r.Token), sim.Using(scheduler.Replay(token.Schedule)), sim.StepLimit(after+1), sim.KeepMemory(), sim.NoAdvice())
	return result.Memory, result.Err
}

// Branches yields, for each step that could follow the given one of r, a whole
// run that takes it. A step that makes a choice counts once for each alternative.
func (p *Program) Branches(r *inspect.Run, after int) iter.Seq2[*inspect.Run, error] {
	return func(yield func(*inspect.Run, error) bool) {
		token, err := scheduler.ParseToken(r.Token)
		if err != nil {
			yield(nil, err)
			return
		}
		for agent, choices := 0, []int(nil); ; {
			f := &fork{Strategy: scheduler.Replay(token.Schedule), shared: after + 1, agent: agent, choices: choices}
			run, err := p.Record(sim.Replay(r.Token), sim.Using(f))
			if err == nil && f.agents == 0 || !yield(run, err) || err != nil {
				return
			}
			choices = f.nextChoices()
			if choices == nil {
				agent++
			}
			if agent == f.agents {
				return
			}
		}
	}
}

// A fork is the strategy that follows another for some steps, then takes a
// given one, and from there lets each agent go on while it can.
type fork struct {
	scheduler.Strategy
	shared int // the steps still to follow

	agent, agents    int   // who moves then, of how many
	choices, offered []int // what it takes at each choice in that step, of how many
}

func (f *fork) Pick(enabled *scheduler.Enabled) int {
	f.shared--
	if f.shared != -1 {
		return f.Strategy.Pick(enabled)
	}
	f.Strategy, f.agents = scheduler.Follow(nil, nil), enabled.Len()
	return f.agent
}

func (f *fork) Choose(n int) int {
	if f.shared != -1 {
		return f.Strategy.Choose(n)
	}
	f.offered = append(f.offered, n)
	if len(f.choices) < len(f.offered) {
		f.choices = append(f.choices, 0)
	}
	return f.choices[len(f.offered)-1]
}

// nextChoices returns the start of the next way to take the same step, or nil.
func (f *fork) nextChoices() []int {
	for i, n := range slices.Backward(f.offered) {
		if f.choices[i]++; f.choices[i] < n {
			return f.choices[:i+1]
		}
	}
	return nil
}

// What NearestPassing tries: branches up to so many steps in all, then samples.
const (
	branchSteps = 1_000_000
	sampledRuns = 100
)

var errNonePasses = errors.New("no execution that was tried passes: a race is reported whichever way it falls; in streamsim debug, why shows where the order breaks")

// NearestPassing returns a run with no finding that parts from a failing one as late as it can find.
func (p *Program) NearestPassing(failing *inspect.Run) (*inspect.Run, error) {
	budget := branchSteps
	for after := failing.FoundAt(failing.Findings[0]) - 1; after >= 0 && budget > 0; after-- {
		for run, err := range p.Branches(failing, after) {
			if err != nil || len(run.Findings) == 0 {
				return run, err
			}
			budget -= len(run.Steps)
			if budget <= 0 {
				break
			}
		}
	}
	for i := range int64(sampledRuns) {
		strategy := search.Sampler{}.At(i).Strategy(len(failing.Steps))
		if r := p.Run(sim.Replay(failing.Token), sim.Using(strategy)); r.Err == nil && len(r.Findings) == 0 {
			return p.Record(sim.Replay(r.Token))
		}
	}
	return nil, errNonePasses
}
