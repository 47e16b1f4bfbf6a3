//go:build linux

package driver

import (
	"time"

	"github.com/streamsim/streamsim/api"
)

// A Process is the C side of a program. It may be another process than the
// driver's, so the driver reaches the program's memory in no other way.
type Process interface {
	api.AddressSpace
	// Map is mmap in the program. Syscall is any other system call there, with up to five arguments.
	Map(address, size, protection, flags, file uintptr) (uintptr, error)
	Syscall(number uintptr, args ...uintptr) (uintptr, error)
	// RunKernel runs a grid for as long as it can go on.
	RunKernel(KernelTurn) KernelResult
	// Compute calls a function of a library's with a copy of its closure. No access of that is reported.
	Compute(function uintptr, closure []byte)
	// RunTask calls a host function, whose own calls come as the given thread.
	RunTask(task Task, as *Thread, status int)
	// Attempt tries an operation of a scheduled thread's, such as the taking of a semaphore.
	Attempt(Attempt) api.Effect
	// Modules lists the program and the shared libraries that are loaded now.
	Modules() []Module
	// Activity may be called from any goroutine.
	Activity() Activity
	// KernelHeap is where malloc in a kernel takes its memory.
	KernelHeap() Span
	// NoteProtected says where OpenReg's device memory lies, so that a fault there can be explained.
	NoteProtected(Span)
	// SetGuarded says whether a span is memory that both the host and the devices may use. See runtime/guard.h.
	SetGuarded(span Span, guarded bool)
	// NoteFinding is called at each finding, so that the exit status can tell even if the session is never closed.
	NoteFinding()
	// Halt makes the next host thread that returns from a call stop a debugger, and then do as Exit does.
	Halt()
	// Exit closes the session, and ends the process with the status that the findings call for.
	Exit()
}

// Activity is what the process is doing outside the driver.
type Activity struct {
	Concurrent     bool          // it has started a thread or queued a host function
	UsesRelaxed    bool          // a host thread has made a relaxed atomic operation
	Slept          time.Duration // what host threads have asked to sleep for, in all
	Threads        int           // host threads that have not ended
	Blocked        int           // those of them that are asleep or waiting
	WaitingForever int           // those that wait with no time limit
	OpenEndedWaits int           // such waits, also of host functions, that a signal or another process could end
	Waits          int           // how many waits of host threads have begun
	Blocks         int           // how many blocks of kernels have begun
}

// A Span is the addresses from Begin up to End.
type Span struct{ Begin, End uintptr }

// A RangeKind says what happened to a [Range].
type RangeKind int32

// The kinds of range.
const (
	Write RangeKind = iota
	Read
	Atomic
	EndOfLocal    // it counts as a write
	Freed         // it follows the write that a free counts as
	FreedForReuse // the same, for bytes that are forgotten before any work can be queued
	BeginOfLocal  // it follows the ends of the locals that had the bytes before
	Forget        // the bytes are about to find a new use, so their history no longer matters
	DeviceAtomic  // a kernel's atomic whose scope is its device
	polled        // the driver's own name for the load of a [Poll]
)

// A Range is bytes that one instruction touched. It has the layout of ss_range.
type Range struct {
	Span
	PC      uintptr
	Kind    RangeKind
	Rounded bool // it includes gaps that were not touched
}

// A Kernel is a function and the grid that runs it. Only the [Process] reads the fields.
type Kernel struct {
	Run         uintptr
	Grid, Block [3]uint32
	Shared      uintptr // bytes of dynamic shared memory
}

// A KernelTurn is one stretch of a kernel's run, which lasts until the kernel has ended or can only spin.
type KernelTurn struct {
	Kernel
	Arguments []byte
	Resumed   uintptr   // what the turn before left suspended, or 0
	Patience  uintptr   // how many loads it spins for before it gives way, if that is more than a few
	NewFlags  []uintptr // the addresses through which the host has published since the last turn of any kernel
}

// A KernelResult is what a kernel has done in a turn.
type KernelResult struct {
	Ranges    []Range
	Signals   []Signal
	Suspended uintptr // it is 0 if the kernel has ended
	Stuck     bool    // it has done nothing but spin
	Fault     int     // a CUDA error, or 0
	Reason    string
	PC        uintptr // of the fault, or 0 if that is not known
}

// A SignalKind says what a [Signal] is.
type SignalKind uintptr

// The kinds of signal.
const (
	Publish        SignalKind = iota // an atomic store after a fence, which makes its address a flag
	Observe                          // an atomic load of a flag
	FenceToAcquire                   // the first fence after one
	Poll                             // a volatile load that a loop repeats, which is in no range
	Wait                             // a load that the kernel spins on
	Pause                            // the kernel is about to publish through a flag again; the later ranges come once more
	Republish                        // it does so with no pause, having had all that it may
	VolatileStore                    // the store that it now publishes through is only volatile
	NewPublisher                     // the next flag is set by another block than the last was
	CoversTooMuch                    // the flag that it has just set seems to cover those of earlier blocks, which this block has not read
)

// A Signal is something that a kernel has done to order its accesses. It has the layout of ss_signal.
type Signal struct {
	After uintptr // how many of the ranges come first
	Kind  SignalKind
	Span
	PC               uintptr
	System, Acquires uintptr // each is 0 or 1: its scope is the system; it needs no fence after it
}

// An Attempt is a function and its closure. Only the [Process] reads the fields.
type Attempt struct{ Invoke, Closure uintptr }

// A Task is a host function or an OpenReg task. The driver reads only its stream.
type Task struct {
	Invoke, Function, Data uintptr
	Stream                 Handle
	// Worker is set by the driver. Tasks that nothing orders should not share a thread, and have different workers.
	Worker int
}

// A Module is the program or one of its shared libraries, as it lies in memory.
type Module struct {
	Span
	Path string
	Bias uintptr // added to the file's addresses
	Data uintptr // where the writable part begins
	// Loaded is what comes from the file, in order. The rest starts as zeros, or is a gap before a highly aligned variable.
	Loaded []Span
	// Instrumented means that `streamsim cc` linked it, so that it may have kernels.
	Instrumented bool
}
