package api_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

// A gauge is a number under a mutex.
type gauge struct {
	mu      *api.Mutex
	changed *api.Cond
	level   int
}

func newGauge(h *api.Host) *gauge { return &gauge{mu: api.NewMutex(h), changed: api.NewCond(h)} }

func (g *gauge) raise(by int) {
	g.mu.Lock()
	g.level = max(g.level+by, 0)
	g.mu.Unlock()
}

func (g *gauge) reading() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.level
}

func (g *gauge) pollFor(least int) int {
	for {
		g.mu.Lock()
		got := g.level
		g.mu.Unlock()
		if got >= least {
			return got
		}
	}
}

// gaugePolls each return once a gauge is above zero.
var gaugePolls = map[string]func(*gauge){
	"a copy": func(g *gauge) { g.pollFor(1) },
	"a variable of the loop": func(g *gauge) {
		for raised := false; !raised; {
			g.mu.Lock()
			raised = g.level > 0
			g.mu.Unlock()
			runtime.Gosched()
		}
	},
	"an exit in the section": func(g *gauge) {
		for {
			g.mu.Lock()
			if g.level > 0 {
				g.mu.Unlock()
				break
			}
			g.mu.Unlock()
		}
	},
	"a getter": func(g *gauge) {
		for g.reading() == 0 {
		}
	},
}

// withPollers starts some threads that wait for a gauge, and then runs the rest.
func withPollers(threads int, wait func(*gauge), rest func(*api.Host, *gauge)) sim.Program {
	return func(h *api.Host) {
		g := newGauge(h)
		for range threads {
			h.Go(func(*api.Host) { wait(g) })
		}
		pendingEvent(h).Synchronize()
		rest(h, g)
	}
}

func raiseOnce(_ *api.Host, g *gauge) { g.raise(1) }

func TestPollersUnderOneMutexCostWhatWaitersDo(t *testing.T) {
	for threads, want := range map[int]int64{1: 2, 2: 10, 3: 96} {
		waiting := sim.Test(t, withPollers(threads, func(g *gauge) {
			g.mu.Lock()
			defer g.mu.Unlock()
			for g.level == 0 {
				_ = g.changed.Wait(g.mu)
			}
		}, func(_ *api.Host, g *gauge) {
			g.mu.Lock()
			defer g.mu.Unlock()
			g.level = 1
			g.changed.Broadcast()
		}), sim.Reruns(1))
		for name, poll := range gaugePolls {
			polling := sim.Test(t, withPollers(threads, poll, raiseOnce), sim.Reruns(1), sim.MaxSteps(100_000))
			assert.Equal(t, want, polling.Executions, "%s, %d", name, threads)
			assert.LessOrEqual(t, polling.Executions, waiting.Executions, "%s, %d", name, threads)
		}
	}
}

func TestABugBehindTwoPollersIsFound(t *testing.T) {
	for name, poll := range gaugePolls {
		p := func(h *api.Host) {
			g, turns := newGauge(h), api.NewVar(h, 0)
			first := h.Go(func(*api.Host) { poll(g); turns.Store(turns.Load() + 1) })
			second := h.Go(func(*api.Host) { poll(g); turns.Store(turns.Load() + 1) })
			pendingEvent(h).Synchronize()
			g.raise(1)
			first.Join()
			second.Join()
			assert.Equal(h, 2, turns.Load())
		}
		result := sim.Check(p, sim.MaxSteps(100_000))
		require.Equal(t, []trace.Kind{trace.Assert}, kinds(result), name)
		assert.Equal(t, kinds(result), kinds(sim.Run(p, sim.Replay(result.Token))), name)
	}
}

func TestPollersThatMissAChangeAreADeadlock(t *testing.T) {
	for name, poll := range gaugePolls {
		result := sim.Check(withPollers(2, poll, func(_ *api.Host, g *gauge) {
			g.raise(1)
			g.raise(-1)
		}), sim.MaxSteps(100_000), sim.NoShrink())
		assert.Equal(t, []trace.Kind{trace.Deadlock}, kinds(result), name)
	}
}

func TestEveryKindOfSectionWakesPollers(t *testing.T) {
	for name, raise := range map[string]func(*api.Host, *gauge){
		"a try": func(_ *api.Host, g *gauge) {
			if !g.mu.TryLock() {
				g.mu.Lock()
			}
			g.level = 1
			g.mu.Unlock()
		},
		"sections that commute": func(h *api.Host, g *gauge) {
			for range 2 {
				h.Go(func(*api.Host) {
					g.mu.Lock()
					g.level++
					g.mu.Unlock()
				})
			}
		},
		"a poller that has left its loop": func(_ *api.Host, g *gauge) {
			g.pollFor(0)
			g.raise(1)
		},
	} {
		result := sim.Check(withPollers(2, gaugePolls["a copy"], raise), sim.Reruns(1), sim.MaxSteps(1_000_000))
		assert.Equal(t, sim.Verified, result.Verdict, "%s: %v", name, result)
	}
}

func TestAPollerOfAnUnguardedChangeIsNotVerified(t *testing.T) {
	result := sim.Check(withPollers(2, gaugePolls["a copy"], func(_ *api.Host, g *gauge) { g.level = 1 }), sim.MaxSteps(100_000))
	assert.NotEqual(t, sim.Verified, result.Verdict)
	assert.NotContains(t, kinds(result), trace.Deadlock)
}

// The second run of the loop starts with a look, though no section has come since the first one's last.
func TestAPollerThatIsRunTwiceSeesTheSameTwice(t *testing.T) {
	result := sim.Test(t, func(h *api.Host) {
		g := newGauge(h)
		g.raise(1)
		h.Go(func(*api.Host) { g.raise(1) })
		for i := range 2 {
			h.Observe(fmt.Sprint(i), int64(g.pollFor(1)))
		}
	}, sim.Reruns(1))
	assert.Equal(t, []sim.Outcome{{"0": 1, "1": 1}, {"0": 1, "1": 2}, {"0": 2, "1": 2}}, result.Outcomes)
}

// A loop with a few rounds and no bound on polling is searched with no reduction of its rounds. One
// more round than there are changes is enough for it to see anything that an endless one can.
func TestPollersHaveTheOutcomesOfLoopsThatAreSearchedInFull(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		goals := rapid.SliceOfN(rapid.IntRange(0, 2), 2, 2).Draw(t, "goals")
		afterwards := rapid.SliceOfN(rapid.IntRange(0, 1), 2, 2).Draw(t, "what each poller then adds")
		first := rapid.IntRange(0, 2).Draw(t, "first raise")
		outcomes := func(poll func(*gauge, int) int, options ...sim.Option) []sim.Outcome {
			result := sim.Check(func(h *api.Host) {
				g := newGauge(h)
				for i, goal := range goals {
					h.Go(func(h *api.Host) {
						h.Observe(fmt.Sprint(i), int64(poll(g, goal)))
						if afterwards[i] > 0 {
							g.raise(afterwards[i])
						}
					})
				}
				g.raise(first)
				g.raise(2)
			}, append(options, sim.Reruns(1))...)
			require.Equal(t, sim.Verified, result.Verdict, result)
			return slices.DeleteFunc(result.Outcomes, func(o sim.Outcome) bool { return o["0"] < 0 || o["1"] < 0 })
		}
		want := outcomes(func(g *gauge, goal int) int {
			for range 3 {
				if got := g.reading(); got >= goal {
					return got
				}
			}
			return -1
		}, sim.PollBound(0))
		assert.Equal(t, want, outcomes((*gauge).pollFor))
	})
}

// A wrappedLock has a mutex's Lock, and an Unlock of its own.
type wrappedLock struct {
	*api.Mutex
	Unlock func()
}

func TestAPollerWhoseUnlockChangesSomethingGoesOn(t *testing.T) {
	sim.Test(t, func(h *api.Host) {
		g := newGauge(h)
		lock := wrappedLock{g.mu, func() {
			g.level++
			g.mu.Unlock()
		}}
		for done := false; !done; {
			lock.Lock()
			done = g.level > 10
			lock.Unlock()
		}
	}, sim.Reruns(1))
}
