package core

import (
	"github.com/streamsim/streamsim/actors/internal/agent"
	"github.com/streamsim/streamsim/actors/internal/check"
	"github.com/streamsim/streamsim/actors/internal/stack"
	"github.com/streamsim/streamsim/actors/trace"
)

// Running is whoever is touching memory: an item, a rank of a collective, or a
// host thread. It is good for the current step only.
type Running struct {
	accessor check.Accessor
	stream   *StreamActor // nil on the host
}

// Accessor returns the checker's view of r.
func (r *Running) Accessor() *check.Accessor { return &r.accessor }

// Access checks and records an access to the bytes [lo, hi) of b's allocation.
func (r *Running) Access(b *check.Block, lo, hi int64, mode trace.Mode) {
	r.accessor.Access(b, lo, hi, mode)
}

// End ends b's life; see [check.Accessor.End].
func (r *Running) End(b *check.Block, how check.Ending, rule string, after *agent.Mark) {
	r.accessor.End(b, how, rule, after)
}

// Rebirth starts a new life of b; see [check.Accessor.Rebirth].
func (r *Running) Rebirth(b *check.Block) { r.accessor.Rebirth(b) }

// At attributes the following accesses to a site.
func (r *Running) At(site *stack.Site) { r.accessor.Site = site }

// Hosts returns the hosts of an item whose body is running now, and otherwise nil.
func (r *Running) Hosts() Hosts {
	if r.stream == nil || r.stream.running != r {
		return nil
	}
	return r.stream.hosts
}

// Stream returns the agent of the running item's stream.
func (r *Running) Stream() *agent.Agent { return &r.stream.Agent }

// Device returns the index of the running item's device.
func (r *Running) Device() int { return r.stream.deviceIndex }

// Await makes the rest of the item wait for p. It is for [Task.Begin].
func (r *Running) Await(p *agent.Point, kind trace.EdgeKind) {
	r.stream.head.dependOn(Dependency{p, kind})
}

// GiveWay keeps the running item from ending when its body returns. Its rest is a step of its own, once p is reached.
func (r *Running) GiveWay(p *agent.Point, rest Body) {
	it := r.stream.head
	it.body, it.cost, it.after, it.rare, it.begun, it.static = rest, 0, nil, nil, true, false
	it.dependOn(Dependency{p, trace.EdgeHeld})
	r.stream.givesWay = true
}

// GivesWay reports whether the running item has called [Running.GiveWay] in this step.
func (r *Running) GivesWay() bool { return r.stream.givesWay }

// Mark returns a moment that follows the accesses so far, and none of those to come.
func (r *Running) Mark() agent.Mark {
	mark := *r.accessor.Now
	r.accessor.Now.Clock.Tick()
	return mark
}

// After orders the rest of the running item after a mark.
func (r *Running) After(m *agent.Mark) {
	if m.Steps > 0 {
		r.stream.roster.Learn(&r.stream.Agent, m, trace.EdgeWait)
	}
}
