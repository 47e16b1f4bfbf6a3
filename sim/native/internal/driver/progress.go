//go:build linux

package driver

import "time"

const (
	tick = time.Millisecond
	// taskPatience is how long a host function has to end before it is taken to be blocked.
	taskPatience = 100 * time.Millisecond
	// A program that goes this long without a runtime call is taken to be waiting for the
	// devices in a way that we cannot see. An instrumented one shows nearly every wait,
	// and keeps the same schedule from run to run as long as it stays within this.
	instrumentedSilence = time.Second
	dropInSilence       = 2 * tick
)

// RunDevices runs all the device work that can run.
func (s *Session) RunDevices() {
	if s.scheduling != nil {
		s.finishWork("the program queued or freed so much that the devices had to catch up")
		return
	}
	if s.dropIn != nil && s.tasks.queued.Load()-s.tasks.begun.Load() >= manyTasks {
		s.dropIn.catchUp()
		return
	}
	s.amongGoroutines(func() { s.advance() })
}

// Advance is for a thread that may be polling, or for a host function that frees memory. It cannot wait for itself.
func (s *Session) Advance() {
	if s.live != nil {
		s.RunDevices()
	}
}

// FinishQueuedWork is [Session.RunDevices] for a host thread that is about to drop the history of some memory.
// It also waits for the host functions that another thread has started, and for the work behind them.
func (s *Session) FinishQueuedWork() {
	if s.scheduling != nil {
		s.finishWork("queued work had to finish where the program does not wait for it, as when its memory is reused or its findings are drained")
		return
	}
	for start := time.Now(); !s.closed.Load(); time.Sleep(tick / 10) {
		before := s.tasks.unfinished()
		s.RunDevices()
		after := s.tasks.unfinished()
		if max(before, after) <= s.tasks.blocked.Load() || time.Since(start) > taskPatience {
			s.tasks.blocked.Store(after)
			return
		}
	}
}

// serveWait is serve for a call that blocks, and so may run many host functions.
func (from Caller) serveWait(body func(c call) error) (err error) {
	from.Thread.session.amongGoroutines(func() { err = from.serve(body) })
	return err
}

// amongGoroutines calls f, which may run many host functions. Each has a goroutine, and handing over to one
// is many times cheaper from another goroutine than from a call of C's, which is bound to its thread.
func (s *Session) amongGoroutines(f func()) {
	if s.tasks.queued.Load()-s.tasks.begun.Load() < 2 || s.dropIn != nil || s.scheduling != nil {
		f()
		return
	}
	done := make(chan struct{})
	go func() {
		f()
		close(done)
	}()
	<-done
}

func (s *Session) advance() (moved bool) {
	s.driving.Add(1)
	defer s.driving.Add(-1)
	for !s.closed.Load() && s.live.Advance() {
		moved = true
	}
	return moved
}

// drain runs the remaining work while host functions can still make calls, and reports whether all of them returned.
func (s *Session) drain() bool {
	for idle := time.Duration(0); idle < s.options.Patience; idle += tick {
		wasRunning := s.tasks.running.Load() > 0
		switch {
		case s.advance():
			idle = 0
		case !wasRunning && s.tasks.running.Load() == 0:
			return true
		default:
			time.Sleep(tick)
		}
	}
	return false
}

// keepDevicesRunning runs device work while the host waits outside the simulator. Otherwise
// work runs only when the host waits inside it, which makes stale values show.
func (s *Session) keepDevicesRunning() {
	patience := dropInSilence
	if s.config.Instrumented || s.replaying {
		patience = instrumentedSilence
	}
	var calls int64
	var silence time.Duration
	for limit := patience; !s.closed.Load(); time.Sleep(tick) {
		if now := s.calls.Load(); now != calls || s.driving.Load() > 0 {
			calls, silence = now, 0
		}
		silence += tick
		blocked := s.config.Process.Activity().Blocked > 0
		switch {
		case (blocked || silence > limit) && s.live.Advance():
			s.report.ranAlone.Store(true)
			if !blocked {
				s.report.waitedUnseen.Store(true)
				limit = dropInSilence // The host may well wait that way again.
			}
			s.advance()
			silence = 0
		case silence > 100*tick:
			limit = patience // The host was busy, not waiting.
		}
	}
}

// watchForHangs says so when a kernel does not return or every host thread waits.
// The simulator itself names a host function that a synchronisation is stuck behind.
func (s *Session) watchForHangs() {
	type state struct {
		Activity
		calls  int64
		kernel *launch
	}
	var last, told state
	for !s.closed.Load() {
		time.Sleep(s.options.Patience)
		now := state{s.config.Process.Activity(), s.calls.Load(), s.kernel.Load()}
		switch {
		case now != last || now == told:
		case now.kernel != nil:
			s.report.say("a block of kernel %q (%s) has run for over %v. A kernel gives way to other work only "+
				"while it spins on a volatile or atomic load", now.kernel.name, now.kernel.site.Position(), s.options.Patience)
			told = now
		case now.Blocked > 0 && now.Blocked == now.Threads:
			s.report.say("every host thread has been asleep or waiting on a lock, a condition, a semaphore or a join for over %v, "+
				"and the devices have nothing that they can run", s.options.Patience)
			told = now
		}
		last = now
	}
}
