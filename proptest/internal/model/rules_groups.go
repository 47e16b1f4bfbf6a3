package model

import "github.com/streamsim/streamsim/sim/litmus"

// allReduce has each rank arrive, read its data once all have arrived, and write
// it after a meeting of the ranks' k-th calls (A51, A52).
func (m *model) allReduce(st litmus.AllReduce) []call {
	comm, data := m.use("comm ", st.Comm), m.place(st.Place)
	declared, _ := comm.declared.(litmus.Comm)
	arrive := m.item(node{})
	read := m.node(node{call: m.nodes[arrive].call, reads: data.cells})
	leave := m.node(node{call: m.nodes[arrive].call, writes: data.cells})
	m.nodes[read].ready = func(s *state) bool {
		for _, meeting := range comm.nodes {
			if reads := s.before[meeting]; !s.ran.has(meeting) && reads.has(read) {
				return reads.len() == declared.Ranks && s.done(s.reaching(reads).minus(reads))
			}
		}
		return false
	}

	// There cannot be more meetings than calls, so each call provides one.
	id := m.node(node{})
	comm.nodes = append(comm.nodes, id)
	m.nodes[id].ready = func(s *state) bool { return s.before[id].len() == declared.Ranks }
	m.nodes[id].run = func(s *state) {
		var sum [maxCells]int64
		for rank := range s.before[id].all() {
			for i, value := range s.at(m.nodes[rank].reads) {
				sum[i] += value
			}
		}
		for rank := range s.before[id].all() {
			copy(s.at(m.nodes[rank].reads), sum[:])
		}
	}
	return m.on(st.Stream, func(s *state, t *thread, stream *object) {
		m.outsideCapture(s)
		if m.missing(s, data) || m.reject(s.objects[comm.slot].status != live || int(stream.device) >= declared.Ranks) {
			return
		}
		if data.memory != litmus.DeviceMemory || s.objects[data.slot].device != stream.device {
			m.unsupported("a collective on memory that is not its rank's")
		}
		calls := &s.objects[comm.slot].calls[stream.device]
		meeting := comm.nodes[*calls]
		for other := range s.before[meeting].all() {
			if m.reject(m.nodes[other].reads.len() != data.cells.len()) {
				return
			}
		}
		*calls++
		m.enqueue(s, t, stream, arrive, set{})
		stream.after = s.add(leave, s.add(meeting, s.add(read, only(arrive))))
	})
}

// capture collects the nodes of its block into a graph (A43, A44).
func (m *model) capture(in scope, st litmus.Capture) []call {
	graph, first := m.declare("graph ", st.Graph, st), len(m.nodes)
	body := m.block(in, st.Body)
	last := len(m.nodes)
	for id := first; id < last; id++ {
		graph.nodes = append(graph.nodes, id)
	}
	find := m.handle(st.Stream)
	begin := do(func(s *state, t *thread) {
		m.outsideCapture(s)
		if stream := find(s, t); stream == nil || stream.kind == legacy {
			m.unsupported("a capture that cannot begin")
		} else {
			s.objects[graph.slot].status, stream.graph, stream.captured = capturing, int16(graph.slot), set{}
		}
	})
	end := m.on(st.Stream, func(s *state, _ *thread, stream *object) {
		g := &s.objects[graph.slot]
		for id := range g.captured.all() {
			if !s.reaching(stream.captured).has(id) || id < first || id >= last {
				m.unsupported("a capture with work that is unjoined, or another thread's")
			}
		}
		g.status = live
		for i := range s.objects[:m.objects] {
			if o := &s.objects[i]; o.kind != notStream {
				o.graph, o.captured = 0, set{}
			}
		}
	})
	return append(append(begin, body...), end...)
}

// replay is a copy of the graph between two items, after its earlier launches (A50).
func (m *model) replay(st litmus.Replay) []call {
	graph := m.use("graph ", st.Graph)
	begin, end := m.item(node{}), m.node(node{})
	copies := map[int]int{}
	for _, id := range graph.nodes {
		if n := m.nodes[id]; n.reads|n.writes != 0 {
			n.call = m.nodes[begin].call
			copies[id] = m.node(n)
		}
	}
	return m.on(st.Stream, func(s *state, t *thread, stream *object) {
		g := &s.objects[graph.slot]
		m.outsideCapture(s)
		if m.reject(g.status != live) {
			return
		}
		m.enqueue(s, t, stream, begin, g.after)
		s.add(end, only(begin))
		for id := range g.captured.all() {
			if copies[id] == 0 {
				continue
			}
			s.add(end, s.add(copies[id], only(begin)))
			for earlier := range s.before[id].all() {
				if copies[earlier] != 0 {
					s.add(copies[id], only(copies[earlier]))
				}
			}
		}
		stream.after, g.after = only(end), only(end)
	})
}
