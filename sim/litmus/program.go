package litmus

import (
	"slices"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim"
)

// A Program is a [File] that is ready to run. It holds no state of any
// execution, so it is safe for any number of workers at once.
type Program struct {
	file *File
	code []instruction
	vars [namespaces][]*variable

	firstAlloc *api.Site // nil if there is none

	long, sequential, blocksOnRanks bool
}

// Compile checks the names, lengths and size of f, and reports the first
// mistake as an [*Error]. A file that was built, with no positions, gets the
// lines that f.String() gives it.
func Compile(f *File) (*Program, error) {
	if f.blank && len(f.Body) == 0 {
		return nil, &Error{f.Name, Pos{1, 1}, "the file has no statements, so there is nothing to check"}
	}
	if !slices.ContainsFunc(f.Body, func(s Statement) bool { return s.Position().Line != 0 }) && f.source == nil {
		var err error
		if f, err = f.Renumber(); err != nil {
			return nil, err
		}
	}
	c := compiler{survey: surveyFile(f)}
	code := c.block(f.Body)
	if c.err != nil {
		return nil, c.err
	}
	return &Program{
		file: f, code: code, vars: c.vars, firstAlloc: c.firstAlloc,
		blocksOnRanks: c.blocksOnRanks,
		long:          c.cost.statements >= longProgram,
		sequential:    !c.chooses && !f.AllowRace && f.Options == Options{Strict: f.Options.Strict},
	}, nil
}

// File returns the file whose lines the findings name.
func (p *Program) File() *File { return p.file }

// Main is the program's main thread: a [sim.Program], to be run with [Program.Options].
func (p *Program) Main(h *api.Host) { newInterpreter(h, p).run(h, p.code) }

// Options returns the options that the file's header asks for, followed by more.
func (p *Program) Options(more ...sim.Option) []sim.Option {
	f := p.file
	options := []sim.Option{sim.PeerAccess(), sim.PollBound(0), sim.Reruns(1), sim.Coroutines(), sim.StepLimit(maxSteps)}
	add := func(wanted bool, option sim.Option) {
		if wanted {
			options = append(options, option)
		}
	}
	add(f.Devices != 0, sim.Devices(f.Devices))
	add(f.AllowRace, sim.AllowRaces())
	add(f.Options.Strict, sim.Strict())
	add(f.Options.Stalls, sim.Stalls())
	add(f.Options.MessageGrain, sim.MessageGrain())
	add(f.Options.Leaks, sim.ReportLeaks())
	add(f.Options.Uninitialized, sim.ReportUninitialized())
	add(f.Options.Capacity != 0, sim.Capacity(f.Options.Capacity))
	add(f.Options.Faults != 0, sim.SearchFaults(int(f.Options.Faults), api.OutOfMemory, api.KernelFault, api.DeviceLoss))
	return append(options, more...)
}

// Check is [sim.Check] with the file's options: it searches all executions.
func (p *Program) Check(options ...sim.Option) sim.Result {
	return sim.Check(p.Main, append(p.Options(sim.StepLimit(maxSearchSteps)), options...)...)
}

// CheckLong stands in for [Program.Check], in memory that does not grow with
// the number of steps, if the program is long and sequential. Otherwise it
// returns false.
//
// A sequential program has no thread, callback, query or record_stream, allows
// no race, and sets no option but the rules. Only a race can make two of its
// executions differ, and any one of them shows that race. So one decides.
// If a call may block on another rank, a second run blocks every such call.
func (p *Program) CheckLong(options ...sim.Option) (sim.Result, bool) {
	if !p.long || !p.sequential {
		return sim.Result{}, false
	}
	r := p.Run(options...)
	if p.blocksOnRanks && r.Bound == sim.OneExecution && len(r.Findings) == 0 {
		blocked := p.Run(append(slices.Clip(options), sim.Using(alwaysBlocking{scheduler.Lazy()}))...)
		if blocked.Bound != sim.OneExecution || len(blocked.Findings) > 0 {
			r = blocked
		}
	}
	switch {
	case r.Err != nil || r.Bound != sim.OneExecution:
	case r.Verdict == sim.Failed:
		r.Bound = sim.FirstFinding
	default:
		r = sim.Result{Verdict: sim.Verified, Exhaustive: true, Executions: 1, Runs: 1, Steps: r.Steps, Outcomes: r.Outcomes, Suppressed: r.Suppressed}
	}
	return r, true
}

// Sample is [sim.Check] with the file's options and [sim.Sample]. Its executions
// may be as long as those of [Program.Run].
func (p *Program) Sample(strategy string, n int64, options ...sim.Option) sim.Result {
	return sim.Check(p.Main, append(p.Options(options...), sim.Sample(strategy, n))...)
}

// alwaysBlocking blocks each call that may block, which is a sequential program's only choice.
type alwaysBlocking struct{ scheduler.Strategy }

func (alwaysBlocking) Choose(n int) int { return n - 1 }

// Run is [sim.Run] with the file's options: it runs one execution.
func (p *Program) Run(options ...sim.Option) sim.Result {
	return sim.Run(p.Main, p.Options(options...)...)
}
