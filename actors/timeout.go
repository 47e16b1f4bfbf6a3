package actors

import (
	"math"
	"time"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// Timeouts ends the waits that have a time limit. Work may take any time, so such a
// wait can always time out, and whether it does is a choice:
//
//	early  it times out unless it can end at once
//	late   it times out only when nothing else can move, earliest deadline first
//
// A loop round such a wait has executions of every length. So after as many early
// timeouts at one call stack as the rules allow, the wait is held: it can only be
// late. A [Probe] then finds out whether more timeouts would have ended its loop.
type Timeouts struct {
	w     *World
	early map[uint64]int // how many there have been, by key
	probe *timeoutProbe

	late      int // how many there have been since a thread with no time limit last moved
	lateSince int // the step of the first of those
	turns     int // how often nothing could move
}

// A timedWait is a thread's latest wait with a time limit.
type timedWait struct {
	key      uint64 // of its call stack
	shared   bool   // other threads have the same key
	early    bool
	held     bool
	blocked  bool
	deadline time.Duration
	streak   *streak // the thread's polls when it last slept
}

// lateTimeouts is how many late timeouts in a row count as a deadlock, if they wake nobody else.
const lateTimeouts = 100_000

func (t *Thread) timedWait() *timedWait {
	if t.timed == nil {
		t.timed = new(timedWait)
	}
	return t.timed
}

// Later returns a time plus a duration, which does not overflow and is never earlier.
func Later(at, by time.Duration) time.Duration { return at + min(max(by, 0), math.MaxInt64-at) }

// Pass moves the current thread's virtual time on to a later time.
func (b *Timeouts) Pass(until time.Duration) {
	t := b.w.current
	if until > t.Now.Time {
		b.w.roster.Spend(&t.Agent, until-t.Now.Time)
	}
}

// CallKey identifies the call stack of the current thread.
func (b *Timeouts) CallKey() uint64 { return b.w.current.pollSite(&b.w.sites) }

// Share makes the current thread's timeouts count with those of other threads
// that have the key. It is for a thread that stands for one timer.
func (b *Timeouts) Share(key uint64) {
	*b.w.current.timedWait() = timedWait{key: key, shared: true}
}

// Unshare undoes Share.
func (b *Timeouts) Unshare() { b.w.current.timedWait().shared = false }

// Begin is called before the first step of a wait with a time limit, and may take a
// step itself. A certain wait is one that only its timeout can end, and needs no choice.
func (b *Timeouts) Begin(certain bool) {
	w, t := b.w, b.w.current
	if w.InsideWork() {
		RefuseInsideWork()
	}
	wait := t.timedWait()
	if w.Live {
		return
	}
	w.Shortcuts.UseTime()
	if wait.shared {
		w.Journal.Touch(wait.key, false)
	} else {
		wait.key = scheduler.Mix(uint64(t.ID), b.CallKey())
	}
	if b.probe != nil {
		wait.early, wait.held = t == b.probe.thread, false
		return
	}
	wait.held = w.PollBound > 0 && b.early[wait.key] >= w.PollBound+w.ExtraTimeouts
	wait.early = !wait.held && (certain || w.Hostile || w.Choose("time out", func() int { return 2 }) == 1)
}

// Early reports whether the wait that has begun is to time out now. If so, the deadline has then passed.
func (b *Timeouts) Early(deadline time.Duration) bool {
	w, t := b.w, b.w.current
	wait := t.timed
	if wait.held {
		wait.held = false
		wait.early = b.noteLoop(t)
	}
	if !wait.early {
		return false
	}
	if wait.shared {
		w.Journal.Varies()
		w.Journal.Touch(wait.key, true)
	}
	if b.early == nil {
		b.early = map[uint64]int{}
	}
	b.early[wait.key]++
	b.Pass(deadline)
	if b.probe != nil {
		b.probe.timedOut(wait.key)
	}
	return true
}

// WasEarly reports whether the current thread's latest timeout was an early one.
func (b *Timeouts) WasEarly() bool { return b.w.current.timedWait().early }

// Await is [World.Await] for one point, until a deadline. It reports whether the
// point was reached. If it was not, the thread's time is at the deadline or past it.
func (b *Timeouts) Await(op trace.Op, kind trace.EdgeKind, deadline time.Duration, p *Point) bool {
	w, t, call := b.w, b.w.current, b.w.Journal.Step()
	if w.Live {
		w.LiveRun.runFor(deadline-t.Now.Time, p.Reached)
	} else if b.Early(deadline) {
		return false
	} else {
		t.timed.blocked, t.timed.deadline = true, deadline
		w.block(t, op, []*Point{p})
		t.timed.blocked, t.BlockedOn = false, t.BlockedOn[:0]
	}
	if p.Reached() {
		w.resume(t, op, kind, []*Point{p}, call)
		return true
	}
	w.resume(t, op, kind, nil, call)
	w.Journal.Has(scheduler.Idle)
	b.Pass(deadline)
	return false
}

// Sleep lets time pass for the current thread. It takes a step only if it is held.
// Polled says that the thread has polled since it last slept. A sleep between the
// polls of one streak is part of that loop, which [Polling] keeps finite.
func (b *Timeouts) Sleep(d time.Duration, polled bool) {
	w, t := b.w, b.w.current
	wait, deadline := t.timedWait(), Later(t.Now.Time, d)
	inPollingLoop := polled && t.polls != nil && t.polls == wait.streak
	wait.streak = t.polls
	if inPollingLoop && !w.Live && b.probe == nil {
		b.Pass(deadline)
		return
	}
	b.Begin(true)
	if !w.Live && b.Early(deadline) && !w.stopped {
		return
	}
	w.Step(trace.OpSleep)
	b.Await(trace.OpSleep, trace.EdgeHeld, deadline, w.roster.NewPoint())
}

// SleepLate is Sleep for a sleep that is sure to be late.
func (b *Timeouts) SleepLate(d time.Duration) {
	w, t := b.w, b.w.current
	wait := t.timedWait()
	wait.early, wait.held = false, false
	w.Step(trace.OpSleep)
	b.Await(trace.OpSleep, trace.EdgeHeld, Later(t.Now.Time, d), w.roster.NewPoint())
}

// fireOne times out the wait with the earliest deadline, and reports whether there
// was one. It is for when nothing else can move.
func (b *Timeouts) fireOne() bool {
	var next *Thread
	for _, t := range b.w.threads {
		switch {
		case t.hasTimeLimit():
			if next == nil || t.timed.deadline < next.timed.deadline || t.timed.deadline == next.timed.deadline && t.ID < next.ID {
				next = t
			}
		case t.Now.Steps > b.lateSince && !t.parked:
			b.late, b.lateSince = 0, b.w.Journal.Steps
		}
	}
	if next == nil || b.late >= lateTimeouts && (!b.w.Direct || b.w.exited) {
		return false
	}
	b.late++
	next.GiveUp()
	b.w.roster.Enable(&next.Agent)
	return true
}

func (t *Thread) hasTimeLimit() bool { return t.timed != nil && t.timed.blocked }

// pollersTurn is how often parked threads go before timeouts, so that a ticker cannot starve them.
const pollersTurn = 16

// wakeOne wakes a thread that is parked or has a time limit, and reports whether there was one.
func (b *Timeouts) wakeOne() bool {
	b.turns++
	if b.turns%pollersTurn == 0 && b.w.Polling.resumeOne() {
		return true
	}
	return b.fireOne() || b.w.Polling.resumeOne()
}
