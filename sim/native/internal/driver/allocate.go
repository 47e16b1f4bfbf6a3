//go:build linux

package driver

import (
	"golang.org/x/sys/unix"

	"github.com/streamsim/streamsim/api"
)

var memoryKinds = map[MemoryKind]api.MemoryKind{Pinned: api.Pinned, Device: api.DeviceMemory, Managed: api.Managed}

// Allocate returns the address of new memory for the current device, or 0 if the size is 0.
func (from Caller) Allocate(size uintptr, kind MemoryKind) (address uintptr, err error) {
	err = from.serve(func(c call) (err error) {
		device, in := c.currentDevice(), memoryKinds[kind]
		if c.config.OpenReg && kind == Device {
			in = api.Managed // Once unprotected, it is open to the host.
		}
		address, err = c.allocate(&block{Allocation: Allocation{Size: size, Kind: kind, Device: device.Index()}}, func(bytes api.Foreign) (buffer, error) {
			return api.AdoptForeign(device, bytes, api.In(in))
		})
		return err
	})
	return address, err
}

// AllocateAsync is [Caller.Allocate] in a stream's order, from a pool or, if that is 0, from the current one of the stream's device.
func (from Caller) AllocateAsync(size uintptr, poolHandle, handle Handle) (address uintptr, err error) {
	err = from.serve(onStream(handle, func(c call, s stream) (err error) {
		p := c.currentPool(s.Device().Index())
		var options []api.Option
		if poolHandle != 0 {
			p, err = c.pool(poolHandle)
			if err != nil {
				return err
			}
			options = append(options, api.InPool(p.Pool))
		}
		b := &block{Allocation: Allocation{Size: size, Kind: Device, Device: p.Device().Index()}, pooled: true, usage: &p.usage}
		b.ofGraph = !c.oldToken && c.capturing(s)
		switch {
		case c.oldToken && p.Device() != s.Device():
			return c.reject(api.ErrInvalidValue, "the handle is not that of a pool that the stream can use")
		case b.ofGraph:
			b.usage = c.graphUsage(b.Device)
		case p.limit != 0 && uint64(size) > p.limit-p.used:
			return c.outOfMemory(size, "the pool is full")
		}
		address, err = c.allocate(b, func(bytes api.Foreign) (buffer, error) { return api.AdoptForeignAsync(s.Stream, bytes, options...) })
		if address != 0 && b.ofGraph {
			c.tag(s, nodeTag{memory: b})
		}
		return err
	}))
	return address, err
}

// allocate maps pages, has adopt tell the simulator, and returns their address.
func (c call) allocate(b *block, adopt func(api.Foreign) (buffer, error)) (uintptr, error) {
	if b.Size == 0 {
		return 0, nil
	}
	// Managed memory can be oversubscribed, since its pages move to the host when a device is full.
	if b.Kind == Device || b.Kind == Managed && c.oldToken {
		b.charge = uint64(b.Size)
	}
	if b.charge > c.memory.available(b.Device) {
		return 0, c.outOfMemory(b.Size, "the device is full")
	}
	data, err := c.mapBlock(b)
	if err != nil {
		return 0, c.outOfMemory(b.Size, err.Error())
	}
	b.bytes, err = adopt(c.memory.foreign(data, b.Size))
	if err != nil {
		if b.alias == 0 {
			_, _ = c.config.Process.Syscall(unix.SYS_MUNMAP, b.Base, b.extent) // A failure can only leak address space.
		}
		return 0, err
	}
	c.memory.blocks.Set(b.Base, b)
	c.memory.setGuarded(b, true)
	if b.ofGraph {
		b.freed = true // until a launch
	} else {
		c.memory.take(b)
	}
	// The system may have used these addresses before.
	c.memory.pageable.slice(Span{b.Base, b.Base + b.extent}).Forget()
	return b.Base, nil
}

// take counts a block as in use.
func (m *memory) take(b *block) {
	b.freed = false
	m.used[b.Device] += b.charge
	if b.usage != nil {
		b.usage.add(b.charge)
	}
}

// outOfMemory is an answer, and so no finding.
func (c call) outOfMemory(size uintptr, reason string) error {
	return c.host.Try(func() error { return c.reject(api.ErrOutOfMemory, "cannot allocate %d bytes: %s", size, reason) })
}

// mapBlock gives a block its pages, and returns the address at which the simulator may touch them.
func (c call) mapBlock(b *block) (data uintptr, err error) {
	b.extent = (min(b.Size, addressLimit) + pageSize - 1) / pageSize * pageSize
	if !c.config.OpenReg {
		b.extent += pageSize
	} else if b.Kind == Device {
		b.Base, b.alias, err = c.memory.protected.take(b.extent, c.config.Process)
		return b.alias, err
	}
	b.Base, err = mapPages(c.config.Process, b.extent, readWrite)
	return b.Base, err
}

// Register pins some of the host's own memory.
func (from Caller) Register(address, size uintptr) error {
	return from.serve(func(c call) error {
		span := Span{address, address + size}
		if span.End < span.Begin || span.End > addressLimit {
			return c.reject(api.ErrInvalidValue, "the range leaves the address space")
		}
		if c.memory.at(address) != nil || c.memory.gapEnd(span) != span.End {
			return c.reject(errAlreadyRegistered, "some of the range is already registered or allocated by the runtime")
		}
		c.hasRegistered = true
		device := c.currentDevice()
		bytes, err := api.AdoptForeign(device, c.memory.foreign(address, size), api.In(api.Pinned))
		if err != nil {
			return err
		}
		if !c.oldToken {
			bytes.Inherit(c.memory.pageable.slice(span))
		}
		b := &block{Allocation: Allocation{address, size, Pinned, device.Index()}, bytes: bytes, extent: size, origin: registered}
		c.memory.blocks.Set(address, b)
		c.memory.setGuarded(b, true)
		return nil
	})
}

// Unregister undoes [Caller.Register].
func (from Caller) Unregister(address uintptr) error {
	// Queued kernels find their memory by address, and the program may free it next.
	from.Thread.session.FinishQueuedWork()
	return from.serve(func(c call) error {
		b := c.memory.at(address)
		if b == nil || b.Base != address || b.origin != registered {
			return c.reject(errNotRegistered, "the pointer is not the start of a registered range")
		}
		return c.unregister(b)
	})
}

func (c call) unregister(b *block) error {
	if err := b.bytes.Free(); err != nil {
		return err
	}
	c.memory.blocks.Delete(b.Base)
	c.memory.setGuarded(b, false)
	if !c.oldToken {
		c.memory.pageable.slice(Span{b.Base, b.Base + b.Size}).Forget()
	}
	return nil
}
