package search

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"slices"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/internal/source"
)

// A worker runs executions of one program, one at a time, on a world of its own.
type worker struct {
	world    *actors.World
	settings *Settings
	program  Program

	config          actors.Config
	recorder        scheduler.Recorder
	opposite        scheduler.Log
	session         *api.Session
	main            func(*actors.Thread)
	source          source.Reader
	atEnd           func()
	sleepsEndlessly func(poll []actors.Frame) bool
	isLockWait      func(site uint64, frames func() []actors.Frame) bool
	storesCommute   func(variable uint64) bool
	strays          *strays // for a run that no search supervises

	unhook func() bool // from the context
	spent  bool        // its world is in mid-execution, or holds too much to keep
}

// idle holds workers between runs, because an actor system takes milliseconds
// to make. Nothing of one execution reaches the next.
var idle = make(chan *worker, 2*runtime.NumCPU()+2)

// A world is left to the garbage collector if it may hold the unfinished work of more steps than this.
const keptSteps = 100_000

// acquireWorker returns a worker whose executions ctx interrupts.
func acquireWorker(ctx context.Context, p Program, s *Settings) (w *worker) {
	select {
	case w = <-idle:
	default:
		w = newWorker()
	}
	w.settings, w.program = s, p
	w.world.Watchdog.Watch(s.HangTimeout, os.Stderr)
	if ctx.Done() != nil {
		w.unhook = context.AfterFunc(ctx, w.world.Watchdog.Interrupt)
		if ctx.Err() != nil {
			w.world.Watchdog.Interrupt()
		}
	}
	return w
}

func newWorker() *worker {
	w := &worker{world: actors.NewWorld(), strays: straysOfRun()}
	w.main = func(*actors.Thread) { w.program(w.session.Host()) }
	w.storesCommute = func(variable uint64) bool { return !slices.Contains(w.settings.ReadRivals, variable) }
	w.sleepsEndlessly = func(poll []actors.Frame) bool {
		reading := w.source.ReadLoop([][]actors.Frame{poll})
		return reading.Slow && !reading.Timed && (reading.Doubt == "" || reading.OnlyWatched)
	}
	w.isLockWait = w.source.IsLockWait
	w.atEnd = func() { w.session.ReportUnfinished() }
	return w
}

// release gives the worker back, to be used again if its world is fit for that.
func (w *worker) release() {
	w.world.Watchdog.Unwatch()
	if w.session != nil {
		// The program has left by a panic or by runtime.Goexit.
		w.session.End()
		w.spent = true
	}
	if w.unhook != nil && !w.unhook() || w.spent {
		return
	}
	if w.settings.Process != nil {
		// The sites that old actors still have would keep all the symbols of the process's files.
		w.world = w.world.Renew()
	} else {
		w.world = w.world.Trim()
	}
	w.settings, w.program, w.unhook, w.config, w.opposite = nil, nil, nil, actors.Config{}, scheduler.Log{}
	select {
	case idle <- w:
	default:
	}
}

// word gives a finding its sentences. A front end with terms of its own words it again.
var word = report.Terms{}.Word

// configure returns the worker's configuration, set for a plain execution.
func (w *worker) configure(strategy scheduler.Strategy, stepLimit int) *actors.Config {
	s := w.settings
	if s.replayer != nil && s.Replay.Partial {
		stepLimit = s.Replay.Steps
	}
	w.config = actors.Config{
		Rules: s.Rules, Strategy: strategy, StepLimit: cmp.Or(s.StepLimit, stepLimit),
		Without: s.Without, Coroutines: s.Coroutines, Strays: cmp.Or(s.strays, w.strays), Word: word,
		Detail: s.Process != nil, Hide: s.Hide, OnFinding: s.AtFinding,
	}
	w.config.SleepsEndlessly = w.sleepsEndlessly
	if s.WaitLoops {
		w.config.IsWaitLoop = w.source.IsWaitLoop
	}
	if s.LockWaits || s.allowsWaits() {
		w.config.IsLockWait = w.isLockWait
	}
	if s.Commuting || s.PendingFences {
		w.config.Source = &w.source
	}
	return &w.config
}

// An execution is one run of a program under one schedule, once it has ended.
type execution struct {
	actors.End
	outcome    Outcome
	shortcuts  actors.Shortcuts
	startSteps int          // see [Settings.startSteps]
	detailed   bool         // its findings are whole, and not only kinds
	trace      *trace.Trace // for advice; nil if it was not kept
}

func (w *worker) execute(config *actors.Config) execution {
	if w.settings.strays != nil && w.settings.strays.failure() != nil {
		runtime.Goexit() // the search may have been left behind, and must not run the program again
	}
	w.world.Start(config)
	w.session = api.NewSession(w.world)
	w.world.Run(w.main, w.atEnd)
	e := execution{outcome: w.session.End(), End: w.world.Finish(), detailed: config.Detail}
	e.shortcuts, e.startSteps = w.world.Shortcuts, w.settings.startSteps()
	if w.settings.strays == nil {
		e.Err = cmp.Or(w.strays.failure(), e.Err)
	}
	w.session, w.spent = nil, w.spent || e.Err != nil || e.Steps > keptSteps && (e.Cut || e.Deadlocked || e.Interrupted)
	return e
}

// examine runs an execution with source lines, and keeps its trace for advice.
func (w *worker) examine(config *actors.Config, sink trace.Sink) execution {
	s := w.settings
	config.Detail, config.KeepMemory, config.Sink = true, s.KeepMemory, sink
	if s.Replay != nil {
		config.ChecksumAt = s.Replay.Steps
	}
	kept, whole := sink.(*trace.Trace)
	if s.NoAdvice || whole && len(kept.Objects) == 0 {
		e := w.execute(config)
		e.trace = kept
		return e
	}
	both := &keeper{kept: new(trace.Trace), next: sink}
	config.Sink = both
	e := w.execute(config)
	e.trace = both.kept
	return e
}

// repeats reports whether e took the steps that another took, and found what it found.
func (e *execution) repeats(other *execution) bool {
	return e.Steps == other.Steps && e.Checksum == other.Checksum && e.hasKindsOf(other) && other.hasKindsOf(e)
}

func (e *execution) hasKindsOf(other *execution) bool {
	return !slices.ContainsFunc(other.Findings, func(f trace.Finding) bool {
		return !slices.ContainsFunc(e.Findings, func(g trace.Finding) bool { return g.Kind == f.Kind })
	})
}

// TracedSteps is the length past which a trace is not kept for advice, which
// then goes by the finding alone.
const TracedSteps = 200_000

// A keeper keeps a trace while it is short, and passes it on.
type keeper struct {
	kept *trace.Trace
	next trace.Sink
}

func (k *keeper) each(add func(trace.Sink)) {
	if k.kept != nil {
		add(k.kept)
	}
	if k.next != nil {
		add(k.next)
	}
}

func (k *keeper) AddObject(o trace.Object) { k.each(func(s trace.Sink) { s.AddObject(o) }) }

func (k *keeper) AddFinding(f trace.Finding) { k.each(func(s trace.Sink) { s.AddFinding(f) }) }

func (k *keeper) Rename(id trace.ID, name string) {
	k.each(func(s trace.Sink) {
		renamer, renames := s.(trace.Renamer)
		if renames {
			renamer.Rename(id, name)
		}
	})
}

func (k *keeper) AddStep(step trace.Step) {
	if step.Index == TracedSteps {
		k.kept = nil
	}
	k.each(func(s trace.Sink) { s.AddStep(step) })
}
