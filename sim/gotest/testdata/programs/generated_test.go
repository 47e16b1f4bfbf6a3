package programs

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

var (
	generated       = flag.Int("programs", 25, "how many programs to generate")
	unreducedBudget = flag.Int64("unreduced", 250, "how many executions the unreduced search of each may take")
)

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

// run runs the first goroutine's calls itself, which spares the unreduced search the steps that would start it.
func (p program) run(observe func(name string, value int64)) {
	s := &shared{chans: [...]chan int{make(chan int), make(chan int), make(chan int, 1)}}
	perform := func(thread int) {
		for i, c := range p[thread] {
			result := panicked
			panicOf(func() { result = moves[c.move](s, s.chans[c.a], s.chans[c.b], 1+thread+3*i) })
			observe(fmt.Sprint(thread, ".", i), int64(result))
		}
	}
	go perform(1)
	go perform(2)
	perform(0)
}

// runForReal returns what the calls have seen once none has returned for a while. Some may never return.
func (p program) runForReal() sim.Outcome {
	type observation struct {
		name  string
		value int64
	}
	observations, outcome := make(chan observation, 8), sim.Outcome{}
	go p.run(func(name string, value int64) {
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

// search returns what the calls have seen in each distinct execution, which may have left some of them blocked.
func (p program) search(t *testing.T, options ...sim.Option) (outcomes map[string]sim.Outcome, result sim.Result) {
	var all []sim.Outcome
	result = sim.Check(func(*api.Host) {
		outcome := sim.Outcome{}
		api.Unscheduled(func() { all = append(all, outcome) })
		p.run(func(name string, value int64) { api.Unscheduled(func() { outcome[name] = value }) })
	}, append(options, sim.All(), sim.NoShrink(), sim.Reruns(1), sim.Coroutines())...)
	require.NoError(t, result.Err, "%v", p)
	for _, found := range result.Findings {
		require.Equal(t, trace.Deadlock, found.Kind, "%v: %v", p, found)
	}
	outcomes = map[string]sim.Outcome{}
	for _, outcome := range all {
		outcomes[fmt.Sprint(outcome)] = outcome
	}
	return outcomes, result
}

func TestGeneratedPrograms(t *testing.T) {
	whole := 0
	for seed := range uint64(*generated) {
		p := generate(rand.New(rand.NewPCG(seed, 0)))
		reduced, result := p.search(t)
		require.True(t, result.Exhaustive, "%v: %v", p, result)
		unreduced, unreducedResult := p.search(t, sim.Unreduced(), sim.MaxExecutions(*unreducedBudget))
		require.Subset(t, reduced, unreduced, "%v", p)
		if unreducedResult.Exhaustive {
			whole++
			require.Equal(t, unreduced, reduced, "%v", p)
			require.Equal(t, unreducedResult.Verdict, result.Verdict, "%v", p)
		}
		for range 10 {
			real := p.runForReal()
			isAmong := slices.ContainsFunc(slices.Collect(maps.Values(reduced)), func(o sim.Outcome) bool { return extends(o, real) })
			require.True(t, isAmong, "%v shows %v, which is none of %v", p, real, reduced)
		}
	}
	t.Logf("the unreduced search finished %d of %d programs", whole, *generated)
}
