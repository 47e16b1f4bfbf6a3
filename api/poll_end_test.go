package api_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

// afterWaiting reads a kernel's result after a wait that should have outlasted the kernel.
func afterWaiting(wait func(*rig)) sim.Program {
	return func(h *api.Host) {
		r := newRig(h, false)
		r.a.Launch("write", set(r.pinned, 1))
		wait(r)
		r.pinned.Read(h)
	}
}

// rounds make one round of a loop, which reports whether the kernel is done.
var rounds = map[string]func(*rig) func() bool{
	"query":    func(r *rig) func() bool { return r.a.Query },
	"variable": func(r *rig) func() bool { return raisedLater(r).Load },
	"several variables": func(r *rig) func() bool {
		a, b, done := api.NewVar(r.Host, false), api.NewVar(r.Host, false), raisedLater(r)
		return func() bool { return a.Load() || b.Load() || done.Load() }
	},
	"query under a lock": func(r *rig) func() bool {
		mu := api.NewMutex(r.Host)
		r.a.Callback("needs the lock", func(*api.Host) { mu.Lock(); mu.Unlock() })
		return func() bool {
			mu.Lock()
			defer mu.Unlock()
			return r.a.Query()
		}
	},
	"query and a read": func(r *rig) func() bool {
		setting := alloc(r.dev, 1, api.In(api.Pinned))
		return func() bool { return setting.Read(r.Host)[0] == 0 && r.a.Query() }
	},
	"plain variable under a lock": func(r *rig) func() bool {
		mu, done := api.NewMutex(r.Host), false
		r.a.Callback("raise", func(*api.Host) { mu.Lock(); done = true; mu.Unlock() })
		return func() bool {
			mu.Lock()
			defer mu.Unlock()
			return done
		}
	},
}

func TestAnEndlessLoopIsVerified(t *testing.T) {
	for name, round := range rounds {
		result := sim.Check(afterWaiting(func(r *rig) {
			for done := round(r); !done(); {
			}
		}), sim.Reruns(1))
		assert.Equal(t, sim.Verified, result.Verdict, "%s: %v", name, result)
		assert.Less(t, result.Executions, int64(100), name)
	}
}

func TestALoopThatGivesUpIsFound(t *testing.T) {
	for name, round := range rounds {
		for _, limit := range []int{1, 20, 103, 3000} {
			p := afterWaiting(func(r *rig) {
				done := round(r)
				for try := 0; try < limit && !done(); try++ {
				}
			})
			result := sim.Check(p, sim.Reruns(1), sim.NoShrink(), sim.NoAdvice())
			require.Equal(t, []trace.Kind{trace.Race}, kinds(result), "%s, %d: %v", name, limit, result)
			assert.Equal(t, kinds(result), kinds(sim.Run(p, sim.Replay(result.Token), sim.NoAdvice())), name)
		}
	}
}

func TestALoopIsFollowedFor100000Rounds(t *testing.T) {
	check := func(limit int, thenSync bool) sim.Result {
		return sim.Check(afterWaiting(func(r *rig) {
			for try := 0; try < limit && !r.a.Query(); try++ {
			}
			if thenSync {
				r.a.Synchronize()
			}
		}), sim.Reruns(1), sim.NoShrink(), sim.NoAdvice())
	}
	assert.Equal(t, sim.Failed, check(100_000, false).Verdict)
	assert.Equal(t, sim.Verified, check(1000, true).Verdict)

	longer := check(200_000, false)
	assert.Equal(t, sim.Incomplete, longer.Verdict)
	assert.Equal(t, sim.LongPolling, longer.Bound)
	assert.Contains(t, longer.Reason, "poll_end_test.go")
}

func TestEachWaitOfOneHelperIsFollowed(t *testing.T) {
	result := sim.Check(func(h *api.Host) {
		r := newRig(h, false)
		for _, limit := range []int{-1, 500} {
			r.a.Launch("write", set(r.pinned, 1))
			for try := 0; try != limit && !r.a.Query(); try++ {
			}
			r.pinned.Read(h)
		}
	}, sim.Reruns(1))
	assert.Equal(t, []trace.Kind{trace.Race}, kinds(result))
}

func TestALoopIsProbedThoughItsWorkEndsBetweenTwoRounds(t *testing.T) {
	sim.Test(t, func(h *api.Host) {
		r, mu := newRig(h, false), api.NewMutex(h)
		r.a.Launch("write", set(r.pinned, 1))
		h.Go(func(*api.Host) { mu.Lock(); mu.Unlock() })
		for done := false; !done; {
			mu.Lock()
			done = r.a.Query()
			mu.Unlock()
		}
		r.pinned.Read(h)
	}, sim.Reruns(1))
}

func TestALoopIsProbedThoughItsVariableChangesBetweenTwoRounds(t *testing.T) {
	result := sim.Check(func(h *api.Host) {
		r, flag := newRig(h, false), api.NewVar(h, 0)
		h.Go(func(h *api.Host) {
			for r.pinned.Read(h)[0] == 0 && flag.Load() == 0 {
			}
		})
		flag.Store(1)
	}, sim.Reruns(1))
	assert.Equal(t, sim.Verified, result.Verdict, result)
}

func TestALoopThatGivesUpIsNotTakenForTheNext(t *testing.T) {
	assert.Equal(t, []trace.Kind{trace.Race}, kinds(sim.Check(afterWaiting(func(r *rig) {
		r.b.Launch("other", idle)
		for try := 0; try < 150 && !r.a.Query(); try++ {
		}
		for r.b.Poll() != nil {
		}
	}), sim.Reruns(1))))
}

func TestASearchForAllFindingsFollowsLoopsToo(t *testing.T) {
	result := sim.Check(afterWaiting(func(r *rig) {
		assert.Fail(r, "an earlier finding")
		for try := 0; try < 150 && !r.a.Query(); try++ {
		}
	}), sim.All(), sim.Reruns(1))
	assert.ElementsMatch(t, []trace.Kind{trace.Assert, trace.Race}, kinds(result))
	assert.True(t, result.Exhaustive)
}

func TestALoopWithADeadlineIsNotVerified(t *testing.T) {
	for name, wait := range map[string]func(*rig){
		"clock": func(r *rig) {
			for end := time.Now().Add(time.Hour); !r.a.Query() && time.Now().Before(end); {
			}
		},
		"context": func(r *rig) {
			ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
			defer cancel()
			for !r.a.Query() && ctx.Err() == nil {
			}
		},
	} {
		result := sim.Check(afterWaiting(wait), sim.Reruns(1))
		assert.Equal(t, sim.Incomplete, result.Verdict, name)
		assert.Regexp(t, `the loop at .*poll_end_test.go:\d+ (looks at the clock|calls ctx.Err)`, result.String(), name)
	}
}

func TestLoadsAfterALoopAreNoPolls(t *testing.T) {
	for _, n := range []int{0, 7, 12, 300} {
		result := sim.Check(func(h *api.Host) {
			v := api.NewVar(h, 0)
			h.Go(func(*api.Host) { v.Store(1) })
			for range n {
				v.Load()
			}
			checked := v.Load()
			assert.Equal(h, checked, v.Load())
		}, sim.Reruns(1))
		assert.Equal(t, []trace.Kind{trace.Assert}, kinds(result), n)
	}
}

func TestAFiniteLoopOfLocksIsSearchedRoundByRound(t *testing.T) {
	const n = 30
	result := sim.Test(t, func(h *api.Host) {
		mu, count := api.NewMutex(h), 0
		h.Go(func(h *api.Host) {
			mu.Lock()
			defer mu.Unlock()
			h.Observe("seen", int64(count))
		})
		for range n {
			mu.Lock()
			count++
			mu.Unlock()
		}
	}, sim.Reruns(1))
	assert.Len(t, result.Outcomes, n+1, fmt.Sprint(result.Outcomes))
}

func TestLoopsThatOnlyQueryCostOneExecution(t *testing.T) {
	result := sim.Test(t, func(h *api.Host) {
		r := newRig(h, false)
		for range 32 {
			r.a.Launch("step", add(r.pinned, 1))
			for done := r.a.Record(); !done.Query(); {
			}
			r.pinned.Read(h)
		}
	})
	assert.EqualValues(t, 1, result.Executions)
}

// In each of these another thread changes what the loop is asking about.
func TestALoopThatOnlyQueriesHasTheOutcomesOfAnyOther(t *testing.T) {
	for name, meddle := range map[string]func(*rig, *api.Event){
		"records later work":  func(r *rig, e *api.Event) { r.b.Launch("two", set(r.pinned, 2)); e.Record(r.b) },
		"records earlier":     func(r *rig, e *api.Event) { e.Record(r.b) },
		"launches behind it":  func(r *rig, _ *api.Event) { r.a.Launch("two", set(r.pinned, 2)) },
		"destroys the event":  func(_ *rig, e *api.Event) { e.Destroy() },
		"makes a kernel fail": func(r *rig, _ *api.Event) { r.b.Launch("bad", func(k *api.Kernel) { k.Fail(nil) }) },
	} {
		search := func(wait func(*api.Event)) sim.Result {
			return sim.Check(func(h *api.Host) {
				r := newRig(h, false)
				r.a.Launch("one", set(r.pinned, 1))
				e := r.a.Record()
				h.Go(func(*api.Host) { meddle(r, e) })
				_ = h.Try(func() error { wait(e); return nil })
				h.Observe("r", r.pinned.Read(h)[0])
			}, sim.AllowRaces(), sim.AllowFaults(), sim.Reruns(1))
		}
		waiting := search(func(e *api.Event) {
			for !e.Query() {
			}
		})
		polling := search(func(e *api.Event) {
			for done := false; !done; done = e.Query() {
			}
		})
		require.Equal(t, sim.Verified, waiting.Verdict, name)
		assert.Equal(t, polling.Outcomes, waiting.Outcomes, name)
		assert.Less(t, waiting.Executions, polling.Executions, name)
	}
}

func TestAFindingAfterAWaitLoopReplays(t *testing.T) {
	p := func(h *api.Host) {
		r, late := newRig(h, false), api.NewVar(h, false)
		r.a.Launch("write", set(r.pinned, 1))
		h.Go(func(*api.Host) { late.Store(true) })
		for !r.a.Query() {
		}
		assert.True(h, late.Load())
	}
	result := sim.Check(p)
	require.Equal(t, []trace.Kind{trace.Assert}, kinds(result))
	assert.Equal(t, kinds(result), kinds(sim.Run(p, sim.Replay(result.Token))))
}

func TestASleepingLoopThatCannotSucceedIsADeadlockAfterFewRounds(t *testing.T) {
	rounds := 0
	result := sim.Run(func(h *api.Host) {
		never := api.NewVar(h, false)
		for !never.Load() {
			rounds++
			time.Sleep(time.Nanosecond)
		}
	}, sim.NoAdvice())
	assert.Equal(t, []trace.Kind{trace.Deadlock}, kinds(result))
	assert.Less(t, rounds, 2000)
}
