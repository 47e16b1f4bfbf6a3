//go:build linux

package driver

import (
	"slices"

	"golang.org/x/sys/unix"

	"github.com/streamsim/streamsim/api"
)

// granularity divides every address and size of virtual memory.
const granularity = 2 << 20

// A physical is memory that has no address of the program's. Its pages lie where only the simulator uses them.
type physical struct {
	api.Physical[byte]
	pages *block
	users int // its handle, and its mappings
}

func (c call) checkGranular(what string, values ...uintptr) error {
	if slices.ContainsFunc(values, func(v uintptr) bool { return v == 0 || v%granularity != 0 || v >= addressLimit }) {
		return c.reject(api.ErrInvalidValue, "%s must be a multiple of the granularity, 2 MiB, and not 0", what)
	}
	return nil
}

// ReserveAddresses returns the start of a range in which memory can be mapped.
func (from Caller) ReserveAddresses(size, alignment uintptr) (address uintptr, err error) {
	err = from.serve(func(c call) error {
		if size == 0 || size%pageSize != 0 || alignment&(alignment-1) != 0 {
			return c.reject(api.ErrInvalidValue, "the size must be whole pages, and the alignment a power of two")
		}
		alignment = min(max(alignment, granularity), addressLimit)
		start, err := mapPages(c.config.Process, min(size, addressLimit)+alignment, unix.PROT_NONE)
		if err != nil {
			return c.outOfMemory(size, err.Error())
		}
		address = (start + alignment - 1) &^ (alignment - 1)
		c.memory.reserved.Set(address, size)
		return nil
	})
	return address, err
}

// FreeAddresses undoes [Caller.ReserveAddresses]. The addresses are never used again.
func (from Caller) FreeAddresses(address, size uintptr) error {
	return from.serve(func(c call) error {
		if reserved, ok := c.memory.reserved.Get(address); !ok || reserved != size {
			return c.reject(api.ErrInvalidValue, "the range is not one that was reserved")
		}
		if slices.ContainsFunc(c.memory.blocksIn(Span{address, address + size}), (*block).isLive) {
			return c.reject(api.ErrInvalidValue, "some of the range is still mapped")
		}
		c.memory.reserved.Delete(address)
		return nil
	})
}

func (b *block) isLive() bool { return !b.freed }

func (m *memory) blocksIn(span Span) (blocks []*block) {
	for p := range m.pieces(span) {
		if p.block != nil {
			blocks = append(blocks, p.block)
		}
	}
	return blocks
}

// isReserved reports whether all of a span is, by one call or by several.
func (m *memory) isReserved(span Span) bool {
	for span.Begin < span.End {
		end := span.Begin
		m.reserved.Descend(span.Begin, func(base, size uintptr) bool {
			end = base + size
			return false
		})
		if end <= span.Begin {
			return false
		}
		span.Begin = end
	}
	return true
}

// CreatePhysical makes memory on a device, for [Caller.MapPhysical].
func (from Caller) CreatePhysical(size uintptr, device int) (handle Handle, err error) {
	err = from.serve(withDevice(device, func(c call, d *api.Device) error {
		if err := c.checkGranular("the size", size); err != nil {
			return err
		}
		if uint64(size) > c.memory.available(device) {
			return c.outOfMemory(size, "the device is full")
		}
		// Only shared pages can be mapped a second time.
		base, err := c.config.Process.Map(0, size, readWrite, unix.MAP_SHARED|unix.MAP_ANON|unix.MAP_NORESERVE, noFile)
		if err != nil {
			return c.outOfMemory(size, err.Error())
		}
		made, err := api.AdoptPhysical(d, c.memory.foreign(base, size))
		if err != nil {
			return err
		}
		pages := &block{Allocation: Allocation{base, size, Device, device}, extent: size, charge: uint64(size), alias: base}
		c.memory.take(pages)
		handle = c.physicals.add(&physical{made, pages, 1})
		return nil
	}))
	return handle, err
}

// PhysicalDevice returns the device that some memory was made on.
func (from Caller) PhysicalDevice(handle Handle) (device int, err error) {
	err = from.serve(func(c call) error {
		return c.physicals.with(c, handle, func(p *physical) error {
			device = p.pages.Device
			return nil
		})
	})
	return device, err
}

// ReleasePhysical withdraws a handle. The memory stays until it is unmapped.
func (from Caller) ReleasePhysical(handle Handle) error {
	defer from.Thread.reclaim()
	return from.serve(func(c call) error {
		return c.physicals.destroy(c, handle, func(p *physical) error { return c.memory.dropUser(p, p.Release()) })
	})
}

// dropUser notes that a handle or a mapping has gone, unless its call failed.
func (m *memory) dropUser(p *physical, failure error) error {
	if failure != nil {
		return failure
	}
	p.users--
	if p.users > 0 {
		return nil
	}
	return m.retire(p.pages, nil)
}

// MapPhysical gives memory an address in a reserved range.
func (from Caller) MapPhysical(address, size uintptr, handle Handle) error {
	return from.serve(func(c call) error {
		p, err := c.physicals.get(c, handle)
		if err == nil {
			err = c.checkGranular("the address and the size", address, size)
		}
		span := Span{address, address + size}
		switch {
		case err != nil:
			return err
		case size != p.pages.Size:
			return c.reject(api.ErrNotSupported, "the memory has %d bytes, and only all of them can be mapped", p.pages.Size)
		case !c.memory.isReserved(span):
			return c.reject(api.ErrInvalidValue, "some of the range has not been reserved")
		case slices.ContainsFunc(c.memory.blocksIn(span), (*block).isLive):
			return c.reject(api.ErrInvalidValue, "some of the range is mapped already")
		}
		bytes, err := p.Map()
		if err != nil {
			return err
		}
		// With an old size of 0, mremap leaves the pages where they are too.
		_, err = c.config.Process.Syscall(unix.SYS_MREMAP, p.pages.Base, 0, size, unix.MREMAP_MAYMOVE|unix.MREMAP_FIXED, address)
		if err != nil {
			return c.outOfMemory(size, err.Error())
		}
		for _, earlier := range c.memory.blocksIn(span) {
			c.memory.blocks.Delete(earlier.Base)
		}
		p.users++
		c.memory.blocks.Set(address, &block{
			Allocation: Allocation{address, size, Device, p.pages.Device}, bytes: bytes, extent: size, origin: mapped, physical: p,
		})
		return nil
	})
}

// eachMapping visits the mappings that make up a range, which must be all of each, with no gaps.
func (c call) eachMapping(address, size uintptr, visit func(*block) error) error {
	blocks, next := c.memory.blocksIn(Span{address, address + size}), address
	for _, b := range blocks {
		if b.origin == mapped && !b.freed && b.Base == next {
			next += b.Size
		}
	}
	if len(blocks) == 0 || next != address+size {
		return c.reject(api.ErrInvalidValue, "the range must be one or more whole mappings, with no gaps")
	}
	for _, b := range blocks {
		if err := visit(b); err != nil {
			return err
		}
	}
	return nil
}

// Unmap undoes mappings. Their pages stay, so that late work can run and be seen to use them.
func (from Caller) Unmap(address, size uintptr) error {
	defer from.Thread.reclaim()
	return from.serve(func(c call) error {
		return c.eachMapping(address, size, func(b *block) error {
			err := b.bytes.Unmap()
			b.freed = b.freed || err == nil
			return c.memory.dropUser(b.physical, err)
		})
	})
}

// SetMappingAccess says what a device may do through some mappings.
func (from Caller) SetMappingAccess(address, size uintptr, user int, access api.Access) error {
	return from.serve(withDevice(user, func(c call, d *api.Device) error {
		return c.eachMapping(address, size, func(b *block) error { return b.bytes.SetAccess(d, access) })
	}))
}

// MappingAccess returns what a device may do at an address.
func (from Caller) MappingAccess(address uintptr, user int) (access api.Access, err error) {
	err = from.serve(withDevice(user, func(c call, d *api.Device) (err error) {
		b := c.memory.at(address)
		if b == nil {
			return c.reject(api.ErrInvalidValue, "the address is not mapped")
		}
		access, err = b.bytes.Access(d)
		return err
	}))
	return access, err
}

// crossesMappings reports whether a span goes on from one mapping into whatever follows it.
func (m *memory) crossesMappings(span Span) bool {
	b := m.at(span.Begin)
	return b != nil && b.origin == mapped && span.End > b.Base+b.Size && m.at(b.Base+b.Size) != nil
}

// splitAtMappings divides a transfer so that no side of a part has two mappings. The parts follow each other in their stream.
func (m *memory) splitAtMappings(t Transfer) (parts []Transfer) {
	if !m.crossesMappings(t.span(t.Dst, t.DstPitch)) && !m.crossesMappings(t.span(t.Src, t.SrcPitch)) {
		return []Transfer{t}
	}
	for row := range t.Height {
		for done := uintptr(0); done < t.Width; {
			part := t
			part.Dst, part.Src, part.Width, part.Height = t.Dst+row*t.DstPitch+done, t.Src+row*t.SrcPitch+done, t.Width-done, 1
			for _, side := range []uintptr{part.Dst, part.Src} {
				if m.crossesMappings(Span{side, side + part.Width}) {
					b := m.at(side)
					part.Width = b.Base + b.Size - side
				}
			}
			parts, done = append(parts, part), done+part.Width
		}
	}
	return parts
}
