package api

import (
	"cmp"
	"slices"
	"time"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// An RWMutex is held by one writer or by any number of readers. A writer's unlock
// is ordered before every later lock, and a reader's before a later writer's.
// Readers are not ordered among themselves, and do not conflict in the search.
//
// As in Go, a waiting writer holds back new readers, unless the mutex was made with [PreferReaders].
type RWMutex struct {
	object
	preferReaders bool

	latest  *hold   // of the latest writer to ask
	since   []*hold // of the readers that have asked after it
	writer  *hold   // that has the mutex
	readers []*hold // that have it

	unlocks changes
	writes  changes
	polls   lockPolls
	reads   map[*Host]int // by thread, since the latest writer asked
}

// A hold is one thread's turn at a mutex.
type hold struct {
	mutex    *RWMutex
	thread   *actors.Thread
	unlocked *actors.Point
}

func (o *hold) Blame() (string, *actors.Agent) {
	verb := " holds"
	if o.mutex.writer != o && !slices.Contains(o.mutex.readers, o) {
		verb = " has asked for first"
	}
	return title("mutex", o.mutex.info) + ", which " + title("thread", o.thread.Info) + verb, &o.thread.Agent
}

// NewRWMutex returns an unlocked read-write mutex. It takes [Named] and [PreferReaders].
func NewRWMutex(h *Host, opts ...Option) *RWMutex {
	o, given := newObject(h, "NewRWMutex", opts, optNamed|optPreferReaders)
	return &RWMutex{object: o, preferReaders: given&optPreferReaders != 0}
}

func (m *RWMutex) owner() *run {
	if m == nil {
		return nil
	}
	return m.run
}

func (m *RWMutex) newHold(h *Host) *hold {
	mine := &hold{mutex: m, thread: h.thread}
	mine.unlocked = m.run.w.NewPoint(mine)
	return mine
}

// ahead returns the unlocks that a new writer, or else a new reader, must wait for.
func (m *RWMutex) ahead(write bool) (unlocks []*actors.Point) {
	if m.latest != nil {
		unlocks = append(unlocks, m.latest.unlocked)
	}
	for i := 0; write && i < len(m.since); i++ {
		unlocks = append(unlocks, m.since[i].unlocked)
	}
	return unlocks
}

// take asks for the mutex in the current step, and waits for its turn.
func (m *RWMutex) take(h *Host, write bool) {
	w := m.run.w
	ahead, mine := m.ahead(write), m.newHold(h)
	w.Journal.Touch(m.id+mutexQueue, write)
	if write {
		m.latest, m.since, m.reads = mine, nil, nil
		m.writes.happen(w)
	} else {
		// A writer that follows this reader follows those that this reader does.
		m.since = slices.DeleteFunc(m.since, func(o *hold) bool { return o.thread == h.thread && h.thread.Behind(o.unlocked) })
		m.since = append(m.since, mine)
	}
	h.await(trace.OpLock, trace.EdgeHost, ahead...)
	w.Journal.Touch(m.id+mutexState, write)
	if write {
		m.writer = mine
	} else {
		m.readers = append(m.readers, mine)
	}
}

func (m *RWMutex) attempt(h *Host, write bool) attempt {
	return attempt{&m.object, "mutex", &m.unlocks, func() bool {
		m.run.w.Journal.Touch(m.id+mutexQueue, write)
		m.run.w.Journal.Touch(m.id+mutexState, write)
		free := m.obstacle(write) == nil
		if free {
			m.take(h, write)
		}
		return free
	}}
}

// obstacle returns an unlock that a new writer or reader would have to wait for, or nil.
func (m *RWMutex) obstacle(write bool) (first *actors.Point) {
	if m.latest != nil && !m.latest.unlocked.Reached() {
		return m.latest.unlocked
	}
	var lowest scheduler.ID
	for _, o := range m.since {
		if write && !o.unlocked.Reached() && (first == nil || o.thread.ID < lowest) {
			first, lowest = o.unlocked, o.thread.ID
		}
	}
	return first
}

// Lock blocks until the calling thread holds the mutex as its writer.
func (m *RWMutex) Lock() {
	h := m.owner().enter("RWMutex.Lock")
	defer h.leave()
	if m.preferReaders {
		// The writer takes no ticket, which would hold readers back.
		for !m.attempt(h, true).step(h, trace.OpLock) {
			h.await(trace.OpLock, trace.EdgeHeld, m.obstacle(true))
		}
		return
	}
	m.polls.lock(h, &m.object)
	m.take(h, true)
}

// RLock blocks until the calling thread holds the mutex as a reader.
func (m *RWMutex) RLock() {
	h := m.owner().enter("RWMutex.RLock")
	defer h.leave()
	polling := &m.run.w.Polling
	handle := m.id + mutexState
	if polling.PollsLocks() {
		h.beforePoll(handle)
	}
	m.look(h, trace.OpLock, mutexQueue)
	if polling.PollsLocks() {
		if m.reads == nil {
			m.reads = map[*Host]int{}
		}
		m.reads[h]++
		if m.reads[h] > pollingRepeats || polling.Polled(handle) {
			polling.Loaded(handle, m.writes.point(&m.object, "mutex"))
		}
	}
	m.take(h, false)
}

// TryLock is Lock if that would not block, and reports whether it would not.
func (m *RWMutex) TryLock() bool { return m.try("RWMutex.TryLock", true) }

// TryRLock is RLock if that would not block, and reports whether it would not.
func (m *RWMutex) TryRLock() bool { return m.try("RWMutex.TryRLock", false) }

func (m *RWMutex) try(call string, write bool) bool {
	h := m.owner().enter(call)
	defer h.leave()
	return m.attempt(h, write).once(h)
}

// LockWithin is Lock with a time limit, and reports whether it has the mutex. It holds no reader back.
func (m *RWMutex) LockWithin(limit time.Duration) bool {
	return m.within("RWMutex.LockWithin", true, limit)
}

// RLockWithin is RLock with a time limit, and reports whether it has the mutex.
func (m *RWMutex) RLockWithin(limit time.Duration) bool {
	return m.within("RWMutex.RLockWithin", false, limit)
}

func (m *RWMutex) within(call string, write bool, limit time.Duration) bool {
	h := m.owner().enter(call)
	defer h.leave()
	return m.attempt(h, write).within(h, trace.OpLock, limit)
}

// Unlock ends the writer's hold. It is misuse if there is none.
func (m *RWMutex) Unlock() error {
	const call = "RWMutex.Unlock"
	h := m.owner().enter(call)
	defer h.leave()
	m.step(h, trace.OpUnlock, mutexState)
	if m.writer == nil {
		return h.reject(call, "", ErrIllegalState, "%s is not locked for writing", title("mutex", m.info))
	}
	m.run.w.Reach(m.writer.unlocked)
	m.writer = nil
	m.unlocks.happen(m.run.w)
	return nil
}

// RUnlock ends the calling thread's hold as a reader, or else another's. It is misuse if there is none.
func (m *RWMutex) RUnlock() error {
	const call = "RWMutex.RUnlock"
	h := m.owner().enter(call)
	defer h.leave()
	w := m.run.w
	m.look(h, trace.OpUnlock, mutexState)
	w.Journal.Varies()
	i := slices.IndexFunc(m.readers, func(o *hold) bool { return o.thread == h.thread })
	if i < 0 {
		w.Journal.Touch(m.id+mutexState, true)
		slices.SortStableFunc(m.readers, func(a, b *hold) int { return cmp.Compare(a.thread.ID, b.thread.ID) })
		i = 0
	}
	if len(m.readers) == 0 {
		return h.reject(call, "", ErrIllegalState, "%s is not locked for reading", title("mutex", m.info))
	}
	w.Reach(m.readers[i].unlocked)
	m.readers = slices.Delete(m.readers, i, i+1)
	m.unlocks.happen(w)
	return nil
}
