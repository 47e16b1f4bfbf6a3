package search

import "math"

// The complete search goes depth first, so it can spend any budget in one corner
// of a large tree. Samples look everywhere, and it pauses to run them.
//
// The pauses come at counts of executions and steps, never of time, so the result
// does not depend on the machine or on the number of workers.
const (
	// A search that ends before this many executions and steps runs no sample.
	headStartExecutions = 32
	headStartSteps      = 20_000
	// A process may be so slow that its whole budget is a few runs.
	headStartOfProcess = 4
	// From then on it pauses each time that it has doubled, and at least this often.
	longestStretch = 4096

	// The list starts with the lazy and the eager schedule, which nothing goes before.
	fixedSamples = 2
	// At first there are two samples for each execution, up to this many.
	openingSamples = 768
	// Beyond those, there is one sample for this many executions.
	executionsPerSample = 16
	// A process has far fewer runs to spend, so its samples start more modestly and keep a larger share.
	openingSamplesOfProcess, executionsPerSampleOfProcess = 64, 4
	// An unfair schedule can be very long, so the samples' steps have a bound too.
	sampleStepsPerStep = 3

	// A short search that could not go on gives its samples this many steps all the same.
	gapSteps = 100_000
)

// A portfolio is the account of the samples that run beside the complete search.
type portfolio struct {
	explorers []*explorer // made at the first pause
	victims   []victim    // nil until they have been looked for
	paused    Budget      // how far the complete search had come at the last pause
	steps     int64
}

func (s *Settings) samplesDue(executions int64) int64 {
	if s.Process != nil {
		return min(2*executions, openingSamplesOfProcess) + executions/executionsPerSampleOfProcess
	}
	return min(2*executions, openingSamples) + executions/executionsPerSample
}

// sampleIfDue runs the samples that are due, and reports whether the search goes on.
func (c *search) sampleIfDue() bool {
	now, last := Budget{c.result.Executions, c.result.Steps}, c.portfolio.paused
	headStart := int64(headStartExecutions)
	if c.Process != nil {
		headStart = headStartOfProcess
	}
	due := now.Executions >= max(headStart, min(2*last.Executions, last.Executions+longestStretch)) ||
		now.Steps >= max(headStartSteps, 2*last.Steps)
	if !due {
		return true
	}
	c.portfolio.paused = now
	return c.sampleUpTo(Budget{c.samplesDue(now.Executions), sampleStepsPerStep * now.Steps})
}

// sampleAtEnd runs the last samples of a search that is unfinished.
func (c *search) sampleAtEnd() {
	r := &c.result
	bound := r.Bound
	switch bound {
	case ExecutionBudget, StepBudget:
		if c.sampleUpTo(Budget{c.samplesDue(r.Executions), sampleStepsPerStep * r.Steps}) && !c.surveyed {
			c.survey(0)
		}
	case StepsPerExecution, LongPolling:
		// Part of the tree cannot be reached, so only samples can look there.
		allowed := Budget{orNoBound(c.limit.Executions), orNoBound(c.limit.Steps)}
		c.sampleUpTo(Budget{min(openingSamples, allowed.Executions), min(max(gapSteps, r.Steps), allowed.Steps)})
	}
	if r.Bound == FirstFinding || r.Bound == otherPlan {
		r.Bound = bound
	}
}

func orNoBound(limit int64) int64 {
	if limit == 0 {
		return math.MaxInt64
	}
	return limit
}

// sampleUpTo runs samples until all so far reach a total, and reports whether the search goes on.
func (c *search) sampleUpTo(total Budget) (goOn bool) {
	r, p := &c.result, &c.portfolio
	// The unreduced search is what the reduced one is tested against, so it stays pure.
	if c.Unreduced || r.Sampled >= total.Executions || p.steps >= total.Steps {
		return true
	}
	for len(p.explorers) < c.Workers {
		p.explorers = append(p.explorers, c.newExplorer())
	}
	if p.victims == nil && r.Sampled >= fixedSamples {
		return c.findVictims() && c.sampleUpTo(total)
	}
	goOn = true
	first := task{sample: r.Sampled, samples: total.Executions - r.Sampled, steps: c.longest, victims: p.victims}
	walkTrees([]task{first}, performers(p.explorers), func(t task, done summary) bool {
		goOn = c.visitSample(t, done)
		return goOn && p.steps < total.Steps
	})
	return goOn
}

// visitSample is visit for a sample.
func (c *search) visitSample(t task, done summary) bool {
	if !done.interrupted {
		c.result.Sampled++
		c.portfolio.steps += int64(done.effort)
	}
	return c.visitAside(t, done) && c.surveyIfTimeIsShort()
}

// visitAside is visit for a run beside the complete search. Only its findings count,
// so a search that completes gives the same result as if it had run none.
func (c *search) visitAside(t task, done summary) bool {
	if c.endedBy(done) || c.brokenBy(done) {
		return false
	}
	c.reruns++
	c.note(t, done.findings)
	if len(c.witnesses) > 0 && !c.All || c.doubtsFindings() {
		c.result.Bound = FirstFinding
		return false
	}
	return true
}
