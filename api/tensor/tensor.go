// Package tensor is a small strided tensor whose operators take PyTorch's path: a
// shared meta step, a kernel from the dispatch table, memory from the caching
// allocator, and a launch on the current stream (rules C25, C29 to C32).
//
// The package holds no kernels. Package kernels has a set that serves any device
// type, and a backend may register its own.
//
// Go has no destructors, so a tensor's memory goes back to its allocator when the
// program calls [Tensor.Release].
package tensor

import (
	"errors"
	"fmt"
	"slices"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/caching"
	"github.com/streamsim/streamsim/api/dispatch"
	"github.com/streamsim/streamsim/api/guard"
)

// The reasons for which arguments are rejected.
var (
	ErrShape  = errors.New("invalid shape")
	ErrDType  = errors.New("invalid dtype")
	ErrDevice = errors.New("invalid device")
)

// A Runtime is where a run's tensors get their kernels and their memory. Their
// devices' backends are those registered with package guard.
type Runtime struct {
	Kernels   *dispatch.Table
	Allocator *caching.Allocator
}

// A Tensor is a strided view of a storage. Its shape and strides never change, so
// threads may share it.
type Tensor struct {
	storage *storage
	dtype   DType
	shape   []int
	strides []int // in elements
	offset  int
}

type storage struct {
	runtime Runtime
	device  guard.Device
	pinned  bool
	data    api.Buffer[byte]
	block   caching.Block[byte] // null for pageable memory
}

// A Spec describes a tensor to be made.
type Spec struct {
	Shape  []int
	DType  DType
	Device guard.Device // the zero value is the CPU
	Pinned bool         // for the CPU: take memory from the pinned allocator
	Name   string       // for reports
}

// Empty returns a contiguous tensor with undefined contents. On a device, the
// current stream owns its memory (C16).
func (r Runtime) Empty(h *api.Host, spec Spec) (*Tensor, error) {
	if err := r.check(spec); err != nil {
		return nil, h.Misuse("tensor.Empty", err)
	}
	t := &Tensor{dtype: spec.DType, shape: slices.Clone(spec.Shape), strides: rowMajor(spec.Shape)}
	s := &storage{runtime: r, pinned: spec.Pinned}
	bytes := t.Len() * spec.DType.size()
	var opts []api.Option
	if spec.Name != "" {
		opts = append(opts, api.Named(spec.Name))
	}
	var err error
	switch {
	case spec.Device.Type != guard.CPU:
		var owner *api.Stream
		s.device, owner, err = currentStream(h, spec.Device)
		if err == nil {
			s.block, err = caching.Alloc[byte](h, r.Allocator, owner, bytes, opts...)
		}
		s.data = s.block.Data
	case spec.Pinned:
		s.block, err = caching.AllocPinned[byte](h, r.Allocator, bytes, opts...)
		s.data = s.block.Data
	case bytes > 0:
		s.data, err = api.Alloc[byte](h.CurrentDevice(), bytes, append(opts, api.In(api.Pageable))...)
	}
	if err != nil {
		return nil, err
	}
	t.storage = s
	return t, nil
}

func (r Runtime) check(spec Spec) error {
	switch {
	case r.Kernels == nil || r.Allocator == nil:
		return fmt.Errorf("%w: the runtime needs both kernels and an allocator", api.ErrInvalidValue)
	case spec.DType > Int64:
		return fmt.Errorf("%w: %v", ErrDType, spec.DType)
	case spec.Pinned && spec.Device.Type != guard.CPU:
		return fmt.Errorf("%w: only a CPU tensor can be pinned", ErrDevice)
	case !possible(spec.Shape, spec.DType):
		return fmt.Errorf("%w: %v", ErrShape, spec.Shape)
	}
	return nil
}

// currentStream returns d with its index resolved, and the thread's stream on it.
func currentStream(h *api.Host, d guard.Device) (guard.Device, *api.Stream, error) {
	s, err := guard.CurrentStream(h, d)
	if err != nil {
		return d, nil, err
	}
	native, err := s.Native(h)
	return s.Device, native, err
}

// Of returns a CPU tensor of that shape that holds values, in row-major order.
func Of[T Number](h *api.Host, r Runtime, values []T, shape ...int) (*Tensor, error) {
	spec := Spec{Shape: shape, DType: dtypeOf[T]()}
	if r.check(spec) == nil && product(shape) != len(values) {
		return nil, h.Misuse("tensor.Of", fmt.Errorf("%w: %v does not hold %d values", ErrShape, shape, len(values)))
	}
	t, err := r.Empty(h, spec)
	if err == nil {
		h.Access(func(a api.Accessor) { Store(a, t, values) })
	}
	return t, err
}

// Values returns the elements of t in row-major order. For a device tensor it
// makes a blocking copy on the current stream.
func Values[T Number](h *api.Host, t *Tensor) (values []T, err error) {
	if t == nil {
		return nil, h.Misuse("tensor.Values", fmt.Errorf("%w: the tensor is missing", api.ErrInvalidValue))
	}
	if t.dtype != dtypeOf[T]() {
		return nil, h.Misuse("tensor.Values", fmt.Errorf("%w: the tensor holds %v, not %v", ErrDType, t.dtype, dtypeOf[T]()))
	}
	host := t
	if t.Device().Type != guard.CPU {
		host, err = t.To(h, guard.Device{}, Blocking)
		if err != nil {
			return nil, err
		}
	}
	h.Access(func(a api.Accessor) { values = Load[T](a, host) })
	if host != t {
		err = host.Release(h)
	}
	return values, err
}

// Runtime returns the runtime that made the tensor.
func (t *Tensor) Runtime() Runtime { return t.storage.runtime }

// Device returns where the tensor's memory is.
func (t *Tensor) Device() guard.Device { return t.storage.device }

// IsPinned reports whether the tensor is in pinned host memory.
func (t *Tensor) IsPinned() bool { return t.storage.pinned }

// DType returns the type of the elements.
func (t *Tensor) DType() DType { return t.dtype }

// Shape returns the size of each dimension.
func (t *Tensor) Shape() []int { return slices.Clone(t.shape) }

// Strides returns the step of each dimension, in elements.
func (t *Tensor) Strides() []int { return slices.Clone(t.strides) }

// Len returns the number of elements.
func (t *Tensor) Len() int { return product(t.shape) }

// To returns a contiguous copy of t on d, made by [Copy].
func (t *Tensor) To(h *api.Host, d guard.Device, mode CopyMode) (*Tensor, error) {
	// As upstream, a non-blocking download lands in pinned memory.
	pinned := mode == NonBlocking && d.Type == guard.CPU && t.Device().Type != guard.CPU
	return t.clone(h, Spec{Device: d, Pinned: pinned}, mode)
}

// Pin returns a contiguous copy of t in pinned host memory.
func (t *Tensor) Pin(h *api.Host) (*Tensor, error) { return t.clone(h, Spec{Pinned: true}, Blocking) }

func (t *Tensor) clone(h *api.Host, where Spec, mode CopyMode) (*Tensor, error) {
	where.Shape, where.DType = t.shape, t.dtype
	out, err := t.Runtime().Empty(h, where)
	if err != nil {
		return nil, err
	}
	if err := Copy(h, out, t, mode); err != nil {
		return nil, errors.Join(err, out.Release(h))
	}
	return out, nil
}

// RecordStream tells the allocator that s uses the tensor's whole storage, so
// that a release does not recycle it under that stream's work (C19). It does
// nothing for pageable memory, which no allocator tracks (C24).
func (t *Tensor) RecordStream(h *api.Host, s guard.Stream) error {
	impl, err := guard.ImplFor(h, s.Device.Type)
	if err != nil {
		return err
	}
	return impl.RecordDataOnStream(h, t.storage.block, s)
}

// Release gives up the storage, which all views of it share, and waits for
// nothing. It stands for the end of the last reference.
func (t *Tensor) Release(h *api.Host) error {
	s := t.storage
	if s.block.Data.IsNil() && !s.data.IsNil() {
		return s.data.Free()
	}
	return s.block.Release(h)
}
