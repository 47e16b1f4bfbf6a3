package agent

import (
	"sync/atomic"
	"time"

	"github.com/streamsim/streamsim/actors/internal/journal"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/scheduler/vclock"
)

// A Roster knows which agents can move and which one is moving, and it draws
// the happens-before edges between their steps. It chooses nothing.
type Roster struct {
	Journal *journal.Journal
	Enabled scheduler.Enabled
	// Mover is the agent of the current step.
	Mover *Agent
	// Host is the thread whose code is running, or has called into the step loop.
	Host *Agent
	// Turn is what the step loop has granted to the mover.
	Turn Turn
	// EndStep, if set, is called when a step is over and the next is about to begin.
	// The journal must then be observed.
	EndStep func()

	agents   int
	clocks   uint32
	namedIDs *idSource
	points   []Point // what is left of the latest slab
}

// A Turn is a run of steps that the strategy is sure to give to one agent. It
// ends early if another agent is enabled, or if the loop's attention is wanted.
type Turn struct {
	Steps     int
	Attention *atomic.Int32 // not zero when it is wanted
}

// Next counts off a step, and reports whether the turn has another.
func (t *Turn) Next() bool {
	t.Steps--
	return t.Steps > 0 && t.Attention.Load() == 0
}

// Reset empties the roster for another execution.
func (r *Roster) Reset(strategy scheduler.Strategy) {
	r.Enabled.Reset(strategy)
	r.Mover, r.agents, r.clocks, r.namedIDs, r.EndStep = nil, 0, 0, nil, nil
}

// Add makes a an agent of this execution. It is not yet enabled.
func (r *Roster) Add(a *Agent, self any, id scheduler.ID, kind scheduler.Kind) {
	a.ID, a.Kind, a.Owner, a.Self = id, kind, a, self
	a.index, a.ids.seed = r.agents, uint64(id)
	r.agents++
	r.clocks++
	a.Now = Mark{}
	a.Now.Clock.Claim(r.clocks)
}

// NewClock returns a clock with a slot of its own, ordered after nothing.
func (r *Roster) NewClock() vclock.Clock {
	r.clocks++
	return vclock.New(r.clocks)
}

// Enable says that a, which was not enabled, can take a step.
func (r *Roster) Enable(a *Agent) {
	r.Turn.Steps = 0
	r.Enabled.Add(&a.Entry)
}

// Disable says that a cannot take a step.
func (r *Roster) Disable(a *Agent) { r.Enabled.Remove(&a.Entry) }

// Begin starts a step of a. Origin is the call behind it, if the execution has detail.
func (r *Roster) Begin(a *Agent, op trace.Op, phase trace.Phase, origin *journal.Origin) {
	if r.Journal.Observed() {
		r.beginObserved(a, op, phase, origin)
		return
	}
	r.count(a, journal.CodeOf(op))
}

func (r *Roster) count(a *Agent, code uint64) {
	r.Mover, a.Now.Steps = a, r.Journal.Count(a.ID, code)
	a.Now.Clock.Tick()
}

func (r *Roster) beginObserved(a *Agent, op trace.Op, phase trace.Phase, origin *journal.Origin) {
	j, code := r.Journal, journal.CodeOf(op)
	if r.EndStep != nil {
		r.EndStep()
	}
	r.count(a, code)
	if j.Log != nil {
		j.BeginFootprint(a.ID, a.index, code)
	}
	if j.Detail {
		j.BeginDetail(a.Info, op, phase, origin, a.Now.Time)
	}
}

// Learn draws an edge from m to the step that a is taking.
func (r *Roster) Learn(a *Agent, m *Mark, kind trace.EdgeKind) {
	if kind != trace.EdgeHeld {
		a.Now.Clock.Join(&m.Clock)
	}
	a.Now.Time = max(a.Now.Time, m.Time)
	if r.Journal.Sink != nil && m.Steps > 0 {
		r.Journal.Edge(m.Steps-1, kind, a.Now.Time)
	}
}

// Follow is Learn, for an edge without which the step was not enabled.
func (r *Roster) Follow(a *Agent, m *Mark, kind trace.EdgeKind) {
	// Every item comes this way, so the usual case spares the call of Learn.
	if !r.Journal.Observed() && kind != trace.EdgeHeld {
		a.Now.Time = max(a.Now.Time, m.Time)
		a.Now.Clock.Join(&m.Clock)
		return
	}
	r.Learn(a, m, kind)
	if r.Journal.Log != nil && m.Steps > 0 {
		r.Journal.Log.After(m.Steps - 1)
	}
}

// FollowPoint is Follow for the moment at which p was reached.
func (r *Roster) FollowPoint(a *Agent, p *Point, kind trace.EdgeKind) { r.Follow(a, &p.mark, kind) }

// Spend makes the step that a is taking last for some virtual time.
func (r *Roster) Spend(a *Agent, cost time.Duration) {
	a.Now.Time += cost
	r.Journal.Ends(a.Now.Time)
}

// NewPoint cuts a point from a slab, since most points are made on the hot path.
func (r *Roster) NewPoint() *Point {
	if len(r.points) == 0 {
		r.points = make([]Point, 32)
	}
	p := &r.points[0]
	r.points = r.points[1:]
	return p
}

// Reach makes at the moment of p, and tells those who wait for it.
func (r *Roster) Reach(p *Point, at *Mark) {
	p.mark, p.reached, p.Owner = *at, true, nil
	if p.waiter != nil {
		r.notify(p.waiter)
		p.waiter = nil
	}
	if p.more == nil {
		return
	}
	for _, a := range p.more.waiters {
		r.notify(a)
	}
	for _, c := range p.more.firsts {
		r.offer(c, at)
	}
	p.more = nil
}

func (r *Roster) notify(a *Agent) {
	if a.Actor != nil {
		a.Actor.Wake()
	} else if a.Hear() {
		r.Enable(a)
	}
}
