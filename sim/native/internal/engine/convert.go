//go:build linux && cgo

package main

// #include "abi.h"
import "C"

import (
	"runtime/cgo"
	"unsafe"

	"github.com/streamsim/streamsim/sim/internal/settings"
	"github.com/streamsim/streamsim/sim/native/internal/driver"
)

// These compile only while the two sides agree: an index other than 0 is out of range.
var (
	_ = [1]int{}[C.SS_ABI_VERSION-settings.ABIVersion]
	_ = [1]int{}[unsafe.Sizeof(C.ss_range{})-unsafe.Sizeof(driver.Range{})]
	_ = [1]int{}[unsafe.Offsetof(C.ss_range{}.pc)-unsafe.Offsetof(driver.Range{}.PC)]
	_ = [1]int{}[unsafe.Offsetof(C.ss_range{}.kind)-unsafe.Offsetof(driver.Range{}.Kind)]
	_ = [1]int{}[unsafe.Offsetof(C.ss_range{}.rounded)-unsafe.Offsetof(driver.Range{}.Rounded)]
	_ = [1]int{}[C.SS_FORGET-driver.Forget]
	_ = [1]int{}[C.SS_UPDATE-driver.Update]
	_ = [1]int{}[C.SS_MANAGED-driver.Managed]
)

func thread(from *C.ss_caller) *driver.Thread {
	if from.thread == 0 {
		from.thread = C.uintptr_t(cgo.NewHandle(session.NewThread(bool(from.main))))
	}
	return cgo.Handle(from.thread).Value().(*driver.Thread)
}

func caller(from *C.ss_caller) driver.Caller {
	return driver.Caller{Thread: thread(from), Name: C.GoString(from.name), PC: uintptr(from.pc), PerThread: bool(from.per_thread)}
}

func code(err error) C.int { return C.int(driver.Code(err)) }

// give stores the result of a call that has succeeded.
func give[T any](out *T, value T, err error) C.int {
	if err == nil {
		*out = value
	}
	return code(err)
}

// ranges returns C's array itself, since it may be long.
func ranges(first *C.ss_range, count C.size_t) []driver.Range {
	return unsafe.Slice((*driver.Range)(unsafe.Pointer(first)), count)
}

func transfer(t C.ss_transfer) driver.Transfer {
	return driver.Transfer{
		Dst: uintptr(t.dst), Src: uintptr(t.src), Width: uintptr(t.width), Height: uintptr(t.height),
		DstPitch: uintptr(t.dst_pitch), SrcPitch: uintptr(t.src_pitch),
		Direction: int(t.kind), Async: bool(t.async), Stream: driver.Handle(t.stream),
	}
}

func block(a driver.Allocation) C.ss_block {
	return C.ss_block{base: C.uintptr_t(a.Base), size: C.size_t(a.Size), kind: C.int(a.Kind), device: C.int(a.Device)}
}
