package sync

import (
	"sync"
	"unsafe"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/gotest/internal/running"
)

// A Pool is a sync.Pool. In a simulation it starts empty, and gives back the latest value that was put.
type Pool struct {
	real sync.Pool
	New  func() any
}

type pooled struct {
	value any
	put   api.Mark
}

type poolTwin struct {
	turn   *api.Shared[struct{}]
	values []pooled
	// ofGoroutines follows the kernels whose goroutines have used the real pool.
	ofGoroutines api.Mark
}

// inTurn changes the pool's twin, for a thread or a kernel.
func (p *Pool) inTurn(r *running.Run, change func(*poolTwin)) {
	twin := running.Twin(r, running.Pool, unsafe.Pointer(p), func(h *api.Host, opts ...api.Option) *poolTwin {
		return &poolTwin{turn: api.NewShared(h, struct{}{}, opts...)}
	})
	if r.Host() != nil {
		twin.turn.Update(func(*struct{}) { change(twin) })
		return
	}
	r.KernelUses(twin.turn, api.Updates)
	change(twin)
}

// noteForAnyKernel orders the kernels whose goroutines use the pool, since they may hand each other values.
func (p *Pool) noteForAnyKernel() {
	kernel, inKernel := running.KernelOf(nil)
	if !inKernel {
		return
	}
	kernel.DoOnce(running.Pool, unsafe.Pointer(p), func(r *running.Run) {
		p.inTurn(r, func(twin *poolTwin) {
			r.After(twin.ofGoroutines)
			twin.ofGoroutines = r.Mark()
		})
	})
}

// Put is Pool.Put.
func (p *Pool) Put(value any) {
	r, _ := running.Thread()
	switch {
	case r == nil:
		p.noteForAnyKernel()
		running.Release(p)
		p.real.Put(value)
	case value != nil:
		p.inTurn(r, func(twin *poolTwin) { twin.values = append(twin.values, pooled{value, r.Mark()}) })
	}
}

// Get is Pool.Get.
func (p *Pool) Get() any {
	r, _ := running.Thread()
	var got pooled
	if r == nil {
		p.noteForAnyKernel()
		got.value = p.real.Get()
		running.Acquire(p)
	} else {
		p.inTurn(r, func(twin *poolTwin) {
			if last := len(twin.values) - 1; last >= 0 {
				got, twin.values = twin.values[last], twin.values[:last]
			}
		})
		r.After(got.put)
	}
	if got.value == nil && p.New != nil {
		return p.New()
	}
	return got.value
}

// A Map is a sync.Map. The real one holds its contents in a simulation too.
type Map struct{ real sync.Map }

// A mapTwin orders each write before the reads that see it.
type mapTwin struct {
	turn    *api.Shared[struct{}]
	written map[any]api.Mark // by key
	cleared api.Mark
}

func (m *Map) twin(r *running.Run) *mapTwin {
	noteUse(m, "a sync.Map")
	return running.Twin(r, running.Map, unsafe.Pointer(m), func(h *api.Host, opts ...api.Option) *mapTwin {
		return &mapTwin{turn: api.NewShared(h, struct{}{}, opts...), written: map[any]api.Mark{}}
	})
}

func (t *mapTwin) latest(key any) api.Mark {
	mark, known := t.written[key]
	if !known {
		return t.cleared
	}
	return mark
}

// begin comes before each operation. It returns the twin to a thread or a kernel, and nil to any other caller.
func (m *Map) begin(use api.Use) (*running.Run, *mapTwin) {
	r, h := running.Thread()
	if r == nil {
		m.noteForAnyKernel()
		return nil, nil
	}
	twin := m.twin(r)
	switch {
	case h == nil:
		r.KernelUses(twin.turn, use)
	case use == api.Loads:
		twin.turn.Load()
	default:
		twin.turn.Update(func(*struct{}) {})
	}
	return r, twin
}

// noteForAnyKernel takes a kernel's goroutines to read and write every key.
func (m *Map) noteForAnyKernel() {
	kernel, inKernel := running.KernelOf(nil)
	if !inKernel {
		return
	}
	kernel.DoOnce(running.Map, unsafe.Pointer(m), func(r *running.Run) {
		_, twin := m.begin(api.Updates)
		all := twin.cleared
		for _, mark := range twin.written {
			all = all.Join(mark)
		}
		r.After(all)
		twin.writeAll(r)
	})
}

func (t *mapTwin) writeAll(r *running.Run) {
	clear(t.written)
	t.cleared = r.Mark()
}

// change does an operation, which reports whether it wrote. Reads says whether it looks at the key first.
func (m *Map) change(key any, reads bool, operation func() (wrote bool)) {
	r, twin := m.begin(api.Updates)
	if r == nil {
		running.Release(m)
		operation()
		running.Acquire(m)
		return
	}
	if reads {
		r.After(twin.latest(key))
	}
	if operation() {
		r.Keys.Target = unsafe.Pointer(m)
		r.Keys.Inserted(key)
		twin.written[key] = r.Mark()
	}
}

// Load is Map.Load.
func (m *Map) Load(key any) (value any, ok bool) {
	r, twin := m.begin(api.Loads)
	if r == nil {
		defer running.Acquire(m)
	} else {
		r.After(twin.latest(key))
	}
	return m.real.Load(key)
}

// Store is Map.Store.
func (m *Map) Store(key, value any) {
	m.change(key, false, func() bool {
		m.real.Store(key, value)
		return true
	})
}

// Delete is Map.Delete.
func (m *Map) Delete(key any) {
	m.change(key, false, func() bool {
		m.real.Delete(key)
		return true
	})
}

// LoadOrStore is Map.LoadOrStore.
func (m *Map) LoadOrStore(key, value any) (actual any, loaded bool) {
	m.change(key, true, func() bool {
		actual, loaded = m.real.LoadOrStore(key, value)
		return !loaded
	})
	return actual, loaded
}

// LoadAndDelete is Map.LoadAndDelete.
func (m *Map) LoadAndDelete(key any) (value any, loaded bool) {
	m.change(key, true, func() bool {
		value, loaded = m.real.LoadAndDelete(key)
		return true
	})
	return value, loaded
}

// Swap is Map.Swap.
func (m *Map) Swap(key, value any) (previous any, loaded bool) {
	m.change(key, true, func() bool {
		previous, loaded = m.real.Swap(key, value)
		return true
	})
	return previous, loaded
}

// CompareAndSwap is Map.CompareAndSwap.
func (m *Map) CompareAndSwap(key, old, value any) (swapped bool) {
	m.change(key, true, func() bool {
		swapped = m.real.CompareAndSwap(key, old, value)
		return swapped
	})
	return swapped
}

// CompareAndDelete is Map.CompareAndDelete.
func (m *Map) CompareAndDelete(key, old any) (deleted bool) {
	m.change(key, true, func() bool {
		deleted = m.real.CompareAndDelete(key, old)
		return deleted
	})
	return deleted
}

// Clear is Map.Clear.
func (m *Map) Clear() {
	r, twin := m.begin(api.Updates)
	running.Release(m)
	if r != nil {
		twin.writeAll(r)
	}
	m.real.Clear()
}

// Range is Map.Range.
func (m *Map) Range(f func(key, value any) bool) {
	r, _ := m.begin(api.Loads)
	if r == nil {
		m.real.Range(func(key, value any) bool {
			running.Acquire(m)
			return f(key, value)
		})
		return
	}
	var keys []any
	for key := range m.real.Range {
		keys = append(keys, key)
	}
	running.Arrange(r, unsafe.Pointer(m), keys, func(key any) any { return key })
	for _, key := range keys {
		value, ok := m.Load(key)
		if ok && !f(key, value) {
			return
		}
	}
}
