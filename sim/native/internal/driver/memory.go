//go:build linux

package driver

import (
	"math"
	"os"

	"github.com/tidwall/btree"

	"github.com/streamsim/streamsim/api"
)

type buffer = api.Buffer[byte]

// A MemoryKind is a cudaMemoryType.
type MemoryKind int

// The kinds of memory.
const (
	Pageable MemoryKind = iota
	Pinned
	Device
	Managed
)

// An Allocation is what a program can learn of some memory.
type Allocation struct {
	Base, Size uintptr
	Kind       MemoryKind
	Device     int
}

// A block is memory that the runtime knows: allocated, registered, or a device variable.
type block struct {
	Allocation
	bytes  buffer
	extent uintptr // the size, and the unused bytes after it that catch an overrun
	charge uint64  // how much of its device's memory it takes
	origin origin
	pooled bool // it is stream-ordered
	freed  bool
	listed bool // it is among the freed blocks that are kept

	usage    *usage    // that it counts in, besides its device's
	ofGraph  bool      // each launch of a graph allocates it, so it can come back once it is freed
	physical *physical // that it maps

	alias   uintptr // the same memory, never protected; only for OpenReg's device memory
	exposed int     // unprotects less protects (B23)
}

type origin int

const (
	allocated origin = iota
	registered
	mapped
	linked // a global variable
)

func (b *block) slice(s Span) buffer { return b.bytes.Slice(int(s.Begin-b.Base), int(s.End-b.Base)) }

// memory maps addresses to buffers.
type memory struct {
	process Process
	blocks  btree.Map[uintptr, *block]

	// The spaces serve memory that the runtime did not allocate.
	pageable space   // the host's own
	shared   space   // global variables that both the host and kernels may touch
	own      []space // each device's global variables, and what its kernels allocate

	reserved  btree.Map[uintptr, uintptr] // the sizes of the ranges that are for mappings
	protected arena
	used      []uint64 // bytes, by device

	// Freed blocks stay known, since work that was queued earlier may still use them (A37).
	freed      []*block
	freedBytes uintptr
}

// deviceMemory is how many bytes each device has.
const deviceMemory = 80 << 30

var pageSize = uintptr(os.Getpagesize())

// A space is a buffer that spans the address space, less the page at null.
type space struct{ all buffer }

const lowestAddress, addressLimit = 4096, min(1<<48, math.MaxInt)

// These are the names of the spaces' buffers.
const hostSpace, globalSpace = "host", "globals"

func (sp space) slice(s Span) buffer {
	offset := func(address uintptr) int { return int(min(max(address, lowestAddress), addressLimit) - lowestAddress) }
	return sp.all.Slice(offset(s.Begin), offset(s.End))
}

func (m *memory) foreign(address, size uintptr) api.Foreign {
	return api.Foreign{Space: m.process, Address: address, Size: size}
}

func (m *memory) open(h *api.Host, process Process) (err error) {
	m.process = process
	adopt := func(device int, kind api.MemoryKind, name string) (sp space) {
		all := m.foreign(lowestAddress, addressLimit-lowestAddress)
		all.Private = kind != api.DeviceMemory
		if err == nil {
			sp.all, err = api.AdoptForeign(h.Device(device), all, api.In(kind), api.Named(name))
		}
		return sp
	}
	m.pageable = adopt(0, api.Pageable, hostSpace)
	m.shared = adopt(0, api.Managed, globalSpace)
	for device := range h.Devices() {
		m.own = append(m.own, adopt(device, api.DeviceMemory, globalSpace))
	}
	m.used = make([]uint64, h.Devices())
	return err
}

func (m *memory) available(device int) uint64 {
	return deviceMemory - min(m.used[device], deviceMemory)
}

// at returns the block whose extent holds an address, or nil.
func (m *memory) at(address uintptr) (found *block) {
	m.blocks.Descend(address, func(_ uintptr, b *block) bool {
		if address-b.Base < b.extent {
			found = b
		}
		return false
	})
	return found
}

// gapEnd returns the start of the first block after the span's beginning, or its end if that is sooner.
func (m *memory) gapEnd(s Span) uintptr {
	m.blocks.Ascend(s.Begin, func(base uintptr, _ *block) bool {
		s.End = min(s.End, base)
		return false
	})
	return s.End
}

// Find returns the live allocation that holds an address. Any other address is pageable.
func (from Caller) Find(address uintptr) (found Allocation, err error) {
	err = from.serveAnywhere(func(c call) error {
		if err := c.admitQuestion(); err != nil {
			return err
		}
		found = Allocation{Base: address, Kind: Pageable}
		b := c.memory.at(address)
		if b != nil && (!b.freed || b.ofGraph) && (c.config.OpenReg || address-b.Base < b.Size) {
			found = b.Allocation
		}
		return nil
	})
	return found, err
}

// InReach reports whether the current device's kernels may use an address.
func (from Caller) InReach(address uintptr) (reaches bool, err error) {
	err = from.serve(func(c call) error {
		b := c.memory.at(address)
		reaches = b != nil && (!b.freed || b.ofGraph) && (c.oldToken || b.bytes.InReachOf(c.currentDevice()))
		return nil
	})
	return reaches, err
}
