//go:build linux && cgo

package main

// #include "abi.h"
import "C"

import "github.com/streamsim/streamsim/sim/native/internal/driver"

//export goRelease
func goRelease(from *C.ss_caller, key C.uintptr_t) { thread(from).Release(uintptr(key)) }

//export goAcquire
func goAcquire(from *C.ss_caller, key C.uintptr_t) { thread(from).Acquire(uintptr(key)) }

//export goDropOrder
func goDropOrder(from *C.ss_caller, key C.uintptr_t) { thread(from).DropOrder(uintptr(key)) }

//export goAtomic
func goAtomic(from *C.ss_caller, key C.uintptr_t, kind C.int, releases, acquires C.bool) {
	thread(from).Atomic(uintptr(key), driver.AtomicKind(kind), bool(releases), bool(acquires))
}

//export goFence
func goFence(from *C.ss_caller, releases, acquires C.bool) {
	thread(from).Fence(bool(releases), bool(acquires))
}

//export goPost
func goPost(from *C.ss_caller, key C.uintptr_t) { thread(from).Post(uintptr(key)) }

//export goTake
func goTake(from *C.ss_caller, key C.uintptr_t, left C.int) {
	thread(from).Take(uintptr(key), int(left))
}

//export goBeginWait
func goBeginWait(from *C.ss_caller, pc C.uintptr_t) { thread(from).BeginWait(uintptr(pc)) }

//export goEndWait
func goEndWait(from *C.ss_caller) { thread(from).EndWait() }
