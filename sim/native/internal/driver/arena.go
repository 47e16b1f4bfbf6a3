//go:build linux

package driver

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An arena holds OpenReg's device memory, mapped twice: protected for the
// program (B22), and open for the simulator's copies.
type arena struct {
	reserved     bool
	pages, alias []byte // what is left
}

// arenaSize is address space only. It bounds the total ever allocated.
const arenaSize = addressLimit / 32

func (a *arena) take(size uintptr, process Process) (pages, alias []byte, err error) {
	for room := uintptr(arenaSize); !a.reserved && room >= pageSize; room /= 2 {
		if a.reserve(room) == nil {
			a.reserved = true
			process.NoteProtected(Span{addressOf(a.pages), addressOf(a.pages) + room})
		}
	}
	if size > uintptr(len(a.pages)) {
		return nil, nil, unix.ENOMEM
	}
	pages, a.pages = a.pages[:size], a.pages[size:]
	alias, a.alias = a.alias[:size], a.alias[size:]
	return pages, alias, nil
}

func (a *arena) reserve(size uintptr) error {
	file, err := unix.MemfdCreate("streamsim device memory", unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(file) }()
	if err := unix.Ftruncate(file, int64(size)); err != nil {
		return err
	}
	both, err := unix.Mmap(-1, 0, int(2*size), unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return err
	}
	for half, protection := range []int{unix.PROT_NONE, unix.PROT_READ | unix.PROT_WRITE} {
		if _, err := unix.MmapPtr(file, 0, unsafe.Pointer(&both[uintptr(half)*size]), size, protection, unix.MAP_SHARED|unix.MAP_FIXED); err != nil {
			return errors.Join(err, unix.Munmap(both))
		}
	}
	a.pages, a.alias = both[:size], both[size:]
	return nil
}
