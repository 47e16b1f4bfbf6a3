package check

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/streamsim/streamsim/actors/internal/journal"
	"github.com/streamsim/streamsim/actors/trace"
)

func describeMemory(spec *BlockSpec) string {
	if spec.Memory == "device" {
		return "on device " + strconv.Itoa(spec.Device)
	}
	return "in " + spec.Memory + " memory"
}

// String describes the block for a report.
func (b *Block) String() string {
	if b.Info == nil {
		return "a buffer"
	}
	text := "buffer " + b.Info.Name
	if strings.HasPrefix(b.Info.Name, "#") {
		text = "a buffer"
	}
	text += " " + b.where
	if site := b.Info.Site.Position(); site.Line != 0 {
		text += " (allocated at " + site.String() + ")"
	}
	return text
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
			f := trace.Finding{
				Summary: fmt.Sprintf("race on %s of %s", countBytes(n), b),
				Parties: journal.InIssueOrder(&earlier.Use, &later.Use), Buffer: b.root.Info.TraceID(),
			}
			if first := earliestIssued(earlier, later); first.Rule != "" {
				f.Rule, f.Notes = first.Rule, []string{"the " + string(first.Op) + " may not be done when its call returns"}
			}
			if first, second := earlier.block, later.block; first != second && first.parent != nil && second.parent != nil {
				if first.Info.ID > second.Info.ID {
					first, second = second, first
				}
				explainReuse(&f, first, second)
			}
			return f
		})
	}
}

func earliestIssued(a, b *use) *use {
	if b.Issued < a.Issued {
		return b
	}
	return a
}

func countBytes(n int64) string {
	if n == 1 {
		return "1 byte"
	}
	return strconv.FormatInt(n, 10) + " bytes"
}

// explainReuse says how two holders came to share bytes. Second is nil if there only could be one.
func explainReuse(f *trace.Finding, first, second *Block) {
	reuse := &trace.Reuse{First: first.Info.Name, Allocated: first.Info.Site.Position()}
	for e := first.endings; e != nil; e = e.next {
		reuse.Released = e.use.Site.Position()
	}
	note := fmt.Sprintf("block %s (allocated at %s) was released at %s", reuse.First, reuse.Allocated, reuse.Released)
	if second != nil {
		reuse.Second, reuse.Reallocated = second.Info.Name, second.Info.Site.Position()
		note += fmt.Sprintf(" and handed out again as %s at %s", reuse.Second, reuse.Reallocated)
	} else {
		note += " and can be handed out again at once"
	}
	if reuse.Released.Line != 0 {
		f.Reuse, f.Rule = reuse, "C18"
		f.Notes = []string{note, "a RecordStream or a wait is missing"}
	}
}

func (c *Checker) reportLateUse(b *Block, u *use, e *ending) {
	kind, summary := trace.UseAfterFree, "use after free of "
	switch e.Ending {
	case Released:
		summary = "use after release of "
	case MayBeReused:
		if c.settings.AllowRaces {
			return
		}
		kind, summary = trace.Race, "race with the next holder of "
	}
	c.journal.Report(kind, func() trace.Finding {
		f := trace.Finding{Summary: summary + b.String(), Parties: journal.InIssueOrder(&u.Use, &e.use.Use), Rule: e.rule, Buffer: b.root.Info.TraceID()}
		if e.Ending == MayBeReused {
			explainReuse(&f, b, nil)
		}
		return f
	})
}

func (c *Checker) reportEarlyUse(b *Block, u *use) {
	c.journal.Report(trace.UseAfterFree, func() trace.Finding {
		return trace.Finding{
			Summary: "use, before its stream has allocated it, of " + b.String(),
			Parties: journal.InIssueOrder(b.birth.use, &u.Use), Rule: "A38", Buffer: b.root.Info.TraceID(),
		}
	})
}

func (c *Checker) reportUninitialized(b *Block, u *use) {
	c.journal.Report(trace.Uninitialized, func() trace.Finding {
		return trace.Finding{
			Summary: "read of bytes that nothing has written, in " + b.String(),
			Parties: []trace.Party{u.Party()}, Rule: "A35", Buffer: b.root.Info.TraceID(),
		}
	})
}
