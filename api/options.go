package api

import (
	"math/bits"
	"time"
)

// An Option adjusts one call. A call rejects an option that it does not take.
type Option struct {
	flag  optionFlags
	apply func(*options)
}

type optionFlags uint32

const (
	optNamed optionFlags = 1 << iota
	optBlocking
	optPriority
	optTiming
	optIn
	optStatic
	optDuration
	optDirection
	optRows
	optAfter
	optAfterFault
	optExternal
	optGraphOwned
	optUnordered
	optLayerOwned
	optMapped
	optLenient
	optFrom
	optPool
	optBackground
	optPreferReaders
	optUnowned
	optPrompt
	optFreeAtLaunch
	optAfterwards
)

var optionNames = [...]string{
	"Named", "Blocking", "Priority", "Timing", "In", "Static", "Duration",
	"Direction", "Rows", "After", "AfterFault", "External", "GraphOwned", "Unordered", "LayerOwned", "Mapped",
	"Lenient", "From", "InPool", "Background", "PreferReaders", "Unowned", "Prompt", "FreeAtLaunch", "Afterwards",
}

type options struct {
	given      optionFlags
	kind       MemoryKind
	direction  CopyKind
	name       string
	priority   int8
	duration   time.Duration
	rows       *rows
	pool       *Pool
	after      *Mark
	cache      *Cache
	afterwards func(*Kernel)
}

func (o *options) has(flag optionFlags) bool { return o.given&flag != 0 }

func flagsOf(opts []Option) (given optionFlags) {
	for _, opt := range opts {
		given |= opt.flag
	}
	return given
}

// parse applies the options to a field of the host, since a local variable would escape to the heap.
func (h *Host) parse(opts []Option) options {
	if len(opts) == 0 {
		return options{}
	}
	h.scratch = options{given: flagsOf(opts)}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&h.scratch)
		}
	}
	return h.scratch
}

// accept rejects any option but the allowed ones.
func (h *Host) accept(call string, given, allowed optionFlags) error {
	if given&^allowed == 0 {
		return nil
	}
	name := optionNames[bits.TrailingZeros32(uint32(given&^allowed))]
	return h.refuse(call, "", because(ErrInvalidValue, "it does not take the option "+name))
}

// Named gives a new object the name that reports and traces use.
func Named(name string) Option { return Option{optNamed, func(o *options) { o.name = name }} }

// Blocking makes a new stream synchronise with its device's legacy stream (A3, A4).
func Blocking() Option { return Option{flag: optBlocking} }

// The range of stream priorities.
const (
	LeastPriority    = 0
	GreatestPriority = -5
)

// Priority gives a new stream a priority, clamped to the range. Lower is more
// urgent. It orders nothing, and only the timed strategy looks at it (A6).
func Priority(priority int) Option {
	return Option{optPriority, func(o *options) { o.priority = int8(min(max(priority, GreatestPriority), LeastPriority)) }}
}

// Timing lets a new event be used with [Event.Since].
func Timing() Option { return Option{flag: optTiming} }

// In chooses the kind of memory to allocate. The default is [DeviceMemory].
func In(kind MemoryKind) Option { return Option{optIn, func(o *options) { o.kind = kind }} }

// InPool makes [AllocAsync] take its memory from a pool, which may be another device's than its stream's (A62).
func InPool(p *Pool) Option { return Option{optPool, func(o *options) { o.pool = p }} }

// FreeAtLaunch makes an instance whose launch first frees what its last launch allocated and nothing has freed (A61).
func FreeAtLaunch() Option { return Option{flag: optFreeAtLaunch} }

// Static promises that which bytes a kernel or a [Host.Access] touches does not
// depend on what it reads. The search then never repeats an execution on its account.
func Static() Option { return Option{flag: optStatic} }

// Duration states how much virtual time a kernel or a callback takes.
func Duration(d time.Duration) Option {
	return Option{optDuration, func(o *options) { o.duration = max(d, 0) }}
}

// Direction states which way a copy goes. Memory that contradicts it is misuse (A32).
func Direction(kind CopyKind) Option {
	return Option{optDirection, func(o *options) { o.direction = kind }}
}

// Mapped lets pinned memory be a side that [Direction] puts on a device, as under
// unified addressing. The copy then waits as it would for device memory (A32).
func Mapped() Option { return Option{flag: optMapped} }

// Rows makes a copy or a fill two-dimensional: height rows of width elements,
// each of which starts a pitch after the last. A fill ignores srcPitch.
func Rows(height, width, dstPitch, srcPitch int) Option {
	return Option{optRows, func(o *options) { o.rows = &rows{height, width, dstPitch, srcPitch} }}
}

// After orders a free, and not its thread, after a mark.
func After(m Mark) Option { return Option{optAfter, func(o *options) { o.after = &m }} }

// AfterFault makes a callback run even when the devices are lost, as one of
// cudaStreamAddCallback does (A21). [Host.PeekError] gives it the error. It
// cannot be captured (A46).
func AfterFault() Option { return Option{flag: optAfterFault} }

// External lets a capturing stream wait for an event from outside its capture.
// Each launch of the graph waits for the record that is then current (A47).
func External() Option { return Option{flag: optExternal} }

// GraphOwned marks a loan that captured work may go on using after its release (C20).
func GraphOwned() Option { return Option{flag: optGraphOwned} }

// LayerOwned marks a stream or an event that a layer keeps, and that its user
// has no way to destroy. It is never reported as a leak.
func LayerOwned() Option { return Option{flag: optLayerOwned} }

// Unordered makes a mutex that excludes but orders nothing. It is for a layer's
// own lock, which would otherwise hide its users' races. [WriteValue] takes it too.
func Unordered() Option { return Option{flag: optUnordered} }

// Lenient makes a communicator that asks less than NCCL does, as that of a litmus
// file. One thread may call for several ranks with no group (A53), and a rank may
// use any memory that its kernels could touch (A51).
func Lenient() Option { return Option{flag: optLenient} }

// Background marks a thread that the program does not wait for. If it is still
// blocked when all other work has ended, it is an idle worker and no deadlock, unless it waits for
// a lock, in [Chan.Send], or for a [WaitGroup] whose tasks cannot be idle workers.
func Background() Option { return Option{flag: optBackground} }

// PreferReaders makes an [RWMutex] that lets readers in while a writer waits, as glibc's does by default.
func PreferReaders() Option { return Option{flag: optPreferReaders} }
