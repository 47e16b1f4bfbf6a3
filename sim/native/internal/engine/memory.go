//go:build linux && cgo

package main

// #include "abi.h"
import "C"

import "github.com/streamsim/streamsim/sim/native/internal/driver"

//export goMemInfo
func goMemInfo(from *C.ss_caller, index C.int, availableOut, totalOut *C.size_t) C.int {
	available, total, err := caller(from).MemoryInfo(int(index))
	if err == nil {
		*availableOut, *totalOut = C.size_t(available), C.size_t(total)
	}
	return code(err)
}

//export goAlloc
func goAlloc(from *C.ss_caller, out *C.uintptr_t, size C.size_t, kind C.int) C.int {
	made, err := caller(from).Allocate(uintptr(size), driver.MemoryKind(kind))
	*out = C.uintptr_t(made)
	return code(err)
}

//export goAllocAsync
func goAllocAsync(from *C.ss_caller, out *C.uintptr_t, size C.size_t, pool, stream C.uintptr_t) C.int {
	made, err := caller(from).AllocateAsync(uintptr(size), int(pool), driver.Handle(stream))
	*out = C.uintptr_t(made)
	return code(err)
}

//export goFree
func goFree(from *C.ss_caller, address C.uintptr_t, pinned C.bool) C.int {
	return code(caller(from).Free(uintptr(address), bool(pinned)))
}

//export goFreeAsync
func goFreeAsync(from *C.ss_caller, address, stream C.uintptr_t) C.int {
	return code(caller(from).FreeAsync(uintptr(address), driver.Handle(stream)))
}

//export goRegister
func goRegister(from *C.ss_caller, address C.uintptr_t, size C.size_t) C.int {
	return code(caller(from).Register(uintptr(address), uintptr(size)))
}

//export goUnregister
func goUnregister(from *C.ss_caller, address C.uintptr_t) C.int {
	return code(caller(from).Unregister(uintptr(address)))
}

//export goFindBlock
func goFindBlock(from *C.ss_caller, address C.uintptr_t, out *C.ss_block) C.int {
	found, err := caller(from).Find(uintptr(address))
	return give(out, block(found), err)
}

//export goSymbol
func goSymbol(from *C.ss_caller, address C.uintptr_t, out *C.ss_block) C.int {
	found, err := caller(from).Symbol(uintptr(address))
	return give(out, block(found), err)
}

//export goCopy
func goCopy(from *C.ss_caller, t C.ss_transfer) C.int {
	return code(caller(from).Copy(transfer(t)))
}

//export goCopyPeer
func goCopyPeer(from *C.ss_caller, t C.ss_transfer, dstDevice, srcDevice C.int) C.int {
	return code(caller(from).CopyPeer(transfer(t), int(dstDevice), int(srcDevice)))
}

//export goFill
func goFill(from *C.ss_caller, t C.ss_transfer, value C.int) C.int {
	return code(caller(from).Fill(transfer(t), byte(value)))
}

//export goOpenRegExpose
func goOpenRegExpose(from *C.ss_caller, address C.uintptr_t, change C.int) C.int {
	return code(caller(from).ExposeOpenReg(uintptr(address), int(change)))
}

//export goOpenRegFree
func goOpenRegFree(from *C.ss_caller, address C.uintptr_t) C.int {
	return code(caller(from).FreeOpenReg(uintptr(address)))
}

//export goOpenRegCopy
func goOpenRegCopy(from *C.ss_caller, t C.ss_transfer) C.int {
	return code(caller(from).CopyOpenReg(transfer(t)))
}

//export goPoolAccess
func goPoolAccess(from *C.ss_caller, user, owner C.int, allow C.bool) C.int {
	return code(caller(from).SetPoolAccess(int(user), int(owner), bool(allow)))
}
