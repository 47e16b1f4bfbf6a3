package api_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

// inThreads runs f in n threads, and joins them.
func inThreads(h *api.Host, n int, f func(i int)) {
	var threads []*api.Thread
	for i := range n {
		threads = append(threads, h.Go(func(*api.Host) { f(i) }))
	}
	for _, thread := range threads {
		thread.Join()
	}
}

// compareShortcuts returns the default search, and the one without shortcuts, which must agree.
func compareShortcuts(t *testing.T, p sim.Program) (short, long sim.Result) {
	t.Helper()
	short, long = sim.Check(p, sim.Reruns(1)), sim.Check(p, sim.Reruns(1), sim.NoShortcuts())
	require.NotEqual(t, sim.Incomplete, long.Verdict, "%v", long)
	require.Equal(t, long.Verdict, short.Verdict, "%v", short)
	require.Equal(t, kinds(long), kinds(short))
	if long.Verdict == sim.Verified {
		require.Equal(t, long.Outcomes, short.Outcomes)
	} else {
		require.Equal(t, kinds(short), kinds(sim.Run(p, sim.Replay(short.Token))))
	}
	return short, long
}

type tally struct{ sum, first, second int }

func TestChangesThatCommuteCostOneExecution(t *testing.T) {
	for name, change := range map[string]func(i int, v *api.Var[int], mu *api.Mutex, guarded *tally){
		"updates that add": func(i int, v *api.Var[int], _ *api.Mutex, _ *tally) { v.Update(func(n *int) { *n += i }) },
		"accumulates":      func(i int, v *api.Var[int], _ *api.Mutex, _ *tally) { v.Accumulate(func(n *int) { *n = max(*n, i) }) },
		"sections that add": func(i int, _ *api.Var[int], mu *api.Mutex, guarded *tally) {
			mu.Lock()
			defer mu.Unlock()
			guarded.sum += i
		},
		"sections with nothing in common": func(i int, _ *api.Var[int], mu *api.Mutex, guarded *tally) {
			switch i {
			case 0:
				mu.Lock()
				guarded.first = 1
				mu.Unlock()
			case 1:
				mu.Lock()
				guarded.second = 1
				mu.Unlock()
			default:
				mu.Lock()
				mu.Unlock()
			}
		},
	} {
		short, long := compareShortcuts(t, func(h *api.Host) {
			v, mu, guarded := api.NewVar(h, 0), api.NewMutex(h), new(tally)
			inThreads(h, 4, func(i int) { change(i, v, mu, guarded) })
			h.Observe("sum", int64(v.Load()+guarded.sum+guarded.first+guarded.second))
		})
		assert.Equal(t, []int64{1, 24}, []int64{short.Executions, long.Executions}, name)
	}
}

func TestStoresCommuteOnlyWhereNobodyReadsThem(t *testing.T) {
	short, long := compareShortcuts(t, func(h *api.Host) {
		unread, read := api.NewVar(h, 0), api.NewVar(h, 0)
		inThreads(h, 4, unread.Store)
		inThreads(h, 3, read.Store)
		unread.Store(9)
		h.Observe("last", int64(unread.Load()+read.Load()))
	})
	assert.Equal(t, []int64{6, 6 * 24}, []int64{short.Executions, long.Executions})
	assert.Len(t, short.Outcomes, 3)
}

func TestAnUpdateThatTellsItsThreadSomethingIsTriedInEveryOrder(t *testing.T) {
	short, _ := compareShortcuts(t, func(h *api.Host) {
		next, tickets := api.NewVar(h, 0), [3]int{}
		inThreads(h, 3, func(i int) {
			next.Update(func(n *int) { *n++; tickets[i] = *n })
		})
		h.Observe("tickets", int64(tickets[0]*10+tickets[1]))
	})
	assert.Len(t, short.Outcomes, 6)
}

// A thread that is parked must be woken by whichever change comes first.
func TestAnAccumulationDoesNotCommuteWithAnAdd(t *testing.T) {
	type gauge struct{ inFlight, peak int }
	short, _ := compareShortcuts(t, func(h *api.Host) {
		g := api.NewVar(h, gauge{})
		inThreads(h, 3, func(int) {
			g.Update(func(g *gauge) { g.inFlight++ })
			g.Accumulate(func(g *gauge) { g.peak = max(g.peak, g.inFlight) })
			g.Update(func(g *gauge) { g.inFlight-- })
		})
		h.Observe("peak", int64(g.Load().peak))
	})
	assert.Len(t, short.Outcomes, 3)
}

func TestAPollerSeesEachOfSeveralChangesAlone(t *testing.T) {
	for name, p := range map[string]sim.Program{
		"variable": func(h *api.Host) {
			v := api.NewVar(h, 0)
			for i := range 2 {
				h.Go(func(*api.Host) { v.Update(func(n *int) { *n += i + 1 }) })
			}
			seen := 0
			for seen == 0 {
				seen = v.Load()
			}
			h.Observe("seen", int64(seen))
		},
		"mutex": func(h *api.Host) {
			mu, sum := api.NewMutex(h), 0
			for i := range 2 {
				h.Go(func(*api.Host) { mu.Lock(); sum += i + 1; mu.Unlock() })
			}
			seen := 0
			for seen == 0 {
				mu.Lock()
				seen = sum
				mu.Unlock()
			}
			h.Observe("seen", int64(seen))
		},
	} {
		short, _ := compareShortcuts(t, p)
		assert.Len(t, short.Outcomes, 3, name)
	}
}

func TestACounterHidesNoRace(t *testing.T) {
	short, _ := compareShortcuts(t, func(h *api.Host) {
		r, count := newRig(h, false), api.NewVar(h, 0)
		other := h.Go(func(*api.Host) {
			count.Update(func(n *int) { *n++ })
			r.pinned.Read(h)
		})
		r.pinned.Write(h)
		count.Update(func(n *int) { *n++ })
		other.Join()
	})
	assert.Equal(t, []trace.Kind{trace.Race}, kinds(short))
}

// Only the counter orders the two accesses, since a Shared orders nothing. The bystanders make the search longer.
func orderedByACounter(bystanders int) sim.Program {
	return func(h *api.Host) {
		r, count, counted := newRig(h, false), api.NewVar(h, 0), api.NewShared(h, false)
		h.Go(func(*api.Host) {
			if counted.Load() {
				count.Update(func(n *int) { *n++ })
				r.pinned.Read(h)
			}
		})
		r.pinned.Write(h)
		count.Update(func(n *int) { *n++ })
		counted.Update(func(done *bool) { *done = true })
		other := api.NewVar(h, 0)
		inThreads(h, bystanders, func(int) { other.Update(func(n *int) { *n *= 2 }) })
	}
}

func TestOrderThatComesOnlyFromACounterIsNoFalseAlarm(t *testing.T) {
	short, _ := compareShortcuts(t, orderedByACounter(0))
	assert.Equal(t, sim.Verified, short.Verdict)

	long := sim.Check(orderedByACounter(7), sim.Reruns(1))
	assert.Equal(t, sim.Verified, long.Verdict, "%v", long)
	assert.EqualValues(t, 2*5040, long.Executions)
}

func TestARaceThatTheBudgetLeavesInDoubtSaysSo(t *testing.T) {
	program, budget := orderedByACounter(5), sim.MaxExecutions(100)
	result := sim.Check(program, budget)
	assert.Equal(t, []trace.Kind{trace.Race}, kinds(result))
	assert.Contains(t, result.String(), "has not found it again")

	file := sim.Resume(filepath.Join(t.TempDir(), "search"))
	for sittings := 0; sittings == 0 || result.Verdict == sim.Incomplete && sittings < 5; sittings++ {
		result = sim.Check(program, budget, file)
	}
	assert.Equal(t, sim.Verified, result.Verdict, "%v", result)
}

func TestATryCanSeeASectionThatCommutes(t *testing.T) {
	short, _ := compareShortcuts(t, func(h *api.Host) {
		mu := api.NewMutex(h)
		inThreads(h, 3, func(i int) {
			if i < 2 {
				mu.Lock()
				mu.Unlock()
			} else if mu.TryLock() {
				h.Observe("taken", 1)
				mu.Unlock()
			}
		})
	})
	assert.Len(t, short.Outcomes, 2)
}

func TestACounterCarriesVirtualTime(t *testing.T) {
	short, _ := compareShortcuts(t, func(h *api.Host) {
		r, count := newRig(h, false), api.NewVar(h, 0)
		h.Go(func(*api.Host) {
			r.a.Launch("takes time", idle)
			r.a.Synchronize()
			count.Update(func(n *int) { *n++ })
		})
		count.Update(func(n *int) { *n++ })
		h.Observe("now", int64(api.Now(h)))
	})
	assert.Len(t, short.Outcomes, 2)
}

func TestAFailureBesideACounterReplays(t *testing.T) {
	short, _ := compareShortcuts(t, func(h *api.Host) {
		count, mu, sum, late := api.NewVar(h, 0), api.NewMutex(h), 0, api.NewVar(h, false)
		inThreads(h, 2, func(i int) {
			count.Update(func(n *int) { *n++ })
			mu.Lock()
			sum++
			mu.Unlock()
			if i == 0 {
				late.Store(true)
			} else {
				assert.True(h, late.Load())
			}
		})
	})
	assert.Equal(t, []trace.Kind{trace.Assert}, kinds(short))
}
