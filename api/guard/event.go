package guard

import (
	"fmt"

	"github.com/streamsim/streamsim/api"
)

// An Event is c10::Event. The runtime's event is created by the first Record, on
// that stream's device. Until then the event is complete, and waiting for it does
// nothing (C10).
//
// Threads may share an Event, which does not order them. The search tries one
// thread's calls both before and after another's first Record.
type Event struct {
	typ     DeviceType
	timing  bool
	binding *api.Shared[binding]
}

// A binding is what the first record decides.
type binding struct {
	device int
	native *api.Event
}

// NewEvent returns an event for streams of type t, with timing off.
func NewEvent(h *api.Host, t DeviceType) *Event {
	return &Event{typ: t, binding: api.NewShared(h, binding{device: Current})}
}

// NewTimingEvent returns an event that [Event.ElapsedTime] accepts (C11).
func NewTimingEvent(h *api.Host, t DeviceType) *Event {
	e := NewEvent(h, t)
	e.timing = true
	return e
}

// Device returns the event's device. Its index is -1 until the first Record.
func (e *Event) Device() Device { return Device{e.typ, e.binding.Load().device} }

// Record makes the event stand for the work issued to s so far. Two threads that
// make the first record at once are misuse, since upstream would lose one record.
func (e *Event) Record(h *api.Host, s Stream) error { return e.record(h, s, e.binding.Load()) }

// RecordOnce is Record, unless the event has been recorded before.
func (e *Event) RecordOnce(h *api.Host, s Stream) error {
	if b := e.binding.Load(); b.native == nil {
		return e.record(h, s, b)
	}
	return nil
}

func (e *Event) record(h *api.Host, s Stream, old binding) error {
	const call = "guard.Event.Record"
	if err := e.accepts(h, call, s); err != nil {
		return err
	}
	if old.native != nil && s.Device.Index != old.device {
		return h.Misuse(call, fmt.Errorf("%w: it was first recorded on %v, and cannot be on %v", ErrEvent, Device{e.typ, old.device}, s))
	}
	impl, err := ImplFor(h, e.typ)
	if err != nil {
		return err
	}
	native, err := impl.Record(h, old.native, s, e.timing)
	if err != nil || old.native != nil {
		return err
	}
	var overtaken bool
	e.binding.Update(func(b *binding) {
		overtaken = b.native != nil
		if !overtaken {
			*b = binding{s.Device.Index, native}
		}
	})
	if overtaken {
		_ = impl.DestroyEvent(h, native) // the clash is the error to report
		return h.Misuse(call, fmt.Errorf("%w: another thread made the first record at the same time", ErrEvent))
	}
	return nil
}

func (e *Event) accepts(h *api.Host, call string, s Stream) error {
	if s.Device.Type != e.typ {
		return h.Misuse(call, fmt.Errorf("%w: a %v event cannot be used with %v", ErrDeviceType, e.typ, s))
	}
	return nil
}

// ifRecorded runs f with the runtime's event and its backend, if it exists yet.
func (e *Event) ifRecorded(h *api.Host, f func(Impl, *api.Event) error) error {
	native := e.binding.Load().native
	if native == nil {
		return nil
	}
	impl, err := ImplFor(h, e.typ)
	if err != nil {
		return err
	}
	return f(impl, native)
}

// Block holds back the later work of s until the latest record completes. The
// stream may be on another device.
func (e *Event) Block(h *api.Host, s Stream) error {
	return e.ifRecorded(h, func(impl Impl, native *api.Event) error {
		if err := e.accepts(h, "guard.Event.Block", s); err != nil {
			return err
		}
		return impl.Block(h, native, s)
	})
}

// Query reports whether the latest record has completed.
func (e *Event) Query(h *api.Host) (bool, error) {
	done := true
	err := e.ifRecorded(h, func(impl Impl, native *api.Event) (err error) {
		done, err = impl.QueryEvent(h, native)
		return err
	})
	return done && err == nil, err
}

// Synchronize blocks until the latest record has completed.
func (e *Event) Synchronize(h *api.Host) error {
	return e.ifRecorded(h, func(impl Impl, native *api.Event) error { return impl.SynchronizeEvent(h, native) })
}

// ElapsedTime returns the milliseconds from e to end. Both must have timing on,
// be recorded and be complete (C11).
func (e *Event) ElapsedTime(h *api.Host, end *Event) (float64, error) {
	const call = "guard.Event.ElapsedTime"
	if end == nil {
		return 0, h.Misuse(call, fmt.Errorf("%w: the second event is nil", ErrEvent))
	}
	from, to := e.binding.Load().native, end.binding.Load().native
	switch {
	case e.typ != end.typ:
		return 0, h.Misuse(call, fmt.Errorf("%w: the events are for %v and %v", ErrDeviceType, e.typ, end.typ))
	case !e.timing || !end.timing:
		return 0, h.Misuse(call, fmt.Errorf("%w: both events need timing on", ErrEvent))
	case from == nil || to == nil:
		return 0, h.Misuse(call, fmt.Errorf("%w: both events must be recorded", ErrEvent))
	}
	impl, err := ImplFor(h, e.typ)
	if err != nil {
		return 0, err
	}
	for _, native := range []*api.Event{from, to} {
		if done, err := impl.QueryEvent(h, native); err != nil {
			return 0, err
		} else if !done {
			return 0, h.Misuse(call, fmt.Errorf("%w: both events must be complete", ErrEvent))
		}
	}
	return impl.ElapsedTime(h, from, to)
}

// Destroy is the destructor. Waits already issued still hold, and any later use
// of a recorded event is misuse.
func (e *Event) Destroy(h *api.Host) error {
	return e.ifRecorded(h, func(impl Impl, native *api.Event) error { return impl.DestroyEvent(h, native) })
}
