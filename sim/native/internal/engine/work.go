//go:build linux && cgo

package main

// #include "abi.h"
import "C"

import (
	"time"
	"unsafe"

	"github.com/streamsim/streamsim/sim/native/internal/driver"
)

//export goReject
func goReject(from *C.ss_caller, failure C.int, text *C.char) C.int {
	return code(caller(from).Reject(int(failure), C.GoString(text)))
}

//export goLastError
func goLastError(from *C.ss_caller, clearIt C.bool) C.int {
	return code(caller(from).LastError(bool(clearIt)))
}

//export goCheckDevice
func goCheckDevice(from *C.ss_caller, index C.int) C.int {
	return code(caller(from).CheckDevice(int(index)))
}

//export goDeviceCount
func goDeviceCount(from *C.ss_caller, out *C.int) C.int {
	count, err := caller(from).DeviceCount()
	return give(out, C.int(count), err)
}

//export goGetDevice
func goGetDevice(from *C.ss_caller, out *C.int) C.int {
	index, err := caller(from).CurrentDevice()
	return give(out, C.int(index), err)
}

//export goSetDevice
func goSetDevice(from *C.ss_caller, index C.int) C.int {
	return code(caller(from).SetDevice(int(index)))
}

//export goDeviceSynchronize
func goDeviceSynchronize(from *C.ss_caller) C.int {
	return code(caller(from).SynchronizeDevice())
}

//export goDeviceReset
func goDeviceReset(from *C.ss_caller) C.int {
	return code(caller(from).ResetDevice())
}

//export goPeerAccess
func goPeerAccess(from *C.ss_caller, peer C.int, enable C.bool) C.int {
	return code(caller(from).SetPeerAccess(int(peer), bool(enable)))
}

//export goStreamCreate
func goStreamCreate(from *C.ss_caller, out *C.uintptr_t, blocking C.bool, priority C.int) C.int {
	made, err := caller(from).CreateStream(bool(blocking), int(priority))
	return give(out, C.uintptr_t(made), err)
}

//export goStreamDestroy
func goStreamDestroy(from *C.ss_caller, handle C.uintptr_t) C.int {
	return code(caller(from).DestroyStream(driver.Handle(handle)))
}

//export goStreamInfo
func goStreamInfo(from *C.ss_caller, handle C.uintptr_t, blockingOut *C.bool, priorityOut *C.int) C.int {
	blocking, priority, err := caller(from).StreamInfo(driver.Handle(handle))
	if err == nil {
		*blockingOut, *priorityOut = C.bool(blocking), C.int(priority)
	}
	return code(err)
}

//export goEmptyItem
func goEmptyItem(from *C.ss_caller, handle C.uintptr_t) C.int {
	return code(caller(from).EnqueueNothing(driver.Handle(handle)))
}

//export goStreamQuery
func goStreamQuery(from *C.ss_caller, handle C.uintptr_t) C.int {
	return code(caller(from).QueryStream(driver.Handle(handle)))
}

//export goStreamSynchronize
func goStreamSynchronize(from *C.ss_caller, handle C.uintptr_t) C.int {
	return code(caller(from).SynchronizeStream(driver.Handle(handle)))
}

//export goStreamWait
func goStreamWait(from *C.ss_caller, stream, event C.uintptr_t, external C.bool) C.int {
	return code(caller(from).WaitForEvent(driver.Handle(stream), driver.Handle(event), bool(external)))
}

//export goEventCreate
func goEventCreate(from *C.ss_caller, out *C.uintptr_t, timing C.bool) C.int {
	made, err := caller(from).CreateEvent(bool(timing))
	return give(out, C.uintptr_t(made), err)
}

//export goEventDestroy
func goEventDestroy(from *C.ss_caller, handle C.uintptr_t) C.int {
	return code(caller(from).DestroyEvent(driver.Handle(handle)))
}

//export goEventRecord
func goEventRecord(from *C.ss_caller, handle, stream C.uintptr_t) C.int {
	return code(caller(from).RecordEvent(driver.Handle(handle), driver.Handle(stream)))
}

//export goEventQuery
func goEventQuery(from *C.ss_caller, handle C.uintptr_t) C.int {
	return code(caller(from).QueryEvent(driver.Handle(handle)))
}

//export goEventSynchronize
func goEventSynchronize(from *C.ss_caller, handle C.uintptr_t) C.int {
	return code(caller(from).SynchronizeEvent(driver.Handle(handle)))
}

//export goEventElapsed
func goEventElapsed(from *C.ss_caller, milliseconds *C.float, start, end C.uintptr_t) C.int {
	elapsed, err := caller(from).ElapsedTime(driver.Handle(start), driver.Handle(end))
	return give(milliseconds, C.float(float64(elapsed)/float64(time.Millisecond)), err)
}

//export goBeginCapture
func goBeginCapture(from *C.ss_caller, handle C.uintptr_t, mode C.int) C.int {
	return code(caller(from).BeginCapture(driver.Handle(handle), int(mode)))
}

//export goEndCapture
func goEndCapture(from *C.ss_caller, handle C.uintptr_t, out *C.uintptr_t) C.int {
	made, err := caller(from).EndCapture(driver.Handle(handle))
	*out = C.uintptr_t(made)
	return code(err)
}

//export goCaptureInfo
func goCaptureInfo(from *C.ss_caller, handle C.uintptr_t, statusOut *C.int, idOut *C.ulonglong) C.int {
	status, id, err := caller(from).CaptureInfo(driver.Handle(handle))
	if err == nil {
		*statusOut, *idOut = C.int(status), C.ulonglong(id)
	}
	return code(err)
}

//export goExchangeCaptureMode
func goExchangeCaptureMode(from *C.ss_caller, mode *C.int) C.int {
	previous, err := caller(from).ExchangeCaptureMode(int(*mode))
	return give(mode, C.int(previous), err)
}

//export goGraphInstantiate
func goGraphInstantiate(from *C.ss_caller, out *C.uintptr_t, handle C.uintptr_t) C.int {
	made, err := caller(from).InstantiateGraph(driver.Handle(handle))
	return give(out, C.uintptr_t(made), err)
}

//export goGraphUpload
func goGraphUpload(from *C.ss_caller, handle, stream C.uintptr_t) C.int {
	return code(caller(from).UploadGraph(driver.Handle(handle), driver.Handle(stream)))
}

//export goGraphLaunch
func goGraphLaunch(from *C.ss_caller, handle, stream C.uintptr_t) C.int {
	return code(caller(from).LaunchGraph(driver.Handle(handle), driver.Handle(stream)))
}

//export goGraphDestroy
func goGraphDestroy(from *C.ss_caller, handle C.uintptr_t) C.int {
	return code(caller(from).DestroyGraph(driver.Handle(handle)))
}

//export goLaunch
func goLaunch(from *C.ss_caller, stream C.uintptr_t, k C.ss_kernel, closure unsafe.Pointer) C.int {
	kernel := driver.Kernel{Run: uintptr(k.run)}
	for i := range k.grid {
		kernel.Grid[i], kernel.Block[i] = uint32(k.grid[i]), uint32(k.block[i])
	}
	return code(caller(from).Launch(driver.Handle(stream), kernel, C.GoBytes(closure, C.int(k.size))))
}

//export goCallback
func goCallback(from *C.ss_caller, t C.ss_task, wantsStatus C.bool) C.int {
	task := driver.Task{Invoke: uintptr(t.invoke), Function: uintptr(t.function), Data: uintptr(t.data), Stream: driver.Handle(t.stream)}
	return code(caller(from).EnqueueTask(task, bool(wantsStatus)))
}
