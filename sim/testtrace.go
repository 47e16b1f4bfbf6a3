package sim

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/internal/search"
	"github.com/streamsim/streamsim/sim/tracefile"
)

// leaveTrace writes the execution that has the finding to a file, and logs its path.
func (s *settings) leaveTrace(t testing.TB, p Program, f Finding) {
	t.Helper()
	if f.Replay == "" {
		return
	}
	line := tracefile.Leave(t, f.Replay, func(w *tracefile.Writer) error {
		return Run(p, Replay(f.Replay), TraceTo(w), s.sameSuppressions).Err
	})
	if line != "" {
		t.Logf("%s", line)
	}
}

// namesTrace reports whether STREAMSIM_REPLAY holds a path, and not a token.
func namesTrace(text string) bool { return filepath.Ext(text) == ".trace" }

// replayOf is [Replay] for a token, or for the path of a trace.
func replayOf(text string) Option {
	if !namesTrace(text) {
		return Replay(text)
	}
	old, err := tracefile.Open(text)
	if err != nil {
		return func(s *settings) { s.reject("%s: %w", replayVariable, err) }
	}
	return Replay(old.Token)
}

// whereItParts returns the lines to add to the error of a replay that does not fit.
func whereItParts(p Program, text string) string {
	if !namesTrace(text) {
		if _, err := scheduler.ParseToken(text); err != nil {
			return ""
		}
		return "\nTo see at which step it parts, set " + replayVariable + " to the path of the trace that the failure left."
	}
	old, err := tracefile.Open(text)
	if err != nil {
		return ""
	}
	token, err := scheduler.ParseToken(old.Token)
	if err != nil {
		return ""
	}
	var now tracefile.File
	follow := Using(scheduler.Replay(token.Schedule))
	if Run(p, Replay(old.Token), follow, StepLimit(len(old.Steps)+search.TracedSteps), TraceTo(&now.Trace), NoAdvice()).Err != nil {
		return ""
	}
	var diff strings.Builder
	sides := [2]inspect.Side{{Name: "the trace", Run: inspect.New(old)}, {Name: "the program now", Run: inspect.New(&now)}}
	if !inspect.PrintDiff(&report.Printer{Out: &diff}, sides) {
		return ""
	}
	return "\n" + diff.String()
}
