package api

import (
	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A Mutex is a host mutex. An unlock is ordered before the next lock.
type Mutex struct {
	object
	edge   trace.EdgeKind
	latest *actors.Point // the unlock of the latest thread to ask
	held   *actors.Point // the unlock of the holder
	holder *actors.Thread

	// A thread that keeps taking the mutex may be polling what it guards, which only another can change.
	asker     *Host         // the latest to ask
	repeats   int           // how often in a row it has asked before
	handovers uint64        // how often the asker has changed
	handover  *actors.Point // reached when it next does
}

// pollingRepeats is how often in a row a thread takes a mutex before its locks count as polls.
const pollingRepeats = 4

// The parts of a mutex, for the search.
const (
	mutexQueue = iota
	mutexState
)

// NewMutex returns an unlocked mutex. It takes [Named] and [Unordered].
func NewMutex(h *Host, opts ...Option) *Mutex {
	o, given := newObject(h, "NewMutex", opts, optNamed|optUnordered)
	if given&optUnordered != 0 {
		return &Mutex{object: o, edge: trace.EdgeHeld}
	}
	return &Mutex{object: o, edge: trace.EdgeHost}
}

func (m *Mutex) owner() *run {
	if m == nil {
		return nil
	}
	return m.run
}

type mutexHolder Mutex

func (m *mutexHolder) Blame() (string, *actors.Agent) {
	return title("mutex", m.info) + ", which " + title("thread", m.holder.Info) + " holds", &m.holder.Agent
}

// Lock blocks until the calling thread holds the mutex.
func (m *Mutex) Lock() {
	h := m.owner().enter("Mutex.Lock")
	defer h.leave()
	w := m.run.w
	mayPoll := w.Polling.PollsLocks()
	if mayPoll {
		h.beforePoll(m.id)
	}
	m.step(h, trace.OpLock, mutexQueue)
	if mayPoll {
		m.countPoll(h)
	}
	previous, mine := m.latest, w.NewPoint((*mutexHolder)(m))
	m.latest = mine
	if previous == nil {
		h.await(trace.OpLock, m.edge)
	} else {
		h.await(trace.OpLock, m.edge, previous)
	}
	w.Journal.Touch(m.id+mutexState, true)
	m.held, m.holder = mine, h.thread
}

// countPoll counts a lock as a poll, once the thread has repeated it with no other in between.
func (m *Mutex) countPoll(h *Host) {
	w := m.run.w
	m.repeats++
	if m.asker != h {
		m.asker, m.repeats = h, 0
		m.handovers++
		if m.handover != nil {
			w.Reach(m.handover)
			m.handover = nil
		}
	}
	if m.repeats < pollingRepeats && !w.Polling.Polled(m.id) {
		return
	}
	if m.handover == nil {
		m.handover = w.NewPoint(awaited{"mutex", &m.object})
		m.handover.Object = m.handovers
	}
	w.Polling.Loaded(m.id, m.handover)
}

// Unlock lets the next thread have the mutex. It is misuse if the mutex is not locked.
func (m *Mutex) Unlock() error {
	const call = "Mutex.Unlock"
	h := m.owner().enter(call)
	defer h.leave()
	m.step(h, trace.OpUnlock, mutexState)
	if m.held == nil {
		return h.reject(call, "", ErrIllegalState, "%s is not locked", title("mutex", m.info))
	}
	m.run.w.Reach(m.held)
	m.held = nil
	return nil
}
