package api

import (
	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// An object is what the host's mutexes, flags, channels and variables have in
// common. Making one takes no step.
//
// None of them ever disables a thread that was enabled, which the search relies
// on: a thread that must wait first takes a ticket, and waits for that alone.
type object struct {
	run  *run
	id   uint64
	info *actors.Info
}

func newObject(h *Host, call string, opts []Option, allowed optionFlags) (object, optionFlags) {
	h = h.owner().enter(call)
	defer h.leave()
	w, o := h.run.w, h.parse(opts)
	_ = h.accept(call, o.given, allowed)
	return object{h.run, w.NewID(), w.Journal.Describe(trace.Object{Kind: trace.Sync, Name: o.name})}, o.given
}

// step starts a call on the object, which changes the given part of it.
func (o *object) step(h *Host, op trace.Op, part uint64) {
	h.step(op)
	o.run.w.Journal.Touch(o.id+part, true)
	o.run.w.Journal.About(nil, nil, o.info)
}

// awaited is a cause with no thread to blame.
type awaited struct {
	what string
	*object
}

func (a awaited) Blame() (string, *actors.Agent) { return title(a.what, a.info), nil }

// A Mutex is a host mutex. An unlock is ordered before the next lock.
type Mutex struct {
	object
	edge   trace.EdgeKind
	latest *actors.Point // the unlock of the latest thread to ask
	held   *actors.Point // the unlock of the holder
	holder *actors.Thread
}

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
	m.step(h, trace.OpLock, mutexQueue)
	previous, mine := m.latest, w.NewPoint((*mutexHolder)(m))
	if m.latest = mine; previous == nil {
		h.await(trace.OpLock, m.edge)
	} else {
		h.await(trace.OpLock, m.edge, previous)
	}
	w.Journal.Touch(m.id+mutexState, true)
	m.held, m.holder = mine, h.thread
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

// A Flag is a one-shot signal between host threads.
type Flag struct {
	object
	raised    *actors.Point
	signalled bool
}

// NewFlag returns a flag that has not been signalled. It takes [Named].
func NewFlag(h *Host, opts ...Option) *Flag {
	o, _ := newObject(h, "NewFlag", opts, optNamed)
	return &Flag{object: o}
}

func (f *Flag) enter(call string) *Host {
	if f == nil {
		f = new(Flag)
	}
	h := f.run.enter(call)
	if f.raised == nil {
		f.raised = f.run.w.NewPoint(awaited{"a signal of flag", &f.object})
	}
	return h
}

// Signal raises the flag. Only the first signal counts, and orders.
func (f *Flag) Signal() {
	h := f.enter("Flag.Signal")
	defer h.leave()
	if f.step(h, trace.OpSignal, 0); !f.signalled {
		f.signalled = true
		f.run.w.Reach(f.raised)
	}
}

// Await blocks until the flag is raised, and orders the thread after its signal.
func (f *Flag) Await() {
	h := f.enter("Flag.Await")
	defer h.leave()
	h.step(trace.OpAwait)
	f.run.w.Journal.About(nil, nil, f.info)
	h.await(trace.OpAwait, trace.EdgeHost, f.raised)
}
