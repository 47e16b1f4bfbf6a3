package api

import (
	"cmp"
	"slices"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A Chan is a channel between host threads, which orders them as Go's do.
type Chan[T any] struct{ channel channel }

// NewChan returns a channel that buffers up to capacity values. It takes [Named].
func NewChan[T any](h *Host, capacity int, opts ...Option) *Chan[T] {
	o, _ := newObject(h, "NewChan", opts, optNamed)
	if capacity < 0 {
		panic(misused("NewChan", ErrInvalidValue, "the capacity is %d", capacity))
	}
	return &Chan[T]{channel{object: o, capacity: capacity}}
}

func (c *Chan[T]) get() *channel {
	if c == nil {
		return new(channel)
	}
	return &c.channel
}

// Send blocks until the channel has room for the value. It is misuse if the channel is closed.
func (c *Chan[T]) Send(value T) error {
	_, err := c.get().alone("Chan.Send", sending, value, actors.Receiver)
	return err
}

// Offer is [Chan.Send] for a [Background] thread that makes values on demand. It is an idle worker if nobody wants this one.
func (c *Chan[T]) Offer(value T) error {
	_, err := c.get().alone("Chan.Offer", sending, value, actors.Work)
	return err
}

// Receive blocks until there is a value, or until the channel is closed and empty.
func (c *Chan[T]) Receive() (value T, ok bool) {
	done, _ := c.get().alone("Chan.Receive", receiving, nil, actors.Work)
	value, _ = done.value.(T)
	return value, done.ok
}

// TryReceive is Receive if that would not block. Ready says whether it would not.
func (c *Chan[T]) TryReceive() (value T, ok, ready bool) {
	index, _ := c.get().run.selectAmong("Chan.TryReceive", []Case{c.ReceiveCase(&value, &ok)}, false)
	return value, ok, index == 0
}

// Len returns the number of values in the buffer. It orders nothing.
func (c *Chan[T]) Len() int {
	ch := c.get()
	h := ch.run.enter("Chan.Len")
	defer h.leave()
	h.beforePoll(ch.id)
	ch.look(h, trace.OpLoad, uint64(sending))
	ch.run.w.Journal.Touch(ch.id+uint64(receiving), false)
	length := len(ch.buffer)
	h.pollFailed(&ch.object, "channel", &ch.changes)
	return length
}

// Close says that nothing more will be sent. A second close is misuse, as is a send that it ends.
func (c *Chan[T]) Close() error {
	const call = "Chan.Close"
	ch := c.get()
	h := ch.run.enter(call)
	defer h.leave()
	ch.step(h, trace.OpClose, uint64(sending))
	if ch.closed != nil {
		return h.reject(call, "", ErrIllegalState, "%s is already closed", title("channel", ch.info))
	}
	ch.close()
	return nil
}

// A chanSide is the senders or the receivers of a channel. For the search each is a
// part of the channel, so a plain send and a plain receive do not conflict.
type chanSide uint64

const (
	sending chanSide = iota
	receiving
)

func (s chanSide) other() chanSide { return 1 - s }

// selectsPart is the part, for the search, that holds the selects which wait on a side.
func (s chanSide) selectsPart() uint64 { return 2 + uint64(s) }

var (
	sideOps   = [...]trace.Op{trace.OpSend, trace.OpReceive}
	sideWaits = [...]string{"a receive from channel", "a send on channel"}
)

// A channel is a Chan of any type.
type channel struct {
	object
	capacity int
	buffer   []message
	waiters  [2][]waiter // by side
	selected [2]bool     // by side, whether a select has ever waited there
	closed   *actors.Point
	changes  changes

	sends    int             // that have put their value in
	rooms    []*actors.Point // the receives whose room no send has used yet
	lastRoom *actors.Point   // the receive that the latest send needed
}

type message struct {
	value any
	sent  *actors.Point
}

// A waiter is a blocked send or receive, or one case of a blocked select. A
// select that has ended stays in its other queues until an operation meets it
// there. That operation could have come first, and so the search learns of it.
type waiter struct {
	*selection
	index int
	value any // to send
}

// partners returns the waiters that an operation on a side could complete. Selects
// that wait side by side do not conflict, so any of them may have been first.
func (c *channel) partners(s chanSide) (live []waiter) {
	journal := &c.run.w.Journal
	queue := c.waiters[s.other()]
	if c.selected[s.other()] {
		journal.Varies()
	}
	for i, w := range queue {
		if w.id == 0 {
			if len(live) == 0 {
				return queue[i : i+1]
			}
			break
		}
		journal.Touch(w.id, false)
		if !w.ended {
			live = append(live, w)
		}
	}
	slices.SortStableFunc(live, func(a, b waiter) int { return cmp.Compare(a.id, b.id) })
	return live
}

// isReady reports whether an operation with no partner would not block.
func (c *channel) isReady(s chanSide) bool {
	if s == sending {
		return c.closed != nil || len(c.buffer) < c.capacity
	}
	return c.closed != nil || len(c.buffer) > 0
}

// dropEnded takes the waiters that have ended off the front of a queue.
func (c *channel) dropEnded(s chanSide) {
	queue := c.waiters[s]
	for len(queue) > 0 && queue[0].ended {
		plain := queue[0].id == 0
		queue[0], queue = waiter{}, queue[1:]
		if plain {
			break // the operation has not looked beyond its partner
		}
	}
	c.waiters[s] = queue
}

// send puts a value in, and returns the receive whose room it needs, if it needs any.
func (c *channel) send(value any, partner waiter) (room *actors.Point) {
	if partner.selection == nil {
		c.buffer = append(c.buffer, message{value, c.run.now()})
	} else {
		partner.end(c.run.w, partner.index, result{value, true})
		c.rooms = append(c.rooms, partner.began)
	}
	c.sends++
	if c.sends <= c.capacity {
		return nil
	}
	c.lastRoom, c.rooms = c.rooms[0], c.rooms[1:]
	return c.lastRoom
}

// receive takes a value out, and returns the send or the close that it follows.
func (c *channel) receive(partner waiter) (result, *actors.Point) {
	switch {
	case partner.selection != nil:
		c.buffer = append(c.buffer, message{partner.value, partner.began})
		c.sends++
		partner.end(c.run.w, partner.index, result{ok: true})
		c.lastRoom = partner.woken
	case len(c.buffer) == 0:
		return result{}, c.closed
	default:
		c.rooms = append(c.rooms, c.run.now())
	}
	first := c.buffer[0]
	c.buffer[0], c.buffer = message{}, c.buffer[1:]
	return result{first.value, true}, first.sent
}

// complete does an operation that is ready, and returns what it must then follow, if anything.
func (c *channel) complete(s chanSide, value any, partner waiter) (done result, after *actors.Point) {
	switch {
	case s == receiving:
		done, after = c.receive(partner)
	case c.closed == nil:
		done, after = result{ok: true}, c.send(value, partner)
	}
	if done.ok {
		c.dropEnded(s.other())
		c.changes.happen(c.run.w)
	}
	return done, after
}

func (c *channel) enqueue(s chanSide, w waiter) {
	if c.run.w.Live {
		c.waiters[s] = slices.DeleteFunc(c.waiters[s], func(old waiter) bool { return old.ended })
	}
	c.waiters[s] = append(c.waiters[s], w)
	c.changes.happen(c.run.w)
}

// alone is a send or a receive outside a select.
func (c *channel) alone(call string, s chanSide, value any, awaits actors.Awaited) (result, error) {
	h := c.run.enter(call)
	defer h.leave()
	op := sideOps[s]
	var partners []waiter
	var chosen waiter
	for {
		c.step(h, op, uint64(s))
		partners = c.partners(s)
		if len(partners) < 2 || slices.ContainsFunc(partners, chosen.is) {
			break
		}
		chosen = partners[h.chooseAmong("which select to meet", len(partners))]
	}
	if len(partners) == 1 {
		chosen = partners[0]
	} else if len(partners) == 0 {
		chosen = waiter{}
	}
	var done result
	var after *actors.Point
	if len(partners) > 0 || c.isReady(s) {
		done, after = c.complete(s, value, chosen)
		h.awaitIfAny(op, after)
	} else {
		c.dropEnded(s.other())
		wait := &selection{began: c.run.now(), woken: c.run.w.NewPoint(awaited{sideWaits[s], &c.object})}
		c.enqueue(s, waiter{wait, 0, value})
		h.thread.Awaits = awaits
		h.await(op, trace.EdgeHost, wait.woken)
		h.thread.Awaits = actors.Work
		done = wait.result
	}
	if s == sending && !done.ok {
		return done, c.refuseSend(h, call)
	}
	return done, nil
}

func (w waiter) is(other waiter) bool {
	return w.selection == other.selection && w.index == other.index
}

func (c *channel) refuseSend(h *Host, call string) error {
	return h.reject(call, "", ErrIllegalState, "%s is closed", title("channel", c.info))
}

func (c *channel) close() {
	w := c.run.w
	// A close conflicts with receives only if one of them decides whether a send is still blocked.
	if c.lastRoom != nil || c.selected[receiving] {
		w.Journal.Varies()
	}
	if c.selected[sending] || len(c.waiters[sending]) > 0 || c.lastRoom != nil && !w.Behind([]*actors.Point{c.lastRoom}) {
		w.Journal.Varies()
		w.Journal.Touch(c.id+uint64(receiving), false)
	}
	c.closed = c.run.now()
	c.changes.happen(w)
	c.endWaiters(receiving)
	if w.Version > 1 {
		c.endWaiters(sending)
	}
}

func (c *channel) endWaiters(s chanSide) {
	for _, waiter := range c.waiters[s] {
		waiter.endUnlessEnded(c.run.w, waiter.index)
	}
	c.waiters[s] = nil
}
