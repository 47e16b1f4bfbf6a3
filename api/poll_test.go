package api_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim"
)

func strategies() map[string]scheduler.Strategy {
	return map[string]scheduler.Strategy{
		"eager": scheduler.Eager(), "lazy": scheduler.Lazy(), "timed": scheduler.Timed(),
		"random": scheduler.Random(1), "PCT": scheduler.PCT(1, 3, 30),
	}
}

// raisedLater returns a variable that a callback sets, once r.pinned holds 1.
func raisedLater(r *rig) *api.Var[bool] {
	done := api.NewVar(r.Host, false, api.Named("done"))
	r.a.Callback("raise", func(*api.Host) { done.Store(true) })
	return done
}

// Each loop ends only once stream a's work so far has.
var loops = map[string]func(*rig){
	"stream": func(r *rig) {
		for !r.a.Query() {
		}
	},
	"event": func(r *rig) {
		for e := r.a.Record(); !e.Query(); {
		}
	},
	"two streams": func(r *rig) {
		r.b.Wait(r.a.Record())
		for !r.b.Query() && !r.a.Query() {
		}
	},
	"elapsed time": func(r *rig) {
		e := r.a.Record(api.Timing())
		for errorOf(e.Since(e)) != nil {
		}
		assert.True(r, e.Query())
	},
	"variable": func(r *rig) {
		for done := raisedLater(r); !done.Load(); {
		}
	},
	"two variables": func(r *rig) {
		for cancelled, done := api.NewVar(r.Host, false), raisedLater(r); !cancelled.Load() && !done.Load(); {
		}
	},
	"variable and pending stream": func(r *rig) {
		for cancelled := api.NewVar(r.Host, false); !cancelled.Load() && !r.a.Query(); {
		}
	},
	"stream and last error": func(r *rig) {
		for !r.a.Query() {
			assert.NoError(r, r.PeekError())
		}
	},
	"variable and idle stream": func(r *rig) {
		for done := raisedLater(r); !done.Load(); {
			r.b.Query()
		}
	},
}

func TestPollingLoopsEndUnderEveryStrategy(t *testing.T) {
	for name, loop := range loops {
		t.Run(name, func(t *testing.T) {
			p := func(h *api.Host) {
				r := newRig(h, false)
				r.a.Launch("write", set(r.pinned, 1))
				loop(r)
				h.Observe("r", r.pinned.Read(h)[0])
			}
			for name, strategy := range strategies() {
				result := sim.Run(p, sim.Using(strategy), sim.StepLimit(1000))
				assert.Empty(t, result.Findings, name)
				assert.Equal(t, []sim.Outcome{{"r": 1}}, result.Outcomes, name)
			}
			bound := 2
			if name == "stream" || name == "event" {
				bound = 0 // these do nothing but query, so they wait and need no bound
			}
			assert.Equal(t, bound, driver(t, sim.StepLimit(1000)).verify(p).PollBound)
		})
	}
}

// The last of each is the longer try, for a loop that gives up.
func TestPollBoundIsHowManyFailuresAreTried(t *testing.T) {
	for bound, want := range map[int][]int64{1: {0, 1, 101}, 3: {0, 1, 2, 3, 103}} {
		driver(t, sim.PollBound(bound)).observes(want, func(r *rig) {
			r.a.Launch("k", idle)
			var failures int64
			for ; !r.a.Query(); failures++ {
			}
			r.Observe("r", failures)
		})
	}
}

func TestLoopThatGivesUpIsResumed(t *testing.T) {
	driver(t).verified(func(r *rig) {
		defer hold(r, r.a)()
		never := api.NewVar(r.Host, false)
		for range 20 {
			assert.False(r, r.a.Query())
		}
		for range 20 {
			assert.False(r, never.Load())
		}
	})
}

func TestLoopThatCannotEndIsADeadlock(t *testing.T) {
	result := sim.Run(func(h *api.Host) {
		for never := api.NewVar(h, false, api.Named("never")); !never.Load(); {
		}
	}, sim.PollBound(1), sim.NoAdvice())
	require.Equal(t, []trace.Kind{trace.Deadlock}, kinds(result))
	assert.Equal(t, "thread main polls variable never", result.Findings[0].Parties[0].What)
}

func TestLoadOfAnotherVariableIsNotParked(t *testing.T) {
	driver(t).observes([]int64{0, 1}, func(r *rig) {
		limit, v := api.NewVar(r.Host, 0), api.NewVar[int64](r.Host, 0)
		r.Go(func(*api.Host) { v.Store(1) })
		for range 8 {
			limit.Load()
		}
		r.Observe("r", v.Load())
	})
}

func TestLoopThatGivesUpIsSearchedToItsEnd(t *testing.T) {
	for _, tries := range []int{3, 102} {
		driver(t).needsFix(trace.Race, func(r *rig) {
			r.a.Launch("write", set(r.pinned, 1)) // here
			for try := 0; try < tries && !r.a.Query(); try++ {
			}
			if r.fixed {
				r.a.Synchronize()
			}
			r.pinned.Read(r.Host) // here
		})
	}
}

// earlyReader syncs, after a prelude, on an event that may not be recorded yet (A16).
func earlyReader(prelude func(*rig)) sim.Program {
	return func(h *api.Host) {
		r := newRig(h, false)
		done := r.dev.NewEvent()
		h.Go(func(h *api.Host) {
			prelude(r)
			done.Synchronize()
			r.pinned.Read(h)
		})
		r.a.Launch("write", set(r.pinned, 1))
		done.Record(r.a)
	}
}

func TestRepeatedLoadsThatAreNoLoopHideNothing(t *testing.T) {
	loads := func(n int) sim.Program {
		return earlyReader(func(r *rig) {
			constant := api.NewVar(r.Host, 3)
			for range n {
				constant.Load()
			}
		})
	}
	for _, n := range []int{8, 9, 108, 500} {
		assert.Equal(t, []trace.Kind{trace.Race}, kinds(sim.Check(loads(n))), n)
	}
	tooMany := sim.Check(loads(150_000), sim.Reruns(1))
	assert.Equal(t, sim.Incomplete, tooMany.Verdict)
	assert.Equal(t, sim.LongPolling, tooMany.Bound)
	assert.Equal(t, sim.Failed, sim.Check(loads(500), sim.PollBound(0)).Verdict)

	// A layer loads its state at every call.
	assert.Equal(t, sim.Failed, sim.Check(earlyReader(func(r *rig) {
		state, events := api.NewShared(r.Host, 3), make([]*api.Event, 300)
		for i := range events {
			events[i] = r.dev.NewEvent()
		}
		for _, e := range events {
			state.Load()
			e.Query()
		}
	})).Verdict)
}

func TestParkingsWithProgressBetweenThemAreNoDeadlock(t *testing.T) {
	result := sim.Run(func(h *api.Host) {
		s, constant := h.Device(0).NewStream(), api.NewVar(h, 3)
		for range 2500 {
			for range 110 {
				constant.Load()
			}
			s.Synchronize()
		}
	})
	assert.Empty(t, result.Findings)
}

func TestEachQueryOfALoopHasTheWholeGrace(t *testing.T) {
	for name, rest := range map[string]func(*rig, *api.Shared[int]) bool{
		"a layer's loads": func(_ *rig, state *api.Shared[int]) bool { return state.Load()+state.Load() == 0 },
		"the last error":  func(r *rig, _ *api.Shared[int]) bool { return r.PeekError() == nil },
		"another query":   func(r *rig, _ *api.Shared[int]) bool { return !r.b.Query() },
	} {
		result := sim.Check(func(h *api.Host) {
			r, state := newRig(h, false), api.NewShared(h, 0)
			r.b.Launch("k", idle)
			r.a.Wait(r.b.Record())
			r.a.Launch("write", set(r.pinned, 1))
			tries := 0
			for tries < 102 && rest(r, state) && !r.a.Query() {
				tries++
			}
			if tries < 102 {
				r.a.Synchronize()
			}
			r.pinned.Read(h)
		})
		assert.Equal(t, []trace.Kind{trace.Race}, kinds(result), name)
	}
}
