// Package actors is the simulator's engine. A [World] holds the loop that steps
// the agents, the host threads and their waits. The rest is in packages that
// cannot see a World, and docs/architecture.md follows one launch through them.
//
// Programs use package api and tests use package sim. This package is what
// those two are built on, and it validates nothing.
package actors

import (
	"log/slog"

	"github.com/asynkron/protoactor-go/actor"
	cmap "github.com/orcaman/concurrent-map"

	"github.com/streamsim/streamsim/actors/internal/agent"
	"github.com/streamsim/streamsim/actors/internal/check"
	"github.com/streamsim/streamsim/actors/internal/core"
	"github.com/streamsim/streamsim/actors/internal/journal"
	"github.com/streamsim/streamsim/actors/internal/mailbox"
	"github.com/streamsim/streamsim/actors/internal/stack"
	"github.com/streamsim/streamsim/actors/internal/watchdog"
	"github.com/streamsim/streamsim/actors/trace"
)

// A World runs executions, one at a time. An actor system is slow to make, so
// a world keeps its own, and its actors, from one execution to the next.
type World struct {
	Config

	Machine  core.Machine      // the device, stream and event actors
	Checker  check.Checker     // memory, and who has touched it
	Journal  journal.Journal   // footprints, the trace and findings
	Polling  Polling           // what keeps polling loops finite
	Timeouts Timeouts          // what ends the waits that have a time limit
	Spinners Spinners          // those who wait for memory to change
	Aside    Aside             // the threads that wait in a way that we cannot see
	LiveRun  LiveRun           // what a live run has in place of the step loop
	Watchdog watchdog.Watchdog // says where a run is stuck

	// Variations picks among what Go leaves open.
	Variations Variations
	// Shortcuts is what the current execution has shown of the search's shortcuts.
	Shortcuts Shortcuts

	system *actor.ActorSystem
	post   mailbox.Post
	roster agent.Roster
	sites  stack.Table

	main    Thread
	current *Thread   // the thread whose code is running
	next    *Thread   // the thread that another has asked the main one to resume
	threads []*Thread // those that have not ended
	stopped bool
	aborted bool // a thread ended early, so others may wait for it in vain
	exited  bool // see [Aside.Exit]
	end     End

	backgrounds bool // a background thread has been started
}

// End is how an execution ended.
type End struct {
	journal.Summary
	Memory map[trace.ID][]byte

	// Err says why the real machine could not go on, which interrupted the execution.
	Err error

	Deadlocked  bool
	Leaked      bool // The deadlock is only of background threads, so the program has returned.
	Cut         bool // by the step limit
	Interrupted bool
	// Blocked reports that a call which only may block did so; see [World.Blocks].
	Blocked bool
	// Parked reports that the poll bound held a thread back.
	Parked bool
	// ParkedNeedlessly reports that the bound parked a thread whose loop then ended by itself.
	ParkedNeedlessly bool
	// BusyLoopEnded reports that such a loop took other steps between its polls; see [Rules.PlainPollsOnly].
	BusyLoopEnded bool
	// SharedPolls is how many polls took no step of their own.
	SharedPolls int
	// Alternatives is the most that any of its [Variations] had.
	Alternatives int
	// Loops are those that a [Probe] has yet to decide on. Only an execution with a log lists them.
	Loops []Loop

	// Audit is set under [Config.Audit] or [Rules.KeptViews].
	Audit *check.Audit

	// Injected says, by index, whether each [Injection] has met its call.
	Injected []bool
}

// NewWorld returns a world with an actor system of its own. It starts no goroutine.
func NewWorld() *World {
	silent := func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }
	return newWorld(actor.NewActorSystem(actor.WithLoggerFactory(silent)))
}

// keptActors bounds the actors that a world holds on to between runs.
const keptActors = 4096

// Trim returns w, or if that has grown large, what [World.Renew] does.
func (w *World) Trim() *World {
	if w.post.Spawned() <= keptActors {
		return w
	}
	return w.Renew()
}

// Renew returns a world that takes over w's actor system and nothing else. The last execution must have ended.
func (w *World) Renew() *World { return newWorld(w.system) }

func newWorld(system *actor.ActorSystem) *World {
	// This drops any earlier world's actors. The stock registry is also 32,768 maps, against
	// a contention that a world does not have, and every garbage collection would walk them.
	system.ProcessRegistry.LocalPIDs.LocalPIDs = []cmap.ConcurrentMap{cmap.New()}

	w := &World{system: system, sites: newSiteTable()}
	w.roster.Journal = &w.Journal
	w.roster.Turn.Attention = &w.Watchdog.Attention
	w.post.Open(system.Root, &w.roster, w.choose)
	w.Machine.Open(system.Root, &w.post, &w.roster, &w.Checker, (*hosts)(w))
	w.LiveRun.open(w)
	w.Watchdog.Suspects = watchdog.Suspects{
		World: w, Kernel: core.KernelCaller(), Thread: threadCaller(), HandOver: stack.NameOf((*World).handOver),
	}
	return w
}

// Start begins an execution, on whose main thread the caller then is.
func (w *World) Start(config *Config) {
	w.Config = *config
	w.Detail = w.Detail || w.Hide != nil
	w.Journal.Reset(&journal.Settings{
		Log: w.Log, Detail: w.Detail, Word: w.Word, OnFinding: w.OnFinding, Sink: w.Sink, ChecksumAt: w.ChecksumAt,
		MergeByLine: w.Version == 1, Hide: w.Hide,
	}, (*hosts)(w))
	w.roster.Reset(w.Strategy)
	w.post.Reset(w.MessageGrain)
	w.Machine.Reset(core.Settings{Capacity: w.Capacity, Costs: &w.Costs, Contention: w.Contention})
	w.Checker.Reset(check.Settings{
		AllowRaces: w.AllowRaces, ReportUninitialized: w.ReportUninitialized,
		KeepMemory: w.KeepMemory, ReuseMemory: !w.Live && !w.KeepMemory,
	}, &w.roster)
	if w.Audit || w.KeptViews {
		w.Checker.Watch(w.KeptViews, (*hosts)(w).mover)
		w.Journal.Observe()
		w.roster.EndStep = w.Checker.EndStep
	}
	if w.LateReturns {
		w.Journal.Observe()
	}
	w.Polling, w.Timeouts, w.Shortcuts = Polling{w: w}, Timeouts{w: w}, Shortcuts{}
	w.threads, w.next, w.stopped, w.aborted, w.end = w.threads[:0], nil, false, false, End{}
	w.backgrounds, w.exited, w.Aside, w.Variations = false, false, Aside{w: w}, Variations{w: w}
	w.Spinners = Spinners{w: w}
	w.startMainThread()
}

// Run runs main as the main thread, and then everything else to its end.
// If all work finished it then calls atEnd, which may be nil and may report findings.
func (w *World) Run(main func(*Thread), atEnd func()) {
	defer w.stopThreads()
	w.main.body = main
	if w.advance(&w.main) {
		w.runThread(&w.main)
		w.advance(&w.main)
	}
	finished := !w.end.Deadlocked && !w.end.Cut && !w.end.Interrupted && !w.aborted
	if finished && atEnd != nil {
		w.stopped, w.Journal.Closed = false, false
		atEnd()
	}
	w.reportSwallowed() // by kernels that ran after the main thread had ended
}

// Finish returns the end of the execution.
func (w *World) Finish() End {
	w.end.Summary = *w.Journal.Finish()
	w.end.Memory = w.Checker.KeptMemory()
	w.end.Audit = w.Checker.EndWatch()
	w.Machine.Finish()
	return w.end
}

// stop ends the execution. Its threads have yet to unwind.
func (w *World) stop() { w.stopped, w.Journal.Closed = true, true }

// hosts is a World as the machine and the journal see it.
type hosts World

// AllBehind needs the main thread to be the only one, since every later thread then starts from it.
func (h *hosts) AllBehind(p *Point) bool {
	return len(h.threads) == 1 && h.threads[0] == &h.main && h.main.Behind(p)
}

func (h *hosts) CreationSite() *Site {
	stream, ok := h.roster.Mover.Self.(*core.StreamActor)
	if ok && h.post.Delivering() {
		return stream.Origin().Site
	}
	return (*World)(h).Here()
}

// mover returns the thread or stream of the current step as it touches memory, or nil if it is neither.
func (h *hosts) mover() *check.Accessor {
	switch self := h.roster.Mover.Self.(type) {
	case *Thread:
		return self.asRunning(&h.Checker).Accessor()
	case *core.StreamActor:
		return self.Accessor()
	}
	return nil
}

func (h *hosts) BeforeStep(index int) { stepHook(index) }

// stepHook is called before each step of a run with detail, such as a replay.
// It is there for a debugger to set a conditional breakpoint on.
//
//go:noinline
func stepHook(step int) { _ = step }

// WorldOf returns the world of an item whose body is running now, and otherwise nil.
func WorldOf(r *Running) *World {
	h, _ := r.Hosts().(*hosts)
	return (*World)(h)
}
