//go:build linux

// Package remote serves a scheduled program from outside its process. Each of the program's threads gets a
// stand-in, which is a thread of an ordinary simulated program, and which lets it run only by replying to it.
//
// A [Runner] starts the process afresh for each execution of a search. [ServeDirect] is for one that has started itself.
package remote

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/streamsim/streamsim/sim/native/internal/wire"
)

// The layout is that of runtime/channel.cpp. The first slot holds the header.
const (
	slotBytes  = 64 << 10
	slotCount  = 4096
	slotHeader = 64
	slotWords  = (slotBytes - slotHeader) / unsafe.Sizeof(uintptr(0))
)

type header struct {
	program, driver atomic.Uintptr // their process ids
	spinning        atomic.Uintptr // not 0 while it pays to spin
}

// A slot carries the messages of one thread. The two sides take turns to write it.
type slot struct {
	toDriver, toProgram atomic.Uint32
	count, more         uintptr
	thread              atomic.Uintptr // its id in the system
	port                uintptr        // what the runtime knows it by
	concurrent, relaxed uintptr
	_                   uintptr
	words               [slotWords]uintptr
}

// The states of a slot's two bells.
const (
	empty = iota
	full
	asleep // empty, and the receiver must be woken
)

// A channel is the memory that the two processes share.
type channel struct {
	file   *os.File
	memory []byte
	spins  *spins
}

// spins is the record of how spinning for a message has gone. It is worth it only while
// the program has a core of its own, so each failure makes it rarer. It outlasts a process.
type spins struct{ toSkip, failed atomic.Int32 }

func newChannel(record *spins) (*channel, error) {
	descriptor, err := unix.MemfdCreate("streamsim channel", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(descriptor), "channel")
	if err := file.Truncate(slotCount * slotBytes); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	c, err := mapChannel(file, record)
	if err == nil {
		c.header().driver.Store(uintptr(os.Getpid()))
	}
	return c, err
}

func mapChannel(file *os.File, record *spins) (*channel, error) {
	memory, err := unix.Mmap(int(file.Fd()), 0, slotCount*slotBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &channel{file, memory, record}, nil
}

func (c *channel) close() error { return errors.Join(unix.Munmap(c.memory), c.file.Close()) }

// path is where another process can open the channel. It is always as long.
func (c *channel) path() string {
	const length = 32
	path := fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), c.file.Fd())
	return strings.Repeat("/", length-len(path)) + path
}

func (c *channel) header() *header { return (*header)(unsafe.Pointer(&c.memory[0])) }

// program returns the id of the process that has claimed the channel, or 0.
func (c *channel) program() int { return int(c.header().program.Load()) }

// abandoned reports whether that process has ended or called exec, either of which drops its lock.
func (c *channel) abandoned() bool {
	return c.program() != 0 && unix.Flock(int(c.file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil
}

// A port is our end of a slot.
type port struct {
	*slot
	channel  *channel
	wasStill bool // its thread has waited in a way that we cannot see
}

func (c *channel) port(number uintptr) *port {
	return &port{slot: (*slot)(unsafe.Pointer(&c.memory[number%slotCount*slotBytes])), channel: c}
}

func (p *port) hasMessage() bool { return p.toDriver.Load() == full }

const (
	futexWait = 0
	futexWake = 1

	// spinTime is about twice what it takes to wake a sleeper.
	spinTime        = 100 * time.Microsecond
	mostFailedSpins = 10
	// tick is how often a wait looks at the process that it waits for.
	tick = 2 * time.Millisecond
)

func (p *port) ring() {
	if p.toProgram.Swap(full) == asleep {
		_, _, _ = unix.Syscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&p.toProgram)), futexWake, 1)
	}
}

// await waits for a delivery, and reports whether one came. It asks goOn after each tick.
func (p *port) await(goOn func() bool) bool {
	p.spin()
	timeout := unix.NsecToTimespec(int64(tick))
	for p.toDriver.CompareAndSwap(empty, asleep) || p.toDriver.Load() == asleep {
		_, _, errno := unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&p.toDriver)), futexWait, asleep, uintptr(unsafe.Pointer(&timeout)), 0, 0)
		if errno == unix.ETIMEDOUT && !goOn() && !p.hasMessage() {
			return false
		}
	}
	p.toDriver.Store(empty)
	return true
}

// spin spares a sleep if a message comes soon. The program spins for its replies only while this works.
func (p *port) spin() {
	record := p.channel.spins
	if p.hasMessage() || record.toSkip.Add(-1) >= 0 {
		return
	}
	for start := time.Now(); !p.hasMessage() && time.Since(start) < spinTime; {
		continue
	}
	failed := min(record.failed.Load()+1, mostFailedSpins)
	if p.hasMessage() {
		failed = 0
	}
	record.failed.Store(failed)
	record.toSkip.Store(1<<failed - 1)
	p.channel.header().spinning.Store(wire.FromBool(failed <= 1))
}

// send delivers a message, in as many pieces as it takes.
func (p *port) send(m wire.Message, goOn func() bool) {
	for left := m.Words; ; {
		count := copy(p.words[:], left)
		left = left[count:]
		p.count, p.more = uintptr(count), uintptr(len(left))
		p.ring()
		if len(left) == 0 || !p.await(goOn) {
			return
		}
	}
}

// rest returns the message whose first piece has been delivered. It is empty if the other pieces never come.
func (p *port) rest(goOn func() bool) (m wire.Message) {
	for {
		m.Put(p.words[:min(p.count, slotWords)]...)
		if p.more == 0 {
			return m
		}
		p.ring()
		if !p.await(goOn) {
			return wire.Message{}
		}
	}
}
