// Package search runs the executions of a program: one, a sample, or one of
// every class. It holds the workers, the budgets, the sampler and the shards.
// Package sim checks the options, and gives the results their public form.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/scheduler"
)

// A search is one pass. It gathers its executions in depth-first order, however many workers run them.
type search struct {
	*Settings
	program   Program
	ctx       context.Context
	explorers []*explorer
	*sitting

	result     Result
	limit      Budget
	headroom   *headroom
	outcomes   outcomeSet
	witnesses  []witness
	seen       map[actors.FindingKey]int // places in witnesses
	repeats    repeats
	portfolio  portfolio
	injected   []bool // by index, the injections that have met their call
	longest    int    // of the executions, in steps
	loops      []parkedLoop
	knownLoops map[uint64]int // places in loops, by key
	compared   int64          // bytes of memory, by the audit
	reruns     int64          // runs of the program that are not among its executions
	needed     plan           // what the program has turned out to need
	gap        Bound          // why some executions can no longer be reached

	clockRead bool // by any execution
	surveyed  bool
	last      repeat // the latest execution of the complete search
	lastGap   Bound  // the gap, as it was then
	savedAt   time.Time
}

func newSearch(ctx context.Context, p Program, s *Settings, shared *sitting) *search {
	c := &search{
		Settings: s, program: p, ctx: ctx, sitting: shared, savedAt: time.Now(), needed: s.plan(), limit: s.Budget,
		outcomes: outcomeSet{}, seen: map[actors.FindingKey]int{}, knownLoops: map[uint64]int{},
		injected: make([]bool, len(s.Injections)),
	}
	if s.Budget == (Budget{}) && s.Timeout == 0 && s.Samples == 0 {
		c.limit = defaultBudget
	}
	return c
}

// run runs the executions, and then the checks of what they have shown.
func (c *search) run() {
	defer c.releaseWorkers()
	for range c.Workers {
		c.explorers = append(c.explorers, c.newExplorer())
	}
	if c.Samples > 0 {
		c.sampleOnly()
	} else {
		c.explore()
	}
	switch {
	case c.result.Err != nil || c.gap == Interrupted || c.needsOtherPlan():
	case len(c.witnesses) == 0:
		c.confirm()
	case c.All && !c.doubtsFindings():
		c.confirmLoops() // behind which there may be more findings
	}
}

// A search keeps almost nothing, so Go would collect its garbage every few hundred
// executions, and stop all the workers each time. A long one holds some untouched
// bytes to make that rarer, since a library may not change the collector's settings.
type headroom [32 << 20]byte

const longSearch = 500

// headrooms spares the next search from clearing as many bytes again.
var headrooms = sync.Pool{New: func() any { return new(headroom) }}

func (c *search) releaseWorkers() {
	if c.headroom != nil {
		headrooms.Put(c.headroom)
	}
	for _, x := range slices.Concat(c.explorers, c.portfolio.explorers) {
		x.release()
	}
}

// explore runs the complete search, and samples beside it.
func (c *search) explore() {
	r := &c.result
	tasks := c.roots()
	if c.saved != nil {
		tasks, c.saved = c.resume(tasks, c.saved), nil
	}
	if c.walk(tasks) && c.gap == "" {
		r.Exhaustive, r.Bound, r.Sampled, r.Extent = true, "", 0, nil
		return
	}
	r.Bound = cmp.Or(r.Bound, c.gap)
	if !c.needsOtherPlan() {
		c.sampleAtEnd()
	}
}

// sampleOnly runs samples in place of the complete search.
func (c *search) sampleOnly() {
	if c.walk([]task{{samples: c.Samples, steps: c.explorers[0].stepsForPCT()}}) && c.gap != Interrupted {
		c.result.Bound = NotComplete(c.Sampler.Only)
		if c.gap == StepsPerExecution {
			c.result.Bound = c.gap
		}
	}
}

// runOneSample is a run, so that its execution has a recording even if it passes.
func runOneSample(ctx context.Context, p Program, s *Settings) Result {
	w := acquireWorker(ctx, p, s)
	defer w.release()
	one := *s
	one.Strategy = s.Sampler.At(0).Strategy(w.stepsForPCT())
	r := run(ctx, p, &one)
	r.Sampled, r.Rules = r.Executions, s.Rules
	if r.Bound == OneExecution {
		r.Bound = NotComplete(s.Sampler.Only)
	}
	return r
}

// stepsForPCT measures an execution, if the samples need to know how long one is.
func (w *worker) stepsForPCT() int {
	if w.settings.Sampler.Only != PCT {
		return 0
	}
	return w.execute(w.configure(scheduler.Lazy(), runStepLimit)).Steps
}

// NotComplete is the bound of a search that has run all the samples that it was asked for.
func NotComplete(m Method) Bound { return Bound("the " + m + " strategy is not a complete search") }

// walk runs the tasks and all that follow from them, and reports whether it reached their end.
func (c *search) walk(tasks []task) bool {
	finished := walkTrees(tasks, performers(c.explorers), c.visit)
	if !finished && c.result.Bound == "" {
		c.result.Err = errors.New("the program ended a worker's goroutine, as t.FailNow does: use the Host as its TestingT")
	}
	return finished
}

func performers(explorers []*explorer) []func(task) (summary, []task) {
	workers := make([]func(task) (summary, []task), len(explorers))
	for i, x := range explorers {
		workers[i] = x.perform
	}
	return workers
}

// endedBy reports whether an execution was interrupted or could not run, which ends the search.
func (c *search) endedBy(done summary) bool {
	switch {
	case done.err != nil:
		c.result.Err, c.result.Bound, c.gap = done.err, Interrupted, Interrupted
	case done.interrupted:
		c.result.Bound, c.gap = whyEnded(c.ctx), Interrupted
	default:
		return false
	}
	return true
}

// brokenBy reports whether an execution has broken a shortcut, which ends the pass and voids the execution.
func (c *search) brokenBy(done summary) bool {
	if done.broken {
		c.reruns++
		c.result.Bound = otherPlan
		c.needed.giveUp(&done.shortcuts)
	}
	return done.broken
}

// visit takes in one execution, and reports whether the search goes on.
func (c *search) visit(t task, done summary) bool {
	r := &c.result
	if c.endedBy(done) || c.brokenBy(done) {
		return false
	}
	r.Executions++
	if t.branch == nil {
		r.Sampled++
	}
	r.Steps += int64(done.steps)
	c.longest, c.gap = max(c.longest, done.steps), cmp.Or(c.gap, done.gap)
	if done.signed != nil {
		c.repeats.offer(t, done.signed)
		c.noteInjections(done.signed.Injected)
	}
	firstParked := done.parked && r.PollBound == 0
	if done.parked {
		r.PollBound = c.PollBound
	}
	c.noteLoops(t, done.loops)
	c.clockRead = c.clockRead || done.shortcuts.ClockRead
	if done.finished {
		c.outcomes.add(done.hash, done.outcome)
	}
	if r.Executions >= longSearch && c.headroom == nil {
		c.headroom = headrooms.Get().(*headroom)
	}
	c.note(t, done.findings)
	if c.Progress != nil {
		c.Progress(r.Executions, r.Steps)
	}
	switch {
	case len(c.witnesses) > 0 && !c.All || done.diverged:
		r.Bound = FirstFinding
	case len(c.witnesses) > 0 && c.doubtsFindings():
		r.Bound = FirstFinding
	case firstParked && c.hasWaitLoop(t):
		c.needed.takeUp(&done.shortcuts)
		r.Bound, c.needed.WaitLoops = otherPlan, true
	case c.needed.takeUp(&done.shortcuts):
		r.Bound = otherPlan
	case done.busyLoopEnded && t.branch != nil:
		r.Bound, c.needed.PlainPollsOnly = LongPolling, true
	default:
		return c.goOnAfter(t, done)
	}
	return false
}

// goOnAfter does what is due after an execution that has not ended the pass, and reports whether it goes on.
func (c *search) goOnAfter(t task, done summary) bool {
	r := &c.result
	if t.branch != nil {
		c.passed(t, done)
	}
	switch {
	case r.Err != nil:
		r.Bound, c.gap = Interrupted, Interrupted
	case r.Executions == c.limit.Executions:
		r.Bound = ExecutionBudget
	case c.limit.Steps > 0 && r.Steps >= c.limit.Steps:
		r.Bound = StepBudget
	default:
		return t.branch == nil || c.surveyIfTimeIsShort() && c.sampleIfDue()
	}
	return false
}

// note keeps the witnesses of findings that are new. The complete search's
// witness replaces a sample's, so that its result does not depend on the samples.
func (c *search) note(t task, witnesses []witness) {
	for _, w := range witnesses {
		at, seen := c.seen[w.key]
		if seen && (t.branch == nil || !c.witnesses[at].sampled) {
			continue
		}
		w.Position, w.sampled = t.position(), t.branch == nil
		if seen {
			c.witnesses[at].replaced = true
		}
		c.seen[w.key] = len(c.witnesses)
		c.witnesses = append(c.witnesses, w)
	}
}

func (c *search) noteInjections(met []bool) {
	for i, injected := range met {
		c.injected[i] = c.injected[i] || injected
	}
}

// conclude returns the result of the last pass, given how often the program ran in all of them.
func (c *search) conclude(runs int64) Result {
	r := &c.result
	r.Runs, r.Rules = runs, c.Rules
	if r.Exhaustive && len(c.witnesses) == 0 && c.Share.Count <= 1 {
		if i := slices.Index(c.injected, false); i >= 0 {
			return Result{Err: fmt.Errorf("no execution has the call that Inject number %d names, so that error path was not tested", i+1)}
		}
	}
	r.Outcomes = c.outcomes.sorted()
	if len(c.witnesses) > 0 && !c.All {
		r.Extent = nil
	}
	if r.Extent != nil && r.Extent.Estimate < float64(r.Executions) { // A search with a deadline goes on after its survey.
		r.Extent.Estimate, r.Extent.AtLeast = float64(r.Executions), true
	}
	if r.Exhaustive && c.Share.Count > 1 {
		r.Bound = OneShard
	}
	if len(c.witnesses) > 0 {
		c.witnesses = slices.DeleteFunc(c.witnesses, func(w witness) bool { return w.replaced })
		slices.SortStableFunc(c.witnesses, func(a, b witness) int { return slices.Compare(a.Position, b.Position) })
		r.Findings = c.present()
		r.Recording = r.Findings[0].Recording
	}
	return *r
}
