//go:build linux

package driver

import (
	"time"

	"github.com/streamsim/streamsim/api"
)

type event struct {
	*api.Event
	timing bool
}

// CreateEvent makes an event on the current device.
func (from Caller) CreateEvent(timing bool) (handle Handle, err error) {
	err = from.serve(func(c call) error {
		var options []api.Option
		if timing {
			options = append(options, api.Timing())
		}
		return c.constructing(func() error {
			made, err := c.currentDevice().CreateEvent(options...)
			if err == nil {
				handle = c.events.add(event{made, timing})
			}
			return err
		})
	})
	return handle, err
}

// DestroyEvent withdraws an event's handle.
func (from Caller) DestroyEvent(handle Handle) error {
	return from.serve(func(c call) error { return c.events.destroy(c, handle, event.Destroy) })
}

// RecordEvent records an event on a stream.
func (from Caller) RecordEvent(handle, streamHandle Handle) error {
	return from.serve(onStream(streamHandle, func(c call, s stream) error {
		return c.events.with(c, handle, func(e event) error {
			if c.config.OpenReg && e.Device() != s.Device() {
				return errRefused
			}
			if c.config.OpenReg && e.timing && !c.oldToken {
				// OpenReg's record is a task too, so time passes even between two in a row.
				if err := s.Launch(c.from.Name, func(*api.Kernel) {}, api.Duration(openRegTaskTime)); err != nil {
					return err
				}
			}
			return e.Record(s.Stream)
		})
	}))
}

// RecordEventExternally is [Caller.RecordEvent], but makes a node if the stream is capturing or is [nodeStream].
func (from Caller) RecordEventExternally(handle, streamHandle Handle) error {
	return from.serve(func(c call) error {
		return c.events.with(c, handle, func(e event) error {
			record := func(_ call, s stream) error { return e.RecordExternal(s.Stream) }
			if streamHandle == nodeStream {
				return c.describeNode(e.Device(), record)
			}
			return onStream(streamHandle, record)(c)
		})
	})
}

// WaitForEvent holds back a stream's later work until an event's record completes.
func (from Caller) WaitForEvent(streamHandle, handle Handle, external bool) error {
	return from.serve(onStream(streamHandle, func(c call, s stream) error {
		return c.events.with(c, handle, func(e event) error {
			switch {
			case c.config.OpenReg && c.options.SameDeviceWaits && e.Device() != s.Device():
				return errRefused
			case external:
				return s.Wait(e.Event, api.External())
			}
			return s.Wait(e.Event)
		})
	}))
}

// QueryEvent returns [api.ErrNotReady] while an event's record is pending.
func (from Caller) QueryEvent(handle Handle) error {
	return from.serve(func(c call) error {
		return c.events.with(c, handle, func(e event) error { return c.query(e.Poll) })
	})
}

// SynchronizeEvent waits for an event's record.
func (from Caller) SynchronizeEvent(handle Handle) error {
	return from.serveWait(func(c call) error { return c.events.with(c, handle, event.Synchronize) })
}

// ElapsedTime returns the virtual time between the records of two events.
func (from Caller) ElapsedTime(startHandle, endHandle Handle) (elapsed time.Duration, err error) {
	err = from.serve(func(c call) error {
		start, err := c.events.get(c, startHandle)
		if err != nil {
			return err
		}
		end, err := c.events.get(c, endHandle)
		if err != nil {
			return err
		}
		if c.config.OpenReg && (start.Device() != end.Device() || !start.timing || !end.timing) {
			return errRefused
		}
		elapsed, err = end.Since(start.Event)
		if err == nil {
			c.doubtIfLucky(start, end)
		}
		return err
	})
	return elapsed, err
}

// doubtIfLucky follows a call that needs some events to be complete. They may be so only because we have made the devices catch up.
func (c call) doubtIfLucky(events ...event) {
	if c.scheduling == nil || c.scheduling.forced == "" || c.scheduling.doubt != "" || c.Direct() {
		return
	}
	for _, e := range events {
		if c.host.DoubtQueries(e.Poll) != nil {
			c.Doubt(c.scheduling.forced)
		}
	}
}
