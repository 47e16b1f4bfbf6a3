package offload

import (
	"time"

	"github.com/streamsim/streamsim/api"
)

// An Event stands for the work that a queue held when the event was created. It
// cannot be recorded again (E4).
type Event struct {
	event     *api.Event
	queue     *Queue
	profiling bool
}

// EventFlags is ol_event_flags_t.
type EventFlags uint32

// The flags of an event.
const (
	EventFlagsNone EventFlags = iota
	EventFlagsEnableProfiling
)

// CreateEvent creates an event and records it on q.
func CreateEvent(h *api.Host, q *Queue, flags EventFlags) (*Event, error) {
	e := &Event{queue: q, profiling: flags == EventFlagsEnableProfiling}
	err := enter(h, "CreateEvent").queue(q).
		require(flags <= EventFlagsEnableProfiling, ErrInvalidEnumeration, "unknown event flags").
		run(ErrInvalidQueue, func() error {
			var opts []api.Option
			if e.profiling {
				opts = append(opts, api.Timing())
			}
			e.event = q.stream.Device().NewEvent(opts...)
			err := e.event.Record(q.stream)
			if err != nil {
				_ = h.Try(e.event.Destroy) // the record's error is the one to report
			}
			return err
		}).err
	if err != nil {
		return nil, err
	}
	return e, nil
}

// WaitEvents holds back the later work of q until all the events, of any
// devices, are complete. It does not block. If one is null it waits for none (E5).
func WaitEvents(h *api.Host, q *Queue, events ...*Event) error {
	c := enter(h, "WaitEvents").queue(q)
	for _, e := range events {
		c.event(e)
	}
	c.run(ErrInvalidQueue, func() error { return q.stream.Check() })
	for _, e := range events {
		c.run(ErrInvalidEvent, func() error { return q.stream.Wait(e.event) })
	}
	return c.err
}

// SyncEvent blocks until e is complete.
func SyncEvent(h *api.Host, e *Event) error {
	return onEvent(h, "SyncEvent", e, (*api.Event).Synchronize)
}

// EventComplete is the query OL_EVENT_INFO_IS_COMPLETE. True orders as SyncEvent
// does (E6).
func EventComplete(h *api.Host, e *Event) (complete bool, err error) {
	err = onEvent(h, "EventComplete", e, func(e *api.Event) error { return poll(e.Poll(), &complete) })
	return complete, err
}

// EventQueue is the query OL_EVENT_INFO_QUEUE.
func EventQueue(h *api.Host, e *Event) (*Queue, error) {
	if err := onEvent(h, "EventQueue", e, (*api.Event).Check); err != nil {
		return nil, err
	}
	return e.queue, nil
}

// DestroyEvent orders nothing. Waits already issued still hold (E7).
func DestroyEvent(h *api.Host, e *Event) error {
	return onEvent(h, "DestroyEvent", e, (*api.Event).Destroy)
}

// GetEventElapsedTime returns the virtual time between two complete events of one
// device, both created with [EventFlagsEnableProfiling].
func GetEventElapsedTime(h *api.Host, start, end *Event) (elapsed time.Duration, err error) {
	c := enter(h, "GetEventElapsedTime").event(start).event(end)
	if c.err != nil {
		return 0, c.err
	}
	c.require(start.profiling && end.profiling, ErrInvalidArgument, "both events need profiling enabled").
		require(start.event.Device().Index() == end.event.Device().Index(), ErrInvalidDevice, "the events belong to different devices").
		run(ErrInvalidEvent, func() (err error) {
			elapsed, err = end.event.Since(start.event)
			return err
		})
	return elapsed, c.err
}

func onEvent(h *api.Host, name string, e *Event, f func(*api.Event) error) error {
	return enter(h, name).event(e).run(ErrInvalidEvent, func() error { return f(e.event) }).err
}
