package programs

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

var generated = flag.Int("programs", 25, "how many programs to generate")

// shared is what the goroutines of a generated program use.
type shared struct {
	chans [3]chan int
	mu    sync.Mutex
	rw    sync.RWMutex
	log   int // under mu
	last  int // under rw
}

// A move uses two of the channels and a value of its own, and returns what it saw.
type move func(s *shared, a, b chan int, value int) int

var moves = []move{
	func(_ *shared, a, _ chan int, value int) int { a <- value; return 0 },
	func(_ *shared, a, _ chan int, _ int) int { return <-a },
	func(_ *shared, a, _ chan int, _ int) int { close(a); return 0 },
	func(_ *shared, a, _ chan int, _ int) int { return len(a) },
	func(_ *shared, a, b chan int, _ int) int { return firstOf(a, b) },
	func(_ *shared, a, b chan int, value int) int {
		select {
		case a <- value:
			return -1
		case got := <-b:
			return got
		}
	},
	func(_ *shared, a, b chan int, value int) int {
		select {
		case a <- value:
			return -1
		case got := <-b:
			return got
		default:
			return -2
		}
	},
	func(s *shared, _, _ chan int, value int) int {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.log = 10*s.log + value
		return s.log
	},
	func(s *shared, a, _ chan int, _ int) int {
		if !s.mu.TryLock() {
			return -1
		}
		defer s.mu.Unlock()
		return <-a
	},
	func(s *shared, _, _ chan int, value int) int {
		s.rw.Lock()
		defer s.rw.Unlock()
		s.last = value
		return 0
	},
	func(s *shared, _, _ chan int, _ int) int {
		s.rw.RLock()
		defer s.rw.RUnlock()
		return s.last
	},
}

type call struct{ move, a, b int }

// A program is the calls of each of its goroutines.
type program [3][]call

func generate(random *rand.Rand) (p program) {
	for i := range 3 + random.IntN(3) {
		p[i%3] = append(p[i%3], call{random.IntN(len(moves)), random.IntN(3), random.IntN(3)})
	}
	return p
}

// panicked stands for the result of a call that panics.
const panicked = 1000

func (p program) start(observe func(name string, value int64)) {
	s := &shared{chans: [...]chan int{make(chan int), make(chan int), make(chan int, 1)}}
	for thread, calls := range p {
		go func() {
			for i, c := range calls {
				result := panicked
				panicOf(func() { result = moves[c.move](s, s.chans[c.a], s.chans[c.b], 1+thread+3*i) })
				observe(fmt.Sprint(thread, ".", i), int64(result))
			}
		}()
	}
}

// runForReal returns what the calls have seen once none has returned for a while. Some may never return.
func (p program) runForReal() sim.Outcome {
	type observation struct {
		name  string
		value int64
	}
	observations, outcome := make(chan observation, 8), sim.Outcome{}
	p.start(func(name string, value int64) {
		observations <- observation{name, value}
		if rand.N(2) == 0 {
			runtime.Gosched()
		}
	})
	for range len(slices.Concat(p[:]...)) {
		select {
		case o := <-observations:
			outcome[o.name] = o.value
		case <-time.After(200 * time.Microsecond):
			return outcome
		}
	}
	return outcome
}

func extends(whole, part sim.Outcome) bool {
	for name, value := range part {
		got, has := whole[name]
		if !has || got != value {
			return false
		}
	}
	return true
}

func TestGeneratedPrograms(t *testing.T) {
	whole := 0
	for seed := range uint64(*generated) {
		p := generate(rand.New(rand.NewPCG(seed, 0)))
		simulated := func(h *api.Host) { p.start(h.Observe) }
		reduced := verified(t, simulated)
		unreduced := sim.Check(simulated, sim.Unreduced(), sim.Reruns(1), sim.MaxExecutions(int64(10**generated)), sim.Coroutines())
		require.Empty(t, unreduced.Findings, "%v", p)
		require.Subset(t, reduced.Outcomes, unreduced.Outcomes, "%v", p)
		if unreduced.Exhaustive {
			whole++
			require.Equal(t, unreduced.Outcomes, reduced.Outcomes, "%v", p)
		}
		for range 10 {
			real := p.runForReal()
			isAmong := slices.ContainsFunc(reduced.Outcomes, func(o sim.Outcome) bool { return extends(o, real) })
			require.True(t, isAmong, "%v shows %v, which is none of %v", p, real, reduced.Outcomes)
		}
	}
	t.Logf("the unreduced search finished %d of %d programs", whole, *generated)
}
