package debugger

import (
	"bytes"
	"flag"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/proptest"
	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/jobs"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/internal/rerun"
	"github.com/streamsim/streamsim/sim/internal/search"
	"github.com/streamsim/streamsim/sim/litmus"
	"github.com/streamsim/streamsim/sim/tracefile"
)

func TestMain(m *testing.M) {
	// A fixed seed, unless the command line gives another.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func compile(t require.TestingT, text string) *rerun.Program {
	f, err := litmus.Parse("t.litmus", strings.NewReader(text))
	require.NoError(t, err)
	program, err := litmus.Compile(f)
	require.NoError(t, err)
	return jobs.Rerun(program)
}

// drawRun returns a generated program and one of its executions.
func drawRun(t *rapid.T, vocabulary proptest.Feature) (*rerun.Program, *inspect.Run) {
	shape := proptest.Shape{Vocabulary: vocabulary}
	f := rapid.OneOf(proptest.Arbitrary(shape), proptest.Synchronized(shape), proptest.MissingWait(shape)).Draw(t, "program")
	program := compile(t, f.String())
	run, err := program.Record(rerun.Question{Sample: &search.Sample{Method: search.Random, Seed: rapid.Uint64().Draw(t, "seed")}})
	require.NoError(t, err)
	t.Logf("replay %s of\n%v", run.Token, f)
	return program, run
}

func conflict(a, b *trace.Step) bool {
	return slices.ContainsFunc(a.Accesses, func(x trace.Access) bool {
		return slices.ContainsFunc(b.Accesses, func(y trace.Access) bool {
			return x.Buffer == y.Buffer && x.Lo < y.Hi && y.Lo < x.Hi && (x.Mode != y.Mode || x.Mode == trace.Write)
		})
	})
}

// The checker goes by vector clocks, and why by the edges of the trace.
func TestWhyAgreesWithTheChecker(t *testing.T) {
	var races, chains int
	rapid.Check(t, func(t *rapid.T) {
		_, run := drawRun(t, proptest.Everything&^proptest.AllowRace)
		for _, f := range run.Findings {
			if f.Kind == trace.Race {
				require.Nil(t, run.Chain(run.Unordered(f)), "%+v", f.Parties)
				races++
			}
		}
		for b := 0; b < len(run.Steps) && len(run.Findings) == 0; b++ {
			for a := range b {
				if conflict(&run.Steps[a], &run.Steps[b]) {
					require.NotNil(t, run.Chain(a, b), "steps %d and %d do not race", a, b)
					chains++
				}
			}
		}
	})
	require.Positive(t, races)
	require.Positive(t, chains)
}

func TestWhyGoesByRankInACollective(t *testing.T) {
	const text = "comm c ranks 2; stream a; buffer x; device 1; stream b; buffer y; allreduce c x on a; allreduce c y on b; launch x = y on a"
	run, err := compile(t, strings.ReplaceAll(text, "; ", "\n")).Record(rerun.Question{})
	require.NoError(t, err)
	var out strings.Builder
	require.NoError(t, New(run, nil, &report.Printer{Out: &out}).Do("why"))
	require.Regexp(t, `nothing orders .*\n.*stream b +collective.*\n.*stream a +launch`, out.String())
}

func TestRealTracesSurviveTheirFile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		_, run := drawRun(t, proptest.Everything)
		read, err := tracefile.Read(bytes.NewReader(sealed(t, run)))
		require.NoError(t, err)
		require.Equal(t, run.Trace, read.Trace)
	})
}

func TestEveryBranchSharesThePastAndReplays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		program, run := drawRun(t, proptest.Everything)
		at := rapid.IntRange(0, len(run.Steps)-1).Draw(t, "step")
		own := 0
		for branch, err := range program.Branches(run, at) {
			require.NoError(t, err)
			require.Equal(t, run.Steps[:at+1], branch.Steps[:at+1])
			require.Empty(t, program.Answer(rerun.Question{Token: branch.Token}).Err)
			if run.Has(at+1) && inspect.SameStep(run, branch, at+1) {
				own++
			}
		}
		require.Equal(t, min(len(run.Steps)-1-at, 1), own, "the run's own next step is offered once")

		s := New(run, program, &report.Printer{Out: io.Discard})
		s.at = at
		require.NoError(t, s.Script(strings.NewReader("show\nlist\nqueues\nevents\nblocked\nmemory\nenabled\ncontinue\nfindings\ntime")))
	})
}

func TestBlockedAgentsCannotMove(t *testing.T) {
	blocked := 0
	rapid.Check(t, func(t *rapid.T) {
		program, run := drawRun(t, proptest.Everything&^proptest.MessageGrain)
		at := rapid.IntRange(0, len(run.Steps)-1).Draw(t, "step")
		waits := run.Waits(at)
		blocked += len(waits)
		for branch, err := range program.Branches(run, at) {
			require.NoError(t, err)
			mover := branch.Steps[at+1].Agent
			require.False(t, slices.ContainsFunc(waits, func(w inspect.Wait) bool { return w.Agent == mover }), "%s can move", run.Title(mover))
		}
	})
	require.Positive(t, blocked)
}
