// Package sim runs programs on simulated devices, searches their schedules, and
// replays the one that fails.
//
// [Test] and [Check] search every execution that matters, [Run] runs one, and
// [Open] gives an ordinary application a device. All of them are safe to call
// from parallel tests.
//
// A program is run many times, so it must make all of its state itself and do
// the same whenever it is given the same choices. Its threads come from
// [api.Host.Go], and what they share with kernels belongs in buffers.
package sim

import (
	"errors"
	"reflect"
	"runtime"
	"slices"
	"sync"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/internal/search"
	"github.com/streamsim/streamsim/sim/internal/suppress"
)

// A Program is the main host thread of the code under test.
type Program func(*api.Host)

// Run runs one execution: that of [Replay], or of the strategy given to [Using],
// or else the one in which devices move as late as they can. A race is found
// whichever way it falls, but one execution verifies nothing.
//
// A program that has a finding is run a second time, to learn its source lines.
func Run(p Program, options ...Option) Result {
	s := spareSettings.Get().(*settings).apply(options)
	defer spareSettings.Put(s)
	if err := s.validate(p); err != nil {
		return Result{Err: err}
	}
	if s.Samples > 0 {
		return Result{Err: errors.New("the option Sample is for Check and Test, since Run runs one execution")}
	}
	return s.run(p)
}

// Settings would be a third of the garbage of a small run.
var spareSettings = sync.Pool{New: func() any { return new(settings) }}

func (s *settings) run(p Program) Result {
	var tally *suppress.Tally
	if len(s.suppressions) > 0 {
		tally = s.hiding()
	}
	r := s.conclude(search.Run(search.Program(p), &s.Settings))
	if tally != nil {
		r.Suppressed = tally.Counts()
	}
	if s.traceFile != nil {
		for _, f := range r.Findings {
			s.traceFile.AddFix(f.Finding, f.Fix)
		}
	}
	return r
}

// Check runs one execution of each class that can differ, and stops after the
// first that has a finding. If there is none, the program is verified.
//
// With [Using] or [Replay] it is [Run].
func Check(p Program, options ...Option) Result { return newSettings(options).check(p) }

func (s *settings) check(p Program) Result {
	switch err := s.validate(p); {
	case err != nil:
		return Result{Err: err}
	case s.single():
		return s.run(p)
	case s.Sink != nil || s.KeepMemory:
		return Result{Err: errors.New("TraceTo and KeepMemory are for one execution: use Run, Using or Replay")}
	case s.Samples > 0 && s.Resume.Path != "":
		return Result{Err: errors.New("only the complete search can be resumed: give further samples another Seed")}
	case s.Samples > 0 && s.Share.Count > 1:
		return Result{Err: errors.New("only the complete search is split into shards: give each machine's samples another Seed")}
	}
	searched := *s
	tally := new(suppress.Tally)
	if s.Resume.Path != "" {
		// One executable has many programs, and two may take the same first steps.
		program := runtime.FuncForPC(reflect.ValueOf(p).Pointer()).Name()
		searched.Resume.Inputs = slices.Concat(s.Resume.Inputs, []string{program}, s.suppressions.Lines())
		if len(s.suppressions) > 0 { // a search that did not hide them would end, and remove the file
			tally = searched.hiding()
		}
	}
	found := search.Check(search.Program(p), &searched.Settings)
	if searched.Hide == nil && s.suppressesAny(found) {
		tally = searched.hiding()
		found = search.Check(search.Program(p), &searched.Settings)
	}
	searched.Rules = found.Rules
	r := searched.conclude(found)
	r.Suppressed = tally.Counts()
	return r
}

// single reports whether the options name one execution.
func (s *settings) single() bool { return s.Strategy != nil || s.Replay != nil }

// ErrMisfit is in [Result.Err] when a replay does not take the steps of its token.
var ErrMisfit = search.ErrMisfit
