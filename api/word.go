package api

import (
	"time"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A Word stands for something that a front end's threads share, such as an atomic, whose value only
// the front end knows. The search reorders its uses. It orders nothing: that is for [Host.After].
type Word struct {
	object
	changes changes
}

// An Effect is what came of a try at a [Word].
type Effect int

// The effects.
const (
	Failed  Effect = iota // only another thread's change can make it succeed
	Looked                // it succeeded, and changed nothing
	Changed               // it succeeded, and changed the word
)

const wordKind = "atomic"

// NewWord returns a word. It takes [Named].
func NewWord(h *Host, opts ...Option) *Word {
	o, _ := newObject(h, "NewWord", opts, optNamed)
	return &Word{object: o}
}

// Load takes a step that reads the word. A thread that does nothing else is parked, as a polling one is.
func (w *Word) Load() {
	h := w.run.enter("Word.Load")
	defer h.leave()
	h.beforePoll(w.id)
	w.look(h, trace.OpLoad, 0)
	h.pollFailed(&w.object, wordKind, &w.changes)
}

// Change takes a step that changes the word.
func (w *Word) Change() {
	h := w.run.enter("Word.Change")
	defer h.leave()
	w.step(h, trace.OpStore, 0)
	w.changes.happen(w.run.w)
}

// Try calls try in a step of its own. Unless that changes the word, it counts as a load.
func (w *Word) Try(try func() Effect) (effect Effect) {
	h := w.run.enter("Word.Try")
	defer h.leave()
	w.attempt(func() Effect {
		effect = try()
		return effect
	}, Changed).once(h)
	return effect
}

// Await calls try, and again after each change, until it does not fail.
func (w *Word) Await(try func() Effect) {
	h := w.run.enter("Word.Await")
	defer h.leave()
	for a := w.attempt(try, Looked); !a.step(h, trace.OpAwait); {
		h.await(trace.OpAwait, trace.EdgeHeld, w.changes.point(&w.object, "a change of "+wordKind))
	}
}

// AwaitWithin is Await with a time limit, and reports whether a try succeeded.
func (w *Word) AwaitWithin(try func() Effect, limit time.Duration) bool {
	h := w.run.enter("Word.AwaitWithin")
	defer h.leave()
	return w.attempt(try, Looked).within(h, trace.OpAwait, limit)
}

func (w *Word) attempt(try func() Effect, enough Effect) attempt {
	return attempt{&w.object, wordKind, &w.changes, func() bool {
		effect := try()
		w.run.w.Journal.Touch(w.id, effect == Changed)
		if effect == Changed {
			w.changes.happen(w.run.w)
		}
		return effect >= enough
	}}
}

// A Barrier makes a number of threads wait for each other, round after round.
// Each leaves a round ordered after all the arrivals of that round, and no others.
type Barrier struct {
	object
	count    int
	arrivals []*actors.Point // of the round that is filling; those from `arrived` on are still to come
	arrived  int
	members  map[*Host]bool
}

// NewBarrier returns a barrier for count threads. It takes [Named].
func NewBarrier(h *Host, count int, opts ...Option) *Barrier {
	o, _ := newObject(h, "NewBarrier", opts, optNamed)
	if count < 1 {
		panic(misused("NewBarrier", ErrInvalidValue, "it is for %d threads", count))
	}
	return &Barrier{object: o, count: count, members: map[*Host]bool{}}
}

// Wait blocks until the round is full.
func (b *Barrier) Wait() { b.wait(false) }

// WaitForLast is Wait, and reports whether this thread came last. The search must then try each order of the arrivals.
func (b *Barrier) WaitForLast() bool { return b.wait(true) }

func (b *Barrier) wait(asks bool) (last bool) {
	h := b.run.enter("Barrier.Wait")
	defer h.leave()
	w := b.run.w
	b.look(h, trace.OpAwait, 0)
	// Arrivals commute while the same threads make up every round. With more, their order says who meets whom.
	b.members[h] = true
	w.Journal.Varies()
	if asks || len(b.members) > b.count {
		w.Journal.Touch(b.id, true)
	}
	for len(b.arrivals) < b.count {
		b.arrivals = append(b.arrivals, w.NewPoint(awaited{"another thread at barrier", &b.object}))
	}
	round := b.arrivals
	w.Reach(round[b.arrived])
	b.arrived++
	last = b.arrived == b.count
	if last {
		b.arrivals, b.arrived = nil, 0
	}
	h.await(trace.OpAwait, trace.EdgeHost, round...)
	return last
}
