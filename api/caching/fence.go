package caching

import (
	"errors"
	"slices"

	"github.com/streamsim/streamsim/api"
)

// A fence is the event that keeps a released block from reuse until one of its
// recorded streams has passed the release (C20).
type fence struct {
	event *api.Event
	loan  *loan
}

// A fenceQueue holds one stream's fences. They complete in order, so only the
// first is ever worth a query.
type fenceQueue struct {
	stream *api.Stream
	fences []fence
}

// fence records an event on each stream that uses the released loan. If one
// cannot be recorded, nothing says when the block is safe, and it stays pending.
func (a *arena) fence(l *loan, checkReuse bool) error {
	l.awaited = len(l.uses)
	var events []*api.Event
	for _, s := range l.uses {
		if err := s.Check(); err != nil {
			return err
		}
		e, q := s.Record(api.LayerOwned()), a.fenceQueue(s)
		q.fences = append(q.fences, fence{e, l})
		events = append(events, e)
	}
	if l.cache != nil {
		l.cache.Expect(l.memory, events...)
	} else if len(events) > 0 {
		a.device.RevealBlocks()
	}
	var err error
	if checkReuse {
		err = l.memory.ReusableOn(l.span.pool.owner, events...)
	}
	if l.awaited == 0 {
		a.recycle(l)
	}
	return err
}

func (a *arena) fenceQueue(s *api.Stream) *fenceQueue {
	if i := slices.IndexFunc(a.fences, func(q *fenceQueue) bool { return q.stream == s }); i >= 0 {
		return a.fences[i]
	}
	q := &fenceQueue{stream: s}
	a.fences = append(a.fences, q)
	return q
}

// reclaimFinished recycles the blocks whose fences a query finds passed. The
// program did not ask for the queries, so they must not spoil its captures (A48).
func (a *arena) reclaimFinished(h *api.Host) error {
	defer h.ExchangeCaptureMode(h.ExchangeCaptureMode(api.CaptureRelaxed))
	if a.exact {
		return a.reclaim(h, (*api.Event).Poll)
	}
	return a.reclaim(h, (*api.Event).PollFence)
}

// reclaim recycles the blocks whose fences have all passed. The test is an
// event's Poll, or its Synchronize to wait for them all.
func (a *arena) reclaim(h *api.Host, passed func(*api.Event) error) error {
	if err := a.fenceDeferred(); err != nil {
		return err
	}
	for _, q := range a.fences {
		for len(q.fences) > 0 {
			f := q.fences[0]
			err := passed(f.event)
			if errors.Is(err, api.ErrNotReady) {
				break
			}
			if err != nil {
				return err
			}
			q.fences[0], q.fences = fence{}, q.fences[1:]
			f.loan.marks = append(f.loan.marks, h.Mark())
			f.loan.awaited--
			if f.loan.awaited == 0 {
				a.recycle(f.loan)
			}
			if err := f.event.Destroy(); err != nil {
				return err
			}
		}
	}
	a.fences = slices.DeleteFunc(a.fences, func(q *fenceQueue) bool { return len(q.fences) == 0 })
	return nil
}
