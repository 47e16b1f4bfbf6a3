//go:build linux

package driver

import "github.com/streamsim/streamsim/api"

// A hostObject is a lock, an atomic or a semaphore of the program's. Its key is usually its address.
type hostObject struct {
	scheduledObject
	flagStores
	released api.Mark   // what an acquire follows
	isFlag   bool       // the runtime has been told that kernels can observe it
	posts    []api.Mark // of a semaphore, those that no wait has taken, oldest first
}

// fences is what a thread's fences have to do with its relaxed operations.
type fences struct {
	released api.Mark // its latest release fence, which its later writes publish
	observed api.Mark // what its relaxed reads have seen, which its next acquire fence follows
}

// allFences is the one key through which fences order each other while a version 1 token replays.
const allFences = 0

// An AtomicKind says what an atomic operation did.
type AtomicKind int

// The kinds of atomic operation. An exchange that fails is a load.
const (
	Load AtomicKind = iota
	Store
	Update
)

func (s *Session) hostObject(key uintptr) *hostObject {
	object, ok := s.hostObjects.Get(key)
	if !ok {
		object = new(hostObject)
		s.hostObjects.Set(key, object)
	}
	return object
}

func (t *Thread) release(key uintptr) {
	object := t.session.hostObject(key)
	object.released = object.released.Join(t.host.Mark())
	t.publishToKernels(key, object.released)
}

func (t *Thread) acquire(key uintptr) {
	t.host.After(t.publishedByKernels(key))
	if object, ok := t.session.hostObjects.Get(key); ok {
		t.host.After(object.released)
	}
}

// Release publishes the thread's past through a host object, such as a mutex.
func (t *Thread) Release(key uintptr) { t.do(func() { t.release(key) }) }

// Acquire orders the thread after all that has been released through a host object.
func (t *Thread) Acquire(key uintptr) { t.do(func() { t.acquire(key) }) }

// DropOrder forgets what has been released through a host object, whose key is to serve another.
func (t *Thread) DropOrder(key uintptr) {
	if !t.session.oldToken {
		t.do(func() { t.session.hostObjects.Delete(key) })
	}
}

// Atomic follows an atomic operation. The operations on one key must come in the order in which they took effect.
func (t *Thread) Atomic(key uintptr, kind AtomicKind, releases, acquires bool) {
	t.do(func() {
		if t.session.oldToken {
			t.orderAsVersion1(key, kind != Load && releases, acquires)
			return
		}
		object, known := t.session.hostObjects.Get(key)
		if known && kind != Store {
			t.observe(object.released, acquires)
		}
		if kind != Store {
			t.observe(t.publishedByKernels(key), acquires)
		}
		if kind == Load {
			return
		}

		published := t.fences.released
		if releases {
			published = t.host.Mark()
		}
		object = t.session.hostObject(key)
		if kind == Update { // An update continues the release sequence, and a store ends it.
			published = published.Join(object.released)
		}
		object.released = published
		t.publishToKernels(key, published)
	})
}

// observe follows an atomic read of a value, with which something was released.
func (t *Thread) observe(released api.Mark, acquires bool) {
	if acquires {
		t.host.After(released)
	} else {
		t.fences.observed = t.fences.observed.Join(released)
	}
}

// Fence follows std::atomic_thread_fence, which orders only through the thread's atomic operations.
func (t *Thread) Fence(releases, acquires, sequential bool) {
	t.do(func() {
		if t.session.oldToken {
			t.orderAsVersion1(allFences, releases, acquires)
		}
		if acquires {
			t.host.After(t.fences.observed)
		}
		if releases {
			t.fences.released = t.host.Mark()
		}
		if sequential {
			t.noteSequentialFence()
		}
	})
}

// orderAsVersion1 treats an atomic as a lock, and every fence as an operation on one more.
func (t *Thread) orderAsVersion1(key uintptr, releases, acquires bool) {
	if releases {
		t.release(key)
	}
	if acquires {
		t.acquire(key)
		t.acquire(allFences)
	} else if object, ok := t.session.hostObjects.Get(key); ok {
		t.fences.observed = object.released
	}
}

// Post follows a semaphore's post.
func (t *Thread) Post(key uintptr) {
	t.do(func() {
		if t.session.oldToken {
			t.release(key)
			return
		}
		object := t.session.hostObject(key)
		object.posts = append(object.posts, t.host.Mark())
	})
}

// Take follows a wait that has left so many units in a semaphore. Units go oldest
// first, and so those that the semaphore began with, which order nothing, before any post's.
func (t *Thread) Take(key uintptr, left int) {
	t.do(func() {
		object := t.session.hostObject(key)
		t.host.After(object.released)
		if len(object.posts) > left {
			t.host.After(object.posts[0])
			object.posts = object.posts[1:]
		}
	})
}

// dropOrderIn forgets the host objects in some memory.
func (s *Session) dropOrderIn(span Span) {
	var stale []uintptr
	s.hostObjects.Ascend(span.Begin, func(key uintptr, _ *hostObject) bool {
		if key < span.End {
			stale = append(stale, key)
		}
		return key < span.End
	})
	for _, key := range stale {
		s.hostObjects.Delete(key)
	}
}
