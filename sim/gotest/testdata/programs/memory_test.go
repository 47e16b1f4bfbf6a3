package programs

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

// beside runs two functions at once, or one after the other.
func beside(ordered bool, first, second func()) {
	var group sync.WaitGroup
	group.Go(first)
	if ordered {
		group.Wait()
	}
	second()
	group.Wait()
}

var global int

func TestRacesOnGoMemory(t *testing.T) {
	for name, program := range map[string]func(*api.Host, bool){
		"a variable that a kernel captures": func(h *api.Host, fixed bool) {
			s, x, scale := h.Device(0).NewStream(), pinned(h), 2
			s.Launch("scale", func(k *api.Kernel) { x.Write(k)[0] = scale }) // here
			if fixed {
				s.Synchronize()
			}
			scale = 3 // here
		},
		"a field that a callback sets": func(h *api.Host, fixed bool) {
			s, job := h.Device(0).NewStream(), new(struct{ id, state int })
			s.Callback("done", func(*api.Host) {
				job.state = 1 // here
			})
			job.id = 1
			if fixed {
				s.Synchronize()
			}
			_ = job.state // here
		},
		"a slice that was kept from a buffer": func(h *api.Host, fixed bool) {
			s, x := h.Device(0).NewStream(), pinned(h)
			kept := x.Read(h)
			api.CopyAsync(s, x, api.MustAlloc[int](h.Device(0), 1)) // here
			if fixed {
				s.Synchronize()
			}
			_ = kept[0] // here
		},
		"the variable of a loop, which each round copies": func(_ *api.Host, fixed bool) {
			var group sync.WaitGroup
		rounds:
			for i := 0; i < 2; i++ { // here
				group.Go(func() { i += 0 }) // here
				if !fixed {
					continue rounds
				}
				group.Wait()
			}
		},
		"a map": func(_ *api.Host, fixed bool) {
			counts := map[string]int{}
			beside(fixed,
				func() { counts["a"]++ },   // here
				func() { _ = len(counts) }, // here
			)
		},
		"a buffer of the standard library": func(_ *api.Host, fixed bool) {
			var log bytes.Buffer
			view := &log
			beside(fixed,
				func() { log.WriteByte(1) }, // here
				func() { view.Len() },       // here
			)
		},
		"a sort and a clone": func(_ *api.Host, fixed bool) {
			s := []int{2, 1}
			beside(fixed,
				func() { slices.Sort(s) },      // here
				func() { _ = slices.Clone(s) }, // here
			)
		},
		"a global": func(_ *api.Host, fixed bool) {
			beside(fixed,
				func() { global = 0 }, // here
				func() { _ = global }, // here
			)
		},
		"an append and a loop": func(_ *api.Host, fixed bool) {
			s := make([]int, 2)
			beside(fixed, func() {
				_ = append(s[:1], 1) // here
			}, func() {
				for _, value := range s { // here
					_ = value
				}
			})
		},
		"a copy and a whole struct": func(_ *api.Host, fixed bool) {
			p := new(struct{ a [3]byte })
			beside(fixed,
				func() { copy(p.a[2:], []byte{1}) }, // here
				func() { _ = *p },                   // here
			)
		},
		"an atomic and a plain access": func(_ *api.Host, fixed bool) {
			var n int32
			beside(fixed,
				func() { atomic.AddInt32(&n, 1) }, // here
				func() { _ = n },                  // here
			)
		},
		"a write after the send that was to publish it": func(_ *api.Host, fixed bool) {
			n, c := 0, make(chan bool, 1)
			go func() {
				<-c
				_ = n // here
			}()
			c <- true
			if !fixed {
				n = 1 // here
			}
		},
		"a buffered send, which waits for nobody": func(_ *api.Host, fixed bool) {
			n, c := 0, make(chan bool, map[bool]int{false: 1}[fixed])
			go func() {
				n = 1 // here
				<-c
			}()
			c <- true
			_ = n // here
		},
		"writers under a read lock": func(_ *api.Host, fixed bool) {
			var mu sync.RWMutex
			n, lock := 0, mu.RLocker()
			if fixed {
				lock = &mu
			}
			add := func() {
				lock.Lock()
				defer lock.Unlock()
				n++ // here
			}
			beside(false, add, add)
		},
	} {
		t.Run(name, func(t *testing.T) { needsFix(t, trace.Race, program) })
	}
}

type tally struct{ n int }

func (t tally) get() int { return t.n }

func TestAccessesThatHaveNoOperatorOfTheirOwn(t *testing.T) {
	type memory struct {
		bytes []byte
		array *[2]byte
		tally *tally
		log   bytes.Buffer
	}
	for name, use := range map[string]func(m *memory){
		"a string":         func(m *memory) { _ = string(m.bytes) },
		"an array":         func(m *memory) { _ = [2]byte(m.bytes) },
		"a value receiver": func(m *memory) { m.tally.get() },
		"an iterator":      func(m *memory) { _ = slices.Collect(slices.Values(m.bytes)) },
		"io.ReadFull":      func(m *memory) { _, _ = io.ReadFull(strings.NewReader("ab"), m.bytes) },
		"fmt.Fprint":       func(m *memory) { fmt.Fprint(&m.log, 1) },
		"a loop over an array": func(m *memory) {
			for _, b := range m.array {
				_ = b
			}
		},
	} {
		program := func(ordered bool) sim.Program {
			return func(*api.Host) {
				m := &memory{bytes: make([]byte, 2), array: new([2]byte), tally: new(tally)}
				beside(ordered, func() { use(m) }, func() {
					m.bytes[1], m.array[1], m.tally.n = 1, 1, 1
					m.log.Reset()
				})
			}
		}
		t.Run(name, func(t *testing.T) {
			verified(t, program(true))
			finds(t, trace.Race, program(false))
		})
	}
}

func TestAReturnTouchesNamedResults(t *testing.T) {
	writes := func(ordered bool) (n int) {
		var group sync.WaitGroup
		group.Go(func() { _ = n })
		if ordered {
			group.Wait()
		}
		return 1
	}
	reads := func(ordered bool) (n int) {
		var group sync.WaitGroup
		group.Go(func() { n = 1 })
		if ordered {
			defer group.Wait()
		}
		return
	}
	for _, function := range []func(bool) int{writes, reads} {
		verified(t, func(*api.Host) { function(true) })
		finds(t, trace.Race, func(*api.Host) { function(false) })
	}
}

func TestOrderedGoMemoryIsNoRace(t *testing.T) {
	for name, program := range map[string]sim.Program{
		"a store waits for the receive on its right": func(*api.Host) {
			n, c := 0, make(chan int)
			go func() { c <- n }()
			n = <-c
		},
		"neighbouring bytes": func(*api.Host) {
			bytes := make([]byte, 2)
			beside(false, func() { bytes[0] = 1 }, func() { bytes[1] = 1 })
		},
		"an atomic load and a plain one": func(*api.Host) {
			var n int32
			beside(false, func() { atomic.LoadInt32(&n) }, func() { _ = n })
		},
		"a value that an atomic publishes": func(*api.Host) {
			var p atomic.Pointer[int]
			go func() {
				n := new(int)
				*n = 1
				p.Store(n)
			}()
			for p.Load() == nil {
			}
			*p.Load()++
		},
		"a value that goes through a pool": func(*api.Host) {
			pool := sync.Pool{New: func() any { return new(int) }}
			use := func() {
				n := pool.Get().(*int)
				*n++
				pool.Put(n)
			}
			beside(false, use, use)
		},
		"a kernel's atomics and a layer's own state": func(h *api.Host) {
			x, state := pinned(h), api.NewShared(h, 0)
			use := func() {
				h.Device(0).NewStream().Launch("add", func(k *api.Kernel) { x.Atomic(k)[0]++ })
				state.Update(func(n *int) { *n++ })
			}
			beside(false, use, use)
		},
	} {
		t.Run(name, func(t *testing.T) { verified(t, program) })
	}
}

func TestRaceNamesItsVariableAndItsFix(t *testing.T) {
	found := finds(t, trace.Race, func(h *api.Host) {
		scale := 2
		h.Device(0).NewStream(api.Named("s")).Launch("use", func(*api.Kernel) { _ = scale })
		scale = 3
	})
	require.Equal(t, "race on scale, in Go memory", found.Summary)
	require.Contains(t, found.String(), "synchronize s")
}

func knownStore(x *int) { *x = 2 }

func TestASuppressedRaceHidesNoOther(t *testing.T) {
	path := filepath.Join(t.TempDir(), "known.supp")
	require.NoError(t, os.WriteFile(path, []byte("race:knownStore"), 0o600))
	result := sim.Run(func(h *api.Host) {
		x := new(int)
		h.Go(func(*api.Host) { *x = 1 })
		h.Go(func(*api.Host) {
			knownStore(x)
			h.Observe("x", int64(*x))
		})
	}, sim.Suppressions(path))
	require.Len(t, result.Findings, 1, "%v", result)
	require.Len(t, result.Suppressed, 1)
}
