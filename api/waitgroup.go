package api

import (
	"slices"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A WaitGroup waits for a count of tasks to reach zero, as Go's does. Each Done
// is ordered before the Wait that it lets return.
//
// Used in the usual way, it gives the search nothing to reorder. An Add conflicts
// only with a Wait, and a Done with nothing, unless their order could decide
// whether a wait ends or the count goes below zero.
type WaitGroup struct {
	object
	count    int
	dones    []*actors.Point
	waiters  []*actors.Point
	returns  []*actors.Point // of the waits that an Add may not yet be ordered after
	coverage coverage
}

// The parts of a wait group, for the search.
const (
	groupAdds = iota
	groupDones
)

// NewWaitGroup returns a wait group whose count is zero. It takes [Named].
func NewWaitGroup(h *Host, opts ...Option) *WaitGroup {
	o, _ := newObject(h, "NewWaitGroup", opts, optNamed)
	return &WaitGroup{object: o}
}

func (g *WaitGroup) owner() *run {
	if g == nil {
		return nil
	}
	return g.run
}

// Add changes the count. It is misuse to take it below zero, or to raise it from
// zero while another thread may be in Wait, which could then miss the task.
func (g *WaitGroup) Add(n int) error { return g.add("WaitGroup.Add", n) }

// Done takes one from the count.
func (g *WaitGroup) Done() error { return g.add("WaitGroup.Done", -1) }

func (g *WaitGroup) add(call string, n int) error {
	h := g.owner().enter(call)
	defer h.leave()
	w := g.run.w
	if n >= 0 {
		h.step(trace.OpStore)
		w.Journal.About(nil, nil, g.info)
		return g.raise(h, n)
	}
	g.look(h, trace.OpSignal, groupDones)
	if !g.lower(-n) {
		return h.reject(call, "", ErrIllegalState, "the count of %s would be negative", title("wait group", g.info))
	}
	return nil
}

// lower takes n from the count in the current step, and reports false if there are not that many.
func (g *WaitGroup) lower(n int) bool {
	w := g.run.w
	if w.Log != nil && !g.coverage.cover(w.Caller().Now, n) {
		w.Journal.Varies()
		w.Journal.Touch(g.id+groupAdds, true)
		w.Journal.Touch(g.id+groupDones, true)
	}
	if g.count < n {
		return false
	}
	g.count -= n
	g.dones = append(g.dones, g.run.now())
	if g.count == 0 {
		for _, waiter := range g.waiters {
			w.Reach(waiter)
		}
		g.waiters = nil
	}
	return true
}

func (g *WaitGroup) raise(h *Host, n int) (err error) {
	w := g.run.w
	g.touchOwnPart(groupAdds, uint64(h.thread.ID))
	if slices.ContainsFunc(g.returns, func(p *actors.Point) bool { return !h.thread.Behind(p) }) {
		w.Journal.Varies()
		w.Journal.Touch(g.id+groupAdds, true)
		w.Journal.Touch(g.id+groupDones, true)
		if g.count == 0 && n > 0 && !w.Live {
			err = h.reject("WaitGroup.Add", "", ErrIllegalState,
				"the count of %s is zero, and nothing orders this call before or after a Wait", title("wait group", g.info))
		}
	} else if len(g.returns) > 0 && g.count == 0 && n > 0 {
		// The group is used again, and whoever waits for this task follows the earlier ones through it.
		g.dones = slices.DeleteFunc(g.dones, h.thread.Behind)
	}
	if w.Live {
		g.returns = g.returns[:min(len(g.returns), 1)]
	}
	if w.Log != nil {
		g.coverage.add(g.run.now(), n)
	}
	g.count += n
	return err
}

// Wait blocks until the count is zero.
func (g *WaitGroup) Wait() {
	h := g.owner().enter("WaitGroup.Wait")
	defer h.leave()
	w := g.run.w
	g.look(h, trace.OpAwait, groupAdds)
	returned := w.NewPoint(nil)
	g.returns = append(g.returns, returned)

	if g.count == 0 {
		h.await(trace.OpAwait, trace.EdgeHost, g.dones...)
	} else {
		zero := w.NewPoint(awaited{"a Done of wait group", &g.object})
		g.waiters = append(g.waiters, zero)
		h.thread.Awaits = actors.Tasks
		h.await(trace.OpAwait, trace.EdgeHost, zero)
		h.thread.Awaits = actors.Work
		for _, done := range g.dones {
			if done.Mark().Steps < zero.Mark().Steps {
				w.Follow(done)
			}
		}
	}
	w.Reach(returned)
}

// A coverage matches each Done with a unit of an Add that is ordered before it. While
// it can, no schedule takes the count below zero. Only a search needs to know.
type coverage struct {
	adds   []*addition
	search int
	failed bool // so any later Done may be the one too many
}

type addition struct {
	at       *actors.Point
	free     int
	takers   []*actors.Mark
	searched int // the latest search that has been here
}

func (c *coverage) add(at *actors.Point, units int) {
	c.adds = append(c.adds, &addition{at: at, free: units})
}

func (c *coverage) cover(done actors.Mark, units int) bool {
	for ; units > 0 && !c.failed; units-- {
		c.search++
		c.failed = !c.match(&done)
	}
	return !c.failed
}

// match finds a unit for a Done, if need be by finding another for one that has it.
// So whether all can be matched does not depend on the order in which they came.
func (c *coverage) match(done *actors.Mark) bool {
	for _, a := range slices.Backward(c.adds) {
		if a.free > 0 && a.at.HappensBefore(&done.Clock) {
			a.free--
			a.takers = append(a.takers, done)
			return true
		}
	}
	for _, a := range c.adds {
		if a.searched == c.search || !a.at.HappensBefore(&done.Clock) {
			continue
		}
		a.searched = c.search
		for i, taker := range a.takers {
			if c.match(taker) {
				a.takers[i] = done
				return true
			}
		}
	}
	return false
}
