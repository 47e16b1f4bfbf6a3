package programs

import (
	"maps"
	oldrand "math/rand"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

func numbersUpTo(n int) map[int]bool {
	numbers := map[int]bool{}
	for i := range n {
		numbers[i+1] = true
	}
	return numbers
}

func TestMapsIterateAlikeInEveryRun(t *testing.T) {
	result := sim.Run(func(h *api.Host) {
		byValue, byAddress, digits := map[string]int{}, map[*int]bool{}, 0
		for n := 5; n > 0; n-- {
			byValue[string(rune('a'+n))], byAddress[&n] = n, true
		}
		for _, n := range byValue {
			digits = 10*digits + n
		}
		for n := range byAddress {
			digits = 10*digits + *n
		}
		assert.Equal(h, 1234554321, digits)
	})
	require.Empty(t, result.Findings)
}

func TestSmallMapIsTriedInEveryOrder(t *testing.T) {
	for size, orders := range []int{1, 1, 2, 6, 24} {
		result := verified(t, func(h *api.Host) {
			digits := 0
			for n := range numbersUpTo(size) {
				digits = 10*digits + n
			}
			h.Observe("digits", int64(digits))
		})
		require.Len(t, result.Outcomes, orders)
	}
}

func TestAnyEntryOfALargerMapMayBeFirst(t *testing.T) {
	for unlucky := range numbersUpTo(9) {
		finds(t, trace.Assert, func(h *api.Host) {
			assert.NotEqual(h, unlucky, slices.Collect(maps.Keys(numbersUpTo(9)))[0])
		})
	}
}

func TestLocksThatAreTakenInTheOrderOfAMap(t *testing.T) {
	found := finds(t, trace.Deadlock, func(*api.Host) {
		accounts := map[string]*sync.Mutex{"a": {}, "b": {}}
		audit := func() {
			for _, account := range accounts {
				account.Lock()
				defer account.Unlock()
			}
		}
		beside(false, audit, audit)
	})
	require.Contains(t, found.String(), "range over a map in another order at variations_test.go:")
}

func TestVariationsThatMakeNoDifferenceCostNoExecution(t *testing.T) {
	result := verified(t, func(h *api.Host) {
		start, sum := time.Now(), rand.IntN(100)*0
		for n := range numbersUpTo(6) {
			sum += n
		}
		h.Device(0).Synchronize()
		_ = time.Since(start)
		h.Observe("sum", int64(sum))
	})
	require.EqualValues(t, 1, result.Executions)
}

func TestRandomNumbersAreNoNondeterminism(t *testing.T) {
	for name, coin := range map[string]func() int{
		"math/rand":    func() int { return oldrand.Intn(2) },
		"math/rand/v2": func() int { return rand.N(2) },
	} {
		t.Run(name, func(t *testing.T) {
			observes(t, []int64{0, 1}, func(*api.Host) (side int) {
				jitter := func() { time.Sleep(time.Duration(coin())) }
				beside(false, jitter, func() { side = coin() })
				return side
			})
		})
	}
}

func TestRandomNumbersOutsideASimulationStayRandom(t *testing.T) {
	require.NotEqual(t, oldrand.Uint64(), oldrand.Uint64())
	require.NotEqual(t, rand.Uint64(), rand.Uint64())
}

func work(h *api.Host) {
	s := h.Device(0).NewStream()
	s.Launch("work", func(*api.Kernel) {})
	s.Synchronize()
}

func TestWaitMayTakeALongTime(t *testing.T) {
	observes(t, []int64{0, 1}, func(h *api.Host) int {
		start := time.Now()
		work(h)
		return int(min(time.Since(start)/time.Minute, 1))
	})
	finds(t, trace.Assert, func(h *api.Host) {
		slow := 0
		for range 3 {
			deadline := time.Now().Add(time.Second)
			work(h)
			if time.Now().After(deadline) {
				slow++
			}
		}
		assert.Less(h, slow, 3)
	})
}

func TestWaitForALockMayTakeSomeSeconds(t *testing.T) {
	finds(t, trace.Assert, func(h *api.Host) {
		var mu sync.Mutex
		measure := func() {
			start := time.Now()
			mu.Lock()
			defer mu.Unlock()
			waited := time.Since(start)
			assert.False(h, time.Second < waited && waited < 5*time.Second)
		}
		beside(false, measure, measure)
	})
}

func TestNoTimePassesWithoutAWait(t *testing.T) {
	observes(t, []int64{0}, func(*api.Host) int {
		var mu sync.Mutex
		start := time.Now()
		mu.Lock()
		return int(time.Since(start) / time.Minute)
	})
}

func TestLaterTimerWinsOnlyIfTheSelectComesLate(t *testing.T) {
	race := func(between func(*api.Host)) func(*api.Host) int {
		return func(h *api.Host) int {
			third, first, second := time.After(3*time.Second), time.After(time.Second), time.After(2*time.Second)
			between(h)
			select {
			case <-third:
				return 3
			case <-first:
				return 1
			case <-second:
				return 2
			}
		}
	}
	observes(t, []int64{1, 2, 3}, race(work))
	observes(t, []int64{1}, race(func(*api.Host) {}))
}

// countTicks counts the ticks until a goroutine has started.
func countTicks(ticks *int) {
	ticker, started := time.NewTicker(time.Second), make(chan struct{})
	go close(started)
	for {
		select {
		case <-ticker.C:
			*ticks++
		case <-started:
			return
		}
	}
}

func TestLoopThatCountsItsTimeoutsIsNeverVerified(t *testing.T) {
	upTo := func(most int) sim.Program {
		return func(h *api.Host) {
			ticks := 0
			countTicks(&ticks)
			assert.LessOrEqual(h, ticks, most)
		}
	}
	finds(t, trace.Assert, upTo(4))
	result := simulate(upTo(1_000_000))
	require.Equal(t, sim.Incomplete, result.Verdict)
	require.Contains(t, result.Reason, "counts its timeouts in ticks")
}
