package litmus

import (
	"cmp"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/caching"
)

var memoryKinds = map[Memory]api.MemoryKind{
	DeviceMemory: api.DeviceMemory, Pinned: api.Pinned, Pageable: api.Pageable, Managed: api.Managed,
}

func (c *compiler) newBuffer(st Buffer) action {
	v, length, kind := c.declared(buffers, st.Name), max(st.Len, 1), memoryKinds[st.Memory]
	c.charge(cost{cellsAllocated: float64(length)})
	if st.Stream == "" {
		return func(x *interpreter, h *api.Host) {
			if cells, err := api.Alloc[int64](h.CurrentDevice(), length, api.Named(v.name), api.In(kind)); err == nil {
				x.buffers.store(v, buffer{cells: cells, onDevice: kind == api.DeviceMemory})
			}
		}
	}
	stream := c.stream(st.Stream)
	return func(x *interpreter, h *api.Host) {
		if s := x.stream(h, stream); s != nil {
			if cells, err := api.AllocAsync[int64](s, length, api.Named(v.name)); err == nil {
				x.buffers.store(v, buffer{cells: cells, onDevice: true})
			}
		}
	}
}

func (c *compiler) free(st Free) action {
	v := c.use(buffers, st.Buffer, "a buffer")
	if st.Stream == "" {
		return func(x *interpreter, h *api.Host) {
			if b, ok := bound(h, x.buffers, v); ok {
				_ = b.cells.Free()
			}
		}
	}
	stream := c.stream(st.Stream)
	return func(x *interpreter, h *api.Host) {
		b, ok := bound(h, x.buffers, v)
		if s := x.stream(h, stream); s != nil && ok {
			_ = b.cells.FreeAsync(s)
		}
	}
}

func (c *compiler) alloc(st Alloc) action {
	v, length := c.declared(buffers, st.Name), max(st.Len, 1)
	c.charge(cost{cellsAllocated: float64(length)})
	c.firstAlloc = cmp.Or(c.firstAlloc, c.site)
	if st.Stream == "" {
		return func(x *interpreter, h *api.Host) {
			if block, err := caching.AllocPinned[int64](h, x.allocator, length, api.Named(v.name)); err == nil {
				x.buffers.store(v, buffer{cells: block.Data, block: &block})
			}
		}
	}
	stream := c.stream(st.Stream)
	return func(x *interpreter, h *api.Host) {
		if s := x.stream(h, stream); s != nil {
			if block, err := caching.Alloc[int64](h, x.allocator, s, length, api.Named(v.name)); err == nil {
				x.buffers.store(v, buffer{cells: block.Data, onDevice: true, block: &block})
			}
		}
	}
}

// block returns nil after reporting misuse.
func (x *interpreter) block(h *api.Host, v *variable) *caching.Block[int64] {
	b, ok := bound(h, x.buffers, v)
	if ok && b.block == nil {
		reject(h, v, api.ErrInvalidValue, "it came from buffer, not from alloc, so no caching allocator knows it")
	}
	return b.block
}

func (c *compiler) recordStream(st RecordStream) action {
	v, stream := c.use(buffers, st.Buffer, "a buffer"), c.stream(st.Stream)
	return func(x *interpreter, h *api.Host) {
		if block, s := x.block(h, v), x.stream(h, stream); block != nil && s != nil {
			_ = block.RecordStream(h, s)
		}
	}
}

func (c *compiler) release(st Release) action {
	v := c.use(buffers, st.Buffer, "a buffer")
	return func(x *interpreter, h *api.Host) {
		if block := x.block(h, v); block != nil {
			_ = block.Release(h)
		}
	}
}

func (c *compiler) copy(st Copy) action {
	to, toLength := c.place(st.To)
	from, fromLength := c.place(st.From)
	c.requireLength(st.From, fromLength, toLength)
	blocking := st.Stream == ""
	var stream *variable
	if !blocking {
		stream = c.stream(st.Stream)
	}
	return func(x *interpreter, h *api.Host) {
		dst, dstOK := x.place(h, to)
		src, srcOK := x.place(h, from)
		if !dstOK || !srcOK || !fits(h, from, src, dst.cells.Len()) {
			return
		}
		if blocking {
			_ = api.Copy(h, dst.cells, src.cells)
		} else if s := x.stream(h, stream); s != nil {
			_ = api.CopyAsync(s, dst.cells, src.cells)
		}
	}
}
