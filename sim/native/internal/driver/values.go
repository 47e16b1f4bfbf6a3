//go:build linux

package driver

import "github.com/streamsim/streamsim/api"

// A StreamValue is a write or a wait of a flag of 4 or 8 bytes.
type StreamValue struct {
	Stream        Handle
	Address, Size uintptr
	Value         uint64
}

func (from Caller) serveValue(v StreamValue, body func(c call, s stream, flag buffer) error) error {
	return from.serve(onStream(v.Stream, func(c call, s stream) error {
		flag, err := c.elements("flag", v.Address, 1, v.Size)
		if err != nil {
			return err
		}
		return body(c, s, flag)
	}))
}

// WriteValue is cuStreamWriteValue. Unless it publishes, it orders nothing.
func (from Caller) WriteValue(v StreamValue, publishes bool) error {
	return from.serveValue(v, func(c call, s stream, flag buffer) error {
		session := c.Session
		options := []api.Option{api.Afterwards(func(k *api.Kernel) {
			session.noteFlag(v.Address)
			session.wakeHostThreads(k, []Range{{Span: Span{v.Address, v.Address + v.Size}}})
		})}
		if !publishes {
			options = append(options, api.Unordered())
		}
		if v.Size == 4 {
			return api.WriteValue(s.Stream, api.Cast[uint32](flag), uint32(v.Value), options...)
		}
		return api.WriteValue(s.Stream, api.Cast[uint64](flag), v.Value, options...)
	})
}

// WaitValue is cuStreamWaitValue.
func (from Caller) WaitValue(v StreamValue, until api.Condition) error {
	return from.serveValue(v, func(c call, s stream, flag buffer) error {
		c.noteAwaited(v.Address)
		if v.Size == 4 {
			return api.WaitValue(s.Stream, api.Cast[uint32](flag), until, uint32(v.Value))
		}
		return api.WaitValue(s.Stream, api.Cast[uint64](flag), until, v.Value)
	})
}
