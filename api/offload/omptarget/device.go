// Package omptarget is the part of LLVM's libomptarget that keeps host threads
// from racing over mapped data: the device's event calls, and the table of
// reference-counted mappings (rules E10 to E16). It is built on package offload,
// so call [offload.Init] first.
package omptarget

import (
	"errors"
	"fmt"

	"github.com/tidwall/btree"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/offload"
)

// ErrFail is OFFLOAD_FAIL. Every error of this package wraps it, and its cause.
var ErrFail = errors.New("OFFLOAD_FAIL")

func fail(err error) error {
	if err == nil || errors.Is(err, ErrFail) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrFail, err)
}

// A Device is DeviceTy: one device with its mapping table. It belongs to one
// run, whose threads may share it.
type Device struct {
	device      *api.Device
	forceAtomic bool
	plugin      *offload.Plugin // nil unless events are reused

	// One lock stands for upstream's table lock and entry locks. It spans reading
	// an entry's event and waiting for it, since a record destroys that event (E15).
	mu      *api.Mutex
	entries *btree.BTreeG[*entry]
}

// An Option configures a [Device].
type Option func(*Device)

// ForceAtomic is LIBOMPTARGET_MAP_FORCE_ATOMIC, true by default. With false,
// [AddEventIfNecessary] does nothing, and threads that map one variable race (E12).
func ForceAtomic(on bool) Option { return func(d *Device) { d.forceAtomic = on } }

// ReuseEvents makes [Device.RecordEvent] work as it did before libomptarget moved
// to liboffload's events: one event of the plugin, recorded again each time (E12).
func ReuseEvents(p offload.Plugin) Option { return func(d *Device) { d.plugin = &p } }

// NewDevice returns a wrapper of device with nothing mapped.
func NewDevice(h *api.Host, device *api.Device, opts ...Option) *Device {
	d := &Device{
		device:      device,
		forceAtomic: true,
		mu:          api.NewMutex(h, api.Named("mapping table")),
		entries:     btree.NewBTreeGOptions(func(a, b *entry) bool { return a.before(b.extent) }, btree.Options{NoLocks: true}),
	}
	for _, opt := range opts {
		opt(d)
	}
	return d
}

// An Event is the value in a slot that [Device.RecordEvent] fills. The zero value
// is the null event, on which the other calls do nothing.
type Event struct {
	once   *offload.Event
	reused *offload.PluginEvent
}

// RecordEvent creates an event on q, destroys the one in slot, and stores the new
// one there (E10). A copy of the old value is dead from then on. If creation
// fails, the slot keeps its event. A failure to destroy is a finding, not an error.
func (d *Device) RecordEvent(h *api.Host, slot *Event, q *offload.Queue) (err error) {
	if d.plugin != nil {
		if slot.reused == nil {
			slot.reused, err = d.plugin.CreateEvent(h, d.device)
			if err != nil {
				return fail(err)
			}
		}
		return fail(slot.reused.Record(h, q))
	}
	fresh, err := offload.CreateEvent(h, q, offload.EventFlagsNone)
	if err != nil {
		return fail(err)
	}
	_ = d.DestroyEvent(h, *slot)
	*slot = Event{once: fresh}
	return nil
}

// WaitEvent holds back the later work of q until e is complete (E11).
func (d *Device) WaitEvent(h *api.Host, e Event, q *offload.Queue) error {
	if e.once != nil {
		return fail(offload.WaitEvents(h, q, e.once))
	}
	return fail(e.reused.Wait(h, q))
}

// SyncEvent blocks until e is complete (E11).
func (d *Device) SyncEvent(h *api.Host, e Event) error {
	if e.once != nil {
		return fail(offload.SyncEvent(h, e.once))
	}
	return fail(e.reused.Sync(h))
}

// DestroyEvent destroys e. Waits already issued still hold (E11).
func (d *Device) DestroyEvent(h *api.Host, e Event) error {
	if e.once != nil {
		return fail(offload.DestroyEvent(h, e.once))
	}
	return fail(e.reused.Destroy(h))
}
