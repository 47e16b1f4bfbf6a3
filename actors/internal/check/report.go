package check

import (
	"github.com/streamsim/streamsim/actors/internal/journal"
	"github.com/streamsim/streamsim/actors/trace"
)

// Memory returns the block as a finding names it. It is zero without detail.
func (b *Block) Memory() trace.Memory {
	if b.Info == nil {
		return trace.Memory{}
	}
	site := b.Info.Site
	return trace.Memory{Name: b.Info.Name, Kind: b.where.kind, Device: b.where.device, Allocated: site.Position(), Stack: site.Stack()}
}

// A location is the kind and the device of an allocation.
type location struct {
	kind   string
	device int
}

// String describes the block for an error.
func (b *Block) String() string {
	m := b.Memory()
	if m.Allocated.Line == 0 {
		return m.String()
	}
	return m.String() + " (allocated at " + m.Allocated.String() + ")"
}

// finding starts a finding about the block.
func (b *Block) finding(problem trace.Problem, rule string, parties ...trace.Party) trace.Finding {
	return trace.Finding{Problem: problem, Rule: rule, Parties: parties, Memory: b.Memory(), Buffer: b.root.Info.TraceID()}
}

// reportRaces reports those that the access later has just found.
func (c *Checker) reportRaces(b *Block, later *use) {
	bytes := map[*use]int64{}
	for _, race := range c.races {
		bytes[race.Detail] += min(race.Hi, b.size) - race.Lo
	}
	for _, race := range c.races {
		earlier, n := race.Detail, bytes[race.Detail]
		if n == 0 {
			continue
		}
		bytes[earlier] = 0
		c.journal.Report(trace.Race, func() trace.Finding {
			f := b.finding(trace.Overlap, "", journal.InIssueOrder(&earlier.Use, &later.Use)...)
			f.Bytes = n
			if first := earliestIssued(earlier, later); first.Rule != "" {
				f.Rule, f.Unfinished = first.Rule, first.Op
			}
			f.Remarks = explainViews(earlier, later)
			if earlier.Role == string(trace.Atomic) && later.Role == earlier.Role {
				f.Remarks = append(f.Remarks, trace.Phrase{Text: narrowScope})
			}
			if first, second := earlier.block, later.block; first != second && first.parent != nil && second.parent != nil {
				if first.Info.ID > second.Info.ID {
					first, second = second, first
				}
				explainReuse(&f, first, second)
			}
			return f
		})
		if c.journal.LatestIsHidden {
			c.keepInHistory(b, earlier, later)
		}
	}
}

// keepInHistory follows a race that nobody is told of. If a write has replaced the earlier access, that would hide its other races.
// One between a process's threads is left alone, since they may have an order that is not seen.
func (c *Checker) keepInHistory(b *Block, earlier, later *use) {
	if later.Role != string(trace.Write) || b.foreign && earlier.Stream == nil && later.Stream == nil {
		return
	}
	for _, race := range c.races {
		if race.Detail == earlier {
			b.history.Restore(race)
		}
	}
}

const narrowScope = "an atomic whose scope is its device is not atomic to the host or to another device; both need the system's scope (A70)"

// explainViews says, of each use that no call announced, where its bytes were handed out.
func explainViews(uses ...*use) (remarks []trace.Phrase) {
	for _, u := range uses {
		if u.View != nil {
			const text = "the write came after that call, with none of its own, through a slice from "
			remarks = append(remarks, trace.Phrase{Text: text, Site: u.View.Position()})
		}
	}
	return remarks
}

func earliestIssued(a, b *use) *use {
	if b.Issued < a.Issued {
		return b
	}
	return a
}

// explainReuse says how two holders came to share bytes. Second is nil if there only could be one.
func explainReuse(f *trace.Finding, first, second *Block) {
	reuse := &trace.Reuse{First: first.Info.Name, Allocated: first.Info.Site.Position(), AllocatedStack: first.Info.Site.Stack()}
	for e := first.endings; e != nil; e = e.next {
		reuse.Released, reuse.ReleasedStack = e.use.Site.Position(), e.use.Site.Stack()
	}
	if second != nil {
		reuse.Second, reuse.Reallocated, reuse.ReallocatedStack = second.Info.Name, second.Info.Site.Position(), second.Info.Site.Stack()
	}
	if reuse.Released.Line != 0 {
		f.Reuse, f.Rule = reuse, "C18"
	}
}

func (c *Checker) reportLateUse(b *Block, u *use, e *ending) {
	kind, problem := trace.UseAfterFree, trace.AfterFree
	switch e.Ending {
	case Released:
		problem = trace.AfterRelease
	case MayBeReused:
		if c.settings.AllowRaces {
			return
		}
		kind, problem = trace.Race, trace.NextHolder
	}
	c.journal.Report(kind, func() trace.Finding {
		f := b.finding(problem, e.rule, journal.InIssueOrder(&u.Use, &e.use.Use)...)
		if e.Ending == MayBeReused {
			explainReuse(&f, b, nil)
		}
		f.Remarks = append(f.Remarks, explainViews(u)...)
		return f
	})
}

// reportPossibleReuse reports a race that needs only another history of the cache.
func (c *Checker) reportPossibleReuse(old, write *use) {
	if c.settings.AllowRaces {
		return
	}
	c.journal.Report(trace.Race, func() trace.Finding {
		f := old.block.finding(trace.NextHolder, "C18", journal.InIssueOrder(&old.Use, &write.Use)...)
		explainReuse(&f, old.block, write.block)
		return f
	})
}

func (c *Checker) reportEarlyUse(b *Block, u *use) {
	c.journal.Report(trace.UseAfterFree, func() trace.Finding {
		return b.finding(trace.BeforeAllocation, b.birth.rule, journal.InIssueOrder(b.birth.use, &u.Use)...)
	})
}

func (c *Checker) reportUninitialized(b *Block, u *use) {
	c.journal.Report(trace.Uninitialized, func() trace.Finding {
		return b.finding(trace.Unwritten, "A35", u.Party())
	})
}
