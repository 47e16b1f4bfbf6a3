package guard

import (
	"fmt"

	"github.com/streamsim/streamsim/api"
)

// A Stream is c10::Stream: a comparable value that names a backend's stream and
// owns nothing (C7). ID 0 is the device's default stream.
type Stream struct {
	ID     int64
	Device Device
}

// String describes the stream, as in "stream 3 on cuda:0".
func (s Stream) String() string { return fmt.Sprintf("stream %d on %v", s.ID, s.Device) }

// Pack is pack3: it returns the stream as three plain numbers.
func (s Stream) Pack() (id int64, index int, t DeviceType) {
	return s.ID, s.Device.Index, s.Device.Type
}

// Unpack is unpack3. It checks only the type: a stream that does not exist is
// rejected when it is used.
func Unpack(h *api.Host, id int64, index int, t DeviceType) (Stream, error) {
	if !t.valid() {
		return Stream{}, h.Misuse("guard.Unpack", fmt.Errorf("%w: %v", ErrDeviceType, t))
	}
	return Stream{id, Device{t, index}}, nil
}

// CurrentStream returns the calling thread's current stream on d (C5).
func CurrentStream(h *api.Host, d Device) (Stream, error) {
	impl, index, err := resolve(h, d)
	if err != nil {
		return Stream{}, err
	}
	return impl.CurrentStream(h, index)
}

// IsCurrentStreamCapturing reports whether the calling thread's current stream on d is in a capture.
func IsCurrentStreamCapturing(h *api.Host, d Device) (bool, error) {
	s, err := CurrentStream(h, d)
	if err != nil {
		return false, err
	}
	native, err := s.Native(h)
	if err != nil {
		return false, err
	}
	_, status, err := native.CaptureInfo()
	return status != api.NotCapturing, err
}

// DefaultStream returns the stream that is current on d when a thread starts.
func DefaultStream(h *api.Host, d Device) (Stream, error) {
	impl, index, err := resolve(h, d)
	if err != nil {
		return Stream{}, err
	}
	return impl.DefaultStream(h, index)
}

// NewStream returns a stream on d that nothing else shares.
func NewStream(h *api.Host, d Device, priority int) (Stream, error) {
	impl, index, err := resolve(h, d)
	if err != nil {
		return Stream{}, err
	}
	return impl.NewStream(h, index, priority)
}

// StreamFromPool returns the next of d's pooled streams of that priority, as
// torch.cuda.Stream() does. An earlier request may have got the same one (C8).
func StreamFromPool(h *api.Host, d Device, priority int) (Stream, error) {
	impl, index, err := resolve(h, d)
	if err != nil {
		return Stream{}, err
	}
	return impl.StreamFromPool(h, index, priority)
}

// Native returns the runtime's stream behind s, on which to launch kernels.
func (s Stream) Native(h *api.Host) (*api.Stream, error) {
	impl, err := ImplFor(h, s.Device.Type)
	if err != nil {
		return nil, err
	}
	return impl.Native(h, s)
}

// Query reports whether all the work issued to s has finished.
func (s Stream) Query(h *api.Host) (bool, error) {
	impl, err := ImplFor(h, s.Device.Type)
	if err != nil {
		return false, err
	}
	return impl.QueryStream(h, s)
}

// Synchronize blocks until all the work issued to s so far has finished.
func (s Stream) Synchronize(h *api.Host) error {
	impl, err := ImplFor(h, s.Device.Type)
	if err != nil {
		return err
	}
	return impl.SynchronizeStream(h, s)
}

// WaitStream holds back the later work of s until the work issued to other so
// far has finished. Work issued to other afterwards is not covered (C12).
func (s Stream) WaitStream(h *api.Host, other Stream) error {
	e := NewEvent(h, other.Device.Type)
	if err := e.Record(h, other); err != nil {
		return err
	}
	if err := e.Block(h, s); err != nil {
		_ = e.Destroy(h) // the wait's error is the one to report
		return err
	}
	return e.Destroy(h)
}
