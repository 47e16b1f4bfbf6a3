package actors

import (
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// Quirks are what a front end's machine may do, and seldom does. A search of a process tries each by itself.
type Quirks struct {
	// LeapingClock means that a long time passes between any two readings of the clock.
	LeapingClock bool
	// Spurious means that waits for conditions end with no signal, and weak exchanges fail, every other time.
	Spurious bool
	// Backwards means that the blocks and threads of a kernel that sets flags run from the last to the first.
	Backwards bool
}

// Rules are the settings that change what a program can do or what counts as
// a finding. A replay token carries them.
type Rules struct {
	// Version is that of the token that is being replayed, and otherwise
	// [scheduler.TokenVersion]. A rule that is newer than the token is off.
	Version int

	Devices   int
	PollBound int   // failed polls in a row before a thread is parked; 0 for never
	Capacity  int64 // bytes of memory on each device; 0 for no limit
	Costs     CostModel

	// PollGrace is how many more failures a polling loop is also tried with, in case it gives up.
	PollGrace int
	// SteppedPolls are those of loops that end by themselves. The bound holds for them only after so many rounds.
	SteppedPolls SteppedPolls
	// ExtraTimeouts is how many more early timeouts than PollBound a call stack may have; see [Timeouts].
	ExtraTimeouts int
	// ReportBlocked means that a background thread which is blocked for good at the end is a deadlock too.
	ReportBlocked bool
	// SearchVariations lets the strategy vary what Go leaves open, and Trial, if it is not 0, varies all of that; see [Variations].
	SearchVariations bool
	Trial            int
	// PlainPollsOnly means that a loop which takes other steps, such as a lock's, is not parked.
	PlainPollsOnly bool
	// WaitLoops means that a loop which does nothing but query waits instead; see [Config.IsWaitLoop].
	WaitLoops bool
	// LockWaits means that a loop which only looks at what a mutex guards waits for another's section; see [Config.IsLockWait].
	LockWaits bool
	// Commuting means that adds to a variable, and sections that only add and store, do not order one another.
	Commuting bool
	// PendingFences means that an allocator's query fails unless its thread is already ordered after the work.
	PendingFences bool
	// LateReturns lets others move between a call that releases work and the code after it; see [World.Return].
	LateReturns bool
	// KeptViews means that the program writes to memory that it has not asked to write to,
	// so that all memory is compared after every step to find those writes.
	KeptViews bool

	// Direct means that this is the only run of a front end's program, which may sleep for as long as it likes.
	Direct bool
	// Hostile means that a timed wait times out if it may, and a call blocks if it may, with no choice.
	Hostile bool
	Quirks

	Strict              bool
	AllowRaces          bool
	AllowFaults         bool
	Stalls              bool
	MessageGrain        bool
	PeerAccess          bool
	SystemMemory        bool
	ReportLeaks         bool
	ReportUninitialized bool
	Contention          bool // work competes for a device's engines

	Injections []Injection
	FaultBound int       // how many faults the strategy may inject
	FaultKinds FaultKind // and of which kinds
}

// A FaultKind is a kind of failure that can be injected, or a set of them.
type FaultKind uint8

// An Injection makes a call fail: the Nth, from 1, of those in one thread whose
// name has the given [HashName].
type Injection struct {
	Kind FaultKind
	Name uint64
	Nth  int
}

// Config is everything that one execution needs besides its program.
type Config struct {
	Rules
	Strategy  scheduler.Strategy
	StepLimit int

	// Log, if set, receives the steps' footprints.
	Log *scheduler.Log
	// Detail asks for source lines and names in findings, which then go to
	// OnFinding as they happen. Without it a finding is only its kind.
	Detail    bool
	OnFinding func(trace.Finding)
	// Word, if set, gives each finding its sentences before anyone sees it. The world states only facts.
	Word func(trace.Finding) trace.Finding
	// Hide, if set, drops the findings for which it is true. It turns Detail on.
	Hide func(*trace.Finding) bool
	// Sink, if set, receives the trace. It needs Detail.
	Sink trace.Sink
	// ChecksumAt is the number of steps after which [End.PrefixChecksum] is taken. It needs Detail.
	ChecksumAt int
	KeepMemory bool
	// Without lists the lines whose waits and syncs do nothing, to learn whether they are needed.
	Without []trace.Site

	// Audit compares memory at each access and at the end. It is enough to notice that
	// [Rules.KeptViews] is needed, and to give [End.Audit].
	Audit bool
	// IsWaitLoop, if set, reports whether the call that returns to a program counter is in such a loop.
	IsWaitLoop func(counter uintptr) bool
	// IsLockWait, if set, reports the same of a call of Lock, given the hash of its stack and a way to get the frames.
	IsLockWait func(site uint64, frames func() []Frame) bool
	// SleepsEndlessly, if set, reports whether the loop around a poll takes real time, and only that poll can end it.
	SleepsEndlessly func(poll []Frame) bool
	// Source, if set, tells which calls a shortcut applies to; see [Shortcuts].
	Source Source
	// StoresCommute, if set, reports whether the stores to a variable are taken to have no reader that can tell their order.
	StoresCommute func(variable uint64) bool
	// LoopStacks asks for the stacks of [End.Loops], and Probe, if set, tries one of them.
	LoopStacks bool
	Probe      *Probe

	// Strays, if set, is told of calls from goroutines that are no thread of the program.
	Strays Strays

	// Coroutines promises that the program never calls runtime.LockOSThread, so
	// that its threads can be coroutines, which are cheaper than goroutines.
	Coroutines bool
	// Live means that host threads are the caller's own; see [LiveRun].
	Live bool
	// ExplicitThreads means that the caller, not the api, takes the lock.
	ExplicitThreads bool
}

// Strays takes the errors of goroutines that the simulator did not start. Any goroutine may call it.
type Strays interface {
	// Refuse reports whether the error will reach whoever started the run.
	// Late means that the execution which the handle is from has ended.
	Refuse(err error, late bool) bool
}
