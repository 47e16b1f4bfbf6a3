//go:build amd64 || arm64

package lang

import "unsafe"

// stackBounds returns the ends of the calling goroutine's stack. They are the first
// two words of the runtime's g, which the compiler and cgo rely on too.
func stackBounds() (lo, hi uintptr)

func onStack(p unsafe.Pointer) bool {
	lo, hi := stackBounds()
	return lo <= uintptr(p) && uintptr(p) < hi
}

// conceal returns p, which is not on a stack, where escape analysis cannot follow it.
func conceal(p unsafe.Pointer) unsafe.Pointer {
	address := uintptr(p)
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}
