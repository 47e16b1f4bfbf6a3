package api

import (
	"slices"
	"time"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A Locker is the lock that a thread gives up while it waits for a [Cond].
type Locker interface {
	Lock()
	Unlock() error
}

// A Cond is a condition variable. A signal is ordered before the wait that it
// ends, and no wait ends without one.
type Cond struct {
	object
	waiters []*actors.Point
}

// NewCond returns a condition variable. It takes [Named].
func NewCond(h *Host, opts ...Option) *Cond {
	o, _ := newObject(h, "NewCond", opts, optNamed)
	return &Cond{object: o}
}

func (c *Cond) owner() *run {
	if c == nil {
		return nil
	}
	return c.run
}

// Wait unlocks the lock, blocks until a signal, and locks it again. The error is that of the unlock.
func (c *Cond) Wait(lock Locker) error {
	const call = "Cond.Wait"
	woken, err := c.enqueue(call, lock)
	if err != nil {
		return err
	}
	c.await(call, woken)
	lock.Lock()
	return nil
}

// WaitWithin is Wait with a time limit, and reports whether there was a signal. It locks the lock again either way.
func (c *Cond) WaitWithin(lock Locker, limit time.Duration) (signalled bool, err error) {
	const call = "Cond.WaitWithin"
	woken, err := c.enqueue(call, lock)
	if err != nil {
		return false, err
	}
	signalled = c.awaitWithin(call, woken, limit)
	lock.Lock()
	return signalled, nil
}

// enqueue joins the waiters before it unlocks, so that no signal is lost in between.
func (c *Cond) enqueue(call string, lock Locker) (*actors.Point, error) {
	if lock == nil {
		panic(misused(call, ErrInvalidValue, "the lock is nil"))
	}
	woken := c.join(call)
	err := lock.Unlock()
	if err != nil {
		h := c.run.enter(call)
		defer h.leave()
		c.step(h, trace.OpAwait, 0)
		c.remove(woken)
	}
	return woken, err
}

func (c *Cond) join(call string) *actors.Point {
	h := c.owner().enter(call)
	defer h.leave()
	c.step(h, trace.OpAwait, 0)
	woken := c.run.w.NewPoint(awaited{"a signal of condition", &c.object})
	c.waiters = append(c.waiters, woken)
	return woken
}

func (c *Cond) remove(woken *actors.Point) {
	c.waiters = slices.DeleteFunc(c.waiters, func(p *actors.Point) bool { return p == woken })
}

func (c *Cond) await(call string, woken *actors.Point) {
	h := c.run.enter(call)
	defer h.leave()
	h.step(trace.OpAwait)
	c.run.w.Journal.About(nil, nil, c.info)
	h.await(trace.OpAwait, trace.EdgeHost, woken)
}

func (c *Cond) awaitWithin(call string, woken *actors.Point, limit time.Duration) bool {
	h := c.run.enter(call)
	defer h.leave()
	deadline := actors.Later(h.thread.Now.Time, limit)
	h.beginTimed(false)
	c.step(h, trace.OpAwait, 0)
	if woken.Reached() {
		h.await(trace.OpAwait, trace.EdgeHost, woken)
		return true
	}
	signalled := h.awaitUntil(trace.OpAwait, trace.EdgeHost, deadline, woken)
	if !signalled {
		c.remove(woken)
	}
	return signalled
}

// Signal wakes the thread that has waited longest, if any waits.
func (c *Cond) Signal() { c.wake("Cond.Signal", false) }

// Broadcast wakes every thread that waits.
func (c *Cond) Broadcast() { c.wake("Cond.Broadcast", true) }

func (c *Cond) wake(call string, all bool) {
	h := c.owner().enter(call)
	defer h.leave()
	c.step(h, trace.OpSignal, 0)
	for len(c.waiters) > 0 {
		c.run.w.Reach(c.waiters[0])
		c.waiters = c.waiters[1:]
		if !all {
			return
		}
	}
}
