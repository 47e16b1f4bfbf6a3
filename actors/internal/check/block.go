package check

import (
	"iter"
	"unsafe"

	"github.com/streamsim/streamsim/actors/internal/check/shadow"
	"github.com/streamsim/streamsim/actors/internal/journal"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler/spans"
)

// A Block is the life of some memory: an allocation, or an allocator's loan of
// part of one. The history of accesses belongs to the bytes, and outlasts loans.
type Block struct {
	ID   uint64
	Info *journal.Info

	*storage
	parent     *Block // of a loan
	graphOwned bool
	retired    bool // see [Block.Retire]
	birth      *birth
	uses       shadow.Set[*use]
	endings    *ending
	holder     *holder // of a loan from a [Cache]
	offer      *offer  // of a loan that has gone back to one
}

// storage is the bytes of an allocation, which its loans share.
type storage struct {
	root     *Block
	size     int64
	data     []byte    // nil until first needed
	touched  int64     // the end of the highest bytes handed out
	spares   *spares   // where data comes from, if not from the heap
	where    *location // nil without detail
	written  bool      // its contents count as initialised from the start
	adopted  bool      // its bytes are the program's own
	foreign  bool      // its bytes are out of our reach
	private  bool      // host threads' accesses are no part of their footprints
	pageable bool      // nor are those of copies, since it is private too
	watched  *watched
	history  shadow.Memory[*use]
}

// An Allocation is a block and its bytes in one piece, for a caller to embed.
type Allocation struct {
	Block
	own storage
}

// A BlockSpec describes memory to be allocated.
type BlockSpec struct {
	Name    string
	Memory  string // as in [trace.Object]
	Device  int
	Size    int64
	Data    []byte // the caller's own memory, if any
	Written bool
	// Foreign memory has no bytes here. In Private memory, the search does not reorder the host's accesses.
	Foreign, Private bool
	// SystemMemory means that kernels may touch pageable memory.
	SystemMemory bool
	// Read, if set, fetches the bytes of foreign memory for [Checker.KeptMemory].
	Read func(into []byte)
}

// Allocate sets up a in the current step.
func (c *Checker) Allocate(a *Allocation, spec *BlockSpec) {
	a.own = storage{root: &a.Block, size: spec.Size, data: spec.Data, written: spec.Written, adopted: spec.Data != nil}
	a.own.foreign, a.own.private, a.own.pageable = spec.Foreign, spec.Private, spec.Private && spec.Memory == "pageable" && !spec.SystemMemory
	a.ID, a.storage = c.roster.NewID(), &a.own
	if c.journal.Detail {
		c.describe(a, spec)
	}
	if a.adopted && c.watcher != nil {
		c.watcher.adopt(&a.Block)
	}
}

func (c *Checker) describe(a *Allocation, spec *BlockSpec) {
	a.where = &location{spec.Memory, spec.Device}
	a.Info = c.journal.Describe(trace.Object{Kind: trace.Buffer, Name: spec.Name, Device: spec.Device, Memory: spec.Memory, Bytes: spec.Size})
	if c.settings.KeepMemory && spec.Data == nil && !spec.Foreign && spec.Size < MappedFrom {
		c.kept = append(c.kept, &a.Block)
	}
	if c.settings.KeepMemory && spec.Read != nil && spec.Size < MappedFrom {
		c.keptForeign = append(c.keptForeign, foreignBlock{block: &a.Block, read: spec.Read})
	}
}

// Lend makes loan a new holder of some of b's bytes. A graph may go on using a
// loan that it owns after its release.
func (c *Checker) Lend(loan, b *Block, spec *BlockSpec, graphOwned bool) {
	*loan = Block{ID: c.roster.NewID(), storage: b.storage, parent: b, graphOwned: graphOwned}
	if b.size >= spareFrom && spec.Memory == "device" && c.settings.ReuseMemory {
		b.spares = &c.spares
	}
	if c.journal.Detail {
		loan.Info = c.journal.Describe(trace.Object{
			Kind: trace.Buffer, Name: spec.Name, Parent: b.Info.TraceID(), Device: spec.Device, Memory: spec.Memory, Bytes: spec.Size,
		})
	}
}

// MappedFrom is the size from which memory comes straight from the system,
// which provides pages only as they are touched.
const MappedFrom = 64 << 20

// Bytes returns the bytes [lo, hi) of the allocation, unchecked.
func (b *Block) Bytes(lo, hi int64) []byte {
	s := b.storage
	switch {
	case s.data != nil:
	case s.foreign:
		return nil
	case s.size >= MappedFrom:
		s.data = mapMemory(s)
	case s.spares != nil:
		s.data = s.spares.take(s)
	default:
		s.data = AlignedBytes(s.size)
	}
	s.touched = max(s.touched, hi)
	return s.data[lo:hi:hi]
}

// Disown gives adopted memory back to the program. Work that is still pending goes on in a copy.
func (b *Block) Disown() {
	own := AlignedBytes(b.size)
	copy(own, b.data)
	b.data = own
}

// watchedBytes bounds the part of an allocation that is watched, since even asking
// which pages of a terabyte are in use takes seconds.
const watchedBytes = 1 << 30

// usedParts yields the watched ranges within [lo, hi) that can hold anything but zeros.
func (s *storage) usedParts(lo, hi int64) iter.Seq2[int64, int64] {
	return func(yield func(lo, hi int64) bool) {
		hi := min(hi, watchedBytes)
		switch {
		case s.data == nil || lo >= hi:
		case s.size >= MappedFrom && !s.adopted:
			residentParts(s.data, lo, hi, yield)
		default:
			yield(lo, hi)
		}
	}
}

// AlignedBytes returns zeroed memory that is aligned for any element.
func AlignedBytes(size int64) []byte {
	words := make([]uint64, (size+7)/8)
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), size)
}

// bound spares the history a boundary at the end of the allocation.
func (s *storage) bound(hi int64) int64 {
	if hi == s.size {
		return spans.End
	}
	return hi
}
