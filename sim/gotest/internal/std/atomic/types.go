package atomic

import (
	"sync/atomic"
	"unsafe"
)

// Each of these is the type of the same name in sync/atomic, with the same layout.
//
//revive:disable:exported

type Int32 struct {
	_ [0]atomic.Int32
	v int32
}

func (x *Int32) Load() int32                          { return LoadInt32(&x.v) }
func (x *Int32) Store(value int32)                    { StoreInt32(&x.v, value) }
func (x *Int32) Swap(value int32) int32               { return SwapInt32(&x.v, value) }
func (x *Int32) Add(delta int32) int32                { return AddInt32(&x.v, delta) }
func (x *Int32) Accumulate(delta int32)               { AccumulateInt32(&x.v, delta) }
func (x *Int32) And(mask int32) int32                 { return AndInt32(&x.v, mask) }
func (x *Int32) Or(mask int32) int32                  { return OrInt32(&x.v, mask) }
func (x *Int32) CompareAndSwap(old, value int32) bool { return CompareAndSwapInt32(&x.v, old, value) }

type Int64 struct {
	_ [0]atomic.Int64
	v int64
}

func (x *Int64) Load() int64                          { return LoadInt64(&x.v) }
func (x *Int64) Store(value int64)                    { StoreInt64(&x.v, value) }
func (x *Int64) Swap(value int64) int64               { return SwapInt64(&x.v, value) }
func (x *Int64) Add(delta int64) int64                { return AddInt64(&x.v, delta) }
func (x *Int64) Accumulate(delta int64)               { AccumulateInt64(&x.v, delta) }
func (x *Int64) And(mask int64) int64                 { return AndInt64(&x.v, mask) }
func (x *Int64) Or(mask int64) int64                  { return OrInt64(&x.v, mask) }
func (x *Int64) CompareAndSwap(old, value int64) bool { return CompareAndSwapInt64(&x.v, old, value) }

type Uint32 struct {
	_ [0]atomic.Uint32
	v uint32
}

func (x *Uint32) Load() uint32             { return LoadUint32(&x.v) }
func (x *Uint32) Store(value uint32)       { StoreUint32(&x.v, value) }
func (x *Uint32) Swap(value uint32) uint32 { return SwapUint32(&x.v, value) }
func (x *Uint32) Add(delta uint32) uint32  { return AddUint32(&x.v, delta) }
func (x *Uint32) Accumulate(delta uint32)  { AccumulateUint32(&x.v, delta) }
func (x *Uint32) And(mask uint32) uint32   { return AndUint32(&x.v, mask) }
func (x *Uint32) Or(mask uint32) uint32    { return OrUint32(&x.v, mask) }
func (x *Uint32) CompareAndSwap(old, value uint32) bool {
	return CompareAndSwapUint32(&x.v, old, value)
}

type Uint64 struct {
	_ [0]atomic.Uint64
	v uint64
}

func (x *Uint64) Load() uint64             { return LoadUint64(&x.v) }
func (x *Uint64) Store(value uint64)       { StoreUint64(&x.v, value) }
func (x *Uint64) Swap(value uint64) uint64 { return SwapUint64(&x.v, value) }
func (x *Uint64) Add(delta uint64) uint64  { return AddUint64(&x.v, delta) }
func (x *Uint64) Accumulate(delta uint64)  { AccumulateUint64(&x.v, delta) }
func (x *Uint64) And(mask uint64) uint64   { return AndUint64(&x.v, mask) }
func (x *Uint64) Or(mask uint64) uint64    { return OrUint64(&x.v, mask) }
func (x *Uint64) CompareAndSwap(old, value uint64) bool {
	return CompareAndSwapUint64(&x.v, old, value)
}

type Uintptr struct {
	_ [0]atomic.Uintptr
	v uintptr
}

func (x *Uintptr) Load() uintptr              { return LoadUintptr(&x.v) }
func (x *Uintptr) Store(value uintptr)        { StoreUintptr(&x.v, value) }
func (x *Uintptr) Swap(value uintptr) uintptr { return SwapUintptr(&x.v, value) }
func (x *Uintptr) Add(delta uintptr) uintptr  { return AddUintptr(&x.v, delta) }
func (x *Uintptr) Accumulate(delta uintptr)   { AccumulateUintptr(&x.v, delta) }
func (x *Uintptr) And(mask uintptr) uintptr   { return AndUintptr(&x.v, mask) }
func (x *Uintptr) Or(mask uintptr) uintptr    { return OrUintptr(&x.v, mask) }
func (x *Uintptr) CompareAndSwap(old, value uintptr) bool {
	return CompareAndSwapUintptr(&x.v, old, value)
}

type Bool struct{ v uint32 }

func (x *Bool) Load() bool           { return LoadUint32(&x.v) != 0 }
func (x *Bool) Store(value bool)     { StoreUint32(&x.v, bit(value)) }
func (x *Bool) Swap(value bool) bool { return SwapUint32(&x.v, bit(value)) != 0 }
func (x *Bool) CompareAndSwap(old, value bool) bool {
	return CompareAndSwapUint32(&x.v, bit(old), bit(value))
}

func bit(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

type Pointer[T any] struct {
	_ [0]*T
	v unsafe.Pointer
}

func (x *Pointer[T]) Load() *T         { return (*T)(LoadPointer(&x.v)) }
func (x *Pointer[T]) Store(value *T)   { StorePointer(&x.v, unsafe.Pointer(value)) }
func (x *Pointer[T]) Swap(value *T) *T { return (*T)(SwapPointer(&x.v, unsafe.Pointer(value))) }

func (x *Pointer[T]) CompareAndSwap(old, value *T) bool {
	return CompareAndSwapPointer(&x.v, unsafe.Pointer(old), unsafe.Pointer(value))
}
