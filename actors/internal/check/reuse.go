package check

import (
	"slices"

	"github.com/streamsim/streamsim/actors/internal/agent"
	"github.com/streamsim/streamsim/scheduler/vclock"
)

// A turnover is a loan's start or its release, in the history of a cache that is followed.
type turnover struct {
	loan *Block
	// For a release: all that a later holder of the block would be ordered after.
	released *agent.Mark
	fences   []*agent.Point
}

// Follow adds a loan that has been admitted to the history that [Cache.CouldRace] reads.
func (c *Cache) Follow(loan *Block) {
	loan.holder.isFollowed = true
	c.history = append(c.history, turnover{loan: loan})
}

// Expect adds a loan's release to that history.
func (c *Cache) Expect(loan *Block, released agent.Mark, fences []*agent.Point) {
	c.history = append(c.history, turnover{loan, &released, fences})
}

// noteAccess keeps the clock of each agent's first access. Its later ones cover no less.
func (h *holder) noteAccess(now *vclock.Clock) {
	if !slices.ContainsFunc(h.firsts, func(first vclock.Clock) bool { return first.Now().Slot == now.Now().Slot }) {
		h.firsts = append(h.firsts, *now)
	}
}

// CouldRace reports whether some holder could race with an earlier one, if any block
// that had been released were given to any later request. The execution must be over.
func (c *Cache) CouldRace() bool {
	// These are the uses that reuse would not order a holder after, so it must follow them by itself.
	var loose []vclock.Epoch
	for _, t := range c.history {
		if t.released != nil {
			loose = t.addLooseUses(loose)
			continue
		}
		for _, first := range t.loan.holder.firsts {
			if slices.ContainsFunc(loose, func(use vclock.Epoch) bool { return !first.Covers(use) }) {
				return true
			}
		}
	}
	return false
}

// addLooseUses keeps only the latest use of each agent.
func (t turnover) addLooseUses(loose []vclock.Epoch) []vclock.Epoch {
	safe := *t.released
	for _, fence := range t.fences {
		safe = safe.Join(fence.Mark())
	}
	for use := range t.loan.uses.All() {
		if safe.Clock.Covers(use.At) {
			continue
		}
		i := slices.IndexFunc(loose, func(known vclock.Epoch) bool { return known.Slot == use.At.Slot })
		if i < 0 {
			loose = append(loose, use.At)
		} else {
			loose[i].Tick = max(loose[i].Tick, use.At.Tick)
		}
	}
	return loose
}
