package actors

import (
	"math"
	"slices"
	"time"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// noteLoop records a wait that is held, and reports whether the probe takes it over.
func (b *Timeouts) noteLoop(t *Thread) bool {
	w := b.w
	if w.Log == nil {
		return false
	}
	// A thread that is next in line for a lock may change the answer while the probe runs.
	queued := func(other *Thread) bool {
		return other != t && other.blockedIn == trace.OpLock && len(other.BlockedOn) > 0
	}
	loop := Loop{Key: t.timed.key, Timeouts: true, Overtaken: slices.ContainsFunc(w.threads, queued)}
	if w.LoopStacks && t.Site == nil {
		loop.Polls = [][]Frame{w.sites.Frames()}
	}
	w.end.Loops = append(w.end.Loops, loop)
	if w.Probe == nil || w.Probe.Key != loop.Key {
		return false
	}
	w.Probe.Outcome = LoopEnded // unless its rounds run out first
	b.probe = &timeoutProbe{Probe: w.Probe, w: w, thread: t}
	w.Strategy, w.StepLimit, w.Journal.Log, w.PollBound = b.probe, math.MaxInt, nil, 0
	return true
}

// A timeoutProbe lets every wait of one thread time out, to see whether its loop ends. It is the strategy.
type timeoutProbe struct {
	*Probe
	w      *World
	thread *Thread
	works  bool // the loop has done more than wait, poll and lock
	steps  int  // since the latest timeout
}

const (
	// workingRounds is how far a loop that does work is followed, since its rounds may be slow.
	workingRounds = 2000
	// In its last rounds the probe lets this much time pass in each, to show a distant deadline.
	leapRounds = 100
	leap       = 1000 * time.Hour
	// After so many steps with no timeout, the loop is over.
	stepsPerRound = 10_000
)

func (p *timeoutProbe) timedOut(key uint64) {
	if key != p.Key {
		p.countStep()
		return
	}
	p.steps = 0
	p.Polls++
	switch {
	case p.works && p.Polls >= min(workingRounds, p.Rounds):
		p.conclude(LoopWorks)
	case p.Polls >= p.Rounds:
		p.conclude(LoopWentOn)
	case p.Polls >= p.Rounds-leapRounds:
		p.Outcome = LoopLost
		p.w.Timeouts.Pass(Later(p.thread.Now.Time, leap))
	}
}

func (p *timeoutProbe) countStep() {
	p.steps++
	if p.steps > stepsPerRound {
		p.conclude(p.Outcome)
	}
}

func (p *timeoutProbe) conclude(outcome ProbeOutcome) {
	if !p.w.stopped {
		p.Outcome, p.w.end.Interrupted = outcome, true
		p.w.stop()
	}
}

// Pick moves another agent only while the loop's thread is blocked.
func (p *timeoutProbe) Pick(enabled *scheduler.Enabled) int {
	p.works = p.works || !onlyWaits(p.thread.lastOp)
	p.countStep()
	i, _ := enabled.Find(p.thread.ID)
	return i
}

func (p *timeoutProbe) Choose(int) int { return 0 }

// onlyWaits reports whether an operation leaves nothing for another thread to see.
func onlyWaits(op trace.Op) bool {
	switch op {
	case "", trace.OpChoose, trace.OpAwait, trace.OpSelect, trace.OpSleep, trace.OpTimer:
		return true
	}
	return isPoll(op) || mayBeInLoop(op)
}

// Changed notes that the current step, which might have been a failed poll or a
// timeout, has changed something. So its thread is not just waiting in a loop.
func (w *World) Changed() {
	t := w.current
	if t.polls != nil {
		w.Polling.endStreak(t)
	}
	t.lastOp = trace.OpSignal // like which it may have let another thread go on
}
