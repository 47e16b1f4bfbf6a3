package actors

import (
	"math"
	"slices"
	"time"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// Aside holds the threads that wait in a way that the simulator cannot see, such as in a
// system call. Each goes on when nothing else can move, so the search tries no other order.
type Aside struct {
	w       *World
	threads []asideThread // oldest first
	turns   int
}

type asideThread struct {
	*Thread
	ready func() bool
}

// asideInterval is how often the threads are asked whether they are ready.
const asideInterval = 200 * time.Microsecond

// GiveWay holds the current thread back until nothing else can move and ready says yes. It orders nothing.
func (a *Aside) GiveWay(ready func() bool) {
	w, t := a.w, a.w.current
	a.threads = append(a.threads, asideThread{t, ready})
	w.block(t, trace.OpSleep, []*Point{w.roster.NewPoint()})
	t.BlockedOn = t.BlockedOn[:0]
	w.begin(t, trace.OpPark, trace.Return)
	w.Journal.Has(scheduler.Idle)
}

// Alone reports whether the current thread is the only agent that has anything left to do.
func (a *Aside) Alone() bool { return len(a.w.threads) == 1 && a.w.roster.Enabled.Backlog == 0 }

// wakeOne is for when nothing can move, and reports whether it has changed that. A thread that is
// not ready waits for something real, so a timeout then takes as long as it would for real.
func (a *Aside) wakeOne() bool {
	if len(a.threads) == 0 {
		return false
	}
	a.turns++
	if a.turns%pollersTurn == 0 && a.w.Timeouts.wakeOne() {
		return true // so that a thread which keeps giving way cannot starve the sleepers
	}
	for start := time.Now(); !a.wakeReady(); time.Sleep(asideInterval) {
		if !a.w.mustGoOn() {
			return false
		}
		if time.Since(start) >= a.shortestWait() {
			a.w.Polling.resumes, a.w.Timeouts.late = 0, 0 // it is no deadlock
			return a.w.Timeouts.wakeOne()
		}
	}
	return true
}

func (a *Aside) wakeReady() bool {
	i := slices.IndexFunc(a.threads, func(t asideThread) bool { return t.ready() })
	if i < 0 {
		return false
	}
	t := a.threads[i]
	a.threads = slices.Delete(a.threads, i, i+1)
	t.GiveUp()
	a.w.roster.Enable(&t.Agent)
	return true
}

// shortestWait returns how soon a thread that polls or has a time limit would go on by itself.
func (a *Aside) shortestWait() time.Duration {
	shortest := time.Duration(math.MaxInt64)
	for _, t := range a.w.threads {
		if t.parked {
			shortest = min(shortest, 10*asideInterval)
		} else if t.hasTimeLimit() {
			shortest = min(shortest, t.timed.deadline-t.Now.Time)
		}
	}
	return shortest
}

// Exit notes that the program's process is ending. Its threads and devices go on
// for as long as they can, and it is no deadlock if some are then left waiting.
func (a *Aside) Exit() { a.w.exited = true }
