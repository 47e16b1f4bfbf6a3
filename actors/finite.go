package actors

import (
	"cmp"
	"slices"

	"github.com/streamsim/streamsim/scheduler"
)

// The rounds of a grace share one step, so no answer can change among them. That
// loses nothing if the loop is a wait. But one that ends by itself, as a loop with
// a fixed count does, may go wrong only if the answer changes at one exact round.
// So an execution lists such loops, and the search can start again with a step for each round.

// A SteppedPoll lets one thread repeat its poll of one handle, each time in a step of its own.
type SteppedPoll struct {
	Key    uint64 // of the thread and the handle, which is the same in every build
	Rounds int
}

// SteppedPolls are in the order of their keys.
type SteppedPolls []SteppedPoll

func (s SteppedPolls) search(key uint64) (int, bool) {
	return slices.BinarySearchFunc(s, key, func(p SteppedPoll, key uint64) int { return cmp.Compare(p.Key, key) })
}

// With returns a list that allows all the rounds that either of two does. It changes neither.
func (s SteppedPolls) With(more SteppedPolls) SteppedPolls {
	all := slices.Clone(s)
	for _, p := range more {
		i, known := all.search(p.Key)
		if known {
			all[i].Rounds = max(all[i].Rounds, p.Rounds)
		} else {
			all = slices.Insert(all, i, p)
		}
	}
	return all
}

// Longest returns the most rounds that any of the polls has.
func (s SteppedPolls) Longest() (rounds int) {
	for _, p := range s {
		rounds = max(rounds, p.Rounds)
	}
	return rounds
}

func pollKey(t *Thread, p *poll) uint64 { return scheduler.Mix(uint64(t.ID), p.handle) }

// isStepped reports whether the rules give a poll's next round a step of its own.
func (b *Polling) isStepped(t *Thread, p *poll) bool {
	i, found := b.w.SteppedPolls.search(pollKey(t, p))
	return found && p.failures < b.w.SteppedPolls[i].Rounds
}

// describeGraced keeps where a loop is as its first grace begins, since the thread has left by the time that it has ended.
func (b *Polling) describeGraced(t *Thread, p *poll) {
	if b.w.Log != nil {
		loop := b.loopHere(t)
		loop.Key = scheduler.Mix(pollKey(t, p), t.pollSite(&b.w.sites))
		t.polls.gracedLoop = &loop
	}
}

// noteFinite is called when a thread has left its loop. It lists the loop if that was within its first grace.
func (b *Polling) noteFinite(t *Thread) {
	s := t.polls
	if !s.inFirstGrace() || !s.shared || s.gracedLoop == nil {
		return
	}
	loop := *s.gracedLoop
	s.gracedLoop = nil
	if s.inspected {
		loop.Key, loop.Inspects = scheduler.Mix(loop.Key, 1), true
	}
	for i := range s.polls {
		if p := &s.polls[i]; s.isOver(p, b.w.PollBound) {
			loop.Finite = append(loop.Finite, SteppedPoll{pollKey(t, p), p.failures})
		}
	}
	b.w.end.Loops = append(b.w.end.Loops, loop)
}

// pollsSomethingNew is called for a poll that is no part of any loop so far. A loop
// that was in its first grace is then over, and the next one must not inherit the rest.
func (b *Polling) pollsSomethingNew(t *Thread) {
	if b.w.Version > 1 && b.probe == nil && t.polls.inFirstGrace() {
		b.noteFinite(t)
		t.polls.hold = hold{}
	}
}
