package search

import (
	"context"
	"slices"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim/internal/advice"
)

// A witness is a finding, with the key that it shares with the same finding in other executions.
type witness struct {
	Finding
	key      actors.FindingKey
	sampled  bool // a sample found it
	replaced bool // and the complete search has found it since
}

// again runs a task once more, with source lines. It takes another worker, so
// that an interrupt cannot lose what has been found.
func (x *explorer) again(t task, sink trace.Sink) (execution, scheduler.Schedule) {
	w := acquireWorker(context.Background(), x.program, x.settings)
	defer w.release()
	strategy, log := x.begin(t)
	config := w.configureSearch(w.recorder.Record(strategy), log)
	config.Detail, config.Sink = true, sink
	return w.execute(config), w.recorder.Schedule()
}

// describe returns the findings of an execution that has run without source lines.
func (x *explorer) describe(t task, first *execution) []witness {
	second, schedule := x.again(t, nil)
	witnesses := witnessesOf(&second, schedule)
	if !second.repeats(first) {
		witnesses = append(witnesses, witness{Finding: unrepeatable(first), key: nondeterminismKey})
	}
	return witnesses
}

// witnessesAt runs a schedule with source lines, and returns its findings.
func (x *explorer) witnessesAt(schedule scheduler.Schedule) []witness {
	w := acquireWorker(context.Background(), x.program, x.settings)
	defer w.release()
	config := w.configureSearch(scheduler.Replay(schedule), nil)
	config.Detail = true
	e := w.execute(config)
	return witnessesOf(&e, schedule)
}

func witnessesOf(e *execution, schedule scheduler.Schedule) []witness {
	recording := Record(schedule, &e.End)
	witnesses := make([]witness, len(e.Findings))
	for i, f := range e.Findings {
		witnesses[i] = witness{Finding: Finding{Finding: f, Recording: recording}, key: actors.KeyOf(&f)}
	}
	return witnesses
}

// shrinkSteps is what a search may spend on shrinking, over all its findings.
const shrinkSteps = 400_000

// tracedAdvice is how many findings get advice that looks at their whole execution.
const tracedAdvice = 100

// present shrinks the search's witnesses, and gives each its fix.
func (c *search) present() []Finding {
	w := acquireWorker(context.Background(), c.program, c.Settings)
	defer w.release()
	if !c.NoShrink && c.result.Bound != Interrupted {
		w.shrink(c.witnesses)
	}
	findings := make([]Finding, len(c.witnesses))
	var traced *Recording
	var history *trace.Trace
	for i, witness := range c.witnesses {
		findings[i] = witness.Finding
		if c.NoAdvice || witness.Recording == nil {
			continue
		}
		if i >= tracedAdvice {
			history = nil
		} else if witness.Recording != traced {
			traced, history = witness.Recording, w.traceOf(witness.Recording)
		}
		findings[i].Fix = advice.For(witness.Finding.Finding, history)
	}
	return findings
}

// traceOf returns the trace of a recording, or nil if it is too long or the program did something else.
func (w *worker) traceOf(r *Recording) *trace.Trace {
	e := w.examine(w.configure(scheduler.Replay(r.Schedule), w.settings.searchStepLimit()), nil)
	if e.Steps != r.Steps || e.Checksum != r.Checksum {
		return nil
	}
	return e.trace
}

// shrink replaces each witness with one of fewer switches, where it finds one.
func (w *worker) shrink(witnesses []witness) {
	steps := 0
	run := func(strategy scheduler.Strategy, detail bool) execution {
		config := w.configure(strategy, w.settings.searchStepLimit())
		config.Detail = config.Detail || detail
		return w.execute(config)
	}
	// Source lines are dear, and most attempts do not even have a finding of the right kind.
	shows := func(strategy scheduler.Strategy, want witness, byKind bool) bool {
		if w.settings.Process != nil && steps >= shrinkSteps || w.settings.outOfTime() {
			return false
		}
		e := run(w.recorder.Record(strategy), false)
		steps += e.Steps + e.startSteps
		if !slices.ContainsFunc(e.Findings, func(f trace.Finding) bool { return f.Kind == want.Kind }) {
			return false
		}
		if !e.detailed && byKind {
			return true
		}
		if !e.detailed {
			e = run(scheduler.Replay(w.recorder.Schedule()), true)
		}
		return slices.ContainsFunc(e.Findings, func(f trace.Finding) bool { return actors.KeyOf(&f) == want.key })
	}
	// One execution often has many findings, so each that is tried serves them all.
	adopt := func(schedule scheduler.Schedule) {
		e := run(scheduler.Replay(schedule), true)
		steps += e.Steps
		found := map[actors.FindingKey]witness{}
		for _, candidate := range witnessesOf(&e, schedule) {
			found[candidate.key] = candidate
		}
		for i, old := range witnesses {
			if better, ok := found[old.key]; ok && old.longerThan(schedule) {
				better.Position = old.Position
				witnesses[i] = better
			}
		}
	}
	var shortest scheduler.Schedule
	if slices.ContainsFunc(witnesses, func(old witness) bool { return old.longerThan(shortest) }) {
		adopt(shortest)
	}
	shrink := func(old witness, byKind bool) scheduler.Schedule {
		return scheduler.Shrink(old.Recording.Schedule, shrinkSteps-steps, func(s scheduler.Strategy) bool { return shows(s, old, byKind) })
	}
	// A finding of the right kind is usually the right one, so the first is tried without source lines at all.
	first := 0
	if len(witnesses) > 0 && witnesses[0].longerThan(shortest) && w.settings.Process == nil {
		spent := steps
		best := shrink(witnesses[0], true)
		adopt(best)
		if witnesses[0].longerThan(best) {
			steps = spent
		} else {
			first = 1
		}
	}
	for i := first; i < len(witnesses) && steps < shrinkSteps; i++ {
		if witnesses[i].longerThan(shortest) {
			adopt(shrink(witnesses[i], false))
		}
	}
}

func (w witness) longerThan(other scheduler.Schedule) bool {
	if w.Recording == nil || w.key == nondeterminismKey { // no one execution shows that
		return false
	}
	own := w.Recording.Schedule
	return own.Seeded() && !other.Seeded() || own.Switches() > other.Switches()
}
