package model

import (
	"slices"

	"github.com/streamsim/streamsim/sim/litmus"
)

// The caching allocator (C16 to C24), with the exact sizes of a litmus file.
//
// Each alloc statement has cells of its own, by which its lifetime is judged.
// When it takes a released block, its accesses go to that block's cells.

// A loan is what the text says of one alloc statement.
type loan struct {
	*name
	pinned bool
	notes  []note
}

// A note is a record_stream statement. Its object is live once it has run, and links to the stream.
type note struct {
	slot  int
	event int // the record that a release enqueues for it (C20)
}

// alloc takes the oldest released block that suits, or else a new one.
func (m *model) alloc(in scope, st litmus.Alloc) []call {
	n := m.declare("data ", st.Name, litmus.Buffer{Name: st.Name, Memory: memoryOf(st)})
	n.cells = m.newCells(max(st.Len, 1))
	n.loan = &loan{name: n, pinned: st.Stream == ""}
	m.loans = append(m.loans, n.loan)
	m.outsideCallback(in)
	find := m.handle(st.Stream)
	candidates := func(s *state, t *thread) []*loan {
		if stream := find(s, t); stream != nil {
			return m.cached(s, n.loan, stream)
		}
		return nil
	}
	return []call{{
		choices: func(s *state, t *thread) int {
			if m.anyBlock {
				return len(candidates(s, t)) + 1
			}
			return 1
		},
		choose: func(s *state, t *thread, choice int) {
			m.outsideCapture(s)
			stream := find(s, t)
			if stream == nil {
				return
			}
			blocks := candidates(s, t)
			s.objects[n.slot] = object{status: live, device: stream.device, link: m.slotOf(s, stream), age: s.tick()}
			if choice < len(blocks) {
				m.takeOver(s, t, n.loan, blocks[choice])
			}
		},
	}}
}

func memoryOf(st litmus.Alloc) litmus.Memory {
	if st.Stream == "" {
		return litmus.Pinned
	}
	return litmus.DeviceMemory
}

// cached returns the last holders of the blocks that a request could get, the oldest block first.
// A block is reused only for its own stream (C16), and once its events have completed (C20).
func (m *model) cached(s *state, request *loan, stream *object) (holders []*loan) {
	for _, holder := range m.loans {
		o := &s.objects[holder.slot]
		suits := holder.pinned == request.pinned && holder.cells.len() == request.cells.len() &&
			(request.pinned || o.link == m.slotOf(s, stream))
		if o.status == released && suits && s.done(o.after) {
			holders = append(holders, holder)
		}
	}
	slices.SortFunc(holders, func(a, b *loan) int { return int(s.objects[a.slot].age - s.objects[b.slot].age) })
	return holders
}

// takeOver gives a block to its next holder, whose thread then follows the release and its events.
func (m *model) takeOver(s *state, t *thread, next, last *loan) {
	old := &s.objects[last.slot]
	old.status, t.after = gone, t.after.union(old.after)
	s.objects[next.slot].age = old.age
	s.redirect(next.cells, s.physical(last.cells))
}

// recordStream only notes the stream, and ignores the owner (C19).
func (m *model) recordStream(in scope, st litmus.RecordStream) []call {
	m.outsideCallback(in)
	n := m.use("data ", st.Buffer)
	if n.loan == nil {
		return m.misuse()
	}
	noted := note{slot: m.newObject(), event: m.item(node{})}
	n.loan.notes = append(n.loan.notes, noted)
	return m.on(st.Stream, func(s *state, _ *thread, stream *object) {
		m.outsideCapture(s)
		block, slot := &s.objects[n.slot], m.slotOf(s, stream)
		if !m.reject(block.status != live) && (n.loan.pinned || slot != block.link) {
			s.objects[noted.slot] = object{status: live, link: slot}
		}
	})
}

// release waits for nothing (C18). Work that is already enqueued may go on using the block.
func (m *model) release(in scope, st litmus.Release) []call {
	m.outsideCallback(in)
	n := m.use("data ", st.Buffer)
	if n.loan == nil {
		return m.misuse()
	}
	id := m.node(node{frees: n.cells, lazily: true})
	return do(func(s *state, t *thread) {
		m.outsideCapture(s)
		block := &s.objects[n.slot]
		if m.reject(block.status != live) {
			return
		}
		m.perform(s, t, id)
		block.status, block.after = released, only(id)
		for _, noted := range n.loan.notes {
			if s.objects[noted.slot].status != live {
				continue
			}
			stream := &s.objects[s.objects[noted.slot].link]
			if stream.status != live {
				m.unsupported("the release of a block whose recorded stream is destroyed")
			}
			m.enqueue(s, t, stream, noted.event, set{})
			block.after = block.after.union(only(noted.event))
		}
	})
}

func (m *model) outsideCallback(in scope) {
	if in.callback != 0 {
		m.unsupported("a caching allocator in a callback")
	}
}

func (m *model) slotOf(s *state, o *object) int16 {
	slot := 0
	for &s.objects[slot] != o {
		slot++
	}
	return int16(slot)
}

// tick returns a number that is larger at each call.
func (s *state) tick() int16 {
	s.ticks++
	return int16(s.ticks)
}
