package atomic

import (
	"sync/atomic"
	"unsafe"
)

// Each of these is the function of the same name in sync/atomic, but for Accumulate. The
// rewriter calls that in place of an Add whose result is dropped.
//
//revive:disable:exported

func LoadInt32(p *int32) int32              { return loadWith(p, atomic.LoadInt32) }
func StoreInt32(p *int32, value int32)      { storeWith(p, value, atomic.StoreInt32) }
func SwapInt32(p *int32, value int32) int32 { return updateWith(p, value, atomic.SwapInt32) }
func AddInt32(p *int32, delta int32) int32  { return updateWith(p, delta, atomic.AddInt32) }
func AccumulateInt32(p *int32, delta int32) { accumulateWith(p, delta, atomic.AddInt32) }
func AndInt32(p *int32, mask int32) int32   { return updateWith(p, mask, atomic.AndInt32) }
func OrInt32(p *int32, mask int32) int32    { return updateWith(p, mask, atomic.OrInt32) }

func CompareAndSwapInt32(p *int32, old, value int32) bool {
	return swapIfWith(p, old, value, atomic.LoadInt32, atomic.CompareAndSwapInt32)
}

func LoadInt64(p *int64) int64              { return loadWith(p, atomic.LoadInt64) }
func StoreInt64(p *int64, value int64)      { storeWith(p, value, atomic.StoreInt64) }
func SwapInt64(p *int64, value int64) int64 { return updateWith(p, value, atomic.SwapInt64) }
func AddInt64(p *int64, delta int64) int64  { return updateWith(p, delta, atomic.AddInt64) }
func AccumulateInt64(p *int64, delta int64) { accumulateWith(p, delta, atomic.AddInt64) }
func AndInt64(p *int64, mask int64) int64   { return updateWith(p, mask, atomic.AndInt64) }
func OrInt64(p *int64, mask int64) int64    { return updateWith(p, mask, atomic.OrInt64) }

func CompareAndSwapInt64(p *int64, old, value int64) bool {
	return swapIfWith(p, old, value, atomic.LoadInt64, atomic.CompareAndSwapInt64)
}

func LoadUint32(p *uint32) uint32               { return loadWith(p, atomic.LoadUint32) }
func StoreUint32(p *uint32, value uint32)       { storeWith(p, value, atomic.StoreUint32) }
func SwapUint32(p *uint32, value uint32) uint32 { return updateWith(p, value, atomic.SwapUint32) }
func AddUint32(p *uint32, delta uint32) uint32  { return updateWith(p, delta, atomic.AddUint32) }
func AccumulateUint32(p *uint32, delta uint32)  { accumulateWith(p, delta, atomic.AddUint32) }
func AndUint32(p *uint32, mask uint32) uint32   { return updateWith(p, mask, atomic.AndUint32) }
func OrUint32(p *uint32, mask uint32) uint32    { return updateWith(p, mask, atomic.OrUint32) }

func CompareAndSwapUint32(p *uint32, old, value uint32) bool {
	return swapIfWith(p, old, value, atomic.LoadUint32, atomic.CompareAndSwapUint32)
}

func LoadUint64(p *uint64) uint64               { return loadWith(p, atomic.LoadUint64) }
func StoreUint64(p *uint64, value uint64)       { storeWith(p, value, atomic.StoreUint64) }
func SwapUint64(p *uint64, value uint64) uint64 { return updateWith(p, value, atomic.SwapUint64) }
func AddUint64(p *uint64, delta uint64) uint64  { return updateWith(p, delta, atomic.AddUint64) }
func AccumulateUint64(p *uint64, delta uint64)  { accumulateWith(p, delta, atomic.AddUint64) }
func AndUint64(p *uint64, mask uint64) uint64   { return updateWith(p, mask, atomic.AndUint64) }
func OrUint64(p *uint64, mask uint64) uint64    { return updateWith(p, mask, atomic.OrUint64) }

func CompareAndSwapUint64(p *uint64, old, value uint64) bool {
	return swapIfWith(p, old, value, atomic.LoadUint64, atomic.CompareAndSwapUint64)
}

func LoadUintptr(p *uintptr) uintptr                { return loadWith(p, atomic.LoadUintptr) }
func StoreUintptr(p *uintptr, value uintptr)        { storeWith(p, value, atomic.StoreUintptr) }
func SwapUintptr(p *uintptr, value uintptr) uintptr { return updateWith(p, value, atomic.SwapUintptr) }
func AddUintptr(p *uintptr, delta uintptr) uintptr  { return updateWith(p, delta, atomic.AddUintptr) }
func AccumulateUintptr(p *uintptr, delta uintptr)   { accumulateWith(p, delta, atomic.AddUintptr) }
func AndUintptr(p *uintptr, mask uintptr) uintptr   { return updateWith(p, mask, atomic.AndUintptr) }
func OrUintptr(p *uintptr, mask uintptr) uintptr    { return updateWith(p, mask, atomic.OrUintptr) }

func CompareAndSwapUintptr(p *uintptr, old, value uintptr) bool {
	return swapIfWith(p, old, value, atomic.LoadUintptr, atomic.CompareAndSwapUintptr)
}

func LoadPointer(p *unsafe.Pointer) unsafe.Pointer         { return loadWith(p, atomic.LoadPointer) }
func StorePointer(p *unsafe.Pointer, value unsafe.Pointer) { storeWith(p, value, atomic.StorePointer) }
func SwapPointer(p *unsafe.Pointer, value unsafe.Pointer) unsafe.Pointer {
	return updateWith(p, value, atomic.SwapPointer)
}

func CompareAndSwapPointer(p *unsafe.Pointer, old, value unsafe.Pointer) bool {
	return swapIfWith(p, old, value, atomic.LoadPointer, atomic.CompareAndSwapPointer)
}
