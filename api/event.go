package api

import (
	"slices"
	"time"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// An Event holds its latest record: a snapshot of a stream's work (A13). A wait,
// a query or a sync binds to the record that is current at the call (A14). An
// event that was never recorded counts as complete (A16).
type Event struct {
	run      *run
	device   *Device
	actor    actors.Event
	captured *snapshot // set if the latest record was captured
	life     life
	timing   bool
}

func (e *Event) owner() *run {
	if e == nil {
		return nil
	}
	return e.run
}

// NewEvent is [Device.CreateEvent] for a program that does not handle failure.
// If it fails, every use of the handle is rejected.
func (d *Device) NewEvent(opts ...Option) *Event {
	e, err := d.CreateEvent(opts...)
	if err != nil {
		return &Event{run: d.run, device: d, life: neverMade}
	}
	return e
}

// CreateEvent makes an event. It takes [Named], [Timing] and [LayerOwned].
func (d *Device) CreateEvent(opts ...Option) (*Event, error) {
	const call = "Device.NewEvent"
	h := d.owner().enter(call)
	defer h.leave()
	r, o := d.run, h.parse(opts)
	h.begin(call, o.name, trace.OpCreate)
	if err := d.admit(h, call); err != nil {
		return nil, err
	}
	if err := h.accept(call, o.given, optNamed|optTiming|optLayerOwned); err != nil {
		return nil, err
	}
	e := r.events.take()
	e.run, e.device, e.timing = r, d, o.has(optTiming)
	e.actor = r.w.Machine.NewEvent(o.name, d.index)
	r.w.Journal.About(nil, e.actor.Info, nil)
	if !o.has(optLayerOwned) {
		r.acquire(e.actor.ID, "event", e.actor.Info)
	}
	return e, nil
}

// Device returns the event's device.
func (e *Event) Device() *Device {
	if e.owner() == nil {
		panic(misused("Event.Device", ErrInvalidHandle, "the event is nil"))
	}
	return e.device
}

func (e *Event) touch(write bool) {
	if e.run.observed {
		e.noteTouch(write)
	}
}

func (e *Event) noteTouch(write bool) {
	w := e.run.w
	w.Journal.Touch(e.actor.ID, write)
	w.Journal.About(nil, e.actor.Info, nil)
	if e.run.rare != nil && e.run.rare.everCaptured {
		w.Journal.Varies()
	}
}

func (e *Event) title() string { return title("event", e.actor.Info) }

func (e *Event) checkLife(h *Host, call string) error {
	if e.life == alive {
		return nil
	}
	return h.checkLife(call, "event", e.life, e.actor.Info)
}

// Check returns the error that any use of the event would give for its handle.
func (e *Event) Check() error {
	const call = "Event.Check"
	h := e.owner().enter(call)
	defer h.leave()
	h.step(trace.OpInspect)
	e.touch(false)
	if err := h.admit(call); err != nil {
		return err
	}
	return e.checkLife(h, call)
}

// Record makes a new event and records it on the stream. It takes the options
// of [Device.NewEvent].
func (s *Stream) Record(opts ...Option) *Event {
	e := s.Device().NewEvent(opts...)
	if e.life == alive {
		_ = e.Record(s)
	}
	return e
}

// Record replaces the event's record with the work that s holds now, its waits
// included (A13). The stream must be on the event's device (A18).
func (e *Event) Record(s *Stream) error { return e.recordOn(s, false) }

// RecordExternal is [Event.Record], except in a capture. There it makes a node that
// records the event at each launch, for work outside the graph to wait for (A59).
func (e *Event) RecordExternal(s *Stream) error { return e.recordOn(s, true) }

func (e *Event) recordOn(s *Stream, external bool) error {
	const call = "Event.Record"
	h := e.owner().enter(call)
	defer h.leave()
	h.begin(call, "", trace.OpRecord)
	if s.owner() != e.run {
		return h.foreign(call, "stream", s.owner())
	}
	s.touch(true)
	e.touch(true)
	b, err := s.admit(h, call)
	if err == nil {
		err = e.checkLife(h, call)
	}
	switch {
	case err != nil:
		return err
	case e.device.index != s.device.index:
		return h.reject(call, "A18", ErrInvalidHandle, "%s is on device %d, and %s on device %d", e.title(), e.device.index, s.title(), s.device.index)
	case b != nil && (external || b.capture.isDraft):
		b.add(node{event: e, records: true})
	case b != nil:
		e.captured = b.snapshot()
	default:
		e.captured = nil
		e.run.w.Machine.Record(&e.actor, &s.queue)
	}
	return nil
}

// Wait holds back the stream's later work until the record of e that is current
// at this call completes. It never blocks or orders the host, and a later record
// has no effect on it (A14, A15). It takes [External].
func (s *Stream) Wait(e *Event, opts ...Option) error {
	const call = "Stream.Wait"
	h := s.owner().enter(call)
	defer h.leave()
	if h.run.w.SkipsWait() {
		return nil
	}
	given := flagsOf(opts)
	h.begin(call, "", trace.OpWait)
	if e.owner() != s.run {
		return h.foreign(call, "event", e.owner())
	}
	s.touch(true)
	e.touch(false)
	b, err := s.admit(h, call)
	if err == nil {
		err = e.checkLife(h, call)
	}
	if err == nil {
		err = h.accept(call, given, optExternal)
	}
	switch {
	case err != nil:
		return err
	case b != nil || e.captured != nil:
		return s.waitInCapture(h, call, b, e, given&optExternal != 0)
	}
	s.run.w.Machine.Wait(&e.actor, &s.queue)
	return nil
}

// record returns the current record, if there is one, in a step that has touched the event.
func (e *Event) record(h *Host, call string) ([]*actors.Point, error) {
	if err := h.admit(call); err != nil {
		return nil, err
	}
	if err := e.checkLife(h, call); err != nil {
		return nil, err
	}
	if e.captured != nil {
		e.captured.capture.spoil()
		return nil, h.reject(call, "A46", ErrCapturedEvent, "%s was last recorded in a capture", e.title())
	}
	return e.run.w.Machine.BindEvent(&e.actor), nil
}

// bind is the step of a sync or a query. It returns the current record, if there is one.
func (e *Event) bind(h *Host, call string, op trace.Op) ([]*actors.Point, error) {
	h.begin(call, "", op)
	e.touch(false)
	e.run.readGlobalCaptures()
	points, err := e.record(h, call)
	if err != nil {
		return nil, err
	}
	return points, checkSafeInCapture(h, call)
}

// Synchronize blocks until the current record completes, and orders the calling
// thread after it (A15).
func (e *Event) Synchronize() error {
	const call = "Event.Synchronize"
	h := e.owner().enter(call)
	defer h.leave()
	if h.run.w.SkipsWait() {
		return nil
	}
	points, err := e.bind(h, call, trace.OpSync)
	if err != nil {
		return err
	}
	h.await(trace.OpSync, trace.EdgeSync, points...)
	return h.lost(call)
}

// Poll returns [ErrNotReady] if [Event.Synchronize] would block. Otherwise it
// orders as that would (A9).
func (e *Event) Poll() error {
	const call = "Event.Query"
	h := e.owner().enter(call)
	defer h.leave()
	return h.poll(call, e.actor.ID, e)
}

// Query is [Event.Poll] for loops: it is false only while the record is pending.
func (e *Event) Query() bool {
	const call = "Event.Query"
	h := e.owner().enter(call)
	defer h.leave()
	return h.pollInLoop(call, e.actor.ID, e)
}

// Since returns the virtual time from start's record to e's, or [ErrNotReady]
// if either is pending. Both events need [Timing]. It orders nothing (A19).
func (e *Event) Since(start *Event) (time.Duration, error) {
	const call = "Event.Since"
	h := e.owner().enter(call)
	defer h.leave()
	h.beforePoll(e.actor.ID)
	h.begin(call, "", trace.OpElapsed)
	if start.owner() != e.run {
		return 0, h.foreign(call, "event", start.owner())
	}
	start.touch(false)
	e.touch(false)
	e.run.w.Journal.Varies()
	var records []*actors.Point
	for _, event := range []*Event{start, e} {
		points, err := event.record(h, call)
		switch {
		case err != nil:
			return 0, err
		case !event.timing:
			return 0, h.reject(call, "A19", ErrInvalidHandle, "%s was made without Timing", event.title())
		case len(points) == 0:
			return 0, h.reject(call, "A19", ErrInvalidHandle, "%s has not been recorded", event.title())
		}
		records = slices.Concat(records, points)
	}
	if start.device.index != e.device.index {
		return 0, h.reject(call, "A19", ErrInvalidHandle, "the events are on different devices")
	}
	if !e.run.w.Polling.Reached(records) {
		return 0, h.query(e.actor.ID, records) // This query fails, and lets a loop on Since count as polling.
	}
	e.run.w.Shortcuts.ReadClock()
	return records[1].Time() - records[0].Time(), nil
}

// Destroy returns at once. Waits already issued still hold (A17).
func (e *Event) Destroy() error {
	const call = "Event.Destroy"
	h := e.owner().enter(call)
	defer h.leave()
	h.begin(call, "", trace.OpDestroy)
	e.touch(true)
	if err := h.admit(call); err != nil {
		return err
	}
	if err := e.checkLife(h, call); err != nil {
		return err
	}
	e.life = destroyed
	e.run.w.Machine.DestroyEvent(&e.actor)
	e.run.release(e.actor.ID)
	return nil
}
