package check

import (
	"github.com/streamsim/streamsim/actors/internal/agent"
	"github.com/streamsim/streamsim/actors/internal/check/shadow"
	"github.com/streamsim/streamsim/actors/internal/journal"
	"github.com/streamsim/streamsim/scheduler/vclock"
)

// An Ending is a way in which a block's life ends.
type Ending uint8

// The endings.
const (
	Freed       Ending = iota // every access must be ordered before it
	FreedLazily               // every access must be ordered, or have been enqueued, before it (A37)
	Released                  // as FreedLazily, for a loan
	MayBeReused               // every access must be ordered before it, or it races with a next holder
)

type ending struct {
	Ending
	clock vclock.Clock
	rule  string
	use   *use
	next  *ending
}

// permits reports whether an access is in time for the ending.
func (e *ending) permits(u shadow.Use[*use]) bool {
	if e.clock.Covers(u.At) {
		return true
	}
	return (e.Ending == FreedLazily || e.Ending == Released) && e.clock.Covers(u.Issued)
}

// End ends b's life now, or once after is behind too. A report cites the rule.
func (a *Accessor) End(b *Block, how Ending, rule string, after *agent.Mark) {
	role := "free"
	if how == Released || how == MayBeReused {
		role = "release"
	}
	e := &ending{Ending: how, clock: a.Now.Clock, rule: rule, use: a.use(role, b), next: b.endings}
	if after != nil {
		e.clock.Join(&after.Clock)
	}
	b.endings = e
	for u := range b.uses.All() {
		if !e.permits(u) {
			a.Checker.reportLateUse(b, u.Detail, e)
		}
	}
}

// EndedBefore reports whether b's life has ended, and now is ordered after that.
func (b *Block) EndedBefore(now agent.Mark) bool {
	return b.endings != nil && now.Clock.Covers(b.endings.clock.Now())
}

// birth is the point after which stream-ordered memory exists (A38).
type birth struct {
	point *agent.Point
	use   *journal.Use
	rule  string
}

// BornAt says that every access to b must be ordered after p, which the given call leads to.
func (b *Block) BornAt(p *agent.Point, call *journal.Use) { b.birth = &birth{p, call, "A38"} }

// MappedAt is BornAt for a mapping (A63).
func (b *Block) MappedAt(p *agent.Point, call *journal.Use) { b.birth = &birth{p, call, "A63"} }

// CheckBorn reports a free of b that is not ordered after the allocation that it undoes (A39).
func (a *Accessor) CheckBorn(b *Block, allocated *agent.Point) {
	if !allocated.HappensBefore(&a.Now.Clock) {
		a.Checker.reportEarlyUse(b, a.use("free", b))
	}
}

// Rebirth starts a new life of b now. A free that is not ordered before this
// still counts against the new life's accesses.
func (a *Accessor) Rebirth(b *Block) {
	b.BornAt(agent.ReachedAt(*a.Now), a.As("alloc"))
	for e := &b.endings; *e != nil; {
		if a.Now.Clock.Covers((*e).clock.Now()) {
			*e = (*e).next
		} else {
			e = &(*e).next
		}
	}
	a.Checker.Forget(b, 0, b.size)
}

// checkCapturedInTime checks a graph's use of a loan that graphs own. Such a loan
// outlasts its release, but only for work that was captured before then (C20).
func (c *Checker) checkCapturedInTime(b *Block, u *use, captured vclock.Epoch) {
	for e := b.endings; e != nil; e = e.next {
		if e.Ending == Released && !e.clock.Covers(captured) {
			c.reportLateUse(b, u, e)
		}
	}
}

func (c *Checker) checkLife(b *Block, u shadow.Use[*use], now *vclock.Clock) {
	if b.birth != nil && !b.birth.point.HappensBefore(now) {
		c.reportEarlyUse(b, u.Detail)
	}
	for e := b.endings; e != nil; e = e.next {
		if !e.permits(u) {
			c.reportLateUse(b, u.Detail, e)
		}
	}
}

// Inherit gives a new block the history of as many bytes of another, from offset on.
func (c *Checker) Inherit(b, other *Block, offset int64) {
	c.journal.TouchPart(other.root.ID, offset, other.bound(offset+b.size), false)
	b.history.Inherit(&other.history, offset, b.size)
}
