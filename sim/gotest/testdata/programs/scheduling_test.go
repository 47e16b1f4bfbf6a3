package programs

import (
	"context"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim"
)

func TestEventIsHandedOverBeforeItsRecord(t *testing.T) {
	needsFix(t, trace.Race, func(h *api.Host, fixed bool) {
		s, done, ready, out := h.Device(0).NewStream(), h.Device(0).NewEvent(), make(chan *api.Event, 1), pinned(h)
		go func() {
			(<-ready).Synchronize()
			out.Read(h) // here
		}()
		s.Launch("fill", func(k *api.Kernel) { out.Write(k)[0] = 1 }) // here
		if fixed {
			done.Record(s)
		}
		ready <- done
		done.Record(s)
	})
}

func TestTimeoutAbandonsAnUpload(t *testing.T) {
	needsFix(t, trace.Race, func(h *api.Host, fixed bool) {
		s, landed, staging := h.Device(0).NewStream(), make(chan struct{}), pinned(h)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		api.CopyAsync(s, api.MustAlloc[int](h.Device(0), 1), staging) // here
		s.Callback("landed", func(*api.Host) { close(landed) })
		select {
		case <-landed:
		case <-ctx.Done():
			if fixed {
				s.Synchronize()
			}
		}
		staging.Write(h)[0] = 2 // here
	})
}

func TestCallbackNeedsTheLock(t *testing.T) {
	needsFix(t, trace.Deadlock, func(h *api.Host, fixed bool) {
		var mu sync.Mutex
		s := h.Device(0).NewStream()
		s.Callback("count", func(*api.Host) {
			mu.Lock() // here
			defer mu.Unlock()
		})
		mu.Lock()
		if fixed {
			mu.Unlock()
		}
		s.Synchronize() // here
	})
}

func TestExecutorOnALockedGoroutine(t *testing.T) {
	verified(t, func(h *api.Host) {
		tasks, done := make(chan func()), make(chan struct{})
		go func() {
			runtime.LockOSThread()
			for task := range tasks {
				task()
				done <- struct{}{}
			}
		}()
		var s *api.Stream
		for _, task := range []func(){func() { s = h.Device(0).NewStream() }, func() { s.Synchronize() }} {
			tasks <- task
			<-done
		}
	})
}

func stall(c chan int) { c <- 1 }

func TestDeadlockNamesEachGoroutine(t *testing.T) {
	report := finds(t, trace.Deadlock, func(*api.Host) {
		jobs, results := make(chan int), make(chan int)
		go stall(jobs)
		<-results
	}).String()
	require.Contains(t, report, "thread main waits in receive for a send on channel results")
	require.Regexp(t, `thread stall \(scheduling_test.go:\d+\) waits in send for a receive from channel jobs`, report)

	require.NotContains(t, report, "TestDeadlockNamesEachGoroutine.func", "the go statement is no frame of its goroutine")

	outside := make(chan int)
	require.Contains(t, finds(t, trace.Deadlock, func(*api.Host) { <-outside }).String(), "made outside the run")
}

func TestIdleWorkerNeverUnwinds(t *testing.T) {
	unwound := false
	idle := func(*api.Host) {
		go func() {
			defer func() { unwound = recover() != nil }()
			select {}
		}()
	}
	verified(t, idle)
	finds(t, trace.Deadlock, idle, sim.ReportBlocked())
	require.False(t, unwound)
}

func TestSelectTakesEachReadyCase(t *testing.T) {
	observes(t, []int64{-2, 1}, func(*api.Host) int {
		a, b := make(chan int, 1), make(chan int, 1)
		a <- 1
		b <- 2
		return firstOf(a, b)
	})
}

func TestLostUpdateOfAnAtomic(t *testing.T) {
	observes(t, []int64{1, 2}, func(*api.Host) int {
		var n atomic.Int32
		add := func() { n.Store(n.Load() + 1) }
		beside(false, add, add)
		return int(n.Load())
	})
}

func TestCountersGiveTheSearchNothingToReorder(t *testing.T) {
	result := verified(t, func(h *api.Host) {
		var group sync.WaitGroup
		var calls atomic.Int64
		var bytes int32
		for range 6 {
			group.Go(func() {
				calls.Add(1)
				atomic.AddInt32(&bytes, 2)
			})
		}
		group.Wait()
		assert.Equal(h, []any{int64(6), int32(12)}, []any{calls.Load(), bytes})
	})
	require.Less(t, result.Executions, int64(10))
}

func TestLoopsThatWaitAreVerified(t *testing.T) {
	for name, wait := range map[string]func(done chan struct{}, flag *atomic.Bool){
		"a ticker": func(done chan struct{}, _ *atomic.Bool) {
			ticker := time.NewTicker(time.Second)
			for {
				select {
				case <-done:
					return
				case <-ticker.C:
				}
			}
		},
		"a default": func(done chan struct{}, _ *atomic.Bool) {
			for {
				select {
				case <-done:
					return
				default:
					runtime.Gosched()
				}
			}
		},
		"a sleep": func(_ chan struct{}, flag *atomic.Bool) {
			for !flag.Load() {
				time.Sleep(time.Second)
			}
		},
		"a compare-and-swap": func(_ chan struct{}, flag *atomic.Bool) {
			for !flag.CompareAndSwap(true, false) {
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			verified(t, func(h *api.Host) {
				done, flag := make(chan struct{}), new(atomic.Bool)
				h.Device(0).NewStream().Callback("done", func(*api.Host) {
					flag.Store(true)
					close(done)
				})
				wait(done, flag)
			})
		})
	}
}

func TestLoopThatGivesUpIsFollowed(t *testing.T) {
	for name, wait := range map[string]func(*api.Event){
		"by a count": func(done *api.Event) {
			for try := 0; try < 20 && !done.Query(); try++ {
				<-time.After(time.Second)
			}
		},
		"by the clock": func(done *api.Event) {
			for start := time.Now(); time.Since(start) < time.Minute && !done.Query(); {
				time.Sleep(100 * time.Millisecond)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			finds(t, trace.Race, func(h *api.Host) {
				s, x := h.Device(0).NewStream(), pinned(h)
				s.Launch("fill", func(k *api.Kernel) { x.Write(k) })
				wait(s.Record())
				x.Read(h)
			})
		})
	}
}

func TestChannelFromOutsideKeepsItsContents(t *testing.T) {
	c := make(chan int, 2)
	c <- 1
	require.Empty(t, sim.Run(func(*api.Host) { c <- 1 + <-c }).Findings)
	require.Equal(t, 2, <-c)
}

func TestGlobalLockStillGuardsAgainstOtherWorkers(t *testing.T) {
	var mu sync.Mutex
	runs := map[int]int{}
	verified(t, func(*api.Host) {
		count := func() {
			mu.Lock()
			defer mu.Unlock()
			runs[0]++
		}
		beside(false, count, func() { beside(false, count, count) })
	}, sim.Workers(4))
	require.Zero(t, runs[0]%3)
}

// counting is a strategy whose own state the program's threads must not race on.
type counting struct{ picks int }

func (c *counting) Choose(int) int { return 0 }

func (c *counting) Pick(enabled *scheduler.Enabled) int {
	c.picks++
	return c.picks % enabled.Len()
}

func TestStrategyIsNoPartOfTheProgram(t *testing.T) {
	result := sim.Run(func(*api.Host) { beside(false, func() {}, func() {}) }, sim.Using(new(counting)))
	require.Empty(t, result.Findings)
}

func TestLiveRunTellsGoroutinesApart(t *testing.T) {
	for _, ordered := range []bool{false, true} {
		live, err := sim.Open()
		require.NoError(t, err)
		h := live.Host()
		s, x := h.Device(0).NewStream(), pinned(h)
		s.Launch("put", func(k *api.Kernel) { x.Write(k)[0] = 1 })
		// The pipe makes the read come later, by means that the simulator does not see.
		synced := make(chan struct{})
		reader, writer := io.Pipe()
		beside(false, func() {
			h.SetDevice(1)
			s.Synchronize()
			close(synced)
			assert.NoError(t, writer.Close())
		}, func() {
			_, _ = io.ReadAll(reader)
			if ordered {
				<-synced
			}
			x.Read(h)
		})
		require.Zero(t, h.CurrentDevice().Index())
		require.Equal(t, ordered, len(live.Close().Findings) == 0)
	}
}

func TestLiveRunMovesWhileAGoroutineWaitsForACallback(t *testing.T) {
	live, err := sim.Open()
	require.NoError(t, err)
	h, landed := live.Host(), make(chan struct{})
	s, x := h.Device(0).NewStream(), pinned(h)
	s.Launch("put", func(k *api.Kernel) { x.Write(k)[0] = 1 })
	s.Callback("landed", func(*api.Host) { close(landed) })
	<-landed
	require.Equal(t, 1, x.Read(h)[0])
	require.Empty(t, live.Close().Findings)
}

func TestAddThatAWaitMayMiss(t *testing.T) {
	needsFix(t, trace.Misuse, func(_ *api.Host, fixed bool) {
		var group sync.WaitGroup
		beside(fixed, func() {
			group.Add(1) // here
			group.Done()
		}, group.Wait)
	})
}

func TestGoroutineOfTheStandardLibraryIsAnError(t *testing.T) {
	result := sim.Check(func(*api.Host) {
		t.Run("inside", func(*testing.T) { beside(false, func() {}, func() {}) })
	})
	require.ErrorContains(t, result.Err, "a goroutine that testing.(*T).Run started")
	require.ErrorContains(t, result.Err, "memory_test.go:")
}
