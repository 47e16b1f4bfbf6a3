package sim

import (
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/internal/search"
	environment "github.com/streamsim/streamsim/sim/internal/settings"
	"github.com/streamsim/streamsim/sim/internal/suppress"
)

// Suppressions hides the findings that a file in ThreadSanitizer's format names, and
// [Result.Suppressed] counts them. A search that meets one starts again on one
// worker and with stacks, which is slower. An empty path adds nothing.
func Suppressions(path string) Option {
	list, err := suppress.Load(path)
	return func(s *settings) {
		s.suppressions = append(slices.Clip(s.suppressions), list...)
		if err != nil {
			s.reject("%w", err)
		}
	}
}

// A Suppressed is a line of a file of [Suppressions], and how many distinct findings it has hidden.
type Suppressed = report.Suppressed

// hiding makes the executions of s hide what its suppressions name, and returns the tally.
func (s *settings) hiding() *suppress.Tally {
	tally := &suppress.Tally{List: s.suppressions}
	s.Hide, s.Workers = tally.Hide, 1
	return tally
}

// sameSuppressions is the option that gives another run the suppressions of s.
func (s *settings) sameSuppressions(other *settings) { other.suppressions = s.suppressions }

// suppressesAny reports whether a search has met a finding that it should have hidden.
func (s *settings) suppressesAny(found search.Result) bool {
	return slices.ContainsFunc(found.Findings, func(f search.Finding) bool { return s.suppressions.Hides(&f.Finding) })
}

// readEnvironment applies the options that every front end takes from STREAMSIM_OPTIONS.
func readEnvironment(s *settings) {
	var err error
	s.reporting, err = environment.ReportingFromEnvironment()
	if err != nil {
		s.reject("%w", err)
	}
	Suppressions(s.reporting.Suppressions)(s)
}

// haltAt replays the execution of a finding, and halts at the step that has it.
func (s *settings) haltAt(p Program, f Finding, text string) {
	again := newSettings([]Option{Replay(f.Replay), NoAdvice(), s.sameSuppressions})
	again.AtFinding = func(met trace.Finding) {
		if met.Kind == f.Kind {
			halt(text)
		}
	}
	again.check(p)
	halt(text) // Some findings come of comparing executions, and no step has them.
}

// halt stops Delve or gdb. With neither, Go ends the process and prints its stacks.
func halt(finding string) {
	fmt.Fprintf(os.Stderr, "streamsim: halted at the first finding\n%s\n", finding)
	runtime.Breakpoint()
}
