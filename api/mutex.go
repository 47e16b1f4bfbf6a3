package api

import (
	"time"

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
	// unchecked is the holder of an unordered mutex, which guards Go memory without ordering it.
	unchecked *Host

	unlocks changes
	polls   lockPolls
	waits   lockWaits

	visitor contender
	visits  []*actors.Point // the unlocks of the sections that commute, since the latest that does not
	tried   bool
}

// pollingRepeats is how often in a row a thread takes a mutex before its locks count as polls.
const pollingRepeats = 4

// The parts of a mutex, for the search.
const (
	mutexQueue = iota
	mutexState
	mutexVariables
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
	if m.edge == trace.EdgeHost && !m.unowned && m.run.readsSource() && m.visit(h, programCounter()) {
		return
	}
	if m.lockInWait(h) {
		return
	}
	m.polls.lock(h, &m.object)
	m.take(h)
}

// take asks for the mutex in the current step, and waits for its turn.
func (m *Mutex) take(h *Host) {
	w := m.run.w
	previous, mine := m.latest, w.NewPoint((*mutexHolder)(m))
	visits := m.visits
	m.latest, m.visits = mine, nil
	m.awaitTurn(h, previous, visits...)
	w.Journal.Touch(m.id+mutexState, true)
	m.held, m.holder = mine, h.thread
	if m.edge == trace.EdgeHeld {
		m.unchecked = h
		h.unchecked++
	}
}

// awaitTurn waits for an unlock, which may be nil, and for the ends of some visits.
func (m *Mutex) awaitTurn(h *Host, unlock *actors.Point, visits ...*actors.Point) {
	switch {
	case unlock == nil:
		h.await(trace.OpLock, m.edge, visits...)
	case len(visits) == 0:
		h.await(trace.OpLock, m.edge, unlock)
	default:
		h.await(trace.OpLock, m.edge, append(visits, unlock)...)
	}
}

func (m *Mutex) attempt(h *Host) attempt {
	m.tried = true
	m.checkVisits()
	return attempt{&m.object, "mutex", &m.unlocks, func() bool {
		free := m.latest == nil || m.latest.Reached()
		m.run.w.Journal.Touch(m.id+mutexState, false)
		m.run.w.Journal.Touch(m.id+mutexQueue, free)
		if free {
			m.take(h)
		}
		return free
	}}
}

// TryLock is Lock if that would not block, and reports whether it would not. A failure orders nothing.
func (m *Mutex) TryLock() bool {
	h := m.owner().enter("Mutex.TryLock")
	defer h.leave()
	return m.attempt(h).once(h)
}

// LockWithin is Lock with a time limit, and reports whether it has the mutex.
func (m *Mutex) LockWithin(limit time.Duration) bool {
	h := m.owner().enter("Mutex.LockWithin")
	defer h.leave()
	return m.attempt(h).within(h, trace.OpLock, limit)
}

// lockPolls notices a thread that keeps taking a mutex. It may be polling what the
// mutex guards, which only another can change.
type lockPolls struct {
	asker      *Host // the latest to ask
	repeats    int   // how often in a row it has asked before
	handovers  changes
	everPolled bool
	inKernel   kernelUses
}

// lock takes the step in which a thread asks for a mutex. That counts as a poll
// once the thread has repeated it with no other in between.
func (p *lockPolls) lock(h *Host, mutex *object) {
	w := mutex.run.w
	if !w.Polling.PollsLocks() {
		mutex.step(h, trace.OpLock, mutexQueue)
		return
	}
	h.beforePoll(mutex.id)
	mutex.step(h, trace.OpLock, mutexQueue)
	p.repeats++
	if p.asker != h {
		p.asker, p.repeats = h, 0
		p.handovers.happen(w)
	}
	if p.repeats >= pollingRepeats || w.Polling.Polled(mutex.id) {
		p.everPolled = true
		h.pollFailed(mutex, "mutex", &p.handovers)
	}
}

// Unlock lets the next thread have the mutex. It is misuse if the mutex is not locked.
func (m *Mutex) Unlock() error {
	const call = "Mutex.Unlock"
	h := m.owner().enter(call)
	defer h.leave()
	if h.isVisiting(m) {
		m.endVisit(h, programCounter())
		return nil
	}
	m.step(h, trace.OpUnlock, mutexState)
	if m.held == nil {
		return h.reject(call, "", ErrIllegalState, "%s is not locked", title("mutex", m.info))
	}
	m.run.w.Reach(m.held)
	m.held = nil
	if m.unchecked != nil {
		m.unchecked.unchecked--
	}
	m.unlocks.happen(m.run.w)
	m.waits.endSection(m.run.w, h)
	return nil
}
