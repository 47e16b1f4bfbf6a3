package search

import (
	"context"
	"reflect"
	"time"
)

// Check runs the complete search, or else [Settings.Samples] samples.
func Check(p Program, given *Settings) Result {
	s := given.under(given.firstPlan())
	ctx, cancel := s.deadline()
	defer cancel()
	return supervise(ctx, s, func(ctx context.Context) Result {
		if s.Samples == 1 {
			return runOneSample(ctx, p, s)
		}
		return sit(ctx, p, s)
	})
}

// A sitting is what the passes of one call of Check share.
type sitting struct {
	startedAt, deadlineAt time.Time   // the second is zero if there is no deadline
	checkpoint            *checkpoint // nil unless the search is saved
	saved                 *progress   // that the first pass has yet to take over
	stepping              string      // says which loop the later passes try round by round
}

// sit runs a search, which may go on from its file, and leaves that file as the next sitting needs it.
func sit(ctx context.Context, p Program, s *Settings) Result {
	shared := &sitting{startedAt: time.Now()}
	shared.deadlineAt, _ = ctx.Deadline()
	if s.Process != nil && shared.deadlineAt.IsZero() {
		shared.deadlineAt = s.Process.Deadline
	}
	if s.Resume.Path == "" {
		_, r := searchUntilPlanFits(ctx, p, s, shared)
		return r
	}
	var err error
	shared.checkpoint, shared.saved, err = openCheckpoint(s)
	if err != nil {
		return Result{Err: err}
	}
	if shared.saved != nil {
		s = s.under(shared.saved.Plan)
	}
	last, r := searchUntilPlanFits(ctx, p, s, shared)
	switch {
	case r.Err != nil:
	case last.mayResume():
		err = last.save()
	default:
		err = shared.checkpoint.remove()
	}
	if err != nil && len(r.Findings) == 0 {
		return Result{Err: err}
	}
	return r
}

// under returns a copy of the settings that follows a plan.
func (s *Settings) under(p plan) *Settings {
	changed := *s
	changed.Rules, changed.Refusals = p.Rules, p.Refusals
	return &changed
}

// maxLongerLoops bounds how often a search starts again to follow a loop further.
// Every other reason to start again can come up only a few times.
const maxLongerLoops = 7

// searchUntilPlanFits starts with the user's rules. If the program turns out to
// allow a shortcut, or to need more care, it starts again with a plan that does so.
// It returns the pass that the result is from.
func searchUntilPlanFits(ctx context.Context, p Program, s *Settings, shared *sitting) (*search, Result) {
	var doubted *search // a pass whose findings a later one is to confirm
	var coarse *search  // the latest pass to have asked for a step for each round of a loop
	var runs int64
	for longerLoops := 0; ; {
		c, followed := newSearch(ctx, p, s, shared), s.plan()
		if coarse != nil {
			c.limitAfter(coarse)
		}
		c.run()
		runs += c.result.Executions + c.reruns
		if c.needed.PollGrace != followed.PollGrace || c.asksForSteps() {
			longerLoops++
		}
		switch {
		case c.result.Err != nil:
			return c, Result{Err: c.result.Err}
		case c.doubtsFindings():
			doubted, c.needed = c, followed
			c.needed.restoreOrder()
		case len(c.witnesses) > 0 && !s.All:
			return c, c.conclude(0)
		case !c.needsOtherPlan() && doubted != nil && len(c.witnesses) == 0 && !c.result.Exhaustive && !c.goesOnLater():
			return doubted, doubted.concludeUnconfirmed()
		case !c.needsOtherPlan() && coarse != nil:
			return c, c.concludeAfter(coarse, runs)
		case !c.needsOtherPlan():
			return c, c.conclude(runs)
		case s.Share.Count > 1:
			return c, c.giveUp("only a search in one piece can start again to follow that", runs)
		case longerLoops > maxLongerLoops:
			return c, c.giveUp("each search found a longer one", runs)
		}
		if c.asksForSteps() {
			coarse = c
		}
		s = s.under(c.needed)
	}
}

func (c *search) goesOnLater() bool { return c.checkpoint != nil && c.mayResume() }

func (c *search) needsOtherPlan() bool { return !reflect.DeepEqual(c.needed, c.plan()) }

// giveUp concludes a pass that cannot be followed by the one that it needs.
func (c *search) giveUp(reason string, runs int64) Result {
	r := &c.result
	r.Exhaustive, r.Bound, r.Reason = false, LongPolling, reason
	if c.needed.KeptViews != c.KeptViews {
		r.Bound = KeptViews
	}
	return c.conclude(runs)
}
