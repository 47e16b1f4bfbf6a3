package sim_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim"
)

func TestOutcomesAreDistinctAndSorted(t *testing.T) {
	r := sim.Test(t, counter(3, observeTotal))
	assert.Equal(t, []sim.Outcome{{"total": 1}, {"total": 2}, {"total": 3}}, r.Outcomes)
	assert.True(t, r.Exhaustive)
	assert.Empty(t, r.Bound)
}

// lossy has a different finding for each number of lost updates.
func lossy(h *api.Host, total int) {
	h.Observe("total", int64(total))
	assert.NotEqual(h, 1, total)
	assert.NotEqual(h, 2, total)
}

func TestTheResultDoesNotDependOnTheWorkers(t *testing.T) {
	for _, options := range [][]sim.Option{{}, {sim.All()}, {sim.All(), sim.MaxExecutions(100)}, {sim.All(), sim.MaxSteps(3000)}} {
		want := sim.Check(counter(4, lossy), options...)
		require.Equal(t, sim.Failed, want.Verdict)
		for _, workers := range []int{2, 7} {
			require.Equal(t, want, sim.Check(counter(4, lossy), append(options, sim.Workers(workers))...))
		}
	}
}

func TestShardsLeaveNoGapAndNoOverlap(t *testing.T) {
	whole := sim.Check(counter(4, lossy), sim.All())
	for _, count := range []int{1, 2, 7} {
		var executions, steps int64
		var findings []sim.Finding
		outcomes := map[int64]bool{}
		for index := range count {
			r := sim.Check(counter(4, lossy), sim.All(), sim.Shard(index, count))
			require.True(t, r.Exhaustive)
			executions, steps, findings = executions+r.Executions, steps+r.Steps, append(findings, r.Findings...)
			for _, o := range r.Outcomes {
				outcomes[o["total"]] = true
			}
		}
		assert.Equal(t, whole.Executions, executions, "%d shards", count)
		assert.Equal(t, whole.Steps, steps)
		assert.Len(t, outcomes, len(whole.Outcomes))
		first := slices.MinFunc(findings, func(a, b sim.Finding) int { return slices.Compare(a.Position, b.Position) })
		assert.Equal(t, whole.Findings[0].Position, first.Position)
		assert.Equal(t, whole.Findings[0].Lines(), first.Lines())
	}
}

func TestOneShardVerifiesNothing(t *testing.T) {
	for index := range 3 {
		r := sim.Check(handOver(true), sim.Shard(index, 3))
		assert.Equal(t, sim.Incomplete, r.Verdict)
		assert.Equal(t, sim.OneShard, r.Bound)
	}
}

func TestABudgetMakesASearchIncomplete(t *testing.T) {
	check := func(options ...sim.Option) sim.Result {
		return sim.Check(readers(8), append(options, sim.AllowRaces())...)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for bound, r := range map[sim.Bound]sim.Result{
		sim.ExecutionBudget:   check(sim.MaxExecutions(255)),
		sim.StepBudget:        check(sim.MaxSteps(1000)),
		sim.TimeBudget:        sim.Check(readers(30), sim.AllowRaces(), sim.Timeout(1), sim.Workers(2)),
		sim.Interrupted:       check(sim.Context(ctx)),
		sim.StepsPerExecution: check(sim.StepLimit(5), sim.MaxExecutions(10)),
	} {
		assert.Equal(t, bound, r.Bound)
		assert.Equal(t, sim.Incomplete, r.Verdict, bound)
		assert.False(t, r.Exhaustive, bound)
	}
	assert.Equal(t, sim.Verified, check(sim.MaxExecutions(256)).Verdict)
}

// behind fails only if its last kernel is early, which comes last in depth-first
// order, after a million others.
func behind(h *api.Host) {
	readers(20)(h)
	s := h.Device(1).NewStream()
	s.Launch("late", nothing)
	assert.False(h, s.Query())
}

func TestSamplesRunUnderEveryBudget(t *testing.T) {
	for name, budget := range map[string]sim.Option{
		"default": nil, "executions": sim.MaxExecutions(5), "steps": sim.MaxSteps(1000), "time": sim.Timeout(time.Hour),
	} {
		r := sim.Check(behind, sim.AllowRaces(), budget)
		require.Equal(t, sim.Failed, r.Verdict, name)
		assert.Positive(t, r.Sampled, name)
		assert.LessOrEqual(t, r.Executions, int64(32), name)
		assert.Equal(t, r, sim.Check(behind, sim.AllowRaces(), budget, sim.Workers(3)), name)
		assert.Equal(t, sim.Failed, sim.Run(behind, sim.Replay(r.Token)).Verdict, name)
	}
}

func TestSamplesGoOnTakingAShare(t *testing.T) {
	r := sim.Check(readers(12), sim.AllowRaces(), sim.MaxExecutions(1600))
	assert.Regexp(t, "^incomplete: 1600 executions and 868 samples; the budget of executions\n", r.String())
	assert.Equal(t, r, sim.Check(readers(12), sim.AllowRaces(), sim.MaxExecutions(1600), sim.Workers(3)))
}

func TestSamplesLookPastAnExecutionThatIsCut(t *testing.T) {
	r := sim.Check(func(h *api.Host) {
		s := h.Device(0).NewStream()
		s.Launch("early", nothing)
		assert.False(h, s.Query())
		for range 100 {
			s.Launch("more", nothing)
		}
	}, sim.StepLimit(50))
	assert.Equal(t, sim.Failed, r.Verdict)
}

func TestAShortSearchRunsNoSample(t *testing.T) {
	for size, sampled := range map[int]bool{4: false, 6: true} {
		runs, searched := 0, 0
		r := sim.Check(func(h *api.Host) {
			runs++
			readers(size)(h)
		}, sim.AllowRaces(), sim.Progress(func(sim.Stats) { searched = runs }))
		assert.Equal(t, fmt.Sprintf("verified: %d executions (the program ran %d times)", 1<<size, runs), r.String())
		assert.Equal(t, sampled, searched > 1<<size)
	}
}

func TestSampleRunsOneStrategy(t *testing.T) {
	for strategy, want := range map[string]int64{"lazy": 1, "eager": 1, "timed": 1, "random": 300, "pct": 300, "pos": 300} {
		options := []sim.Option{sim.Sample(strategy, 300), sim.Seed(5)}
		r := sim.Test(t, counter(3, observeTotal), options...)
		assert.Equal(t, sim.Incomplete, r.Verdict, strategy)
		assert.Equal(t, [2]int64{want, want}, [2]int64{r.Executions, r.Sampled}, strategy)
		assert.Len(t, r.Outcomes, int(min(want, 3)), strategy)
		assert.Equal(t, r, sim.Check(counter(3, observeTotal), append(options, sim.Workers(3))...), strategy)

		failed := sim.Check(handOver(false), options...)
		require.Equal(t, sim.Failed, failed.Verdict, strategy)
		assert.Equal(t, failed.Findings[0].Finding, sim.Run(handOver(false), sim.Replay(failed.Token)).Findings[0].Finding, strategy)
	}
}

// A random walk passes over one step n times with chance 2^-n, and partial-order sampling with 1/(n+1).
func TestPartialOrderSamplingLetsAStreamFallBehind(t *testing.T) {
	late := func(h *api.Host) {
		slow, other := h.Device(0).NewStream(), h.Device(0).NewStream()
		slow.Launch("slow", nothing)
		for range 15 {
			other.Launch("other", nothing)
		}
		assert.True(h, slow.Query())
	}
	assert.Equal(t, sim.Failed, sim.Check(late, sim.Sample("pos", 200)).Verdict)
	assert.Equal(t, sim.Incomplete, sim.Check(late, sim.Sample("random", 200)).Verdict)
}

func TestSampleKeepsToItsBudget(t *testing.T) {
	r := sim.Check(handOver(true), sim.Sample("random", 1<<60), sim.MaxExecutions(7))
	assert.Equal(t, "incomplete: 7 executions; the budget of executions", r.String())
	assert.Equal(t, sim.StepsPerExecution, sim.Check(handOver(true), sim.Sample("random", 3), sim.StepLimit(2)).Bound)
}

func TestSampleRefusesWhatItCannotDo(t *testing.T) {
	assert.ErrorContains(t, sim.Check(handOver(true), sim.Sample("dfs", 3)).Err, `not "dfs"`)
	assert.ErrorContains(t, sim.Check(handOver(true), sim.Sample("pct", 0)).Err, "at least 1")
	assert.ErrorContains(t, sim.Check(handOver(true), sim.Sample("pct", 3), sim.Shard(0, 2)).Err, "Seed")
	assert.ErrorContains(t, sim.Run(handOver(true), sim.Sample("pct", 3)).Err, "Check")
}

func TestAFailingScheduleIsShrunk(t *testing.T) {
	switches := func(options ...sim.Option) int {
		p := counter(4, func(h *api.Host, total int) { assert.NotEqual(h, 2, total) })
		r := sim.Check(p, options...)
		require.Equal(t, r.Findings[0].Finding, sim.Run(p, sim.Replay(r.Token)).Findings[0].Finding)
		token, err := scheduler.ParseToken(r.Token)
		require.NoError(t, err)
		return token.Schedule.Switches()
	}
	assert.Less(t, switches(), switches(sim.NoShrink()))
	assert.LessOrEqual(t, switches(), 2)
}

func TestANondeterministicProgramIsToldSo(t *testing.T) {
	runs := 0
	for name, c := range map[string]struct {
		program sim.Program
		marker  string
	}{
		"map order": {func(h *api.Host) {
			streams := map[int]*api.Stream{}
			for i := range 8 {
				streams[i] = h.Device(0).NewStream()
			}
			for _, s := range streams {
				s.Launch("k", nothing) // line: map
			}
		}, "map"},
		"in mid-search": {func(h *api.Host) {
			runs++
			h.Device(0).NewStream().Launch(fmt.Sprint(runs), nothing) // line: name
			counter(2, observeTotal)(h)
		}, "name"},
		"off the first path": {func(h *api.Host) {
			s := h.Device(0).NewStream()
			if s.Launch("k", nothing); s.Query() {
				runs++
				s.Launch(fmt.Sprint(runs), nothing) // line: late
			}
		}, "late"},
		"in its outcome": {func(h *api.Host) {
			runs++
			h.Observe("runs", int64(runs))
		}, ""},
		"failing once": {func(h *api.Host) {
			runs++
			assert.NotEqual(h, 1, runs)
		}, ""},
		"passing once": {func(h *api.Host) {
			runs++
			assert.Equal(h, 1, runs)
		}, ""},
	} {
		runs = 0
		r := sim.Check(c.program)
		require.Equal(t, sim.Failed, r.Verdict, name)
		require.Equal(t, trace.Nondeterminism, r.Findings[0].Kind, name)
		assert.Contains(t, r.Findings[0].Summary, "at step")
		if c.marker != "" {
			assert.Equal(t, []int{lineOf(t, c.marker)}, r.Findings[0].Lines(), name)
		}
	}
}

func TestPollingEndsUnderEveryStrategy(t *testing.T) {
	poll := func(stuck bool) sim.Program {
		return func(h *api.Host) {
			s, gate := h.Device(0).NewStream(), api.NewFlag(h)
			s.Callback("gate", func(*api.Host) { gate.Await() })
			e := s.Record()
			if !stuck {
				gate.Signal()
			}
			for !e.Query() {
			}
		}
	}
	assert.EqualValues(t, 1, sim.Test(t, poll(false)).Executions)
	for name, strategy := range strategies {
		ends := sim.Run(poll(false), sim.Using(strategy(1)))
		assert.Empty(t, ends.Findings, name)
		assert.Equal(t, sim.OneExecution, ends.Bound, name)
		never := sim.Run(poll(true), sim.Using(strategy(1)), sim.NoAdvice())
		require.Len(t, never.Findings, 1, name)
		assert.Equal(t, trace.Deadlock, never.Findings[0].Kind, name)
	}
}

func BenchmarkReaders(b *testing.B) {
	for _, workers := range []int{1, 2} {
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) {
			b.ReportAllocs()
			var runs int64 // with the samples and the audit
			for b.Loop() {
				r := sim.Check(readers(13), sim.AllowRaces(), sim.Workers(workers))
				require.EqualValues(b, 1<<13, r.Executions)
				runs += r.Runs
			}
			b.ReportMetric(float64(runs)/b.Elapsed().Seconds(), "runs/s")
			b.ReportMetric(float64(b.N<<13)/b.Elapsed().Seconds(), "executions/s")
		})
	}
	// Two searches that share nothing: the most that this machine gives two workers.
	b.Run("separate searches", func(b *testing.B) {
		for b.Loop() {
			var both sync.WaitGroup
			for range 2 {
				both.Go(func() { sim.Check(readers(13), sim.AllowRaces()) })
			}
			both.Wait()
		}
		b.ReportMetric(float64(b.N<<14)/b.Elapsed().Seconds(), "executions/s")
	})
}

func TestAProgramThatEndsAWorkerIsToldSo(t *testing.T) {
	r := sim.Check(func(*api.Host) { runtime.Goexit() }, sim.Workers(2))
	assert.ErrorContains(t, r.Err, "t.FailNow")
}
