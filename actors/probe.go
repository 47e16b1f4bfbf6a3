package actors

import (
	"math"
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// A Loop is a polling loop that was still going when its thread was parked, or one that ended within its grace.
type Loop struct {
	// Key is the same wherever one thread, at one call stack, waits for the same thing.
	Key uint64
	// Polls are the stacks of its polls, if [Config.LoopStacks] asks for them and the
	// program is in Go. The first is the one at which it was held back.
	Polls [][]Frame
	// Line is that of the poll, if [Config.LoopStacks] asks for it and the program is not in Go.
	Line trace.Site
	// Finite, if it is not empty, means that the loop ended within its grace. It has what would give each round a step.
	Finite SteppedPolls
	// Inspects means that calls other than polls shared the step of a finite loop's grace.
	Inspects bool
	// Busy means that it takes other steps between its polls.
	Busy bool
	// Timeouts means that it goes round a wait with a time limit, and not round a poll.
	Timeouts bool
	// Overtaken means that its answer had changed by the time that it was parked.
	Overtaken bool
}

// A Probe finds out whether a loop ends by itself. Where an execution would park
// the loop, the probe lets it go on alone instead, and then stops the execution.
type Probe struct {
	Key    uint64
	Rounds int // how many to allow

	// These are the result.
	Outcome ProbeOutcome
	Polls   int // how many more the loop made, inspections included
}

// A ProbeOutcome is what became of a probe's loop.
type ProbeOutcome uint8

// The outcomes.
const (
	LoopLost ProbeOutcome = iota // it was not met, or its answer changed
	LoopEnded
	LoopWentOn
	LoopWorks // it went on, but each timeout makes it do something
)

// noteLoop records a loop that is about to be parked, and reports whether the probe takes it over.
func (b *Polling) noteLoop(s *streak, p *poll) bool {
	w, t := b.w, b.w.current
	if w.Log == nil {
		return false
	}
	loop := b.loopHere(t)
	loop.Key = scheduler.Mix(pollKey(t, p), s.sites[len(s.sites)-1])
	loop.Busy, loop.Overtaken = s.busy, true
	for _, point := range p.points {
		loop.Overtaken = loop.Overtaken && point.Reached()
		loop.Key = scheduler.Mix(loop.Key, point.Object)
	}
	w.end.Loops = append(w.end.Loops, loop)
	if w.Probe == nil || w.Probe.Key != loop.Key {
		return false
	}
	pollsPerRound := max(len(s.polls), len(s.sites))
	b.probe = &prober{Probe: w.Probe, w: w, thread: t, awaited: p.handle, sites: s.sites, left: w.Probe.Rounds * pollsPerRound}
	w.Strategy, w.StepLimit, w.Journal.Log = b.probe, math.MaxInt, nil
	return true
}

// loopHere returns a loop that says only where the thread is polling, if [Config.LoopStacks] asks for that.
func (b *Polling) loopHere(t *Thread) Loop {
	switch {
	case !b.w.LoopStacks:
		return Loop{}
	case t.Site != nil:
		return Loop{Line: t.Site.Position()}
	}
	return Loop{Polls: append([][]Frame{b.w.sites.Frames()}, t.polls.stacks...)}
}

// probeEarly offers the probe a busy loop right after its last load. By the time that
// it would be parked it has taken other steps, and another thread may have changed the value.
func (b *Polling) probeEarly(handle uint64) {
	s := b.w.current.polls
	if p := s.find(handle); s.busy && len(s.sites) > 0 && s.isOver(p, b.w.PollBound) {
		b.noteLoop(s, p)
	}
}

// Skip counts polls that a front end has made by itself towards those that a probe allows.
func (b *Polling) Skip(count int) {
	if b.probe != nil && b.probe.thread == b.w.current {
		b.probe.left -= count
	}
}

// A prober runs a probe's loop. It is the strategy from then on.
type prober struct {
	*Probe
	w        *World
	thread   *Thread
	awaited  uint64 // the handle at which the loop was to be parked
	sites    []uint64
	stranger bool // the poll that is about to be made is of nothing that the loop polled
	left     int  // polls
	waited   bool // others have moved since its last poll, as they do if it leaves the loop for a lock
}

// siteEvery spaces out the looks at the call stack, which are slow. It is prime,
// so that it does not keep in step with the loop.
const siteEvery = 61

func (p *prober) beforePoll(t *Thread, handle uint64) {
	if t != p.thread {
		return
	}
	p.left--
	known := t.polls.find(handle)
	p.stranger = known == nil || !known.located
	looks := p.waited || p.left%siteEvery == 0
	p.waited = false
	switch {
	case !p.stranger && looks && !slices.Contains(p.sites, t.pollSite(&p.w.sites)):
		p.conclude(LoopEnded)
	case p.left <= 0:
		p.conclude(LoopWentOn)
	}
}

// beforeStep spares the loop's polls their steps, which nothing will look at.
func (p *prober) beforeStep(t *Thread, op trace.Op) bool {
	switch {
	case t != p.thread || op == trace.OpChoose:
	case isPoll(op) && op != trace.OpInspect && p.stranger:
		p.conclude(LoopEnded)
	case isPoll(op):
		p.Polls++
		return true
	case !t.polls.busy || !mayBeInLoop(op):
		p.conclude(LoopEnded)
	}
	return false
}

func (p *prober) leaves(t *Thread) {
	if t == p.thread {
		p.conclude(LoopEnded)
	}
}

// answerChanged lets pass the handles that the loop is not waiting on, such as a
// lock that another thread has taken between two of its rounds.
func (p *prober) answerChanged(t *Thread, handle uint64) {
	if t == p.thread && handle == p.awaited {
		p.conclude(LoopLost)
	}
}

// conclude stops the execution. The thread unwinds at its next step.
func (p *prober) conclude(outcome ProbeOutcome) {
	if !p.w.stopped {
		p.Outcome, p.w.end.Interrupted = outcome, true
		p.w.stop()
	}
}

// Pick moves another agent only while the loop waits for a lock.
func (p *prober) Pick(enabled *scheduler.Enabled) int {
	i, found := enabled.Find(p.thread.ID)
	p.waited = p.waited || !found
	return i
}

func (p *prober) Choose(int) int { return 0 }
