//go:build linux

package driver

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/streamsim/streamsim/api"
)

// The simulator does not see what a host function waits for, so a deadlock that runs through one is
// known by stillness: every thread waits with no time limit, and the devices have nothing to run.
const (
	stillnessInterval = 100 * time.Millisecond
	// lockPatience is enough if all the waits are for locks and joins, which nothing outside the
	// process can end. A signal may end another wait, so that gets the option patience.
	lockPatience = time.Second
)

// A wait is that of a thread in a runtime call, or of a host function in the C library.
type wait struct {
	number int // in the order of their beginnings
	site   *api.Site
}

// BeginWait notes that a host function is about to wait at pc, with no time limit.
func (t *Thread) BeginWait(pc uintptr) {
	t.do(func() { t.beginWait(t.session.modules.site(pc)) })
}

// EndWait undoes [Thread.BeginWait].
func (t *Thread) EndWait() { t.do(t.endWait) }

func (t *Thread) beginWait(site *api.Site) {
	t.session.waitsBegun++
	t.session.waits[t] = wait{t.session.waitsBegun, site}
}

func (t *Thread) endWait() { delete(t.session.waits, t) }

// A standstill is the state of a process in which every thread waits.
type standstill struct {
	Activity
	waitsBegun int
}

// standstill returns the threads whose waits the driver knows of, if a host function is among them and nothing can move.
func (s *Session) standstill(observer *Thread) (state standstill, waiting []*Thread) {
	observer.do(func() {
		state = standstill{s.config.Process.Activity(), s.waitsBegun}
		waiting = slices.SortedFunc(maps.Keys(s.waits), func(a, b *Thread) int { return cmp.Compare(s.waits[a].number, s.waits[b].number) })
	})
	tasks := 0
	for _, t := range waiting {
		if t.isTask {
			tasks++
		}
	}
	allWait := len(waiting)-tasks+state.WaitingForever == state.Threads && int64(tasks) == s.tasks.running.Load()
	if tasks == 0 || !allWait || s.live.Advance() {
		return state, nil
	}
	return state, waiting
}

// watchForDeadlock ends a process that a host function has deadlocked, with a finding.
func (s *Session) watchForDeadlock() {
	observer := &Thread{session: s, host: s.live.Host()}
	var last standstill
	var still time.Duration
	for !s.closed.Load() {
		time.Sleep(stillnessInterval)
		if s.tasks.running.Load() == 0 {
			still = 0
			continue
		}
		now, waiting := s.standstill(observer)
		if waiting == nil || now != last {
			last, still = now, 0
			continue
		}
		still += stillnessInterval
		if still >= s.options.Patience || still >= lockPatience && now.OpenEndedWaits == 0 {
			s.reportDeadlock(observer, waiting)
			s.config.Process.Exit()
			return
		}
	}
}

func (s *Session) reportDeadlock(observer *Thread, waiting []*Thread) {
	var acts []api.Act
	for _, t := range waiting {
		t.do(func() {
			t.host.At(s.waits[t].site)
			acts = append(acts, t.host.Act("blocked"))
		})
	}
	observer.do(func() {
		observer.host.ReportDeadlock("deadlock: a host function waits for a thread, and every thread waits for it or for another", acts...)
	})
	s.deadlocked.Store(true)
}
