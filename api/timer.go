package api

import (
	"slices"
	"time"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// Now returns the calling thread's virtual time. Sleeps, timeouts and waits for
// device work move it on. So does reading it, a little, so that a loop which only
// watches the clock ends.
func Now(h *Host) time.Duration {
	h = h.owner().enter("Now")
	defer h.leave()
	rare := h.more()
	if rare.clockReadAt != h.steps {
		rare.clockReadAt, rare.clockReads = h.steps, 0
	}
	rare.clockReads++
	h.readClock(rare.clockReads / freeClockReads)
	h.run.w.Shortcuts.ReadClock()
	return h.thread.Now.Time
}

// freeClockReads is how often a thread can read the clock in one step before that takes time.
const freeClockReads = 16

// readClock lets time pass for a thread that has looked at a clock so many times.
func (h *Host) readClock(times int) {
	n := time.Duration(min(times, 1_000_000))
	h.run.w.Timeouts.Pass(actors.Later(h.thread.Now.Time, n*n*time.Microsecond))
}

// Sleep lets virtual time pass for the calling thread. It orders nothing: other
// threads and device work may take any time. In a live run the time is real too.
func Sleep(h *Host, d time.Duration) {
	h = h.owner().enter("Sleep")
	defer h.leave()
	rare := h.more()
	polled := rare.pollsAtSleep != h.polls
	rare.pollsAtSleep = h.polls
	h.run.w.Timeouts.Sleep(d, polled)
	h.run.current = h
}

// A Timer expires when some virtual time has passed. Other work may take any time,
// so the search lets it expire both before that work ends and after. Setting a
// timer is ordered before its expiry.
type Timer struct {
	object
	creator  *Host
	period   time.Duration // of a ticker
	function func(*Host)   // of AfterFunc

	armed    *actors.Mark // when it was set, unless it has been stopped or has expired
	deadline time.Duration
	setBy    *Host
	setAt    int // in steps of setBy
	watchers []*selection
	looksBy  map[*Host]int
	disarmed *actors.Point // ends the wait of function's thread
}

// NewTimer returns a timer that expires once, after d. It takes [Named].
func NewTimer(h *Host, d time.Duration, opts ...Option) *Timer {
	return newTimer(h, "NewTimer", d, Timer{}, opts)
}

// NewTicker returns a timer that expires after each period. Ticks that nobody waits for are dropped. It takes [Named].
func NewTicker(h *Host, period time.Duration, opts ...Option) *Timer {
	if period <= 0 {
		panic(misused("NewTicker", ErrInvalidValue, "the period is %v", period))
	}
	return newTimer(h, "NewTicker", period, Timer{period: period}, opts)
}

// AfterFunc returns a timer that calls f in a [Background] thread when it expires. It takes [Named].
func AfterFunc(h *Host, d time.Duration, f func(*Host), opts ...Option) *Timer {
	if f == nil {
		panic(misused("AfterFunc", ErrInvalidValue, "the function is nil"))
	}
	return newTimer(h, "AfterFunc", d, Timer{function: f}, opts)
}

func newTimer(h *Host, call string, d time.Duration, t Timer, opts []Option) *Timer {
	t.object, _ = newObject(h, call, opts, optNamed)
	h = h.owner().enter(call)
	defer h.leave()
	if t.function != nil {
		h.step(trace.OpGo)
	}
	t.creator = h
	t.set(h, d)
	return &t
}

func (t *Timer) owner() *run {
	if t == nil {
		return nil
	}
	return t.run
}

// Case returns the case of the timer's expiry, for [Select].
func (t *Timer) Case() Case {
	if t == nil || t.function != nil {
		return Case{}
	}
	return Case{timer: t}
}

// Wait blocks until the timer expires.
func (t *Timer) Wait() { _, _ = t.owner().selectAmong("Timer.Wait", []Case{t.Case()}, true) }

// Stop keeps the timer from expiring, and reports whether it still would have.
func (t *Timer) Stop() bool {
	h := t.owner().enter("Timer.Stop")
	defer h.leave()
	t.step(h, trace.OpTimer, 0)
	return t.disarm()
}

// Reset sets the timer afresh, and reports what Stop would have. A ticker takes d as its period.
func (t *Timer) Reset(d time.Duration) bool {
	const call = "Timer.Reset"
	h := t.owner().enter(call)
	defer h.leave()
	if t.period > 0 && d <= 0 {
		panic(misused(call, ErrInvalidValue, "the period is %v", d))
	}
	t.step(h, trace.OpTimer, 0)
	wasArmed := t.disarm()
	if t.period > 0 {
		t.period = d
	}
	t.set(h, d)
	return wasArmed
}

func (t *Timer) set(h *Host, d time.Duration) {
	now := h.run.w.Mark()
	t.run.w.Shortcuts.UseTime()
	t.armed, t.deadline = &now, actors.Later(now.Time, d)
	t.setBy, t.setAt, t.looksBy = h, h.steps, nil
	if t.function != nil {
		t.startFunction(h)
	}
}

// disarm also has every select that waits for the timer look again.
func (t *Timer) disarm() (wasArmed bool) {
	w := t.run.w
	w.Journal.Varies()
	wasArmed, t.armed = t.armed != nil, nil
	for _, wait := range t.watchers {
		wait.endUnlessEnded(w, lookAgain)
	}
	t.watchers = nil
	if t.disarmed != nil {
		w.Reach(t.disarmed)
		t.disarmed = nil
	}
	return wasArmed
}

func (t *Timer) watch(wait *selection) {
	if t.run.w.Live {
		t.watchers = slices.DeleteFunc(t.watchers, func(old *selection) bool { return old.ended })
	}
	t.watchers = append(t.watchers, wait)
}

func (t *Timer) isDue(h *Host) bool { return t.deadline <= h.thread.Now.Time }

// looks counts a thread's looks at the timer since it was set.
func (t *Timer) looks(h *Host) int {
	if t.looksBy == nil {
		t.looksBy = map[*Host]int{}
	}
	t.looksBy[h]++
	return t.looksBy[h]
}

// expire is called in the step in which the current thread takes the expiry.
func (t *Timer) expire() {
	w, armed := t.run.w, t.armed
	w.Journal.Touch(t.id, true)
	w.Journal.About(nil, nil, t.info)
	w.After(armed)
	t.disarm()
	if t.period > 0 {
		now := w.Mark().Time
		t.armed, t.setBy = armed, nil
		t.deadline = actors.Later(now, t.period-(now-t.deadline)%t.period)
	}
}

// startFunction starts the thread that waits for this setting of the timer.
func (t *Timer) startFunction(h *Host) {
	r, w := h.run, h.run.w
	disarmed, deadline, key := w.NewPoint(awaited{"timer", &t.object}), t.deadline, w.Timeouts.CallKey()
	t.disarmed, r.threaded = disarmed, true
	w.Go("", true, r.body(0, func(h *Host) {
		expired := false
		h.Do(func() { expired = t.awaitExpiry(h, key, deadline, disarmed) })
		if expired {
			t.function(h)
		}
	}))
}

func (t *Timer) awaitExpiry(h *Host, key uint64, deadline time.Duration, disarmed *actors.Point) bool {
	h = h.run.enter("AfterFunc")
	defer h.leave()
	w := h.run.w
	w.Timeouts.Share(key)
	defer w.Timeouts.Unshare()
	h.beginTimed(false)
	h.step(trace.OpTimer)
	if h.awaitUntil(trace.OpTimer, trace.EdgeHeld, deadline, disarmed) {
		return false
	}
	w.Journal.Touch(t.id, true)
	if disarmed.Reached() {
		return false
	}
	if w.Timeouts.WasEarly() {
		t.remarkOnEarlyExpiry()
	}
	t.expire()
	return true
}

// remarkOnEarlyExpiry explains a failure to someone who thought the timer's time ample.
func (t *Timer) remarkOnEarlyExpiry() {
	if t.info != nil && t.info.Site != nil {
		t.run.w.Journal.RemarkAt("work may take any time, so this execution let a timer expire first: the one made at ", t.info.Site.Position())
	}
}
