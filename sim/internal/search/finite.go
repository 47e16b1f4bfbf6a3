package search

import (
	"fmt"
	"slices"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/sim/internal/source"
)

// A loop that has ended within its grace is no wait, so it may matter at which round
// its answer changes. Another pass gives each of its rounds a step, unless the source
// shows that they are all alike. Where that cannot be done, the search is incomplete.

const (
	// A loop of n rounds takes n executions. So one that really sleeps may have only a few.
	mostSleepingRounds = 64
	// A process passes on only some of its later polls; see kAlwaysSent in its runtime.
	mostProcessRounds = 2000
)

// If the user has set no budget, such a pass may take steppingFactor times the steps of the one before, and steppingSteps more.
const (
	steppingFactor = 16
	steppingSteps  = 5_000_000
)

// noteFinite keeps the most rounds that a loop has made in any execution, and the first task in which it made them.
func (l *parkedLoop) noteFinite(t task, loop actors.Loop) {
	all := l.finite.With(loop.Finite)
	if !slices.Equal(all, l.finite) {
		l.task, l.finite = t, all
	}
}

// stepFiniteLoops asks for the pass that the finite loops need, or notes why they cannot have it.
func (c *search) stepFiniteLoops(x *explorer, finder *loopFinder) {
	for _, held := range c.loops {
		if len(held.finite) == 0 {
			continue
		}
		loop, found := finder.find(held)
		if !found {
			return
		}
		if loop.Polls != nil && !loop.Inspects && x.source.IsRetryLoop(loop.Polls[0], c.clockRead) {
			continue
		}
		reading, rounds := x.readLoop(loop), held.finite.Longest()
		about := fmt.Sprintf("the loop at %s ends by itself", reading.Place)
		if obstacle := c.obstacleToStepping(held, reading); obstacle != "" {
			c.doubt(about + ", and " + obstacle)
			continue
		}
		if rounds >= c.needed.SteppedPolls.Longest() || c.stepping == "" {
			c.stepping = fmt.Sprintf("%s, so each of its %d rounds must be tried", about, rounds)
		}
		c.needed.SteppedPolls = c.needed.SteppedPolls.With(held.finite)
	}
}

// obstacleToStepping says why no pass can try each round of a loop, or returns "".
func (c *search) obstacleToStepping(held parkedLoop, reading source.Reading) string {
	rounds := held.finite.Longest()
	switch {
	case reading.Timed:
		return "may depend on real time"
	case c.Share.Count > 1:
		return "only a search in one piece can start again to try each of its rounds"
	case reading.Sleeps && rounds > mostSleepingRounds:
		return fmt.Sprintf("sleeps in %d rounds, which are too many to try one by one", rounds)
	case c.Process != nil && rounds > mostProcessRounds:
		return fmt.Sprintf("has over %d rounds, which are too many to try one by one", mostProcessRounds)
	case slices.Equal(c.SteppedPolls.With(held.finite), c.SteppedPolls):
		return "its rounds cannot be tried one by one"
	}
	return ""
}

func (c *search) asksForSteps() bool { return !slices.Equal(c.needed.SteppedPolls, c.SteppedPolls) }

// limitAfter keeps a long loop from spending the whole default budget, which would take minutes.
func (c *search) limitAfter(coarse *search) {
	if c.limit == defaultBudget && c.Budget == (Budget{}) {
		c.limit.Steps = min(c.limit.Steps, steppingFactor*coarse.result.Steps+steppingSteps)
	}
}

// concludeAfter is conclude for a pass that tries each round of the loops that a coarser one has found to be finite.
func (c *search) concludeAfter(coarse *search, runs int64) Result {
	r := &c.result
	if r.Exhaustive {
		return c.conclude(runs)
	}
	if r.Reason == "" {
		r.Reason = c.stepping
	}
	if len(c.witnesses) >= len(coarse.witnesses) {
		return c.conclude(runs)
	}
	// A search for all findings must not lose those that it had.
	coarse.result.Exhaustive, coarse.result.Bound, coarse.result.Reason = false, r.Bound, r.Reason
	return coarse.conclude(runs)
}
