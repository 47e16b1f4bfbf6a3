package sync

import (
	"unsafe"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/gotest/internal/running"
)

// A kernel takes only the real lock. These order its sections with the others.

// An access is how a lock is held.
type access uint8

const (
	exclusive access = iota
	shared
)

func (a access) use() api.Use {
	if a == shared {
		return api.Loads
	}
	return api.Updates
}

// sectionEnds are the ends of a lock's sections so far, by access.
type sectionEnds [2]api.Mark

func (e *sectionEnds) add(r *running.Run, a access) {
	if a == shared {
		e[a] = r.Mark().Join(e[a])
	} else {
		e[a] = r.Mark()
	}
}

func (e *sectionEnds) follow(r *running.Run, a access) {
	r.After(e[exclusive])
	if a == exclusive {
		r.After(e[shared])
	}
}

// sections are those of one lock. Its twin orders the threads' among themselves.
type sections struct{ ofThreads, ofKernels sectionEnds }

// A lock is a Mutex or an RWMutex, as a kernel sees it.
type lock interface {
	address() unsafe.Pointer
	// state returns the twin, its sections, and whether a thread that is in one keeps out this access.
	state(r *running.Run, a access) (twin api.Usable, all *sections, busy bool)
}

// beforeRealLock is for a caller that is no thread. It reports false if a kernel
// would have to wait for a thread, which cannot move meanwhile.
func beforeRealLock(r *running.Run, l lock, a access) (free bool) {
	k, inKernel := running.KernelOf(r)
	switch {
	case !inKernel:
	case k.Itself:
		return enter(r, l, a)
	default:
		k.DoOnce(running.Mutex, l.address(), func(r *running.Run) {
			enter(r, l, exclusive)
			beforeRealUnlock(r, l, exclusive)
		})
	}
	return true
}

func enter(r *running.Run, l lock, a access) (free bool) {
	twin, all, busy := l.state(r, a)
	r.KernelUses(twin, a.use())
	if !busy {
		all.ofThreads.follow(r, a)
		all.ofKernels.follow(r, a)
	}
	return !busy
}

// beforeRealWait is beforeRealLock for a caller that is going to wait for the lock.
func beforeRealWait(r *running.Run, l lock, a access) {
	if !beforeRealLock(r, l, a) {
		r.RefuseWait("Lock", "a goroutine holds this mutex while it makes other calls")
	}
}

func beforeRealUnlock(r *running.Run, l lock, a access) {
	if r != nil {
		_, all, _ := l.state(r, a)
		all.ofKernels.add(r, a)
	}
}

func (m *Mutex) address() unsafe.Pointer { return unsafe.Pointer(m) }

func (m *Mutex) state(r *running.Run, _ access) (api.Usable, *sections, bool) {
	twin := m.twin(r)
	return twin.Mutex, &twin.sections, twin.held
}

func (m *RWMutex) address() unsafe.Pointer { return unsafe.Pointer(m) }

func (m *RWMutex) state(r *running.Run, a access) (api.Usable, *sections, bool) {
	twin := m.twin(r)
	return twin.RWMutex, &twin.sections, twin.writing || a == exclusive && twin.readers > 0
}
