//go:build linux

package driver

import (
	"errors"
	"math"

	"golang.org/x/sys/unix"
)

const (
	readWrite = unix.PROT_READ | unix.PROT_WRITE
	noFile    = math.MaxUint
)

// mapPages returns new pages of the program's, which hold zeros.
func mapPages(p Process, size, protection uintptr) (uintptr, error) {
	return p.Map(0, size, protection, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE, noFile)
}

// An arena holds OpenReg's device memory, mapped twice: protected for the
// program (B22), and open for the simulator's copies.
type arena struct {
	size, used uintptr
	pages      uintptr // the alias follows them
}

// arenaSize is address space only. It bounds the total ever allocated.
const arenaSize = addressLimit / 32

func (a *arena) take(size uintptr, p Process) (pages, alias uintptr, err error) {
	for room := uintptr(arenaSize); a.size == 0 && room >= pageSize; room /= 2 {
		if a.reserve(room, p) == nil {
			p.NoteProtected(Span{a.pages, a.pages + room})
		}
	}
	if size > a.size-a.used {
		return 0, 0, unix.ENOMEM
	}
	pages = a.pages + a.used
	a.used += size
	return pages, pages + a.size, nil
}

func (a *arena) reserve(size uintptr, p Process) error {
	both, err := mapPages(p, 2*size, unix.PROT_READ)
	if err != nil {
		return err
	}
	err = mapTwice(both, size, p)
	if err != nil {
		_, unmapErr := p.Syscall(unix.SYS_MUNMAP, both, 2*size)
		return errors.Join(err, unmapErr)
	}
	a.pages, a.size = both, size
	return nil
}

// mapTwice puts one new file over each half of some pages.
func mapTwice(both, size uintptr, p Process) error {
	emptyName := both // The pages still hold zeros.
	file, err := p.Syscall(unix.SYS_MEMFD_CREATE, emptyName, unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	defer func() { _, _ = p.Syscall(unix.SYS_CLOSE, file) }()
	_, err = p.Syscall(unix.SYS_FTRUNCATE, file, size)
	for half, protection := range []uintptr{unix.PROT_NONE, readWrite} {
		if err == nil {
			_, err = p.Map(both+uintptr(half)*size, size, protection, unix.MAP_SHARED|unix.MAP_FIXED, file)
		}
	}
	return err
}
