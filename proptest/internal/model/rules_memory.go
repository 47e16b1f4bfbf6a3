package model

import "github.com/streamsim/streamsim/sim/litmus"

func (m *model) buffer(st litmus.Buffer) []call {
	n := m.declare("data ", st.Name, st)
	n.cells = m.newCells(max(st.Len, 1))
	if st.Stream == "" {
		return m.create(n, notStream)
	}
	id := m.item(node{allocates: n.cells}) // A38
	allocate := m.on(st.Stream, func(s *state, t *thread, stream *object) {
		m.outsideCapture(s)
		s.objects[n.slot].device = stream.device
		m.enqueue(s, t, stream, id, set{})
	})
	// Another thread may see the item before the call has returned the address.
	return append(allocate, do(func(s *state, _ *thread) {
		if s.issued.has(id) {
			s.objects[n.slot].status = live
		}
	})...)
}

func (m *model) free(st litmus.Free) []call {
	n := m.use("data ", st.Buffer)
	buffer, _ := n.declared.(litmus.Buffer)
	if n.loan != nil {
		return m.misuse()
	}
	release := func(s *state) bool { // A35
		m.outsideCapture(s)
		if m.reject(s.objects[n.slot].status != live) {
			return false
		}
		s.objects[n.slot].status = gone
		return true
	}
	if st.Stream == "" { // A37, A39
		maySync := buffer.Memory != litmus.Pageable && buffer.Stream == ""
		id := m.node(node{frees: n.cells, lazily: maySync && !m.file.Options.Strict})
		return mayBlock(do(func(s *state, t *thread) {
			if !release(s) {
				return
			}
			m.perform(s, t, id)
			for device := range m.devices() {
				// Every device can use pinned and managed memory.
				if maySync && (buffer.Memory != litmus.DeviceMemory || device == int(s.objects[n.slot].device)) {
					t.mayWaitFor = t.mayWaitFor.union(m.workOn(s, device))
				}
			}
		}))
	}
	if buffer.Memory != litmus.DeviceMemory {
		m.unsupported("a stream-ordered free of memory that is not the device's")
	}
	id := m.item(node{frees: n.cells})
	return m.on(st.Stream, func(s *state, t *thread, stream *object) {
		if release(s) {
			m.enqueue(s, t, stream, id, set{})
		}
	})
}

func onHost(p place) bool { return p.memory == litmus.Pinned || p.memory == litmus.Pageable }

func move(to, from cells) func(*state) { return func(s *state) { copy(s.at(to), s.at(from)) } }

func (m *model) copy(st litmus.Copy) []call {
	to, from := m.place(st.To), m.place(st.From)
	if to.cells&from.cells != 0 { // A32
		return m.misuse()
	}
	synchronous, driver := st.Stream == "", !m.file.Options.Strict
	// Drivers finish a synchronous copy of managed memory before they return.
	managed := synchronous && driver && (to.memory == litmus.Managed || from.memory == litmus.Managed)
	if !managed && from.memory == litmus.Pageable && !onHost(to) && (synchronous || driver) {
		return m.stagedUpload(st, to, from)
	}
	hostWaits := managed || onHost(to) && onHost(from) || // A26
		synchronous && (onHost(to) || onHost(from)) || // A23 to A25
		driver && to.memory == litmus.Pageable // A29
	id := m.item(node{reads: from.cells, writes: to.cells, run: move(to.cells, from.cells)})
	pageable := to.memory == litmus.Pageable || from.memory == litmus.Pageable
	calls := m.on(st.Stream, func(s *state, t *thread, stream *object) {
		if m.missing(s, to, from) {
			return
		}
		if pageable || hostWaits {
			m.outsideCapture(s)
		}
		m.enqueue(s, t, stream, id, set{})
		if hostWaits {
			t.after = t.after.union(only(id))
		} else if pageable { // A28, A29
			t.mayWaitFor = only(id)
		}
	})
	if pageable {
		return mayBlock(calls)
	}
	return calls
}

// stagedUpload has the caller read the source, and the stream write the target (A22, A28).
func (m *model) stagedUpload(st litmus.Copy, to, from place) (calls []call) {
	staging := m.newCells(from.cells.len())
	read := m.node(node{reads: from.cells, run: move(staging, from.cells)})
	write := m.item(node{writes: to.cells, run: move(to.cells, staging)})
	if st.Stream == "" {
		calls = m.sync(litmus.Default)
	}
	return mayBlock(append(calls, m.on(st.Stream, func(s *state, t *thread, stream *object) {
		m.outsideCapture(s)
		if !m.missing(s, to, from) {
			m.perform(s, t, read)
			m.enqueue(s, t, stream, write, set{})
			if st.Stream != "" {
				t.mayWaitFor = only(write)
			}
		}
	})...))
}
