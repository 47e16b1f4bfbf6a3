// Package dispatch is PyTorch's DispatchStub: one kernel per device type behind
// one name (rules C26 to C29, C31).
//
// A [Stub] is only a key. Kernels live in a [Table], built from the
// registrations that each backend's package exports, and never changed
// afterwards, so threads and runs may share one.
package dispatch

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/streamsim/streamsim/api/guard"
)

// The errors of a lookup or a registration.
var (
	ErrMissingKernel     = errors.New("missing kernel")
	ErrUnsupportedDevice = errors.New("unsupported device type")
	ErrNotImplemented    = errors.New("not implemented")
	ErrRegistration      = errors.New("invalid registration")
)

// hasSlot lists the device types of a stub. No build flag changes it (C28).
func hasSlot(t guard.DeviceType) bool {
	switch t {
	case guard.CPU, guard.CUDA, guard.HIP, guard.MPS, guard.MTIA, guard.XPU, guard.HPU, guard.PrivateUse1:
		return true
	}
	return false
}

// A Stub names an operator whose kernels have type K, usually a function type.
type Stub[K any] struct{ id *stubID }

// A stubID is compared by address, so that stubs of one name stay distinct.
type stubID struct{ name string }

// NewStub declares a stub, usually at package level.
func NewStub[K any](name string) Stub[K] { return Stub[K]{&stubID{name}} }

// Name returns the name that the stub was declared with.
func (s Stub[K]) Name() string { return s.id.name }

// Register gives the stub its kernel for a device type. For the CPU, the kernel
// serves every capability.
func (s Stub[K]) Register(t guard.DeviceType, kernel K) Registration {
	if t == guard.CPU {
		return Group(s.RegisterCPU(Default, kernel), s.RegisterCPU(AVX2, kernel), s.RegisterCPU(AVX512, kernel))
	}
	return s.register(slot{s.id, t, Default}, kernel)
}

// RegisterCPU gives the stub its CPU kernel for one capability.
func (s Stub[K]) RegisterCPU(c Capability, kernel K) Registration {
	return s.register(slot{s.id, guard.CPU, c}, kernel)
}

func (s Stub[K]) register(at slot, kernel K) Registration {
	return Registration{func(t *Table) error {
		if v := reflect.ValueOf(kernel); !v.IsValid() || v.Kind() == reflect.Func && v.IsNil() {
			return fmt.Errorf("%w: the %v kernel of %s is nil", ErrRegistration, at.device, s.Name())
		}
		return t.fill(at, &kernel)
	}}
}

// Kernel returns the stub's kernel for a device type. It never falls back to
// another type (C26). On the CPU it picks by the table's capability, where only
// AVX512 may fall back, to AVX2 (C27).
func (s Stub[K]) Kernel(t *Table, device guard.DeviceType) (K, error) {
	var none K
	if s.id == nil || t == nil {
		return none, fmt.Errorf("%w: it needs a stub from NewStub and a table from NewTable", ErrMissingKernel)
	}
	if !hasSlot(device) {
		return none, fmt.Errorf("%s: %w %v", s.Name(), ErrUnsupportedDevice, device)
	}
	at, where := slot{s.id, device, Default}, device.String()
	if device == guard.CPU {
		at.capability = t.capability
		if at.capability == AVX512 && t.kernels[at] == nil {
			at.capability = AVX2
		}
		where += " with capability " + at.capability.String()
	}
	if kernel, ok := t.kernels[at].(*K); ok {
		return *kernel, nil
	}
	return none, fmt.Errorf("%w: %s has none registered for %s", ErrMissingKernel, s.Name(), where)
}

// Resolve is Kernel with the backend's [CPUFallback] applied. If fallback is
// true, the kernel is the CPU's, and the caller must move the data (C31).
func (s Stub[K]) Resolve(t *Table, device guard.DeviceType) (kernel K, fallback bool, err error) {
	kernel, err = s.Kernel(t, device)
	if s.id == nil || t == nil {
		return kernel, false, err
	}
	blocked, falls := t.fallbacks[device]
	if !falls || !errors.Is(err, ErrMissingKernel) {
		return kernel, false, err
	}
	if slices.Contains(blocked, s.Name()) {
		return kernel, false, fmt.Errorf("%s is %w for %v, and may not fall back to the CPU", s.Name(), ErrNotImplemented, device)
	}
	kernel, err = s.Kernel(t, guard.CPU)
	return kernel, err == nil, err
}
