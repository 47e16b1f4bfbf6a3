package api

import (
	"runtime"

	"github.com/petermattis/goid"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler/spans"
)

// Changes that tell their threads nothing, such as adds to a counter, have the same
// effect in any order. Under [actors.Rules.Commuting] they neither conflict nor order
// one another. That only takes order away, so it hides no race.

// A contender is the latest agent to have made such a change to one object.
type contender struct{ latest *actors.Agent }

// commutes notes such a change, and reports whether the rule is on.
func (c *contender) commutes(w *actors.World) bool {
	if c.latest != nil && c.latest != w.Caller() {
		w.Shortcuts.Commuting.Applies = true
	}
	c.latest = w.Caller()
	return w.Commuting
}

// readsSource reports whether a shortcut could come of reading the source of a call. Any goroutine may ask.
func (r *run) readsSource() bool {
	return r != nil && r.hasSource && !r.ended && r.current.goroutine == goid.Get() && r.current.thread.Site == nil
}

// programCounter identifies the call that the program is making to its caller.
func programCounter() uintptr {
	var counters [1]uintptr
	runtime.Callers(3, counters[:])
	return counters[0]
}

// A visit is a thread's time in a section that commutes. It lasts for one step, so it need not keep others out.
type visit struct {
	mutex  *Mutex
	lock   uintptr
	steps  int // of the thread, once it had the lock
	unlock *actors.Point
}

// visit is Lock for a section that commutes, and reports whether this is one.
// It waits only for the ordinary sections before it.
func (m *Mutex) visit(h *Host, lock uintptr) bool {
	w := m.run.w
	section := w.Source.SectionAt(lock)
	if section == nil || !m.visitor.commutes(w) {
		return false
	}
	m.checkVisits()
	h.step(trace.OpLock)
	w.Journal.About(nil, nil, m.info)
	m.interruptPolling(h)
	v := &visit{mutex: m, lock: lock, steps: h.steps, unlock: w.NewPoint(awaited{"mutex", &m.object})}
	m.visits = append(m.visits, v.unlock)
	m.awaitTurn(h, m.latest)
	m.touchVariables(section.Adds, false)
	m.touchVariables(section.Stores, true)
	h.more().visit = v
	m.run.more().visitors++
	return true
}

// checkVisits gives up the shortcut for a mutex that is also tried, since a try can see a visit.
// So it does for one with a lock wait, since a visit wakes no such loop.
func (m *Mutex) checkVisits() {
	if (m.tried || m.waits.used) && m.visitor.latest != nil && m.run.w.Commuting {
		m.run.breakCommuting()
	}
}

func (r *run) breakCommuting() {
	r.w.Shortcuts.Commuting = actors.Shortcut{Applies: true, Unsafe: true}
}

// interruptPolling ends another thread's run of locks. If that thread may be parked,
// it matters who is the first to wake it, so this visit then conflicts with others.
func (m *Mutex) interruptPolling(h *Host) {
	w, polls := m.run.w, &m.polls
	w.Journal.Touch(m.id+mutexQueue, polls.asker != h && polls.handovers.next != nil)
	if polls.everPolled {
		w.Journal.Varies()
	}
	if polls.asker != h && polls.asker != nil {
		polls.asker, polls.repeats = nil, 0
		polls.handovers.happen(w)
	}
}

// touchVariables notes the Go variables that a visit changes. Nothing reads them
// in a visit, so adds can count as reads: they conflict only with stores.
func (m *Mutex) touchVariables(names []string, store bool) {
	for _, name := range names {
		lo, hi := int64(0), int64(spans.End)
		if name != "" {
			lo = pieceOf(actors.HashName(name))
			hi = lo + 1
		}
		m.run.w.Journal.TouchPart(m.id+mutexVariables, lo, hi, store)
	}
}

// endVisit is Unlock for a visit. It checks that the program has run as its source reads.
func (m *Mutex) endVisit(h *Host, unlock uintptr) {
	w, v := m.run.w, h.rare.visit
	if h.steps != v.steps || !w.Source.SameFunction(v.lock, unlock) {
		m.run.breakCommuting()
	}
	h.step(trace.OpUnlock)
	w.Journal.About(nil, nil, m.info)
	w.Reach(v.unlock)
	h.rare.visit = nil
	m.run.rare.visitors--
}

func (h *Host) isVisiting(m *Mutex) bool {
	return h.rare != nil && h.rare.visit != nil && h.rare.visit.mutex == m
}
