package search

import (
	"errors"
	"math"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/scheduler"
)

// A task is one execution to run, and stands for those that follow from it.
// It is a branch of the complete search, or else the first of some samples.
type task struct {
	branch *scheduler.Branch
	alone  bool // its children are tasks already

	sample, samples int64    // the first, counting those of this shard from 0, and how many
	steps           int      // about how long an execution is, for PCT
	victims         []victim // that some samples starve
}

func (t task) position() []int {
	if t.branch == nil {
		return []int{math.MaxInt32, int(t.sample)}
	}
	return t.branch.Position()
}

// laterSamples returns the samples after the first in two halves, so that
// workers can share them and no list of them all is ever made.
func (t task) laterSamples() []task {
	var halves []task
	next, left := t.sample+1, t.samples-1
	for _, count := range [...]int64{left / 2, left - left/2} {
		if count > 0 {
			halves = append(halves, task{sample: next, samples: count, steps: t.steps, victims: t.victims})
		}
		next += count
	}
	return halves
}

// A summary is what a search keeps of an execution.
type summary struct {
	effort   int // see [execution.effort]
	steps    int
	outcome  Outcome
	hash     uint64 // of the outcome
	findings []witness
	signed   *signed // for an execution of the complete search
	gap      Bound   // why its children may be incomplete
	loops    []actors.Loop
	err      error

	shortcuts actors.Shortcuts

	finished, parked, interrupted bool
	busyLoopEnded                 bool
	diverged, broken              bool
}

// An explorer is a worker of a search.
type explorer struct {
	*worker
	strategy scheduler.Explorer
}

func (c *search) newExplorer() *explorer {
	x := &explorer{acquireWorker(c.ctx, c.program, c.Settings), scheduler.DPOR()}
	if c.Unreduced || c.MessageGrain {
		x.strategy = scheduler.Unreduced()
	}
	return x
}

// searchStepLimit is the default limit on the steps of one execution of a search.
func (s *Settings) searchStepLimit() int {
	if s.Samples > 0 {
		return runStepLimit
	}
	return LoggedStepLimit
}

// begin returns a strategy that runs t from its start.
func (x *explorer) begin(t task) (scheduler.Strategy, *scheduler.Log) {
	if t.branch != nil {
		return x.strategy, x.strategy.Begin(t.branch)
	}
	// Each shard has a stretch of the list to itself.
	index := int64(x.settings.Share.Index)*samplesPerShard + t.sample
	sample := x.settings.Sampler.At(index)
	if len(t.victims) > 0 && t.sample%samplesPerStarving == samplesPerStarving-1 {
		return starveOne(t.victims, sample.Seed), nil
	}
	return sample.Strategy(t.steps), nil
}

const samplesPerShard = 1 << 40

// configureSearch is configure for an execution of a search. The log is nil for a sample.
func (w *worker) configureSearch(strategy scheduler.Strategy, log *scheduler.Log) *actors.Config {
	s := w.settings
	config := w.configure(strategy, s.searchStepLimit())
	config.Log = log
	if log != nil && !s.NoCommuting {
		config.Source = &w.source
	}
	if log != nil && !s.AllStores {
		config.StoresCommute = w.storesCommute
	}
	return config
}

// run runs t without source lines. The log is nil for a sample.
func (x *explorer) run(t task) (execution, *scheduler.Log) { return x.runWith(t, nil) }

// runWith is run with a change to the configuration.
func (x *explorer) runWith(t task, adjust func(*actors.Config)) (execution, *scheduler.Log) {
	strategy, log := x.begin(t)
	config := x.configureSearch(strategy, log)
	if adjust != nil {
		adjust(config)
	}
	return x.execute(config), log
}

// summarize returns all of a summary that does not need the execution's log, or another run.
func (w *worker) summarize(e *execution) summary {
	done := summary{steps: e.Steps, effort: e.effort(), parked: e.Parked, interrupted: e.Interrupted, err: e.Err}
	done.loops, done.busyLoopEnded = e.Loops, e.BusyLoopEnded
	done.shortcuts, done.broken = e.shortcuts, breaks(&w.settings.Rules, &e.shortcuts)
	if !e.Cut && (!e.Deadlocked || e.Leaked) {
		done.finished, done.outcome, done.hash = true, e.outcome, hashOutcome(e.outcome)
	}
	switch {
	case e.Cut:
		done.gap = StepsPerExecution
	case e.ParkedNeedlessly:
		done.gap = LongPolling
	}
	return done
}

// perform runs t, and returns the tasks that follow from it.
func (x *explorer) perform(t task) (summary, []task) {
	e, log := x.run(t)
	done := x.summarize(&e)
	if e.Interrupted || done.broken {
		return done, nil
	}
	var children []task
	if t.branch == nil {
		children = t.laterSamples()
	} else if !e.Cut {
		branches, err := x.strategy.End()
		if divergence, ok := errors.AsType[*scheduler.Divergence](err); ok {
			done.gap, done.diverged = FirstFinding, true
			done.findings = []witness{x.nondeterminism(t, divergence.Step)}
			return done, nil
		}
		done.signed = sign(e, log)
		if !t.alone {
			children = make([]task, len(branches))
			for i, b := range branches {
				children[i].branch = b
			}
		}
	}
	if len(e.Findings) > 0 {
		done.findings = x.describe(t, &e)
	}
	return done, children
}
