//go:build linux && cgo

package main

// #include "abi.h"
import "C"

import (
	"os"
	"runtime/cgo"

	"github.com/streamsim/streamsim/sim/native/internal/driver"
)

// session is global because C's calls have no argument to carry it.
var session *driver.Session

// goOpen returns 0, or the status to exit with. Its first argument is SS_ABI_VERSION as the caller knows it.
//
//export goOpen
func goOpen(version C.int, runtime *C.ss_runtime) C.int {
	opened, status := driver.Open(driver.Config{
		Process: process{runtime}, ABI: int(version), Program: os.Args[0], Executable: executable,
		Getenv: os.Getenv, Stderr: os.Stderr,
		OpenReg: bool(runtime.openreg), Instrumented: bool(runtime.instrumented), SeesThreads: bool(runtime.sees_threads),
	})
	if opened != nil {
		session = opened
		runtime.max_ranges = C.size_t(session.MaxRanges())
		runtime.old_token = C.bool(session.ReplaysOldToken())
	}
	return C.int(status)
}

//export goClose
func goClose(canWait C.bool) C.int { return C.int(session.Close(bool(canWait))) }

//export goBeforeExec
func goBeforeExec() { session.BeforeExec() }

//export goAdvance
func goAdvance() { session.RunDevices() }

//export goFinishQueuedWork
func goFinishQueuedWork() { session.FinishQueuedWork() }

//export goEndThread
func goEndThread(from *C.ss_caller) { cgo.Handle(from.thread).Delete() }

//export goAccess
func goAccess(from *C.ss_caller, first *C.ss_range, count C.size_t) {
	thread(from).Access(ranges(first, count))
}

//export goInLaunchKernel
func goInLaunchKernel(from *C.ss_caller) C.bool {
	return C.bool(thread(from).InLaunchKernel(uintptr(from.pc)))
}
