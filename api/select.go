package api

import (
	"slices"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A Case is one thing that [Select] can wait for. The zero Case is never ready, like a nil channel.
type Case struct {
	channel *channel
	side    chanSide
	value   any
	deliver func(result)
	timer   *Timer
}

// SendCase returns the case of sending a value.
func (c *Chan[T]) SendCase(value T) Case {
	if c == nil {
		return Case{}
	}
	return Case{channel: &c.channel, side: sending, value: value}
}

// ReceiveCase returns the case of a receive, which stores what [Chan.Receive] would return. Either pointer may be nil.
func (c *Chan[T]) ReceiveCase(value *T, ok *bool) Case {
	if c == nil {
		return Case{}
	}
	return Case{channel: &c.channel, side: receiving, deliver: func(done result) {
		if value != nil {
			*value, _ = done.value.(T)
		}
		if ok != nil {
			*ok = done.ok
		}
	}}
}

// Select blocks until a case is ready, does it, and returns its index. The search
// tries each of several that are ready. A send on a closed channel is misuse.
func Select(h *Host, cases ...Case) (int, error) { return h.owner().selectAmong("Select", cases, true) }

// TrySelect is [Select] with a default: it returns -1 if no case is ready. A thread
// that does nothing but try is parked, as a polling one is.
func TrySelect(h *Host, cases ...Case) (int, error) {
	return h.owner().selectAmong("TrySelect", cases, false)
}

// A result is what an operation on a channel comes to. It is not ok if the channel was closed.
type result struct {
	value any
	ok    bool
}

// A selection is one wait of a thread on channels and timers.
type selection struct {
	id    uint64 // for the search, or 0 if it is a plain send or receive
	began *actors.Point
	woken *actors.Point
	ended bool
	index int // of the case that ended it, or lookAgain
	result
}

// lookAgain ends a selection whose timer has changed.
const lookAgain = -1

func (s *selection) end(w *actors.World, index int, done result) {
	if s.id != 0 {
		w.Journal.Touch(s.id, true)
	}
	s.ended, s.index, s.result = true, index, done
	w.Reach(s.woken)
}

func (s *selection) endUnlessEnded(w *actors.World, index int) {
	if !s.ended {
		s.end(w, index, result{})
	} else if s.id != 0 {
		w.Journal.Touch(s.id, false)
	}
}

// An option is a case that is ready, with the waiter that it would complete, if any.
type option struct {
	index   int
	partner waiter
}

func (o option) is(other option) bool { return o.index == other.index && o.partner.is(other.partner) }

// A selector is one call of Select or TrySelect.
type selector struct {
	h      *Host
	call   string
	cases  []Case
	blocks bool

	first   *object // of the first case that has one
	timers  bool
	certain bool // only a timer of the thread's own can end it
	startAt int  // the thread's count of steps before the call
	// later, if it is not 0, counts off a timer among those that are not the earliest, which may expire in its place.
	later int
}

func (r *run) selectAmong(call string, cases []Case, blocks bool) (int, error) {
	h := r.enter(call)
	defer h.leave()
	s := selector{h: h, call: call, cases: cases, blocks: blocks, startAt: h.steps}
	s.begin()
	chosen := option{index: -1}
	for {
		options, timer := s.look()
		rival := s.rivalOf(timer)
		if rival >= 0 && s.expiresFirst(rival, len(options) > 0) {
			return s.expire(rival), nil
		}
		switch {
		case len(options) == 1:
			return s.take(options[0])
		case slices.ContainsFunc(options, chosen.is):
			return s.take(chosen)
		case len(options) > 1:
			// A step that chooses may touch nothing, so the cases are looked at again after it.
			chosen = options[h.chooseAmong("which case to take", len(options))]
		case !blocks:
			s.fail(timer)
			return -1, nil
		default:
			wait := s.wait(timer)
			if wait.index != lookAgain {
				return s.finish(wait.index, wait.result)
			}
		}
	}
}

// begin checks the cases, and takes the steps that come before any is looked at.
func (s *selector) begin() {
	h, onlyOwnTimers := s.h, s.blocks
	for i, c := range s.cases {
		var o *object
		switch {
		case c.channel != nil:
			o, onlyOwnTimers = &c.channel.object, false
		case c.timer != nil:
			o, s.timers = &c.timer.object, true
			onlyOwnTimers = onlyOwnTimers && c.timer.creator == h
		default:
			continue
		}
		if o.run != h.run {
			panic(misused(s.call, ErrInvalidHandle, "case %d belongs to another run", i))
		}
		if s.first == nil {
			s.first = o
		}
	}
	if s.timers {
		s.certain = onlyOwnTimers
		h.beginTimed(s.certain)
		s.chooseTimer()
	} else if !s.blocks && s.first != nil {
		h.beforePoll(s.first.id)
	}
}

// chooseTimer picks the timer that is to expire early. A thread may come to a select so
// late that several have expired, unless it has only just set them.
func (s *selector) chooseTimer() {
	timers, anyOld := 0, false
	for _, c := range s.cases {
		if c.timer != nil {
			timers++
			anyOld = anyOld || !s.isFresh(c.timer)
		}
	}
	if timers > 1 && anyOld && s.h.run.w.Timeouts.WasEarly() {
		s.later = s.h.chooseAmong("which timer expires", timers)
	}
}

// rivalOf returns the case of the timer that chooseTimer picked if that can expire, and otherwise the earliest.
func (s *selector) rivalOf(earliest int) int {
	left := s.later
	for i := 0; left > 0 && i < len(s.cases); i++ {
		t := s.cases[i].timer
		if t == nil || i == earliest {
			continue
		}
		left--
		if left == 0 && t.armed != nil && !s.isFresh(t) {
			return i
		}
	}
	return earliest
}

// isFresh reports whether a timer was set just for this select, and has yet to expire.
func (s *selector) isFresh(t *Timer) bool {
	return t.setBy == s.h && t.setAt == s.startAt && !t.isDue(s.h)
}

// look takes a step, and returns what is ready and the case of the timer that expires first, or -1.
func (s *selector) look() (options []option, timer int) {
	if s.blocks || s.timers {
		s.h.step(trace.OpSelect)
	} else {
		s.h.step(trace.OpTry)
	}
	journal := &s.h.run.w.Journal
	journal.Varies()
	if s.first != nil {
		journal.About(nil, nil, s.first.info)
	}
	timer = -1
	for i, c := range s.cases {
		if c.timer != nil {
			journal.Touch(c.timer.id, false)
			if c.timer.armed != nil && (timer < 0 || c.timer.deadline < s.cases[timer].timer.deadline) {
				timer = i
			}
		}
		if c.channel == nil {
			continue
		}
		journal.Touch(c.channel.id+uint64(sending), false)
		journal.Touch(c.channel.id+uint64(receiving), false)
		journal.Touch(c.channel.id+c.side.other().selectsPart(), false)
		partners := c.channel.partners(c.side)
		for _, partner := range partners {
			options = append(options, option{i, partner})
		}
		if len(partners) == 0 && c.channel.isReady(c.side) {
			options = append(options, option{index: i})
		}
	}
	return options, timer
}

// expiresFirst reports whether a timer's case is the one to take now. A timer that
// was set just for this select cannot beat what is ready already.
func (s *selector) expiresFirst(index int, othersReady bool) bool {
	t, w := s.cases[index].timer, s.h.run.w
	if !othersReady && !s.blocks && t.isDue(s.h) {
		return true
	}
	if s.isFresh(t) && (othersReady || !s.blocks) {
		return false
	}
	wasDue := t.isDue(s.h)
	early := w.Timeouts.Early(t.deadline)
	if early && !wasDue && !s.certain {
		t.remarkOnEarlyExpiry()
	}
	return early
}

func (s *selector) expire(index int) int {
	s.cases[index].timer.expire()
	return index
}

func (s *selector) take(o option) (int, error) {
	c, w := s.cases[o.index], s.h.run.w
	w.Journal.About(nil, nil, c.channel.info)
	done, after := c.channel.complete(c.side, c.value, o.partner)
	if done.ok {
		w.Journal.Touch(c.channel.id+uint64(c.side), true)
	}
	w.Changed()
	s.h.awaitIfAny(sideOps[c.side], after)
	return s.finish(o.index, done)
}

func (s *selector) finish(index int, done result) (int, error) {
	c := s.cases[index]
	switch {
	case c.deliver != nil:
		c.deliver(done)
	case c.channel != nil && !done.ok:
		return index, c.channel.refuseSend(s.h, s.call)
	}
	return index, nil
}

// fail notes that nothing was ready for a select with a default.
func (s *selector) fail(timer int) {
	if timer >= 0 {
		s.h.readClock(s.cases[timer].timer.looks(s.h)) // so that a loop which waits for the timer ends
		s.h.run.w.LiveRun.AdvanceIfLive()
		s.h.run.current = s.h
		return
	}
	for _, c := range s.cases {
		if c.channel != nil {
			s.h.pollFailed(&c.channel.object, "channel", &c.channel.changes)
		}
	}
}

// wait blocks on every case.
func (s *selector) wait(timer int) *selection {
	h, w := s.h, s.h.run.w
	wait := &selection{id: w.NewID(), began: h.run.now(), woken: w.NewPoint(awaitedCases(s.cases))}
	for i, c := range s.cases {
		switch {
		case c.timer != nil:
			c.timer.watch(wait)
		case c.channel != nil:
			c.channel.touchOwnPart(c.side.selectsPart(), wait.id)
			c.channel.selected[c.side] = true
			c.channel.enqueue(c.side, waiter{wait, i, c.value})
		}
	}
	switch {
	case timer >= 0 && !h.awaitUntil(trace.OpSelect, trace.EdgeHeld, s.cases[timer].timer.deadline, wait.woken):
		wait.ended = true
		wait.index = s.expire(timer)
		return wait
	case timer < 0:
		h.await(trace.OpSelect, trace.EdgeHeld, wait.woken)
	}
	if wait.index != lookAgain {
		woken := wait.woken.Mark()
		w.After(&woken)
	}
	return wait
}

// awaitedCases is the cause of a blocked select.
type awaitedCases []Case

func (cases awaitedCases) Blame() (what string, _ *actors.Agent) {
	for _, c := range cases {
		if what != "" && (c.channel != nil || c.timer != nil) {
			what += ", or "
		}
		if c.channel != nil {
			what += title(sideWaits[c.side], c.channel.info)
		} else if c.timer != nil {
			what += title("timer", c.timer.info)
		}
	}
	if what == "" {
		what = "a case that can never be ready, as that of a nil channel"
	}
	return what, nil
}
