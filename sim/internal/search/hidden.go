package search

import (
	"cmp"
	"context"
	"maps"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// The search takes two steps to commute unless the simulator sees them touch the
// same thing. These checks look for what it does not see.

const hiddenStateNote = "steps that nothing orders share state that the simulator cannot see, " +
	"such as a Go variable that two closures capture: keep it in a Buffer or a Var, or under a Mutex"

// oppositesEach is how many opposite schedules a repeated execution gets. The first gets all that it has.
const oppositesEach = 2

func audited(config *actors.Config) { config.Audit = true }

// audit runs an execution with its memory watched, and then under opposite
// schedules. It reports whether they all agreed.
func (c *search) audit(x *explorer, r repeat, position int) bool {
	base, log := x.runWith(r.task, audited)
	c.reruns++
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
	log = log.Clone()
	all := log.Opposites()
	count := min(all, cmp.Or(c.Reruns, all))
	if position > 0 {
		count = min(count, oppositesEach)
	}
	for i := range count {
		if !c.tryOpposite(x, r, &base, log, (position*oppositesEach+i)%all) {
			return false
		}
	}
	return true
}

// needsKeptViews reports whether an execution wrote unannounced under rules that do not look for that.
func (c *search) needsKeptViews(e *execution) bool {
	c.needed.KeptViews = c.needed.KeptViews || e.Unannounced
	return c.needed.KeptViews != c.KeptViews
}

// tryOpposite reports whether the n-th opposite of an execution does as that did.
func (c *search) tryOpposite(x *explorer, r repeat, base *execution, log *scheduler.Log, n int) bool {
	config := x.configure(log.Opposite(n), c.searchStepLimit())
	config.Log, config.Audit = new(scheduler.Log), true
	other := x.execute(config)
	c.reruns++
	if c.needsKeptViews(&other) {
		return false
	}
	var difference string
	switch {
	case len(other.Findings) > 0:
		difference = "fails"
	case config.Log.Class() != log.Class():
		difference = "takes other steps"
	case !maps.Equal(other.outcome, base.outcome):
		difference = "observes other values"
	case other.Contents != base.Contents && c.contentsRepeat(x, r.task, base):
		difference = "leaves other values in its buffers"
	default:
		return true
	}
	c.note(r.task, x.hiddenState(log.Opposite(n), difference))
	return false
}

// contentsRepeat reports whether one schedule always leaves the same bytes. They
// do not if the program stores random numbers or addresses, and then say nothing.
func (c *search) contentsRepeat(x *explorer, t task, base *execution) bool {
	again, _ := x.runWith(t, audited)
	c.reruns++
	return again.Contents == base.Contents
}

// hiddenState describes an opposite schedule that has made a difference.
func (x *explorer) hiddenState(opposite scheduler.Strategy, difference string) []witness {
	w := acquireWorker(context.Background(), x.program, x.settings)
	defer w.release()
	config := w.configure(w.recorder.Record(opposite), x.settings.searchStepLimit())
	config.Detail = true
	e := w.execute(config)
	witnesses := witnessesOf(&e, w.recorder.Schedule())
	// Shrinking replaces a finding, so the explanation is one of its own.
	f := trace.Finding{
		Kind: trace.Nondeterminism, Problem: trace.Stated, Step: e.Steps - 1,
		Message: trace.Text("the program has hidden state: under a schedule that should make no difference, it " + difference),
		Remarks: trace.Text(hiddenStateNote),
	}
	return append(witnesses, witness{Finding: Finding{Finding: word(f)}, key: nondeterminismKey})
}
