package sim

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim/internal/advice"
	"github.com/streamsim/streamsim/sim/internal/search"
)

// Needless lists the waits and syncs that a verified program can lose, all
// together: the complete search without them has no finding and no new
// [Outcome], and the main thread leaves no more work behind when it returns.
// A program that is not verified is an error.
//
// It goes by source line, so a line that waits is needless only if it is so
// every time that it runs. It searches once for each such line, and a budget
// holds for each search by itself.
func Needless(p Program, options ...Option) (Savings, error) {
	s := newSettings(options)
	if err := s.validate(p); err != nil {
		return Savings{}, err
	}
	if s.single() || s.Samples > 0 || s.Share.Count > 1 || s.Sink != nil || s.KeepMemory {
		return Savings{}, errors.New("needless waits take whole searches, so Using, Replay, Sample, Shard, TraceTo and KeepMemory do not apply")
	}
	// The findings of a program that lacks a wait are nobody's to see.
	s.onFinding, s.All, s.NoShrink, s.NoAdvice = nil, false, true, true
	found, err := advice.Needless(variants{p, *s}, s.Sampler.Few())
	if s.Context != nil && s.Context.Err() != nil {
		return Savings{}, fmt.Errorf("interrupted: %w", context.Cause(s.Context))
	}
	return Savings{convertWaits[Wait](found.Needless), convertWaits[Wait](found.Undecided), found.Before, found.After}, err
}

// Savings are what [Needless] found.
type Savings struct {
	Needless  []Wait // in the order of their lines
	Undecided []Wait // to be kept, as the search without them was cut short
	// Before and After are the makespans of the timed execution, in virtual
	// time, with the needless waits and without them.
	Before, After time.Duration
}

// A Wait is a line of the program that waits or synchronises.
type Wait struct {
	Site  trace.Site
	What  string        // such as "sync of a"
	Saves time.Duration // if it alone is removed
}

// String returns the waits and the time saved, for a terminal.
func (s Savings) String() string { return s.internal().String() }

func (s Savings) internal() advice.Savings {
	return advice.Savings{
		Needless: convertWaits[advice.Wait](s.Needless), Undecided: convertWaits[advice.Wait](s.Undecided),
		Before: s.Before, After: s.After,
	}
}

func convertWaits[To, From Wait | advice.Wait](waits []From) (converted []To) {
	for _, wait := range waits {
		converted = append(converted, To(wait))
	}
	return converted
}

// variants runs a program with the waits of some lines doing nothing.
type variants struct {
	program  Program
	settings settings
}

func (v variants) Search(without []trace.Site) (advice.Search, error) {
	s := &v.settings
	s.Without = without
	r := s.check(v.program)
	found := advice.Search{Failed: r.Verdict == Failed, Complete: r.Verdict == Verified}
	for _, outcome := range r.Outcomes {
		found.Outcomes = append(found.Outcomes, outcome)
	}
	return found, r.Err
}

func (v variants) Trace(without []trace.Site, strategy scheduler.Strategy) (*trace.Trace, error) {
	var t trace.Trace
	s := &v.settings
	s.Without, s.Strategy, s.Contention, s.Sink, s.Timeout = without, strategy, scheduler.IsTimed(strategy), &t, 0
	if s.StepLimit == 0 {
		s.StepLimit = search.LoggedStepLimit
	}
	return &t, s.run(v.program).Err
}
