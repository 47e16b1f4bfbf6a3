//go:build linux

package driver

import "github.com/streamsim/streamsim/api"

type stream struct {
	*api.Stream
	blocking  bool
	taskState *openRegState
}

// These are the handles of CUDA's default streams.
const (
	defaultStream Handle = iota
	legacyStream
	perThreadStream
)

func (c call) stream(handle Handle) (stream, error) { return c.streamOn(c.currentDevice(), handle) }

// streamOn returns the stream of a handle. If that is a default one, it is d's.
func (c call) streamOn(d *api.Device, handle Handle) (stream, error) {
	switch {
	case c.config.OpenReg || handle > perThreadStream:
		return c.streams.get(c, handle)
	case handle == perThreadStream || handle == defaultStream && c.from.PerThread:
		return stream{Stream: d.PerThreadStream(), blocking: true}, nil
	}
	return stream{Stream: d.LegacyStream(), blocking: true}, nil
}

// onStream returns the body of a call that names a stream.
func onStream(handle Handle, body func(c call, s stream) error) func(call) error {
	return func(c call) error {
		if handle == nodeStream && !c.config.OpenReg {
			return c.describeNode(c.currentDevice(), body)
		}
		s, err := c.stream(handle)
		if err != nil {
			return err
		}
		c.unawaited.add(s.Stream)
		return body(c, s)
	}
}

// CreateStream makes a stream on the current device.
func (from Caller) CreateStream(blocking bool, priority int) (handle Handle, err error) {
	err = from.serve(func(c call) error {
		options := []api.Option{api.Priority(priority)}
		if blocking {
			options = append(options, api.Blocking())
		}
		return c.constructing(func() error {
			made, err := c.currentDevice().CreateStream(options...)
			if err == nil {
				handle = c.streams.add(stream{made, blocking, new(openRegState)})
			}
			return err
		})
	})
	return handle, err
}

// DestroyStream withdraws a stream's handle. Its work still runs.
func (from Caller) DestroyStream(handle Handle) error {
	return from.serve(func(c call) error {
		return c.streams.destroy(c, handle, func(s stream) error {
			delete(c.workers.byStream, s.Stream)
			c.unawaited.retire(s.Stream)
			return s.Destroy()
		})
	})
}

// StreamInfo returns what a stream was created with.
func (from Caller) StreamInfo(handle Handle) (blocking bool, priority int, err error) {
	err = from.serve(onStream(handle, func(_ call, s stream) error {
		blocking, priority = s.blocking, s.Priority()
		return nil
	}))
	return blocking, priority, err
}

// StreamIdentity returns a stream's id and its device.
func (from Caller) StreamIdentity(handle Handle) (id uint64, device int, err error) {
	err = from.serve(onStream(handle, func(c call, s stream) error {
		id, device = s.ID(), s.Device().Index()
		return c.admitQuestion()
	}))
	return id, device, err
}

// EnqueueNothing serves a call that changes no value, but takes its turn in a stream and so can be a barrier (A3).
func (from Caller) EnqueueNothing(handle Handle) error {
	return from.serve(onStream(handle, call.enqueueNothing))
}

func (c call) enqueueNothing(s stream) error {
	return s.Launch(c.from.Name, func(*api.Kernel) {})
}

// QueryStream returns [api.ErrNotReady] while a stream has work.
func (from Caller) QueryStream(handle Handle) error {
	return from.serve(onStream(handle, func(c call, s stream) error { return c.query(s.Poll) }))
}

// SynchronizeStream waits for a stream.
func (from Caller) SynchronizeStream(handle Handle) error {
	return from.serveWait(onStream(handle, func(c call, s stream) error {
		c.unawaited.remove(s.Stream)
		return s.Synchronize()
	}))
}
