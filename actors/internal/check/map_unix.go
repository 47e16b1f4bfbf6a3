//go:build linux || darwin

package check

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"syscall"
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
