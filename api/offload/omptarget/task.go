package omptarget

import (
	"errors"
	"fmt"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/offload"
)

// A MapType is the type and modifiers of a map clause. Combine them with |.
type MapType uint8

// The map types and modifiers. Alloc is also "release" at an [End].
const (
	To      MapType = 1 << iota // copy in when the mapping is created
	From                        // copy back when its count falls to zero
	Always                      // copy whatever the count
	Present                     // fail unless already mapped
	Delete                      // at an End, set the count to zero

	Alloc  MapType = 0
	ToFrom         = To | From
)

// A Task is AsyncInfoTy: the queue of one target construct, and what is to be
// done once that queue is synchronised. It belongs to one thread.
type Task struct {
	device   *Device
	queue    *offload.Queue
	ended    []*entry
	finished bool
}

// NewTask starts a construct on d, with a queue of its own that the options describe.
func (d *Device) NewTask(h *api.Host, opts ...api.Option) (*Task, error) {
	q, err := offload.CreateQueue(h, d.device, opts...)
	if err != nil {
		return nil, fail(err)
	}
	return &Task{device: d, queue: q}, nil
}

// Launch enqueues the construct's kernel.
func (t *Task) Launch(h *api.Host, name string, kernel func(*api.Kernel), opts ...api.Option) error {
	return fail(offload.LaunchKernel(h, t.queue, t.device.device, name, kernel, opts...))
}

// Finish waits for the task's work, deletes the mappings that it was the last to
// use (E15), and destroys its queue.
func (t *Task) Finish(h *api.Host) error {
	if err := offload.SyncQueue(h, t.queue); err != nil {
		return fail(err)
	}
	var failures []error
	for _, e := range t.ended {
		failures = append(failures, t.device.deleteIfUnused(h, e))
	}
	t.ended, t.finished = nil, true
	return fail(errors.Join(append(failures, offload.DestroyQueue(h, t.queue))...))
}

func (t *Task) addEventIfNecessary(h *api.Host, e *entry) error {
	if !t.device.forceAtomic {
		return nil
	}
	return t.device.RecordEvent(h, &e.event, t.queue)
}

// AddEventIfNecessary makes later mappers of host wait for the task's work so
// far, unless [ForceAtomic] is off (E12). Begin, End and Attach call it themselves.
func AddEventIfNecessary[T api.Element](h *api.Host, t *Task, host api.Buffer[T]) error {
	const call = "omptarget.AddEventIfNecessary"
	return during(h, call, t, host, func(m mapping[T]) error {
		if m.entry == nil {
			return h.Misuse(call, ErrNotPresent)
		}
		return t.addEventIfNecessary(h, m.entry)
	})
}

// Begin maps host on entry to a construct, and returns its device copy. It adds
// a reference to the mapping that holds host, or creates one. If it copies in, an
// event follows the copy. If not, the task waits for the entry's event (E13),
// except under [Present] (E16).
func Begin[T api.Element](h *api.Host, t *Task, host api.Buffer[T], how MapType) (target api.Buffer[T], err error) {
	const call = "omptarget.Begin"
	err = during(h, call, t, host, func(m mapping[T]) (err error) {
		created := m.entry == nil
		if created && how&Present != 0 {
			return h.Misuse(call, ErrNotPresent)
		}
		if created {
			m.entry, err = t.device.insert(h, m.extent)
			if err != nil {
				return err
			}
		}
		m.entry.refs++
		target = m.target()
		switch {
		case how&To != 0 && (created || how&Always != 0):
			if err := offload.Memcpy(h, t.queue, target, host); err != nil {
				return err
			}
			return t.addEventIfNecessary(h, m.entry)
		case how&Present != 0:
			return nil
		}
		return t.device.WaitEvent(h, m.entry.event, t.queue)
	})
	return target, err
}

// End drops a reference on exit from a construct. A copy back first waits for the
// entry's event, and the last user's is followed by a new one (E14). Memory that
// is not mapped is ignored, except under [Present].
func End[T api.Element](h *api.Host, t *Task, host api.Buffer[T], how MapType) error {
	const call = "omptarget.End"
	return during(h, call, t, host, func(m mapping[T]) error {
		e := m.entry
		if e == nil {
			return absent(h, call, how)
		}
		last := e.refs == 1 || how&Delete != 0
		e.refs = max(e.refs-1, 0)
		if last {
			e.refs = 0
		}
		e.ending++
		t.ended = append(t.ended, e)
		if how&From == 0 || !last && how&Always == 0 {
			return nil
		}
		if err := t.device.WaitEvent(h, e.event, t.queue); err != nil {
			return err
		}
		if err := offload.Memcpy(h, t.queue, host, m.target()); err != nil || !last {
			return err
		}
		return t.addEventIfNecessary(h, e)
	})
}

// Update is "target update": it enqueues a copy [To] or [From] the device. It
// neither waits for the entry's event nor records one (E16). Memory that is not
// mapped is ignored, except under [Present].
func Update[T api.Element](h *api.Host, t *Task, host api.Buffer[T], how MapType) error {
	const call = "omptarget.Update"
	if direction := how & ToFrom; direction != To && direction != From {
		return fail(h.Misuse(call, fmt.Errorf("%w: an update is either To or From", api.ErrInvalidValue)))
	}
	return during(h, call, t, host, func(m mapping[T]) error {
		switch {
		case m.entry == nil:
			return absent(h, call, how)
		case how&To != 0:
			return offload.Memcpy(h, t.queue, m.target(), host)
		}
		return offload.Memcpy(h, t.queue, host, m.target())
	})
}

// Attach is pointer attachment: it enqueues the store of value to the device copy
// of field, a part of a mapped structure. An event follows the store (E13).
func Attach[T api.Element](h *api.Host, t *Task, field api.Buffer[T], value T) error {
	const call = "omptarget.Attach"
	return during(h, call, t, field, func(m mapping[T]) error {
		if m.entry == nil {
			return h.Misuse(call, ErrNotPresent)
		}
		if err := offload.MemFill(h, t.queue, m.target(), value); err != nil {
			return err
		}
		return t.addEventIfNecessary(h, m.entry)
	})
}

func absent(h *api.Host, call string, how MapType) error {
	if how&Present != 0 {
		return h.Misuse(call, ErrNotPresent)
	}
	return nil
}

// during is lookUp for a task. A finished one must leave the table alone, as
// nothing would delete the mappings that it ends.
func during[T api.Element](h *api.Host, call string, t *Task, host api.Buffer[T], f func(mapping[T]) error) error {
	if t.finished {
		return fail(h.Misuse(call, fmt.Errorf("%w: the task has finished", offload.ErrInvalidQueue)))
	}
	return lookUp(h, call, t.device, host, f)
}
