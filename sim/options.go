package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim/internal/search"
	environment "github.com/streamsim/streamsim/sim/internal/settings"
	"github.com/streamsim/streamsim/sim/internal/suppress"
	"github.com/streamsim/streamsim/sim/tracefile"
)

// An Option adjusts a run or a search. Of two that set one thing, the later holds.
type Option func(*settings)

type settings struct {
	search.Settings
	err error

	token             *scheduler.Token
	onFinding         func(Finding)
	traceFile         *tracefile.Writer // the sink, if it is one
	incompleteAllowed bool
	explicitThreads   bool
	suppressions      suppress.List
	reporting         environment.Reporting
}

func newSettings(options []Option) *settings { return new(settings).apply(options) }

// apply makes s the defaults, as the options adjust them.
func (s *settings) apply(options []Option) *settings {
	*s = settings{Settings: search.Settings{Rules: defaultRules, Workers: 1, HangTimeout: 10 * time.Second}}
	for _, option := range options {
		if option != nil {
			option(s)
		}
	}
	if s.token == nil {
		s.Contention = scheduler.IsTimed(s.Strategy) || s.Strategy == nil && s.Sampler.Only == search.Timed
	} else {
		s.adoptToken()
	}
	return s
}

func (s *settings) reject(format string, args ...any) {
	s.err = cmp.Or(s.err, fmt.Errorf(format, args...))
}

func within[N ~int | ~int64](s *settings, what string, value, least, most N) N {
	if value < least || value > most {
		s.reject("%s must be from %v to %v, not %v", what, least, most, value)
	}
	return value
}

func atLeast[N ~int | ~int64](s *settings, what string, value, least N) N {
	if value < least {
		s.reject("%s must be at least %v, not %v", what, least, value)
	}
	return value
}

func (s *settings) validate(p Program) error {
	if p == nil {
		return errors.New("the program is nil")
	}
	if s.explicitThreads {
		return errors.New("ExplicitThreads is for Open")
	}
	s.validateRules()
	return s.err
}

// Using runs the one execution that a strategy chooses, in place of a search.
// A strategy serves one run. With [Replay] too, the token gives only the rules.
func Using(strategy scheduler.Strategy) Option {
	return func(s *settings) {
		s.Strategy = unscheduledStrategy(strategy)
		if strategy == nil {
			s.reject("the strategy is nil")
		}
	}
}

// Replay runs the one execution that a token names, under the rules that it was
// found with, whatever other options say.
func Replay(token string) Option {
	return func(s *settings) {
		t, err := scheduler.ParseToken(token)
		s.token, s.err = &t, cmp.Or(s.err, err)
	}
}

// TraceTo sends the one execution of a run to a sink, such as a [*trace.Trace].
// A trace file gets the fixes of the findings too.
func TraceTo(sink trace.Sink) Option {
	file, _ := sink.(*tracefile.Writer)
	return func(s *settings) { s.Sink, s.traceFile = unscheduledSink(sink), file }
}

// KeepMemory fills [Result.Memory] with the final contents of buffers under 64 MiB.
func KeepMemory() Option { return func(s *settings) { s.KeepMemory = true } }

// StepLimit ends an execution after n steps, which makes the result incomplete.
// The default is 2,000,000 in a search, 100,000,000 in a run, and none when live.
func StepLimit(n int) Option {
	return func(s *settings) { s.StepLimit = atLeast(s, "StepLimit", n, 1) }
}

// Context ends a run or a search, as incomplete, when ctx is done.
func Context(ctx context.Context) Option { return func(s *settings) { s.Context = ctx } }

// Timeout is a budget of time, and so not reproducible. Zero sets none.
func Timeout(d time.Duration) Option {
	return func(s *settings) { s.Timeout = atLeast(s, "Timeout", d, 0) }
}

// HangTimeout is how long one step may take before standard error is told which
// kernel or thread is stuck. The run goes on waiting. The default is 10 s, and zero is never.
func HangTimeout(d time.Duration) Option {
	return func(s *settings) { s.HangTimeout = atLeast(s, "HangTimeout", d, 0) }
}

// OnFinding calls f with each finding of the result. In a live run that is as it
// happens, with the devices held, so f must not use them.
func OnFinding(f func(Finding)) Option { return func(s *settings) { s.onFinding = f } }

// NoAdvice leaves [Finding.Fix] empty, which saves tracing the failing execution.
func NoAdvice() Option { return func(s *settings) { s.NoAdvice = true } }

func (s *settings) announce(findings []Finding) {
	for i := 0; i < len(findings) && s.onFinding != nil; i++ {
		api.Unscheduled(func() { s.onFinding(findings[i]) })
	}
}

// Coroutines runs threads and callbacks as coroutines, which take turns faster
// than goroutines. The program must then never call runtime.LockOSThread, or Go
// ends the process. It changes no result.
func Coroutines() Option { return func(s *settings) { s.Coroutines = true } }
