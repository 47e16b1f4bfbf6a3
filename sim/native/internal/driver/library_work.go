//go:build linux

package driver

import (
	"encoding/binary"
	"math/bits"

	"github.com/streamsim/streamsim/api"
)

// An Operand is memory that a library's work reads or writes. It has the layout of streamsimOperand.
type Operand struct {
	Address, Width uintptr // of the first run of bytes
	Runs, Pitch    uintptr
	// The runs are repeated for each of a batch. If Pointers is not 0, it is
	// an array that holds where each of those is, and Address counts from there.
	Batch, Stride uintptr
	Pointers      uintptr
	Writes        uintptr // if it is not 0
}

// EnqueueWork enqueues a function of a library's as a kernel that touches just the operands. It keeps them, and the closure.
func (from Caller) EnqueueWork(handle Handle, function uintptr, operands []Operand, closure []byte) error {
	return from.serve(onStream(handle, func(c call, s stream) error {
		if device := c.currentDevice(); s.Device() != device {
			return c.reject(api.ErrInvalidHandle, "the stream is on device %d, but device %d is current", s.Device().Index(), device.Index())
		}
		session, site := c.Session, c.modules.site(from.PC)
		return s.Launch(from.Name, func(k *api.Kernel) {
			k.At(site)
			for _, o := range operands {
				session.checkOperand(k, o)
			}
			session.config.Process.Compute(function, closure)
		})
	}))
}

// checkOperand comes before the work runs, so that a bad pointer is a fault and no crash.
func (s *Session) checkOperand(k *api.Kernel, o Operand) {
	if o.Width == 0 || o.Runs == 0 || o.Batch == 0 {
		return
	}
	if o.Pointers != 0 {
		for _, start := range s.readPointers(k, o.Pointers, o.Batch) {
			s.checkOperand(k, Operand{Address: start + o.Address, Width: o.Width, Runs: o.Runs, Pitch: o.Pitch, Batch: 1, Writes: o.Writes})
		}
		return
	}
	span, ok := o.span()
	if !ok {
		k.Fail(problem{api.ErrIllegalAddress, "an operand leaves the address space"})
	}
	if b := s.memory.at(span.Begin); b != nil && span.End <= b.Base+b.Size {
		repeats := []api.Repeat{{Count: int64(o.Runs), Stride: int64(o.Pitch)}, {Count: int64(o.Batch), Stride: int64(o.Stride)}}
		k.Declare(b.slice(span), api.View{Width: int64(o.Width), Repeats: repeats}, o.Writes != 0)
		return
	}
	kind := Read
	if o.Writes != 0 {
		kind = Write
	}
	for item := range o.Batch {
		for run := range o.Runs {
			begin := o.Address + item*o.Stride + run*o.Pitch
			s.checkSpan(k, Span{begin, begin + o.Width}, kind)
		}
	}
}

// span returns the bytes from the operand's first to its last, unless those leave the address space.
func (o Operand) span() (span Span, ok bool) {
	span, ok = Span{o.Address, o.Address + o.Width}, o.Address < addressLimit && o.Width < addressLimit
	for _, step := range [][2]uintptr{{o.Runs - 1, o.Pitch}, {o.Batch - 1, o.Stride}} {
		high, low := bits.Mul(uint(step[0]), uint(step[1]))
		span.End, ok = span.End+uintptr(low), ok && high == 0 && low < addressLimit
	}
	return span, ok
}

func (s *Session) checkSpan(k *api.Kernel, span Span, kind RangeKind) {
	for p := range s.memory.pieces(span) {
		if illegal := s.kernelAccess(k, p, kind); illegal != "" {
			k.Fail(problem{api.ErrIllegalAddress, illegal})
		}
	}
}

func (s *Session) readPointers(k *api.Kernel, array, count uintptr) (pointers []uintptr) {
	const size = 8
	s.checkOperand(k, Operand{Address: array, Width: count * size, Runs: 1, Batch: 1})
	data := make([]byte, count*size)
	s.config.Process.Read(data, array)
	for i := range count {
		pointers = append(pointers, uintptr(binary.NativeEndian.Uint64(data[i*size:])))
	}
	return pointers
}
