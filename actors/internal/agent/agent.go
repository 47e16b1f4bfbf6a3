// Package agent holds what everything that takes steps has in common: a clock,
// the points that it waits for, and a place in the set that the scheduler picks from.
package agent

import (
	"slices"
	"time"

	"github.com/streamsim/streamsim/actors/internal/journal"
	"github.com/streamsim/streamsim/scheduler"
)

// An Agent is a host thread, a stream, a meeting of streams or, at message
// grain, a channel of messages. Exactly one agent moves at a time.
type Agent struct {
	scheduler.Entry
	Now  Mark
	Info *journal.Info
	// Call is the call behind a thread's latest step, in an execution with detail.
	Call *journal.Origin
	// Self is the thread, stream, meeting or channel that embeds this agent.
	Self any
	// Actor is set if the agent is an actor, which must be told of things by message.
	Actor Actor
	// BlockedOn is what the agent's next step waits for.
	BlockedOn []*Point

	index    int // among the agents of this execution
	waiting  int // how many points of BlockedOn it has yet to hear of
	children uint64
	ids      idSource
}

// An Actor is an agent that keeps its state to itself.
type Actor interface {
	// Wake sends the actor word that a point that it waits for has been reached.
	Wake()
	// EarliestStart returns when its next step could start, if all that it waits for is over by ready.
	EarliestStart(ready time.Duration) time.Duration
}

// Recycle readies an agent that is not enabled for another [Roster.Add].
func (a *Agent) Recycle() {
	a.BlockedOn, a.waiting, a.children, a.ids.count = a.BlockedOn[:0], 0, 0, 0
}

// NewChild returns the id of the next agent that this one creates.
func (a *Agent) NewChild() scheduler.ID {
	a.children++
	return a.ID.Child(a.children)
}

// NextStart returns the virtual time at which the agent's next step would start.
func (a *Agent) NextStart() time.Duration {
	start := a.Now.Time
	for _, p := range a.BlockedOn {
		start = max(start, p.mark.Time)
	}
	if a.Actor != nil {
		return a.Actor.EarliestStart(start)
	}
	return start
}

// WaitFor adds p to what the agent's next step needs.
func (a *Agent) WaitFor(p *Point) {
	a.BlockedOn = append(a.BlockedOn, p)
	if p.reached {
		return
	}
	a.waiting++
	if p.waiter == nil {
		p.waiter = a
	} else {
		p.extras().waiters = append(p.extras().waiters, a)
	}
}

// Waiting reports whether the agent has yet to hear of a point that it waits for.
func (a *Agent) Waiting() bool { return a.waiting > 0 }

// Hear counts off one of the points that the agent waits for, and reports whether it was the last.
func (a *Agent) Hear() bool {
	a.waiting--
	return a.waiting == 0
}

// GiveUp ends the agent's wait early.
func (a *Agent) GiveUp() {
	for _, p := range a.BlockedOn {
		if p.waiter == a {
			p.waiter = nil
		}
		if p.more != nil {
			p.more.waiters = slices.DeleteFunc(p.more.waiters, func(other *Agent) bool { return other == a })
		}
	}
	a.BlockedOn, a.waiting = a.BlockedOn[:0], 0
}

// Obstacle returns the first point that the agent waits for and that has not been reached, or nil.
func (a *Agent) Obstacle() *Point {
	for _, p := range a.BlockedOn {
		if !p.reached {
			return p
		}
	}
	return nil
}

// Behind reports whether the agent is already ordered after p.
func (a *Agent) Behind(p *Point) bool { return p.HappensBefore(&a.Now.Clock) }
