package programs

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
)

func TestKernelUsesRealGoroutinesAndLocks(t *testing.T) {
	verified(t, func(h *api.Host) {
		var mu sync.Mutex
		sum := 0
		add := func() {
			mu.Lock()
			defer mu.Unlock()
			sum++
		}
		for range 2 {
			h.Device(0).NewStream().Launch("parallel", func(*api.Kernel) { beside(false, add, add) })
		}
		h.Device(0).Synchronize()
		assert.Equal(h, 4, sum)
	})
}

// A register is a number that may be shared.
type register struct {
	load  func() int
	store func(int)
}

var registers = map[string]func() register{
	"an atomic": func() register {
		var n atomic.Int32
		return register{func() int { return int(n.Load()) }, func(value int) { n.Store(int32(value)) }}
	},
	"a mutex": func() register {
		var mu sync.Mutex
		return lockedRegister(&mu, &mu)
	},
	"a read-write mutex": func() register {
		var mu sync.RWMutex
		return lockedRegister(mu.RLocker(), &mu)
	},
	"a map": func() register {
		var m sync.Map
		m.Store("n", 0)
		load := func() int {
			n, _ := m.Load("n")
			return n.(int)
		}
		return register{load, func(value int) { m.Store("n", value) }}
	},
}

func lockedRegister(reader, writer sync.Locker) register {
	n := 0
	load := func() int {
		reader.Lock()
		defer reader.Unlock()
		return n
	}
	return register{load, func(value int) {
		writer.Lock()
		defer writer.Unlock()
		n = value
	}}
}

// parts are the ways in which a kernel can do something.
var parts = map[string]func(func()){
	"itself":         func(f func()) { f() },
	"in a goroutine": func(f func()) { beside(false, f, func() {}) },
}

func forEachRegister(t *testing.T, test func(t *testing.T, newRegister func() register, inKernel func(func()))) {
	for kind, newRegister := range registers {
		for part, inKernel := range parts {
			t.Run(kind+" "+part, func(t *testing.T) { test(t, newRegister, inKernel) })
		}
	}
}

func TestKernelSeesEachStoreOfAGoroutine(t *testing.T) {
	forEachRegister(t, func(t *testing.T, newRegister func() register, inKernel func(func())) {
		observes(t, []int64{0, 1, 2, 3}, func(h *api.Host) (seen int) {
			s, r := h.Device(0).NewStream(), newRegister()
			s.Launch("look", func(*api.Kernel) { inKernel(func() { seen = r.load() }) })
			for value := range 3 {
				r.store(value + 1)
			}
			s.Synchronize()
			return seen
		})
	})
}

func TestKernelsStoreOrdersOnlyWhatComesBeforeIt(t *testing.T) {
	forEachRegister(t, func(t *testing.T, newRegister func() register, inKernel func(func())) {
		needsFix(t, trace.Race, func(h *api.Host, fixed bool) {
			r, x := newRegister(), pinned(h)
			h.Device(0).NewStream().Launch("publish", func(k *api.Kernel) {
				elements := x.Write(k)
				elements[0] = 1
				inKernel(func() { r.store(1) })
				if !fixed {
					elements[0] = 2
				}
			})
			if r.load() == 1 {
				x.Read(h) // here
			}
		})
	})
}

func TestGoroutinePollsForAKernel(t *testing.T) {
	forEachRegister(t, func(t *testing.T, newRegister func() register, inKernel func(func())) {
		finds(t, trace.Assert, func(h *api.Host) {
			r := newRegister()
			h.Device(0).NewStream().Launch("publish", func(*api.Kernel) { inKernel(func() { r.store(1) }) })
			for r.load() == 0 {
			}
			h.Errorf("the loop has ended")
		})
	})
}

func TestKernelEndsATask(t *testing.T) {
	for part, inKernel := range parts {
		t.Run(part, func(t *testing.T) {
			needsFix(t, trace.Race, func(h *api.Host, fixed bool) {
				var group sync.WaitGroup
				result := 0
				group.Add(1)
				h.Device(0).NewStream().Launch("task", func(*api.Kernel) { // here
					result = 1
					inKernel(group.Done)
					if !fixed {
						result = 2
					}
				})
				group.Wait()
				assert.NotZero(h, result) // here
			})
		})
	}
}

func TestKernelsShareAOnce(t *testing.T) {
	observes(t, []int64{0, 1, 2}, func(h *api.Host) int {
		var once sync.Once
		first := -1
		claim := func(caller int) int {
			once.Do(func() { first = caller })
			return first
		}
		for caller := range 2 {
			h.Device(0).NewStream().Launch("claim", func(*api.Kernel) { claim(caller) })
		}
		return claim(2)
	})
}

func TestKernelsCountersGiveTheSearchNothingToReorder(t *testing.T) {
	result := verified(t, func(h *api.Host) {
		var calls atomic.Int64
		for range 6 {
			h.Device(0).NewStream().Launch("count", func(*api.Kernel) { calls.Add(1) })
		}
		h.Device(0).Synchronize()
		assert.EqualValues(h, 6, calls.Load())
	})
	require.Less(t, result.Executions, int64(10))
}

func TestKernelThatWouldWaitIsRefused(t *testing.T) {
	found := finds(t, trace.Misuse, func(h *api.Host) {
		var mu sync.RWMutex
		s := h.Device(0).NewStream()
		mu.RLock()
		s.Launch("write", func(*api.Kernel) { mu.Lock() })
		s.Synchronize()
	})
	require.Contains(t, found.Summary, "a kernel is one step and cannot wait")
}
