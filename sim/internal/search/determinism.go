package search

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

const (
	nondeterminismKey  = actors.FindingKey(trace.Nondeterminism)
	nondeterminismNote = "a program must not depend on map order, the clock, random numbers or what an earlier execution left behind"

	// By default the repeats take about rerunSteps in all, and none is run more than maxReruns times.
	rerunSteps = 16_384
	maxReruns  = 128
)

// repeats holds the executions that are to be run again: the first, and others
// evenly spaced, about rerunSteps of them.
type repeats struct {
	kept           []repeat
	offered, steps int
	spacing        uint // as a power of two
}

type repeat struct {
	task
	*signed
}

// sharedPollEffort is high because each round of a polling loop looks at its stack, and may sleep.
const sharedPollEffort = 16

// effort is what it takes to run an execution again, in steps.
func (e *execution) effort() int { return e.Steps + sharedPollEffort*e.SharedPolls }

func (r *repeats) offer(t task, e *signed) {
	r.offered++
	if (r.offered-1)%(1<<r.spacing) != 0 {
		return
	}
	r.kept, r.steps = append(r.kept, repeat{t, e}), r.steps+e.effort()+e.startSteps
	if r.steps <= rerunSteps || len(r.kept) == 1 {
		return
	}
	all := r.kept
	r.kept, r.steps, r.spacing = nil, 0, r.spacing+1
	for i := 0; i < len(all); i += 2 {
		r.kept, r.steps = append(r.kept, all[i]), r.steps+all[i].effort()+all[i].startSteps
	}
}

// confirm looks for what would make "verified" untrue, though no execution had a
// finding: nondeterminism, hidden state, unannounced writes and loops that give up.
func (c *search) confirm() {
	x := c.newExplorer()
	defer x.release()
	agreed := c.repeatAll(x) && c.confirmShortcuts() && c.tryVariations(x)
	if c.ctx.Err() != nil { // which has cut some of those runs short
		c.witnesses, c.needed = nil, c.plan()
		c.result.Exhaustive, c.result.Bound = false, whyEnded(c.ctx)
	} else if agreed {
		c.confirmLoops()
	}
}

// repeatAll runs the kept executions again, in turn, and reports whether none differed.
func (c *search) repeatAll(x *explorer) bool {
	kept := c.repeats.kept
	if len(kept) == 0 {
		return true
	}
	rounds := min(max(rerunSteps/max(c.repeats.steps, 1), 1), maxReruns)
	for i := range cmp.Or(c.Reruns, rounds*len(kept)) {
		r := kept[i%len(kept)]
		c.reruns++
		step, differs := r.differsFrom(sign(x.run(r.task)))
		if differs {
			c.note(r.task, []witness{x.nondeterminism(r.task, step)})
			return false
		}
		runtime.Gosched() // a stray goroutine must get to make its call while it can be refused
	}
	for i, r := range kept[:min(cmp.Or(c.Reruns, len(kept)), len(kept))] {
		if !c.audit(x, r, i, rounds) {
			return false
		}
	}
	return true
}

// A signed execution has a hash of each of its steps.
type signed struct {
	execution
	steps []uint64
}

func sign(e execution, log *scheduler.Log) *signed { return &signed{e, log.Signatures()} }

func (a *signed) differsFrom(b *signed) (step int, differs bool) {
	shared := min(len(a.steps), len(b.steps))
	for i := range shared {
		if a.steps[i] != b.steps[i] {
			return i, true
		}
	}
	if len(b.Findings) > len(a.Findings) {
		return b.Findings[0].Step, true
	}
	return shared, !a.repeats(&b.execution) || !maps.Equal(a.outcome, b.outcome)
}

// nondeterminism names the step of a task at which the program has diverged.
func (x *explorer) nondeterminism(t task, step int) witness {
	nearest := &stepFinder{index: step}
	x.again(t, nearest)
	text := fmt.Sprintf("the program is nondeterministic: given the same choices, it did something else at step %d", step)
	f := nondeterministic(trace.Phrase{Text: text}, nondeterminismNote, step)
	if s := nearest.step; s.Site.Line != 0 {
		role := "at"
		if s.Index != step {
			role = "after"
		}
		f.Parties = []trace.Party{{Role: role, Op: s.Op, Site: s.Site, Step: s.Index, Issued: s.Index}}
	}
	f.Finding = word(f.Finding) // again, for its party
	return witness{Finding: f, key: nondeterminismKey}
}

func nondeterministic(message trace.Phrase, note string, step int) Finding {
	return Finding{Finding: word(trace.Finding{
		Kind: trace.Nondeterminism, Problem: trace.Stated, Message: []trace.Phrase{message}, Remarks: trace.Text(note), Step: step,
	})}
}

// A stepFinder keeps the last step, up to an index, that has a source line.
type stepFinder struct {
	index int
	step  trace.Step
}

func (*stepFinder) AddObject(trace.Object) {}

func (*stepFinder) AddFinding(trace.Finding) {}

func (f *stepFinder) AddStep(s trace.Step) {
	if s.Index <= f.index && s.Site.Line != 0 {
		f.step = s
	}
}

// unrepeatable is the finding for an execution that failed, and then did not do the same again.
func unrepeatable(first *execution) Finding {
	found := first.Findings[0]
	text := fmt.Sprintf(
		"the program is nondeterministic: it had a finding of kind %s at step %d, and given the same choices it did something else",
		found.Kind, found.Step)
	return nondeterministic(trace.Phrase{Text: text}, nondeterminismNote, found.Step)
}
