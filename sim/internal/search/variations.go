package search

import "github.com/streamsim/streamsim/actors"

// fewestTrials gives variations with few alternatives a chance to come up in several combinations.
const fewestTrials = 9

// tryVariations runs the kept executions again with other alternatives of their [actors.Variations].
// If that makes a difference, it asks for a pass that searches those. It reports whether it has found nothing.
func (c *search) tryVariations(x *explorer) bool {
	matters := false
	for _, r := range c.repeats.kept {
		for trial := 1; r.Alternatives > 0 && trial <= max(r.Alternatives+1, fewestTrials) && c.ctx.Err() == nil; trial++ {
			e, log := x.runWith(r.task, func(config *actors.Config) { config.Trial = trial })
			c.reruns++
			if len(e.Findings) > 0 {
				// The search ends here, so these are the rules of all its findings.
				c.Trial = trial
				c.needed = c.plan()
				c.note(r.task, x.describe(r.task, &e))
				return false
			}
			_, differs := r.differsFrom(sign(e, log))
			matters = matters || differs
		}
	}
	c.needed.SearchVariations = c.SearchVariations || matters && c.result.Exhaustive
	return c.needed.SearchVariations == c.SearchVariations
}
