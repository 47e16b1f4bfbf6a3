package offload

import "github.com/streamsim/streamsim/api"

// A Plugin is the layer under liboffload, as far as events go. Its events can be
// recorded again and again (E9).
type Plugin struct {
	// NoEvents makes it a plugin without events: it creates null ones, and every
	// call on a null event succeeds and orders nothing.
	NoEvents bool
}

// A PluginEvent is a [Plugin]'s event. It may be nil.
type PluginEvent struct{ event *api.Event }

// CreateEvent returns an event of d that is not yet recorded.
func (p Plugin) CreateEvent(h *api.Host, d *api.Device) (*PluginEvent, error) {
	c := enter(h, "Plugin.CreateEvent").handle(d != nil, "device")
	if c.err != nil || p.NoEvents {
		return nil, c.err
	}
	e := &PluginEvent{d.NewEvent()}
	// An unrecorded event is complete, so only a failure to create it shows.
	if c.run(ErrInvalidDevice, e.event.Poll).err != nil {
		return nil, c.err
	}
	return e, nil
}

// Record makes e stand for the work issued to q so far, in place of its last record.
func (e *PluginEvent) Record(h *api.Host, q *Queue) error {
	if e == nil {
		return nil
	}
	return enter(h, "PluginEvent.Record").queue(q).
		run(ErrInvalidQueue, func() error { return q.stream.Check() }).
		run(ErrInvalidEvent, func() error { return e.event.Record(q.stream) }).err
}

// Wait holds back the later work of q until the record that is current now completes.
func (e *PluginEvent) Wait(h *api.Host, q *Queue) error {
	if e == nil {
		return nil
	}
	return WaitEvents(h, q, &Event{event: e.event})
}

// Sync blocks until the current record completes.
func (e *PluginEvent) Sync(h *api.Host) error {
	if e == nil {
		return nil
	}
	return SyncEvent(h, &Event{event: e.event})
}

// Destroy destroys e. Waits already issued still hold.
func (e *PluginEvent) Destroy(h *api.Host) error {
	if e == nil {
		return nil
	}
	return DestroyEvent(h, &Event{event: e.event})
}
