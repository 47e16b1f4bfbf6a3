package sim

import (
	"os"
	"slices"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/internal/rerun"
	"github.com/streamsim/streamsim/sim/internal/search"
)

// The environment variables that [Test] reads.
const (
	replayVariable = "STREAMSIM_REPLAY"
	shardVariable  = "STREAMSIM_SHARD"
)

// shownFindings bounds the findings that a failing test prints.
const shownFindings = 20

// Test is [Check] for a test, which fails unless the program is verified. Each
// finding is printed with the command that replays it, and the first leaves a trace file.
//
// STREAMSIM_REPLAY=TOKEN runs that one execution in place of the search, and
// STREAMSIM_SHARD, which is "I/N", "slurm", "slurm/N" or "k8s/N", runs one share of it. The
// test then passes if what it was asked to run has no finding, as it does with [Sample]. In place of a token,
// the path of a trace also shows at which step a changed program parts from it.
// STREAMSIM_OPTIONS may have suppressions=FILE, log=FILE and halt; see docs/reports.md.
func Test(t testing.TB, p Program, options ...Option) Result {
	t.Helper()
	socket := os.Getenv(rerun.SocketVariable)
	if socket != "" {
		serve(t, socket, p, append(slices.Clip(options), readEnvironment))
		return Result{}
	}
	if token := os.Getenv(replayVariable); token != "" {
		options = append(slices.Clip(options), func(s *settings) { s.Strategy = nil }, replayOf(token))
	} else if text := os.Getenv(shardVariable); text != "" {
		share, err := search.ParseShare(text)
		if err != nil {
			t.Errorf("%s: %v", shardVariable, err)
			return Result{Err: err}
		}
		options = append(slices.Clip(options), Shard(share.Index, share.Count))
	}
	s := newSettings(append(slices.Clip(options), readEnvironment))
	s.Resume.Inputs = append(slices.Clip(s.Resume.Inputs), t.Name())
	r := s.check(p)
	switch {
	case r.Err != nil:
		t.Errorf("%v%s", r, whereItParts(p, os.Getenv(replayVariable)))
	case r.Verdict == Failed:
		findings := causesFirst(r.Findings)
		var texts []string
		for _, f := range findings[:min(len(findings), shownFindings)] {
			entry := f.entry()
			entry.Command = replayCommand(t.Name(), f.Replay)
			t.Errorf("\n%s", entry)
			texts = append(texts, entry.String())
		}
		if more := len(r.Findings) - shownFindings; more > 0 {
			t.Errorf("and %d more", more)
		}
		if len(r.Suppressed) > 0 {
			t.Logf("%s", r.suppressedLines())
		}
		err := s.reporting.AddToLog(t.Name() + ":\n" + strings.Join(texts, "\n") + "\n")
		if err != nil {
			t.Errorf("%v", err)
		}
		s.leaveTrace(t, p, findings[0])
		if s.reporting.Halt {
			s.haltAt(p, findings[0], texts[0])
		}
	case r.Verdict == Verified || r.Bound == OneExecution || r.Bound == OneShard || s.incompleteAllowed || s.ranEverySample(r):
		t.Logf("%v", r)
	default:
		t.Errorf("%v\nNothing was found, but nothing is proved: raise that bound, or pass sim.AllowIncomplete.", r)
	}
	return r
}

// ranEverySample reports whether [Sample] was given, and no budget ended its executions.
func (s *settings) ranEverySample(r Result) bool {
	return s.Samples > 0 && r.Bound == Bound(search.NotComplete(s.Sampler.Only))
}

// causesFirst puts failed assertions last, since a wrong value often comes before
// the race that explains it is seen.
func causesFirst(findings []Finding) []Finding {
	var causes, assertions []Finding
	for _, f := range findings {
		if f.Kind == trace.Assert {
			assertions = append(assertions, f)
		} else {
			causes = append(causes, f)
		}
	}
	return append(causes, assertions...)
}

// replayCommand returns a shell command that runs just this test on a token.
func replayCommand(test, token string) string {
	if token == "" {
		return ""
	}
	command := " go test -run "
	if api.Rewritten() {
		command = " streamsim" + command
	}
	return replayVariable + "=" + token + command + shellescape.Quote(rerun.RunPattern(test))
}
