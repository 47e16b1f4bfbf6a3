// Package inspect answers questions about a recorded execution: what a step
// was, what was queued or blocked after it, and why one step precedes another.
// The debugger, the timeline and the exports all take their words from here.
package inspect

import (
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/tracefile"
)

// None stands for a step that does not exist, and for the moment before step 0.
const None = -1

// A Run is a trace file with the indices that make questions about it quick.
type Run struct {
	*tracefile.File

	previous []int32      // by step: its agent's step before it
	agents   []trace.ID   // the objects that take a step or are given work
	items    []Work       // in the order that they were enqueued
	itemAt   map[int]int  // an item's place in items, by its id
	namesake map[key]bool // whether several objects share a kind and a name
}

type key struct {
	kind trace.ObjectKind
	name string
}

// Work is an item of a stream's queue, with the steps of its life.
type Work struct {
	trace.Item
	Issued int
	Begun  int // None if it never begins
	Done   int // None if it never runs
}

// doneBy reports whether the work has run once the given step has.
func (w Work) doneBy(step int) bool { return w.Done != None && w.Done <= step }

// New indexes a trace file.
func New(f *tracefile.File) *Run {
	r := &Run{File: f, previous: make([]int32, len(f.Steps)), itemAt: map[int]int{}, namesake: map[key]bool{}}
	latest := make([]int32, len(f.Objects)+1) // an index plus one, so that none is None
	hasWork := make([]bool, len(f.Objects)+1)
	for i := range f.Steps {
		s := &f.Steps[i]
		r.previous[i], latest[s.Agent] = latest[s.Agent]-1, int32(i+1)
		for _, item := range s.Enqueued {
			r.itemAt[item.ID] = len(r.items)
			r.items = append(r.items, Work{Item: item, Issued: i, Begun: None, Done: None})
			hasWork[item.Stream] = true
		}
		if at, ok := r.itemAt[s.Item]; ok && r.items[at].Stream == s.Agent {
			if r.items[at].Begun == None {
				r.items[at].Begun = i
			}
			if s.Phase == trace.Run {
				r.items[at].Done = i
			}
		}
	}
	for _, o := range f.Objects {
		_, seen := r.namesake[key{o.Kind, o.Name}]
		r.namesake[key{o.Kind, o.Name}] = seen
		if latest[o.ID] > 0 || hasWork[o.ID] {
			r.agents = append(r.agents, o.ID)
		}
	}
	return r
}

// Has reports whether the run has the given step.
func (r *Run) Has(step int) bool { return step >= 0 && step < len(r.Steps) }

// Previous returns the step that the same agent took before the given one, or None.
func (r *Run) Previous(step int) int { return int(r.previous[step]) }

// Agents returns the objects that take a step or are given work, in order of creation.
func (r *Run) Agents() []trace.ID { return r.agents }

// Item returns the work with the given id.
func (r *Run) Item(id int) (Work, bool) {
	at, ok := r.itemAt[id]
	if !ok {
		return Work{}, false
	}
	return r.items[at], true
}

// StepOf returns the step that shows a party, or None. For work that is blocked
// before it has begun, that is the call that enqueued it.
func (r *Run) StepOf(p trace.Party) int {
	switch {
	case !r.Has(p.Step):
		return None
	case p.Role == "blocked" && r.Has(p.Issued) && (p.Step < p.Issued || r.Steps[p.Step].Phase == trace.Run):
		return p.Issued
	}
	return p.Step
}

// Culprits returns the steps that a finding blames: those of its parties that
// ran, or else the step at which it was found.
func (r *Run) Culprits(f trace.Finding) []int {
	var steps []int
	for _, p := range f.Parties {
		if step := r.StepOf(p); step != None {
			steps = append(steps, step)
		}
	}
	if len(steps) == 0 && len(r.Steps) > 0 {
		steps = append(steps, r.FoundAt(f))
	}
	return steps
}

// FoundAt returns the step at which a finding shows; the last, for one made after the end.
func (r *Run) FoundAt(f trace.Finding) int {
	if r.Has(f.Step) {
		return f.Step
	}
	return len(r.Steps) - 1
}
