//go:build linux

package driver

import (
	"cmp"
	"fmt"
	"time"

	"github.com/streamsim/streamsim/api"
)

// A Limit is how long a call may wait, or one of the two values below.
type Limit time.Duration

// The limits that are no durations.
const (
	Forever Limit = -1
	NoWait  Limit = -2
)

// turn is what a scheduled [Thread] has beyond a live one.
type turn struct {
	handle    *api.Thread
	ended     bool
	end       *api.Word // changes when it has
	calls     int
	lateWork  int  // the changes that it has made since the process began to exit
	abandoned bool // it is to get no reply
	cancelled bool
	sleptLong bool
	interrupt func() // ends the wait that it is in
}

const (
	// slice is how many calls a thread of a direct run may make before the others have their turn.
	slice = 10_000
	// maxLateWork is how far a thread is followed once the process has begun to exit.
	maxLateWork = 1000
	// A longSleep may be a watchdog's, which must not end a direct run that is making progress.
	longSleep = time.Second
	// maxVirtualSleeps is how often in a row a direct run sleeps in no time. It may be waiting for something outside.
	maxVirtualSleeps = 1000
)

// beginTurn comes before each call of a scheduled thread that takes a step. Works says that the call is more than a poll.
func (t *Thread) beginTurn(works bool) {
	s, c := t.session, t.session.scheduling
	t.calls++
	c.sleepsInARow = 0
	if t.calls%slice == 0 && c.front.Direct() && s.isConcurrent() {
		c.front.GiveWay(func() bool { return true })
	}
	if works && c.exited && !t.isTask {
		t.lateWork++
		t.abandoned = t.abandoned || t.lateWork > maxLateWork
		if t.abandoned && !c.watchdogExited {
			s.Doubt("a thread was still at work when the program exited")
		}
	}
}

// step prepares a step of a scheduled thread that is no runtime call.
func (from Caller) step(works bool) (*Thread, *Session) {
	t := from.Thread
	t.host.At(t.session.modules.site(from.PC))
	t.session.report.call = from.Name
	t.beginTurn(works)
	return t, t.session
}

// StartThread starts a thread that is known by the key of its end. Serve stands in for it.
func (from Caller) StartThread(key uintptr, serve func(*Thread)) {
	parent, s := from.step(true)
	t := &Thread{session: s, state: new(openRegState)}
	t.end = api.NewWord(parent.host)
	s.threads.Add(1)
	s.scheduling.threads[key] = t
	t.handle = parent.host.Go(func(h *api.Host) {
		t.host = h
		serve(t)
		t.end.Change()
		t.ended = true
	}, api.Named(fmt.Sprint("t", s.namedThreads.Add(1))))
	s.scheduling.unjoined = append(s.scheduling.unjoined, t.handle)
}

// A JoinResult is what came of [Caller.Join].
type JoinResult int

// The results.
const (
	StillRunning JoinResult = iota
	Joined
	UnknownThread // the scheduler did not start it
)

// Join waits for the end of a thread.
func (from Caller) Join(key uintptr, limit Limit) JoinResult {
	_, s := from.step(false)
	other := s.scheduling.threads[key]
	if other == nil {
		return UnknownThread
	}
	hasEnded := func() api.Effect {
		if other.ended {
			return api.Looked
		}
		return api.Failed
	}
	if limit != Forever && from.await(other.end, limit, hasEnded) == api.Failed {
		return StillRunning
	}
	_ = other.handle.Join() // It fails only for a thread that joins itself, which the runtime leaves to the C library.
	return Joined
}

// JoinAll waits for every thread that has been started, and for those that they start.
func (from Caller) JoinAll() {
	_, s := from.step(false)
	for c := s.scheduling; len(c.unjoined) > 0; c.unjoined = c.unjoined[1:] {
		_ = c.unjoined[0].Join() // Only the main thread calls this, and that is not among them.
	}
}

// Cancel ends the wait of a thread that is being cancelled, and any later one.
func (from Caller) Cancel(key uintptr) {
	_, s := from.step(true)
	s.Doubt("the program cancels a thread")
	other := s.scheduling.threads[key]
	if other == nil {
		return
	}
	other.cancelled = true
	if other.interrupt != nil {
		other.interrupt()
	}
}

// Sleep lets virtual time pass. It reports whether the thread should sleep for real as well.
func (from Caller) Sleep(d time.Duration) (really bool) {
	c := from.Thread.session.scheduling
	inARow := c.sleepsInARow + 1
	t, s := from.step(false)
	c.sleepsInARow, c.slept = inARow, c.slept+min(d, time.Hour)
	t.sleptLong = t.sleptLong || d >= longSleep
	if d >= longSleep && c.front.Direct() && s.isConcurrent() {
		c.front.SleepLate(d)
	} else {
		api.Sleep(t.host, d)
	}
	return c.front.Direct() && inARow > maxVirtualSleeps
}

// Spin is called by a thread that keeps reading the same volatile variable.
func (from Caller) Spin() {
	t, _ := from.step(true)
	t.GiveWay("a thread spins on a volatile variable at "+shortPlace(t.session.modules.site(from.PC).Position()), func() bool { return true })
}

// MayHoldOthersUp reports whether anything could run while the thread waits in a way that we
// cannot see. Devices count only if it is told so, since a thread seldom waits for a kernel that way.
func (t *Thread) MayHoldOthersUp(devicesToo bool) bool {
	s := t.session
	return (devicesToo || s.isConcurrent()) && !s.scheduling.front.Alone()
}

// GiveWay lets everything else run until ready says that the thread's unseen wait is over.
func (t *Thread) GiveWay(why string, ready func() bool) {
	c := t.session.scheduling
	c.forced = cmp.Or(c.forced, why)
	c.front.GiveWay(ready)
}

// NoteSkippedPolls says that the next poll stands for so many more.
func (s *Session) NoteSkippedPolls(count int) { s.scheduling.front.SkipPolls(count) }

// NoteTiming says that the system's timing has had a say in the schedule.
func (s *Session) NoteTiming() { s.report.ranAlone.Store(true) }

// Patience is how long a thread may run before it is taken to be spinning.
func (s *Session) Patience() time.Duration { return s.options.Patience }

// Exit begins the end of a scheduled process. Failing says that the program has failed in its own way.
func (t *Thread) Exit(failing bool) {
	if t.session.isConcurrent() {
		t.word(exitKey).Change() // The first thread to exit gives the status.
	}
	t.session.reportHostRace()
	t.Vanish(failing)
}

// exitKey is no address.
const exitKey = 1

// Vanish is [Thread.Exit] for a process that has gone already.
func (t *Thread) Vanish(failing bool) {
	c := t.session.scheduling
	if !c.exited {
		c.exiting, c.failing = t, failing
		c.watchdogExited = t.sleptLong && t.handle != nil
	}
	c.exited, t.abandoned = true, true
	c.front.Exit()
}

// Exited reports whether a scheduled process has begun to end.
func (s *Session) Exited() bool { return s.scheduling.exited }

// ExitsOn reports whether t is the thread that began to end it.
func (s *Session) ExitsOn(t *Thread) bool { return s.scheduling.exiting == t }

// Abandoned reports whether the thread is to run no further. Its stand-in then calls [Thread.Halt].
func (t *Thread) Abandoned() bool { return t.abandoned }

// Halt blocks for the rest of the execution, so that nobody can join the thread. A host function returns instead, so that its stream goes on.
func (t *Thread) Halt() {
	s := t.session
	repeatsLiveRun := s.config.Framework && !s.isConcurrent() // Its end must take no step, since a live run's takes none.
	if !t.isTask && !repeatsLiveRun {
		api.NewFlag(t.host).Await()
	}
}
