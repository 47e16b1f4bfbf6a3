package programs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"sync"
	. "sync/atomic"
	"testing"
	clock "time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sync/errgroup"

	"github.com/streamsim/streamsim/api"
)

type (
	numbers chan int
	truth   bool
	guarded struct {
		sync.Mutex
		n int
	}
)

func drain[C ~chan E, E any](c C) (all []E) {
	for value := range c {
		all = append(all, value)
	}
	return all
}

func sendAll[E any](c chan<- E, values ...E) {
	defer close(c)
	for _, value := range values {
		c <- value
	}
}

func pairFor(c chan int) (chan<- int, int) { return c, 7 }

func firstOf(a, b <-chan int) int {
	select {
	case value := <-a:
		return value
	case value := <-b:
		return -value
	}
}

func panicOf(f func()) (text string) {
	defer func() { text = fmt.Sprint(recover()) }()
	f()
	return ""
}

func line() int {
	_, _, n, _ := runtime.Caller(1)
	return n
}

// constructs must each behave the same inside a simulation and outside.
var constructs = map[string]func(t assert.TestingT){
	"go evaluates its operands at once": func(t assert.TestingT) {
		c, n := make(numbers), 1
		go sendAll(c, n, 2)
		n = 5
		assert.Equal(t, []int{1, 2}, drain(c))

		d, e, f := make(chan int), make(chan clock.Duration), make(chan int)
		go sendAll[int](pairFor(d))
		go func(shifted clock.Duration, is truth, _ error) { e <- shifted }(1<<n, n > 1, nil)
		go close(f)
		assert.Equal(t, []int{7}, drain(d))
		assert.EqualValues(t, 32, <-e)
		assert.Empty(t, drain(f))
	},
	"select": func(t assert.TestingT) {
		c, boxes := make(chan int, 1), make(chan any, 1)
		var none chan int
		var got struct {
			value int
			ok    truth
		}
		c <- 3
		assert.Equal(t, 1, len(c))
		assert.Equal(t, -3, firstOf(none, c))
	rounds:
		for i := 0; ; i++ {
			select {
			case none <- 1:
			case boxes <- i:
				continue rounds
			default:
				break rounds
			}
		}
		assert.Equal(t, 0, <-boxes)
		boxes <- nil
		assert.Nil(t, <-boxes)
		close(c)
		got.value = 1
		select {
		case got.value, got.ok = (<-c):
		}
		assert.Zero(t, got)
	},
	"panics": func(t assert.TestingT) {
		c := make(chan int)
		close(c)
		assert.Equal(t, "send on closed channel", panicOf(func() { c <- 1 }))
		assert.Equal(t, "close of closed channel", panicOf(func() { close(c) }))
		assert.Equal(t, "close of nil channel", panicOf(func() { close(chan int(nil)) }))
		assert.Equal(t, "sync: negative WaitGroup counter", panicOf(new(sync.WaitGroup).Done))
		assert.Equal(t, "send on closed channel", panicOf(func() {
			select {
			case c <- 1:
			default:
			}
		}))
	},
	"loops and labels": func(t assert.TestingT) {
		m, sum, tries := map[int]int{1: 10, 2: 20, 3: 30}, 0, 0
		var key, value int
	again:
		for key, value = range m {
			for _, step := range slices.Repeat([]int{key}, 2) {
				if tries == 0 {
					tries++
					goto again
				}
				sum += step + value
				continue again
			}
		}
		assert.Equal(t, 66, sum)
		for range maps.Keys(m) {
			clear(m)
			tries++
		}
		assert.Equal(t, 2, tries)
	},
	"a variable is loaded after the calls beside it": func(t assert.TestingT) {
		tree := &struct{ nodes []int }{[]int{0}}
		grow := func() int {
			tree.nodes = append(slices.Clip(tree.nodes), 0)
			return 9
		}
		tree.nodes[0] = grow()
		assert.Equal(t, []int{9, 0}, tree.nodes)
	},
	"positions": func(t assert.TestingT) {
		start, c := line(), make(chan int, 2)
		select {
		case c <- func() int {
			return line()
		}():
			c <- line()
		}
		assert.Equal(t, []int{start + 3, start + 5, start + 7}, []int{<-c, <-c, line()})
	},
	"locks through values and interfaces": func(t assert.TestingT) {
		var g guarded
		var group sync.WaitGroup
		var locker sync.Locker = &g
		unlock := g.Unlock
		for range 2 {
			group.Go(func() {
				locker.Lock()
				defer unlock()
				g.n++
			})
		}
		(*sync.WaitGroup).Wait(&group)
		assert.Equal(t, 2, g.n)
		assert.True(t, g.TryLock())
		assert.False(t, g.TryLock())
	},
	"a condition": func(t assert.TestingT) {
		var mu sync.RWMutex
		ready, changed := false, sync.Cond{L: mu.RLocker()}
		go func() {
			mu.Lock()
			ready = true
			mu.Unlock()
			changed.Broadcast()
		}()
		mu.RLock()
		defer mu.RUnlock()
		for !ready {
			changed.Wait()
		}
	},
	"once, atomics and a map": func(t assert.TestingT) {
		var calls Int32
		var seen sync.Map
		var group errgroup.Group
		value := sync.OnceValue(func() *int { return new(int(calls.Add(1))) })
		for i := range 2 {
			group.Go(func() error {
				seen.Store(i, *value())
				return nil
			})
		}
		assert.NoError(t, group.Wait())
		assert.Equal(t, map[any]any{0: 1, 1: 1}, maps.Collect(seen.Range))
	},
	"Goexit": func(t assert.TestingT) {
		done := make(chan any)
		go func() {
			defer func() { done <- recover() }()
			runtime.LockOSThread()
			runtime.Gosched()
			runtime.Goexit()
		}()
		assert.Nil(t, <-done)
	},
	"contexts": func(t assert.TestingT) {
		why := errors.New("why")
		parent, cancel := context.WithCancelCause(context.Background())
		child, stop := context.WithCancel(context.WithValue(parent, why, 1))
		defer stop()
		called := make(chan struct{})
		context.AfterFunc(child, func() { close(called) })
		assert.NoError(t, child.Err())
		go cancel(why)
		<-called
		assert.Equal(t, []any{context.Canceled, why, 1}, []any{child.Err(), context.Cause(child), child.Value(why)})

		timed, stop := context.WithTimeout(context.Background(), clock.Millisecond)
		defer stop()
		<-timed.Done()
		assert.Equal(t, context.DeadlineExceeded, timed.Err())
	},
	"timers": func(t assert.TestingT) {
		start, timer, ticker := clock.Now(), clock.NewTimer(clock.Hour), clock.NewTicker(clock.Millisecond)
		defer ticker.Stop()
		var stopper interface{ Stop() bool } = timer
		assert.True(t, stopper.Stop())
		assert.False(t, timer.Reset(clock.Millisecond))
		<-timer.C
		<-ticker.C
		clock.Sleep(clock.Millisecond)
		assert.GreaterOrEqual(t, clock.Since(start), 2*clock.Millisecond)
	},
	"reflection": func(t assert.TestingT) {
		c := reflect.ValueOf(make(chan int))
		go func() {
			c.Send(reflect.ValueOf(4))
			c.Close()
		}()
		index, value, ok := reflect.Select([]reflect.SelectCase{{Dir: reflect.SelectRecv}, {Dir: reflect.SelectRecv, Chan: c}})
		_, more := c.Recv()
		assert.Equal(t, []any{1, 4, true, false}, []any{index, value.Interface(), ok, more})
	},
}

func TestConstructsMeanWhatTheyDid(t *testing.T) {
	for name, construct := range constructs {
		t.Run(name, func(t *testing.T) {
			construct(t)
			verified(t, func(h *api.Host) { construct(h) })
		})
	}
}

func TestRewritingMakesNothingEscape(t *testing.T) {
	c, m := make(chan [4]int, 1), map[int]int{1: 2}
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		var local [4]int
		p := &local
		for key, value := range m {
			p[key] = value
		}
		select {
		case c <- *p:
		default:
		}
		*p = <-c
	}))
}
