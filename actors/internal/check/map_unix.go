//go:build linux || darwin

package check

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"syscall"
	"unsafe"
)

// The collector does not count mapped memory, so a search would map a buffer
// thousands of times before the first was given back.
const collectEvery = 1 << 30

var uncollected atomic.Int64

// mapMemory returns zeroed memory that costs nothing until it is touched, and
// that goes back to the system when s is collected.
func mapMemory(s *storage) []byte {
	const flags = syscall.MAP_ANON | syscall.MAP_PRIVATE | syscall.MAP_NORESERVE
	if uncollected.Add(s.size) > collectEvery {
		uncollected.Store(0)
		runtime.GC()
	}
	data, err := syscall.Mmap(-1, 0, int(s.size), syscall.PROT_READ|syscall.PROT_WRITE, flags)
	if err != nil {
		panic(Unavailable{fmt.Errorf("this machine cannot map a buffer of %d bytes: %w", s.size, err)})
	}
	runtime.AddCleanup(s, func(data []byte) { _ = syscall.Munmap(data) }, data)
	return data
}

// residentParts yields the ranges of mapped memory within [lo, hi) that the
// system has provided. The rest has never been touched, and is slow to read.
func residentParts(data []byte, lo, hi int64, yield func(lo, hi int64) bool) {
	pageSize := int64(syscall.Getpagesize())
	base := lo - lo%pageSize
	pages := make([]byte, (hi-base+pageSize-1)/pageSize)
	_, _, failure := syscall.Syscall(syscall.SYS_MINCORE,
		uintptr(unsafe.Pointer(&data[base])), uintptr(hi-base), uintptr(unsafe.Pointer(&pages[0])))
	if failure != 0 {
		yield(lo, hi)
		return
	}
	for i, state := range pages {
		from := base + int64(i)*pageSize
		if state&1 != 0 && !yield(max(from, lo), min(from+pageSize, hi)) {
			return
		}
	}
}
