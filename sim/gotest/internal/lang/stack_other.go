//go:build !amd64 && !arm64

package lang

import "unsafe"

// Here all that is reported escapes to the heap, so none of it is on a stack.

func onStack(unsafe.Pointer) bool { return false }

func conceal(p unsafe.Pointer) unsafe.Pointer { return p }
