package programs

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

func TestGoroutineThatIsLeftInTheMiddleOfItsWork(t *testing.T) {
	for name, program := range map[string]func(*api.Host, bool){
		"with a result that nobody takes": func(_ *api.Host, fixed bool) {
			results := make(chan int)
			if fixed {
				results = make(chan int, 1)
			}
			go func() {
				results <- 1 // here
			}()
			select {
			case <-results:
			case <-time.After(time.Second):
			}
		},
		"at a lock": func(_ *api.Host, fixed bool) {
			var mu sync.Mutex
			mu.Lock()
			go func() {
				mu.Lock() // here
			}()
			if fixed {
				mu.Unlock()
			}
		},
		"at a wait group": func(_ *api.Host, fixed bool) {
			var group sync.WaitGroup
			group.Add(1)
			go func() {
				group.Wait() // here
			}()
			if fixed {
				group.Done()
			}
		},
		"behind an idle worker's lock": func(_ *api.Host, fixed bool) {
			var mu sync.Mutex
			jobs := make(chan int)
			go func() {
				mu.Lock()
				if fixed {
					mu.Unlock()
				}
				<-jobs // here
			}()
			go func() {
				mu.Lock() // here
				mu.Unlock()
			}()
		},
	} {
		t.Run(name, func(t *testing.T) {
			require.Contains(t, needsFix(t, trace.Deadlock, program).String(), "the program has returned")
		})
	}
}

func TestIdleWorkers(t *testing.T) {
	outside := make(chan int)
	for name, program := range map[string]sim.Program{
		"a pool, and one that waits for it": func(*api.Host) {
			var group sync.WaitGroup
			jobs := make(chan int)
			group.Go(func() {
				for range jobs {
				}
			})
			go group.Wait()
		},
		"a generator": func(*api.Host) {
			ids := make(chan int)
			go func() {
				for id := 0; ; id++ {
					ids <- id
				}
			}()
			<-ids
		},
		"one that waits for a condition": func(*api.Host) {
			ready := sync.NewCond(new(sync.Mutex))
			go func() {
				ready.L.Lock()
				ready.Wait()
			}()
		},
		"one that waits to be cancelled": func(*api.Host) {
			ctx, cancel := context.WithCancel(context.Background())
			_ = cancel
			go func() { <-ctx.Done() }()
		},
		"one that sends to the world outside": func(*api.Host) { go stall(outside) },
	} {
		t.Run(name, func(t *testing.T) {
			verified(t, program)
			finds(t, trace.Deadlock, program, sim.ReportBlocked())
		})
	}
}

func TestDeadlockNamesEachGoroutineOnce(t *testing.T) {
	report := finds(t, trace.Deadlock, func(*api.Host) {
		var mu sync.Mutex
		for range 2 {
			go stall(make(chan int))
		}
		twice := func() {
			mu.Lock()
			mu.Lock()
		}
		beside(false, twice, func() {})
	}).String()
	require.Equal(t, 1, strings.Count(report, "thread main waits"), report)
	require.Regexp(t, `thread stall \(leaks_test.go:\d+\) #2 waits`, report)
}
