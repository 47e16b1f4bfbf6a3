package api_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

// changingAnswers each return a poll that is false until some other agent has moved.
var changingAnswers = map[string]func(*api.Host) func() bool{
	"query": func(h *api.Host) func() bool { return pendingEvent(h).Query },
	"load":  func(h *api.Host) func() bool { return setByAnother(h).Load },
	"two loads": func(h *api.Host) func() bool {
		never, v := api.NewVar(h, false), setByAnother(h)
		return func() bool { return never.Load() || v.Load() }
	},
	"a load and a query": func(h *api.Host) func() bool {
		never, e := api.NewVar(h, false), pendingEvent(h)
		return func() bool { return never.Load() || e.Query() }
	},
}

func pendingEvent(h *api.Host) *api.Event {
	s := h.Device(0).NewStream()
	s.Launch("work", idle)
	return s.Record()
}

func setByAnother(h *api.Host) *api.Var[bool] {
	v := api.NewVar(h, false)
	h.Go(func(*api.Host) { v.Store(true) })
	return v
}

func countSuccesses(length int, poll func() bool) (successes int64) {
	for range length {
		if poll() {
			successes++
		}
	}
	return successes
}

func TestEveryRoundOfAFiniteLoopIsTried(t *testing.T) {
	for name, answer := range changingAnswers {
		for _, length := range []int{3, 4, 5, 9, 10, 16, 120} {
			result := sim.Test(t, func(h *api.Host) { h.Observe("successes", countSuccesses(length, answer(h))) }, sim.Reruns(1))
			assert.Len(t, result.Outcomes, length+1, "%s, %d", name, length)
			assert.LessOrEqual(t, result.Executions, int64(length+2), "%s, %d", name, length)
		}
	}
}

func TestABugAtOneRoundOfAFiniteLoopReplays(t *testing.T) {
	for name, answer := range changingAnswers {
		p := func(h *api.Host) { assert.NotEqualValues(h, 3, countSuccesses(40, answer(h))) }
		result := sim.Check(p, sim.Reruns(1))
		require.Equal(t, []trace.Kind{trace.Assert}, kinds(result), name)
		assert.Equal(t, kinds(result), kinds(sim.Run(p, sim.Replay(result.Token))), name)
	}
}

func TestWhatFollowsAFiniteLoopDoesNotHideIt(t *testing.T) {
	for name, next := range map[string]func(other *api.Var[bool], e *api.Event){
		"an endless loop": func(other *api.Var[bool], _ *api.Event) {
			for !other.Load() {
			}
		},
		"a wait": func(_ *api.Var[bool], e *api.Event) {
			for !e.Query() {
			}
		},
	} {
		result := sim.Test(t, func(h *api.Host) {
			other, e, v := setByAnother(h), pendingEvent(h), setByAnother(h)
			successes := countSuccesses(14, v.Load)
			next(other, e)
			h.Observe("successes", successes)
		}, sim.Reruns(1))
		assert.Len(t, result.Outcomes, 15, name)
	}
}

func TestAFiniteLoopAfterARetryLoopIsTried(t *testing.T) {
	result := sim.Test(t, func(h *api.Host) {
		never, v := api.NewVar(h, false), setByAnother(h)
		for try := 0; try < 10 && !never.Load(); try++ {
		}
		h.Observe("successes", countSuccesses(6, v.Load))
	}, sim.Reruns(1))
	assert.Len(t, result.Outcomes, 7)
}

func TestAnEndlessLoopCostsNoMoreBesideAFiniteOne(t *testing.T) {
	executions := func(length int) int64 {
		return sim.Test(t, func(h *api.Host) {
			countSuccesses(length, pendingEvent(h).Query)
			for e := pendingEvent(h); e.Poll() != nil; {
			}
		}, sim.Reruns(1)).Executions
	}
	assert.Equal(t, 31*executions(0), executions(30))
}

func TestARetryLoopCostsTheSameHoweverLongItIs(t *testing.T) {
	for name, retry := range map[string]func(e *api.Event, tries int){
		"in the condition": func(e *api.Event, tries int) {
			for try := 0; try < tries && !e.Query(); try++ {
			}
		},
		"in the body": func(e *api.Event, tries int) {
			for range tries {
				if e.Query() {
					return
				}
				runtime.Gosched()
			}
		},
		"through a function": func(e *api.Event, tries int) {
			ready := func() bool { return e.Poll() == nil }
			for try := 0; try < tries && !ready(); try++ {
			}
		},
	} {
		for _, tries := range []int{10, 1000} {
			result := sim.Test(t, func(h *api.Host) {
				s := h.Device(0).NewStream()
				for range 2 {
					s.Launch("work", idle)
					retry(s.Record(), tries)
					s.Synchronize()
				}
			}, sim.Reruns(1))
			assert.EqualValues(t, 5*5, result.Executions, "%s, %d", name, tries)
		}
	}
}

type histogram struct{}

func (histogram) Record(int) {}

func TestOtherPollersLeaveALongRetryItsRounds(t *testing.T) {
	result := sim.Run(func(h *api.Host) {
		done, never := api.NewVar(h, false), api.NewVar(h, false)
		for range 4 {
			h.Go(func(*api.Host) {
				for !done.Load() {
				}
			})
		}
		for try := 0; try < 50_000 && !never.Load(); try++ {
		}
		done.Store(true)
	})
	assert.Empty(t, result.Findings)
}

func TestALoopRoundARetryLoopIsTried(t *testing.T) {
	retry := func(e *api.Event) bool {
		for range 3 {
			if e.Query() {
				return true
			}
		}
		return false
	}
	for name, firstSuccess := range map[string]func(*api.Event) int{
		"of the program": func(e *api.Event) int {
			for i := range 6 {
				if retry(e) {
					return i
				}
			}
			return -1
		},
		"that records what is no event": func(e *api.Event) int {
			for i := range 6 {
				histogram{}.Record(i)
				if retry(e) {
					return i
				}
			}
			return -1
		},
		"of a library": func(e *api.Event) int { return slices.IndexFunc(slices.Repeat([]*api.Event{e}, 6), retry) },
	} {
		result := sim.Test(t, func(h *api.Host) { h.Observe("first", int64(firstSuccess(pendingEvent(h)))) }, sim.Reruns(1))
		assert.Len(t, result.Outcomes, 7, name)
	}
}

func TestAFaultCanComeJustAfterARetryLoop(t *testing.T) {
	result := sim.Test(t, func(h *api.Host) {
		s := h.Device(0).NewStream()
		s.Launch("bad", func(k *api.Kernel) { k.Fail(nil) })
		gaveUp := int64(1)
		for range 10 {
			if s.Poll() != api.ErrNotReady { //nolint:errorlint // a second call would make this no retry loop
				gaveUp = 0
				break
			}
		}
		if h.PeekError() != nil {
			h.Observe("gave up", gaveUp)
		}
	}, sim.AllowFaults(), sim.Reruns(1))
	assert.Contains(t, result.Outcomes, sim.Outcome{"gave up": 1})
}

func TestAFiniteLoopThatCannotBeTriedIsNotVerified(t *testing.T) {
	counting := func(length int) sim.Program {
		return func(h *api.Host) { countSuccesses(length, pendingEvent(h).Query) }
	}
	sleeping := func(h *api.Host) {
		e := pendingEvent(h)
		for range 70 {
			e.Query()
			time.Sleep(time.Nanosecond)
		}
	}
	for reason, result := range map[string]sim.Result{
		"each of its 50 rounds must be tried": sim.Check(counting(50), sim.Reruns(1), sim.MaxExecutions(20)),
		"only a search in one piece":          sim.Check(counting(50), sim.Reruns(1), sim.Shard(1, 2)),
		"sleeps in 70 rounds":                 sim.Check(sleeping, sim.Reruns(1)),
	} {
		assert.Equal(t, sim.Incomplete, result.Verdict, reason)
		assert.False(t, result.Exhaustive, reason)
		assert.Regexp(t, `the loop at .*poll_finite_test.go:\d+ ends by itself.*`+reason, result.Reason)
	}
}

func TestASearchForAllFindingsKeepsThoseOfAnEarlierPass(t *testing.T) {
	result := sim.Check(func(h *api.Host) {
		switch successes := countSuccesses(90, pendingEvent(h).Query); successes {
		case 0:
			assert.Fail(h, "never")
		case 90:
			assert.Fail(h, "at once")
		}
	}, sim.All(), sim.Reruns(1), sim.MaxExecutions(6))
	assert.Len(t, result.Findings, 2, fmt.Sprint(result))
	assert.False(t, result.Exhaustive)
}

func TestAPassThatTriesEachRoundCanBeResumed(t *testing.T) {
	p := func(h *api.Host) { h.Observe("successes", countSuccesses(30, pendingEvent(h).Query)) }
	options := []sim.Option{sim.Resume(filepath.Join(t.TempDir(), "search")), sim.MaxExecutions(20), sim.Workers(2), sim.Reruns(1)}
	require.Equal(t, sim.Incomplete, sim.Check(p, options...).Verdict)
	resumed := sim.Check(p, options...)
	assert.Equal(t, sim.Verified, resumed.Verdict, resumed)
	assert.Len(t, resumed.Outcomes, 31)
}
