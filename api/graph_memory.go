package api

import (
	"slices"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// allocate adds the node that allocates m. The memory does not exist until a launch runs that node.
func (b *branch) allocate(m *memory) *memory {
	m.captured, m.gone = true, true
	if m.access != nil {
		m.access = m.access.frozen() // A62
	}
	m.run.release(m.block.ID)
	m.block.BornAt(m.run.w.NewPoint(nil), m.run.w.ThisCall("alloc", nil))
	begin := func(r *actors.Running) { r.Rebirth(m.block) }
	b.add(node{memory: m, task: actors.Task{Op: trace.OpAllocAsync, Body: actors.BodyFunc(begin), Static: true}})
	return m
}

// free adds the node that frees g. A graph may free only what a graph allocates.
func (b *branch) free(h *Host, call string, g region) error {
	m := g.memory
	var problem string
	switch {
	case !m.captured:
		problem = "was not allocated in a capture, so it cannot be freed in one"
	case g.lo != 0:
		problem = "does not start at this pointer"
	case b.capture.freed[m]:
		problem = "has already been freed in this capture"
	default:
		b.capture.freed[m] = true
		b.add(node{memory: m, task: m.freeTask()})
		return nil
	}
	b.capture.spoil()
	return h.reject(call, "A39", ErrInvalidValue, "%v %s", m.block, problem)
}

// freeLeftovers frees on s what the graph's last launch allocated, unless that has been freed (A61).
func (g *Graph) freeLeftovers(s *Stream) {
	for _, n := range g.nodes() {
		if m := n.memory; n.task.Op == trace.OpAllocAsync && !m.gone {
			m.toggle()
			task := m.freeTask()
			g.run.w.Machine.EnqueueAfter(&s.queue, &task, g.afterLatest()...)
		}
	}
}

// accountForMemory marks the graph's buffers as allocated or freed, as a launch
// will leave them. If one cannot be, it changes none.
func (g *Graph) accountForMemory(h *Host, call string) (err error) {
	var entered []*memory
	for _, n := range g.nodes() {
		m := n.memory
		switch allocates := n.task.Op == trace.OpAllocAsync; {
		case m == nil:
			continue
		case allocates && !m.gone:
			err = h.reject(call, "A38", ErrInvalidValue, "%v has not been freed since the last launch allocated it", m.block)
		case !allocates && m.gone:
			err = h.reject(call, "A39", ErrInvalidValue, "it would free %v, which is not allocated", m.block)
		default:
			if used, ok := m.toggle(); !ok {
				err = h.fail(call, m.device.noRoom(m.end, used))
			}
		}
		if err != nil {
			for _, m := range slices.Backward(entered) {
				m.toggle()
			}
			return err
		}
		entered = append(entered, m)
	}
	return nil
}

// toggle allocates a graph's memory if it is gone, and otherwise frees it.
func (m *memory) toggle() (used int64, ok bool) {
	if !m.gone {
		m.gone = true
		m.run.release(m.block.ID)
		return m.device.reserve(m.kind, -m.end)
	}
	used, ok = m.device.reserve(m.kind, m.end)
	if ok {
		m.gone = false
		m.run.acquire(m.block.ID, "buffer", m.block.Info)
	}
	return used, ok
}
