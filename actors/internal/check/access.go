package check

import (
	"github.com/streamsim/streamsim/actors/internal/agent"
	"github.com/streamsim/streamsim/actors/internal/check/shadow"
	"github.com/streamsim/streamsim/actors/internal/journal"
	"github.com/streamsim/streamsim/actors/internal/stack"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/scheduler/vclock"
)

// An Accessor is whoever is touching memory: an item, a rank of a collective,
// or a host thread. It is good for the current step only.
type Accessor struct {
	Checker *Checker
	// Now is the accessor's present, and Issued the clock of the host call behind it.
	Now    *agent.Mark
	Issued *vclock.Clock
	Origin *journal.Origin
	// Captured is the call that made the item a node of a graph, if it is one.
	Captured vclock.Epoch
	// Site, if set, is the source line of the following accesses.
	Site *stack.Site
	// Scope is that of the following atomic accesses.
	Scope shadow.Scope
}

// A use is an operation on a block, as a finding names it. It is nil without detail.
type use struct {
	journal.Use
	block *Block
}

// As returns the accessor in a role, as a finding names it. It is nil without detail.
func (a *Accessor) As(role string) *journal.Use {
	if a.Origin == nil {
		return nil
	}
	return &a.use(role, nil).Use
}

func (a *Accessor) use(role string, b *Block) *use {
	if a.Origin == nil {
		return nil
	}
	return &use{journal.Use{Origin: a.Origin, Role: role, Step: a.Checker.journal.Steps - 1, Inside: a.Site}, b}
}

// Access checks and records an access to the bytes [lo, hi) of b's allocation.
func (a *Accessor) Access(b *Block, lo, hi int64, mode trace.Mode) { a.access(b, lo, hi, nil, mode) }

// AccessPattern is [Accessor.Access] for the bytes of a pattern, which it keeps. The search and the trace get their whole span.
func (a *Accessor) AccessPattern(b *Block, p *shadow.Pattern, mode trace.Mode) {
	if p.IsOneRun() {
		a.access(b, p.Lo, p.Hi, nil, mode)
	} else {
		a.access(b, p.Lo, p.Hi, p, mode)
	}
}

func (a *Accessor) access(b *Block, lo, hi int64, withGaps *shadow.Pattern, mode trace.Mode) {
	if lo >= hi {
		return
	}
	c, now := a.Checker, &a.Now.Clock
	if !b.private || !b.pageable && c.roster.Mover.Kind != scheduler.Host {
		c.journal.TouchPart(b.root.ID, lo, b.bound(hi), mode != trace.Read)
	}
	if c.watcher != nil {
		c.watcher.announce(a, b, lo, hi, mode)
	}
	this := shadow.Use[*use]{At: now.Now(), Issued: a.Issued.Now()}
	if c.journal.Detail {
		this.Detail = a.use(string(mode), b)
		a.trace(b, lo, hi, mode)
	}
	for life := b; life != nil; life = life.parent {
		if life.graphOwned && a.Captured.Tick != 0 {
			c.checkCapturedInTime(life, this.Detail, a.Captured)
			continue
		}
		c.checkLife(life, this, now)
		life.uses.Add(this, now, a.Issued)
	}
	var blank bool
	switch {
	case c.settings.AllowRaces && !c.settings.ReportUninitialized: // nothing would read the history
	case withGaps == nil:
		c.races, blank = b.history.AccessIn(a.Scope, lo, b.bound(hi), mode, now, this.Detail, c.races[:0])
	default:
		c.races = b.history.AccessPattern(withGaps, mode, now, this.Detail, c.races[:0])
	}
	if !c.settings.AllowRaces && len(c.races) > 0 {
		c.reportRaces(b, this.Detail)
	}
	if b.holder != nil && mode != trace.Read {
		c.checkWrite(b.holder, this.Detail, now)
	}
	if b.holder != nil && b.holder.isFollowed {
		b.holder.noteAccess(now)
	}
	if b.offer != nil {
		c.checkLateUse(b.offer, this)
	}
	if blank && c.settings.ReportUninitialized && mode != trace.Write && !b.written {
		c.reportUninitialized(b, this.Detail)
	}
}

// Touch tells the search that the step depends on some bytes of b's allocation, or changes what depends on them.
func (a *Accessor) Touch(b *Block, lo, hi int64, changes bool) {
	a.Checker.journal.TouchPart(b.root.ID, lo, b.bound(hi), changes)
}

// Poll is for a load that a loop repeats until it sees a change. It races with nothing, but its memory must be alive (A72).
func (a *Accessor) Poll(b *Block, lo, hi int64) {
	a.Touch(b, lo, hi, false)
	now := &a.Now.Clock
	this := shadow.Use[*use]{At: now.Now(), Issued: a.Issued.Now(), Detail: a.use(string(trace.Read), b)}
	for life := b; life != nil && !life.graphOwned; life = life.parent {
		a.Checker.checkLife(life, this, now)
		life.uses.Add(this, now, a.Issued)
	}
}

func (a *Accessor) trace(b *Block, lo, hi int64, mode trace.Mode) {
	step := a.Checker.journal.Step()
	if step == nil {
		return
	}
	access := trace.Access{Buffer: b.root.Info.TraceID(), Lo: lo, Hi: hi, Mode: mode, Site: a.Site.Position()}
	if b != b.root {
		access.Block = b.Info.TraceID()
	}
	step.Accesses = append(step.Accesses, access)
}

// Forget drops the history of the bytes [lo, hi).
func (c *Checker) Forget(b *Block, lo, hi int64) {
	if lo >= hi {
		return
	}
	if !b.private {
		c.journal.TouchPart(b.root.ID, lo, b.bound(hi), true)
	}
	b.history.Forget(lo, b.bound(hi))
}
