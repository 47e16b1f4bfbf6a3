package search

import (
	"cmp"
	"slices"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
)

// A plan is how one pass of a search runs. The first pass has the user's rules. If an
// execution shows that a shortcut applies, or that one is broken, another pass starts.
type plan struct {
	actors.Rules
	Refusals
}

// Refusals are the shortcuts that a search does not take.
type Refusals struct {
	NoCommuting, NoPendingFences bool
	// ReadRivals lists the variables whose stores conflict, and with AllStores every variable's do.
	ReadRivals []uint64
	AllStores  bool
}

// RefuseAll is the refusal of every shortcut.
var RefuseAll = Refusals{NoCommuting: true, NoPendingFences: true, AllStores: true}

// maxReadRivals bounds how many variables a search starts again for, one by one.
const maxReadRivals = 4

func (s *Settings) plan() plan { return plan{s.Rules, s.Refusals} }

// firstPlan refuses the shortcuts whose arguments do not hold under these settings.
func (s *Settings) firstPlan() plan {
	p := s.plan()
	if s.Unreduced || s.MessageGrain || s.Samples > 0 || s.Share.Count > 1 {
		p.Refusals = RefuseAll
	}
	// Every shard must see the same tree, so none can start again under other rules.
	p.PlainPollsOnly = p.PlainPollsOnly || s.Share.Count > 1 && s.PollBound > 0
	p.SearchVariations = p.SearchVariations || s.Share.Count > 1 && api.Rewritten()
	// Under these, it matters whether a request takes new memory, or a race is no end of the search.
	mayFail := s.Capacity > 0 || s.Stalls || s.AllowFaults || s.FaultBound > 0 || len(s.Injections) > 0
	if mayFail || s.ReportUninitialized || s.AllowRaces || s.Hide != nil {
		p.NoPendingFences = true
	}
	return p
}

// breaks reports whether an execution has shown that the shortcuts leave out others that matter, or has stopped for want of one.
func breaks(rules *actors.Rules, found *actors.Shortcuts) bool {
	if found.NeedsLockWaits {
		return true
	}
	return rules.Commuting && found.Commuting.Broken() || rules.PendingFences && found.PendingFences.Broken() || len(found.ReadRivals) > 0
}

// giveUp drops the shortcuts that an execution has broken, and takes the one that it has stopped for.
func (p *plan) giveUp(found *actors.Shortcuts) {
	if p.Commuting && found.Commuting.Broken() {
		p.Commuting, p.NoCommuting = false, true
	}
	if p.PendingFences && found.PendingFences.Broken() {
		p.PendingFences, p.NoPendingFences = false, true
	}
	p.LockWaits = p.LockWaits || found.NeedsLockWaits
	p.ReadRivals = slices.Concat(p.ReadRivals, found.ReadRivals)
	p.AllStores = p.AllStores || len(p.ReadRivals) > maxReadRivals
}

// takeUp adds the shortcuts that apply to an execution, and reports whether there were any.
func (p *plan) takeUp(found *actors.Shortcuts) bool {
	commuting := found.Commuting.Applies && !p.Commuting && !p.NoCommuting
	pending := found.PendingFences.Applies && !p.PendingFences && !p.NoPendingFences
	p.Commuting, p.PendingFences = p.Commuting || commuting, p.PendingFences || pending
	return commuting || pending
}

// dropsOrder reports whether executions have less order than the program gives them.
func (p *plan) dropsOrder() bool { return p.Commuting || p.PendingFences }

func (p *plan) restoreOrder() {
	p.Commuting, p.PendingFences, p.NoCommuting, p.NoPendingFences = false, false, true, true
}

// doubtsFindings reports whether the pass has findings that the order which it dropped
// could rule out. A search for all findings must also see what follows from each.
func (c *search) doubtsFindings() bool {
	own := c.plan()
	return own.dropsOrder() && slices.ContainsFunc(c.witnesses, func(w witness) bool {
		return c.All || w.Kind != trace.Assert && w.Kind != trace.Deadlock && w.Kind != trace.Panic
	})
}

const unconfirmedNote = "this was found by a search that left out some of the program's order, such as what a counter gives; " +
	"one with all of it has not found it again, and has not finished either"

// concludeUnconfirmed concludes a pass whose findings a later one could neither confirm nor rule out.
func (c *search) concludeUnconfirmed() Result {
	r := c.conclude(0)
	for i := range r.Findings {
		f := &r.Findings[i].Finding
		f.Remarks = append(f.Remarks, trace.Phrase{Text: unconfirmedNote})
		*f = word(*f)
	}
	return r
}

// plainSamples is how many samples are run without the shortcuts, before "verified".
const plainSamples = 8

// confirmShortcuts looks for what their checks cannot see, such as a slice that is kept
// past its block's release. It reports whether some plain samples do nothing new.
func (c *search) confirmShortcuts() bool {
	plain := c.plan()
	if !plain.dropsOrder() || !c.result.Exhaustive {
		return true
	}
	plain.restoreOrder()
	w := acquireWorker(c.ctx, c.program, c.under(plain))
	defer w.release()
	for i := range min(cmp.Or(c.Reruns, plainSamples), plainSamples) {
		e := w.execute(w.configure(c.Sampler.At(int64(i)).Strategy(c.longest), c.searchStepLimit()))
		c.reruns++
		if len(e.Findings) > 0 || !e.Cut && !e.Interrupted && !c.outcomes.has(hashOutcome(e.outcome), e.outcome) {
			c.needed = plain
			return false
		}
	}
	return true
}
