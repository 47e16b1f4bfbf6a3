package programs

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

func TestAStoreComesAtEveryRoundOfAFiniteLoop(t *testing.T) {
	program := func(h *api.Host) {
		var scale atomic.Int64
		go scale.Store(1)
		var sum int64
		for range 16 {
			sum += scale.Load()
		}
		h.Observe("sum", sum)
	}
	require.Len(t, verified(t, program).Outcomes, 17)
}

func stopwatch() func() time.Duration {
	start := time.Now()
	return func() time.Duration { return time.Since(start) }
}

func TestTheClockTellsTheRoundsOfARetryLoopApart(t *testing.T) {
	finds(t, trace.Assert, func(h *api.Host) {
		var done atomic.Bool
		go done.Store(true)
		elapsed := stopwatch()
		for try := 0; try < 20 && !done.Load(); try++ {
			time.Sleep(time.Second)
		}
		require.NotEqual(h, 15*time.Second, elapsed().Round(time.Second))
	})
}

func TestARetryLoopOfLoadsIsNotTriedRoundByRound(t *testing.T) {
	result := verified(t, func(*api.Host) {
		var done atomic.Bool
		go done.Store(true)
		for try := 0; try < 1000 && !done.Load(); try++ {
			time.Sleep(time.Second)
		}
	})
	require.Less(t, result.Executions, int64(15))
}

type latch struct {
	sync.Mutex
	open bool
}

func (l *latch) isOpen() bool {
	l.Lock()
	defer l.Unlock()
	return l.open
}

func (l *latch) set(open bool) {
	l.Lock()
	l.open = open
	l.Unlock()
}

func (l *latch) spin() {
	for {
		l.Lock()
		open := l.open
		l.Unlock()
		if open {
			return
		}
	}
}

func (l *latch) doze() {
	for !l.isOpen() {
		time.Sleep(time.Millisecond)
	}
}

func TestTwoGoroutinesPollUnderOneMutex(t *testing.T) {
	for name, wait := range map[string]func(*latch){"spin": (*latch).spin, "doze": (*latch).doze} {
		program := func(changes ...bool) sim.Program {
			return func(*api.Host) {
				l := new(latch)
				var group sync.WaitGroup
				for range 2 {
					group.Go(func() { wait(l) })
				}
				for _, open := range changes {
					l.set(open)
				}
				group.Wait()
			}
		}
		require.EqualValues(t, 10, verified(t, program(true), sim.MaxSteps(100_000)).Executions, name)
		verified(t, program(false, false, false, true), sim.MaxSteps(1_000_000))
		finds(t, trace.Deadlock, program(true, false))
	}
}

func TestARaceBehindTwoPollers(t *testing.T) {
	finds(t, trace.Race, func(*api.Host) {
		l, passed := new(latch), 0
		for range 2 {
			go func() {
				l.spin()
				passed++
			}()
		}
		l.set(true)
	})
}

func TestAChannelThatIsPolledUnderAMutex(t *testing.T) {
	verified(t, func(*api.Host) {
		var mu sync.Mutex
		items := make(chan int, 1)
		go func() { items <- 1 }()
		for waiting := 0; waiting == 0; {
			mu.Lock()
			waiting = len(items)
			mu.Unlock()
		}
	})
}
