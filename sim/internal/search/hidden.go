package search

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// The search takes two steps to commute unless the simulator sees them touch the
// same thing. These checks look for what it does not see.

const hiddenStateNote = "steps that nothing orders share state that the simulator cannot see, " +
	"such as a Go variable that two closures capture or a slice that was kept from Read; " +
	"order them, or keep it in a Buffer or a Var, or under a Mutex"

const (
	// oppositesEach is how many opposite schedules a repeated execution gets. The first gets all that it has.
	oppositesEach = 2
	// It also gets a random one for so many of its repeats with the same choices, and at least one.
	roundsPerShuffle = 4
	// Once it has compared this much memory, the audit goes on only with the first execution's opposites.
	auditBytes = 16 << 30
)

func audited(config *actors.Config) { config.Audit = true }

// audit runs an execution with its memory watched, and then under opposite
// schedules. It reports whether they all agreed.
func (c *search) audit(x *explorer, r repeat, position, rounds int) bool {
	if c.compared > auditBytes {
		return true
	}
	base, log := x.runWith(r.task, audited)
	c.reruns++
	c.compared += base.Audit.Compared
	if step, differs := r.differsFrom(sign(base, log)); differs {
		c.note(r.task, []witness{x.nondeterminism(r.task, step)})
		return false
	}
	if c.needsKeptViews(&base) {
		return false
	}
	if c.Unreduced || c.MessageGrain {
		return true // that search runs every schedule itself
	}
	if base.Blocked {
		return true // whether a call can block depends on the schedule, and the search has this class without that too
	}
	opposites := log.Opposites()
	if opposites == nil {
		return true
	}
	all := opposites.Count
	var schedules []int
	for i := range all {
		if position == 0 || i < oppositesEach {
			schedules = append(schedules, (position*oppositesEach+i)%all)
		}
	}
	for i := range max(rounds/roundsPerShuffle, 1) {
		schedules = append(schedules, all+position*maxReruns+i)
	}
	for _, n := range schedules[:min(len(schedules), cmp.Or(c.Reruns, len(schedules)))] {
		if c.compared > auditBytes && (position > 0 || n >= all) {
			break
		}
		if !c.tryOpposite(x, &original{r.task, &base, opposites}, n) {
			return false
		}
	}
	return true
}

// An original is the execution that opposite ones are compared with.
type original struct {
	task
	*execution
	opposites *scheduler.Opposites
}

// needsKeptViews reports whether an execution wrote unannounced under rules that do not look for that.
func (c *search) needsKeptViews(e *execution) bool {
	c.needed.KeptViews = c.needed.KeptViews || e.Audit.Unannounced
	if c.needed.KeptViews { // which loan such a write is to is not followed
		c.needed.PendingFences, c.needed.NoPendingFences = false, true
	}
	return c.needed.KeptViews != c.KeptViews
}

// runOpposite runs the n-th opposite of an execution. Adjust may change its configuration.
// The log is good until the next call.
func (w *worker) runOpposite(o *original, n int, adjust func(*actors.Config)) (execution, *scheduler.Log) {
	log := &w.opposite
	log.Reset()
	config := w.configureSearch(w.recorder.Record(o.opposites.Strategy(n, log)), log)
	config.Audit, config.Rules = true, w.settings.oppositeRules(config.Rules)
	adjust(config)
	return w.execute(config), log
}

// oppositeRules have late returns. Nothing then says which step an unannounced write belongs to.
// A process needs none, since its accesses are seen.
func (s *Settings) oppositeRules(rules actors.Rules) actors.Rules {
	rules.LateReturns, rules.KeptViews = s.Process == nil, false
	return rules
}

// tryOpposite reports whether the n-th opposite of an execution does as that did.
func (c *search) tryOpposite(x *explorer, o *original, n int) bool {
	other, log := x.runOpposite(o, n, func(*actors.Config) {})
	c.reruns++
	c.compared += other.Audit.Compared
	if c.needsKeptViews(&other) {
		return false
	}
	difference := c.difference(o, &other, log)
	if difference == noDifference || difference == otherContents && !c.contentsRepeat(x, o) {
		return true
	}
	// The search ends here, so these are the rules of all its findings.
	c.Rules = c.oppositeRules(c.Rules)
	c.needed = c.plan()
	c.note(o.task, c.hiddenState(o, n, difference))
	return false
}

type difference int

const (
	noDifference difference = iota
	fails
	otherSteps
	otherOutcome
	otherContents
)

func (c *search) difference(o *original, other *execution, log *scheduler.Log) difference {
	_, departs := o.opposites.Departure(log)
	switch {
	case len(other.Findings) > 0:
		return fails
	// With kept views, the original's footprints hold writes that the opposite does not look for.
	case other.Steps != o.Steps || departs && !c.KeptViews:
		return otherSteps
	case !maps.Equal(other.outcome, o.outcome):
		return otherOutcome
	case differentBlock(other, o.execution) != nil:
		return otherContents
	}
	return noDifference
}

// differentBlock returns the allocation of lowest id that two executions leave different, or nil.
func differentBlock(a, b *execution) *actors.Block {
	ids := slices.AppendSeq(slices.Collect(maps.Keys(a.Audit.Contents)), maps.Keys(b.Audit.Contents))
	slices.Sort(ids)
	for _, id := range ids {
		if a.Audit.Contents[id].Hash != b.Audit.Contents[id].Hash {
			return cmp.Or(a.Audit.Contents[id].Block, b.Audit.Contents[id].Block)
		}
	}
	return nil
}

// contentsRepeat reports whether one schedule always leaves the same bytes. They
// do not if the program stores random numbers or addresses, and then say nothing.
func (c *search) contentsRepeat(x *explorer, o *original) bool {
	again, _ := x.runWith(o.task, audited)
	c.reruns++
	return differentBlock(&again, o.execution) == nil
}

// hiddenState describes an opposite schedule that has made a difference.
func (c *search) hiddenState(o *original, n int, kind difference) []witness {
	w := acquireWorker(context.Background(), c.program, c.Settings)
	defer w.release()
	steps := &keeper{kept: new(trace.Trace)}
	e, log := w.runOpposite(o, n, func(config *actors.Config) { config.Detail, config.Sink = true, steps })
	schedule := w.recorder.Schedule()

	what := trace.Phrase{Text: "fails"}
	switch kind {
	case otherSteps:
		what.Text = "takes other steps"
		step, _ := o.opposites.Departure(log)
		if steps.kept != nil && step < len(steps.kept.Steps) && steps.kept.Steps[step].Site.Line != 0 {
			what = trace.Phrase{Text: "takes other steps, from ", Site: steps.kept.Steps[step].Site}
		}
	case otherOutcome:
		what.Text = fmt.Sprintf("observes %v in place of %v", e.outcome, o.outcome)
	case otherContents:
		what.Text = "leaves other values in its buffers"
		if block := differentBlock(&e, o.execution); block != nil && block.Info != nil {
			what = trace.Phrase{Text: "leaves other values in ", Memory: block.Memory()}
		}
	}
	what.Text = "the program has hidden state: under a schedule that should make no difference, it " + what.Text
	// Shrinking replaces a finding, so the explanation is one of its own.
	explanation := nondeterministic(what, hiddenStateNote, e.Steps-1)
	explanation.Recording = Record(schedule, &e.End)
	return append(witnessesOf(&e, schedule), witness{Finding: explanation, key: nondeterminismKey})
}
