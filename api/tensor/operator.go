package tensor

import (
	"errors"
	"fmt"
	"slices"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/dispatch"
	"github.com/streamsim/streamsim/api/guard"
)

// An Operator is a structured operator: one meta step that all backends share,
// and an [Impl] for each backend that registers one (C30). No operator keeps a
// list of device types, so a registered kernel is always enough (C29). A is the
// type of its arguments other than tensors.
type Operator[A any] struct {
	stub dispatch.Stub[Impl[A]]
	meta Meta[A]
}

// A Meta checks an operator's inputs and describes its output. It sees no data.
type Meta[A any] func(in []*Tensor, args A) (Output, error)

// An Output is what a [Meta] decides.
type Output struct {
	// Shape and DType describe a new tensor, with row-major strides.
	Shape []int
	DType DType
	// InPlace makes the first input the output instead.
	InPlace bool
	// Overwrites says that an in-place operator sets every element without reading any.
	Overwrites bool
	// AnyDevice lets the inputs be on the CPU and on different devices of one type.
	AnyDevice bool
}

// An Impl fills out, which is never empty. It runs with the device of the inputs
// current, and usually calls [Launch].
type Impl[A any] func(h *api.Host, out *Tensor, in []*Tensor, args A) error

// NewOperator declares an operator, usually at package level.
func NewOperator[A any](name string, meta Meta[A]) Operator[A] {
	return Operator[A]{dispatch.NewStub[Impl[A]](name), meta}
}

// Name returns the name that the operator was declared with.
func (op Operator[A]) Name() string { return op.stub.Name() }

// Register gives the operator its impl for a device type.
func (op Operator[A]) Register(t guard.DeviceType, impl Impl[A]) dispatch.Registration {
	return op.stub.Register(t, impl)
}

// Call runs the operator on one or more tensors. If the meta step fails or there
// is no kernel, the call is rejected, and nothing is allocated or enqueued.
func (op Operator[A]) Call(h *api.Host, args A, in ...*Tensor) (*Tensor, error) {
	output, device, err := op.plan(in, args)
	if err != nil {
		return nil, h.Misuse("tensor."+op.Name(), err)
	}
	r := in[0].Runtime()
	impl, fallback, err := op.stub.Resolve(r.Kernels, device.Type)
	if err != nil {
		return nil, h.Misuse("tensor."+op.Name(), err)
	}
	out := in[0]
	if !output.InPlace {
		out, err = r.Empty(h, Spec{Shape: output.Shape, DType: output.DType, Device: device, Name: op.Name() + " result"})
		if err != nil {
			return nil, err
		}
	}
	if out.Len() == 0 {
		return out, nil
	}
	err = guard.WithDevice(h, device, func() error {
		if fallback {
			return onCPU(h, impl, out, in, args, output.Overwrites)
		}
		return impl(h, out, in, args)
	})
	switch {
	case err == nil:
		return out, nil
	case output.InPlace:
		return nil, err
	}
	return nil, errors.Join(err, out.Release(h))
}

// plan runs the meta step and the checks that every operator needs, and picks the
// device to dispatch on: the first that is not the CPU.
func (op Operator[A]) plan(in []*Tensor, args A) (output Output, device guard.Device, err error) {
	if len(in) == 0 || slices.Contains(in, nil) {
		return output, device, fmt.Errorf("%w: a tensor is missing", api.ErrInvalidValue)
	}
	output, err = op.meta(in, args)
	if err != nil {
		return output, device, err
	}
	if output.InPlace && in[0].repeats() {
		return output, device, fmt.Errorf("%w: an expanded tensor cannot be written", ErrShape)
	}
	if output.InPlace && slices.ContainsFunc(in[1:], in[0].overlapsPartly) {
		return output, device, fmt.Errorf("%w: an input partly overlaps the tensor that is written; copy it first", api.ErrInvalidValue)
	}
	if i := slices.IndexFunc(in, func(t *Tensor) bool { return t.Device().Type != guard.CPU }); i >= 0 {
		device = in[i].Device()
	}
	for _, t := range in {
		d := t.Device()
		if d != device && (!output.AnyDevice || d.Type != guard.CPU && d.Type != device.Type) {
			return output, device, fmt.Errorf("%w: the tensors are on both %v and %v", ErrDevice, device, d)
		}
	}
	return output, device, nil
}
