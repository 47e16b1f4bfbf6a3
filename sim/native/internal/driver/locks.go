//go:build linux

package driver

import (
	"cmp"
	"time"

	"github.com/streamsim/streamsim/api"
)

// A scheduledObject is what the scheduler has at one key. Each part is made when it is first used.
type scheduledObject struct {
	word    *api.Word
	history atomicHistory
	mutex   *api.Mutex
	held    bool // the mutex
	shared  *api.RWMutex
	cond    *api.Cond
	resumes *api.Semaphore
	barrier *api.Barrier
	count   int // of the barrier
}

// part returns a part of an object. It belongs to no thread, since any may be the first to use it.
func part[T any](t *Thread, field **T, create func(*api.Host, ...api.Option) *T, options ...api.Option) *T {
	if *field == nil {
		*field = create(t.host, append(options, api.Unowned())...)
	}
	return *field
}

func (t *Thread) word(key uintptr) *api.Word {
	return part(t, &t.session.hostObject(key).word, api.NewWord)
}

func (t *Thread) rwMutex(key uintptr) *api.RWMutex {
	return part(t, &t.session.hostObject(key).shared, api.NewRWMutex, api.PreferReaders())
}

// Look is the step of an operation that only reads something that threads share.
func (from Caller) Look(key uintptr) {
	t, _ := from.step(false)
	t.word(key).Load()
}

// Change is the step of an operation that surely changes an atomic, a semaphore or the like.
func (from Caller) Change(key uintptr) {
	t, _ := from.step(true)
	t.word(key).Change()
}

// Attempt has the program try an operation on the object at a key, in a step, until it succeeds or the time is up.
func (from Caller) Attempt(key uintptr, limit Limit, attempt Attempt) api.Effect {
	t, s := from.step(false)
	effect := from.await(t.word(key), limit, func() api.Effect { return s.config.Process.Attempt(attempt) })
	if effect == api.Changed {
		t.beginTurn(true)
	}
	return effect
}

func (from Caller) await(word *api.Word, limit Limit, try func() api.Effect) (effect api.Effect) {
	t := from.Thread
	if limit == NoWait {
		return word.Try(try)
	}
	t.interrupt = word.Change
	defer func() { t.interrupt = nil }()
	tryUnlessCancelled := func() api.Effect {
		effect = try()
		if effect == api.Failed && t.cancelled {
			t.cancelled = false // The thread may have turned cancellation off, and must then be able to wait again.
			return api.Looked
		}
		return effect
	}
	if limit == Forever {
		word.Await(tryUnlessCancelled)
	} else {
		from.noteTimeout(word.AwaitWithin(tryUnlessCancelled, time.Duration(limit)))
	}
	return effect
}

// noteTimeout passes on whether a timed wait has succeeded.
func (from Caller) noteTimeout(succeeded bool) bool {
	s := from.Thread.session
	if !succeeded && s.scheduling.front.TimedOutEarly() {
		s.scheduling.timedOut = cmp.Or(s.scheduling.timedOut, s.modules.site(from.PC))
	}
	return succeeded
}

// A LockKind says how a lock is held.
type LockKind int

// The kinds.
const (
	Mutex LockKind = iota
	Reader
	Writer
)

// A mutex remembers whether it is held, since the program may unlock one that it took before the scheduler knew of it.
type mutex struct {
	*api.Mutex
	held *bool
}

func (t *Thread) mutex(key uintptr) mutex {
	object := t.session.hostObject(key)
	return mutex{part(t, &object.mutex, api.NewMutex), &object.held}
}

func (m mutex) Lock() {
	m.Mutex.Lock()
	m.note(true)
}

// note passes on whether the mutex was taken.
func (m mutex) note(taken bool) bool {
	*m.held = *m.held || taken
	return taken
}

func (m mutex) Unlock() error {
	if !*m.held {
		return nil
	}
	*m.held = false
	return m.Mutex.Unlock()
}

// Lock reports whether the thread has got the lock at a key.
func (from Caller) Lock(key uintptr, kind LockKind, limit Limit) bool {
	t, _ := from.step(false)
	if kind == Mutex {
		m := t.mutex(key)
		return m.note(from.take(limit, m.Mutex.Lock, m.TryLock, m.LockWithin))
	}
	m := t.rwMutex(key)
	if kind == Reader {
		return from.take(limit, m.RLock, m.TryRLock, m.RLockWithin)
	}
	return from.take(limit, m.Lock, m.TryLock, m.LockWithin)
}

func (from Caller) take(limit Limit, lock func(), try func() bool, within func(time.Duration) bool) bool {
	switch limit {
	case Forever:
		lock()
		return true
	case NoWait:
		return try()
	}
	return from.noteTimeout(within(time.Duration(limit)))
}

// Unlock undoes [Caller.Lock]. An unlock of a read-write lock that is not held is a finding.
func (from Caller) Unlock(key uintptr, kind LockKind) {
	t, _ := from.step(false)
	switch kind {
	case Mutex:
		_ = t.mutex(key).Unlock()
	case Reader:
		_ = t.rwMutex(key).RUnlock()
	case Writer:
		_ = t.rwMutex(key).Unlock()
	}
}

func (t *Thread) cond(key uintptr) *api.Cond {
	return part(t, &t.session.hostObject(key).cond, api.NewCond)
}

// A condLock is the mutex of a wait. Once that is unlocked, the thread is among the waiters, and can be woken.
type condLock struct {
	mutex
	waiter *Thread
	cond   *api.Cond
}

func (l condLock) Unlock() error {
	err := l.mutex.Unlock()
	if l.waiter.cancelled {
		l.waiter.cancelled = false
		l.cond.Broadcast()
	}
	l.waiter.interrupt = l.cond.Broadcast
	return err
}

// Wait waits for a condition, and reports whether it was signalled in time.
func (from Caller) Wait(key, mutexKey uintptr, limit Limit) bool {
	t, s := from.step(false)
	s.scheduling.maySeeSpurious = true
	if t.host.WakesSpuriously(from.PC) {
		return true
	}
	cond := t.cond(key)
	lock := condLock{t.mutex(mutexKey), t, cond}
	defer func() { t.interrupt = nil }()
	if limit == Forever {
		return cond.Wait(lock) == nil
	}
	signalled, _ := cond.WaitWithin(lock, time.Duration(limit)) // The unlock cannot fail.
	return from.noteTimeout(signalled)
}

// Signal wakes one of a condition's waiters, or all.
func (from Caller) Signal(key uintptr, all bool) {
	t, _ := from.step(true)
	if all {
		t.cond(key).Broadcast()
	} else {
		t.cond(key).SignalAny()
	}
}

func (t *Thread) resumes(key uintptr) *api.Semaphore {
	return part(t, &t.session.hostObject(key).resumes, func(h *api.Host, options ...api.Option) *api.Semaphore {
		return api.NewSemaphore(h, 0, options...)
	})
}

// Suspend waits for a call of [Caller.Resume] with the same key, which may have come already.
func (from Caller) Suspend(key uintptr) {
	t, _ := from.step(false)
	t.resumes(key).Wait()
}

// Resume ends one call of [Caller.Suspend].
func (from Caller) Resume(key uintptr) {
	t, _ := from.step(true)
	t.resumes(key).Post()
}

// Barrier waits until count threads have come to the barrier at a key. If the thread asks, it learns whether it came last.
func (from Caller) Barrier(key uintptr, count int, asks bool) (last bool) {
	t, s := from.step(true)
	object := s.hostObject(key)
	if object.count != count {
		object.barrier, object.count = nil, count
	}
	barrier := part(t, &object.barrier, func(h *api.Host, options ...api.Option) *api.Barrier {
		return api.NewBarrier(h, count, options...)
	})
	if asks {
		return barrier.WaitForLast()
	}
	barrier.Wait()
	return false
}
