// Package sync stands in for the standard one. Each type holds a real one, which
// serves every caller but a simulated thread. That uses a twin from api.
package sync

import (
	"sync"
	"unsafe"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/gotest/internal/lang"
	"github.com/streamsim/streamsim/sim/gotest/internal/running"
)

// A simulated thread takes the real lock too, once it has the twin. The lock may be
// a global one, which guards its data against parallel tests and other workers. It
// lets go of the real one first, since the next thread may move before the twin's Unlock returns.

// noteUse comes before each operation on an object, which so races with a goroutine that overwrites it.
func noteUse[T any](object *T, name string) { lang.Read((*byte)(unsafe.Pointer(object)), name) }

// A Mutex is a sync.Mutex.
type Mutex struct{ real sync.Mutex }

type mutexTwin struct {
	*api.Mutex
	sections
	real *sync.Mutex
	held bool
}

func (t *mutexTwin) takeReal(r *running.Run) bool {
	t.ofKernels.follow(r, exclusive)
	if !t.held {
		t.real.Lock()
		t.held = true
	}
	return true
}

func (t *mutexTwin) leaveReal() {
	if t.held {
		t.held = false
		t.real.Unlock()
	}
}

func (m *Mutex) twin(r *running.Run) *mutexTwin {
	noteUse(m, "a sync.Mutex")
	return running.Twin(r, running.Mutex, unsafe.Pointer(m), func(h *api.Host, opts ...api.Option) *mutexTwin {
		twin := &mutexTwin{Mutex: api.NewMutex(h, opts...), real: &m.real}
		r.Defer(twin.leaveReal)
		return twin
	})
}

// Lock is Mutex.Lock.
func (m *Mutex) Lock() {
	r, h := running.Thread()
	if h != nil {
		twin := m.twin(r)
		twin.Lock()
		twin.takeReal(r)
		return
	}
	beforeRealWait(r, m, exclusive)
	m.real.Lock()
	running.Acquire(m)
}

// TryLock is Mutex.TryLock.
func (m *Mutex) TryLock() bool {
	r, h := running.Thread()
	if h == nil {
		return beforeRealLock(r, m, exclusive) && tookReal(m, m.real.TryLock())
	}
	twin := m.twin(r)
	return twin.TryLock() && twin.takeReal(r)
}

// tookReal follows an attempt at a real lock.
func tookReal[T any](lock *T, taken bool) bool {
	if taken {
		running.Acquire(lock)
	}
	return taken
}

// Unlock is Mutex.Unlock. What Go makes a fatal error is misuse on a simulated thread.
func (m *Mutex) Unlock() {
	r, h := running.Thread()
	if h == nil {
		beforeRealUnlock(r, m, exclusive)
		running.Release(m)
		m.real.Unlock()
		return
	}
	twin := m.twin(r)
	twin.ofThreads.add(r, exclusive)
	twin.leaveReal()
	_ = twin.Unlock()
}

// An RWMutex is a sync.RWMutex.
type RWMutex struct{ real sync.RWMutex }

type rwMutexTwin struct {
	*api.RWMutex
	sections
	real    *sync.RWMutex
	writing bool
	readers int // who share one real read lock, so that a real writer cannot come between them
}

func (m *RWMutex) twin(r *running.Run) *rwMutexTwin {
	noteUse(m, "a sync.RWMutex")
	return running.Twin(r, running.RWMutex, unsafe.Pointer(m), func(h *api.Host, opts ...api.Option) *rwMutexTwin {
		twin := &rwMutexTwin{RWMutex: api.NewRWMutex(h, opts...), real: &m.real}
		r.Defer(twin.leaveReal)
		return twin
	})
}

func (t *rwMutexTwin) leaveReal() {
	if t.writing {
		t.real.Unlock()
	} else if t.readers > 0 {
		t.real.RUnlock()
	}
	t.writing, t.readers = false, 0
}

func (t *rwMutexTwin) write(r *running.Run) bool {
	t.ofKernels.follow(r, exclusive)
	t.leaveReal()
	t.real.Lock()
	t.writing = true
	return true
}

func (t *rwMutexTwin) read(r *running.Run) bool {
	t.ofKernels.follow(r, shared)
	if t.readers == 0 {
		t.leaveReal()
		t.real.RLock()
	}
	t.readers++
	return true
}

// readUnlocks is the key, for a live run, of the readers' unlocks. Only writers follow those.
func (m *RWMutex) readUnlocks() *byte { return (*byte)(unsafe.Add(unsafe.Pointer(m), 1)) }

// Lock is RWMutex.Lock.
func (m *RWMutex) Lock() {
	r, h := running.Thread()
	if h == nil {
		beforeRealWait(r, m, exclusive)
		m.real.Lock()
		running.Acquire(m)
		running.Acquire(m.readUnlocks())
		return
	}
	twin := m.twin(r)
	twin.Lock()
	twin.write(r)
}

// TryLock is RWMutex.TryLock.
func (m *RWMutex) TryLock() bool {
	r, h := running.Thread()
	if h != nil {
		twin := m.twin(r)
		return twin.TryLock() && twin.write(r)
	}
	taken := beforeRealLock(r, m, exclusive) && tookReal(m, m.real.TryLock())
	if taken {
		running.Acquire(m.readUnlocks())
	}
	return taken
}

// Unlock is RWMutex.Unlock.
func (m *RWMutex) Unlock() {
	r, h := running.Thread()
	if h == nil {
		beforeRealUnlock(r, m, exclusive)
		running.Release(m)
		m.real.Unlock()
		return
	}
	twin := m.twin(r)
	twin.ofThreads.add(r, exclusive)
	twin.leaveReal()
	_ = twin.Unlock()
}

// RLock is RWMutex.RLock.
func (m *RWMutex) RLock() {
	r, h := running.Thread()
	if h == nil {
		beforeRealWait(r, m, shared)
		m.real.RLock()
		running.Acquire(m)
		return
	}
	twin := m.twin(r)
	twin.RLock()
	twin.read(r)
}

// TryRLock is RWMutex.TryRLock.
func (m *RWMutex) TryRLock() bool {
	r, h := running.Thread()
	if h == nil {
		return beforeRealLock(r, m, shared) && tookReal(m, m.real.TryRLock())
	}
	twin := m.twin(r)
	return twin.TryRLock() && twin.read(r)
}

// RUnlock is RWMutex.RUnlock.
func (m *RWMutex) RUnlock() {
	r, h := running.Thread()
	if h == nil {
		beforeRealUnlock(r, m, shared)
		running.Release(m.readUnlocks())
		m.real.RUnlock()
		return
	}
	twin := m.twin(r)
	twin.ofThreads.add(r, shared)
	if twin.readers > 1 {
		twin.readers--
	} else {
		twin.leaveReal()
	}
	_ = twin.RUnlock()
}

// RLocker is RWMutex.RLocker.
func (m *RWMutex) RLocker() sync.Locker { return (*readLocker)(m) }

type readLocker RWMutex

func (l *readLocker) Lock()   { (*RWMutex)(l).RLock() }
func (l *readLocker) Unlock() { (*RWMutex)(l).RUnlock() }
