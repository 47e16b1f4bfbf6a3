package search

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/scheduler"
)

// A Program is the main host thread of the code under test.
type Program func(*api.Host)

// Settings are what the options of package sim set. That package checks them.
type Settings struct {
	actors.Rules
	Context     context.Context // may be nil
	Timeout     time.Duration
	HangTimeout time.Duration
	StepLimit   int                       // of one execution; zero is the default
	Without     []trace.Site              // the lines whose waits and syncs do nothing
	Hide        func(*trace.Finding) bool // as in [actors.Config]
	NoAdvice    bool
	Coroutines  bool
	Process     *Process // set if the program stands in for one

	// These are for one execution.
	Strategy   scheduler.Strategy
	Replay     *Recording
	Sink       trace.Sink
	KeepMemory bool
	AtFinding  func(trace.Finding) // is called within the step that has one

	// These are for a search.
	Budget  Budget
	Sampler Sampler
	// Samples, if positive, is how many of the Sampler's executions are run in
	// place of the complete search.
	Samples   int64
	Share     Share
	Workers   int
	Reruns    int // zero is the default
	Progress  func(executions, steps int64)
	All       bool
	Unreduced bool
	NoShrink  bool
	Resume    Resume
	Refusals

	recording Recording // of a run
	outcome   [1]Outcome
	strays    *strays
	replayer  *scheduler.Replayer // follows Replay, once the execution has begun
}

// A Process is a program that is slow to start, and may be slow to run.
type Process struct {
	OutOfTime func() bool
	// Deadline, if set, is about when its caller will end the search.
	Deadline time.Time
}

// processStartSteps is about how many steps take as long as the start of a process.
const processStartSteps = 4000

// startSteps is what a run of the program costs beyond its steps.
func (s *Settings) startSteps() int {
	if s.Process == nil {
		return 0
	}
	return processStartSteps
}

func (s *Settings) outOfTime() bool {
	return s.Process != nil && s.Process.OutOfTime != nil && s.Process.OutOfTime()
}

// The default limits on the steps of one execution. The complete search has the
// lower one, because it keeps a log of the steps.
const (
	LoggedStepLimit = 2_000_000
	runStepLimit    = 100_000_000
)

// A Budget bounds a search. Zero is no bound.
type Budget struct{ Executions, Steps int64 }

// defaultBudget is that of a search which has no budget and no timeout.
var defaultBudget = Budget{Executions: 2_000_000, Steps: 200_000_000}

var errTimeBudget = errors.New(string(TimeBudget))

// deadline returns the context that interrupts the executions.
func (s *Settings) deadline() (context.Context, context.CancelFunc) {
	ctx := cmp.Or(s.Context, context.Background())
	if s.Timeout == 0 {
		return ctx, func() {}
	}
	return context.WithTimeoutCause(ctx, s.Timeout, errTimeBudget)
}

func whyEnded(ctx context.Context) Bound {
	if errors.Is(context.Cause(ctx), errTimeBudget) {
		return TimeBudget
	}
	return Interrupted
}
