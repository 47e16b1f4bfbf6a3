package model

import (
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/litmus"
)

// ahead returns what new work on a stream waits for: its last item (A1), and
// the other side of the default stream's barrier (A3).
func (m *model) ahead(s *state, stream *object) set {
	after := stream.after
	for _, other := range s.objects[:m.objects] {
		if other.device == stream.device && (stream.kind == legacy && other.kind == blocking || stream.kind == blocking && other.kind == legacy) {
			after = after.union(other.after)
		}
	}
	return after
}

// perform has the thread itself run a node, now.
func (m *model) perform(s *state, t *thread, id int) {
	t.after = s.add(id, t.after)
	m.run(s, &m.nodes[id])
}

// item makes the nodes of a piece of stream work, and of the call that issues it.
func (m *model) item(n node) int {
	n.call = m.node(node{})
	return m.node(n)
}

// enqueue puts an item at the end of a stream, after the thread's past (A1) and after extra.
func (m *model) enqueue(s *state, t *thread, stream *object, id int, extra set) {
	if stream.graph != 0 { // A43
		s.before[id], stream.captured = s.reaching(stream.captured.union(extra)), only(id)
		graph := &s.objects[stream.graph]
		graph.captured = graph.captured.union(only(id))
		return
	}
	if stream.kind == legacy {
		m.outsideCapture(s)
	}
	m.perform(s, t, m.nodes[id].call)
	stream.after = s.add(id, m.ahead(s, stream).union(t.after).union(extra))
}

// outsideCapture gives up on a call that a capture may forbid (A46 to A49).
func (m *model) outsideCapture(s *state) {
	for _, o := range s.objects[:m.objects] {
		if o.status == capturing {
			m.unsupported("a call that may be illegal during a capture")
		}
	}
}

func do(run func(*state, *thread)) []call { return []call{{run: run}} }

// mayBlock adds the return of a call that sets [thread.mayWaitFor], so that there is a move to hold back.
func mayBlock(calls []call) []call { return append(calls, do(func(*state, *thread) {})...) }

func (m *model) misuse() []call { return do(func(*state, *thread) { m.reject(true) }) }

// statement returns the calls of what the host does by itself.
func (m *model) statement(in scope, st litmus.Statement) []call {
	switch st := st.(type) {
	case litmus.Read:
		register, from := m.register(st.Register), m.place(st.From)
		read := node{reads: from.cells, run: func(s *state) { copy(s.at(register), s.at(from.cells)) }}
		return m.access(in, kernel{read, []place{from}, func(*state) {}})
	case litmus.Write:
		return m.access(in, m.kernel(litmus.Assign{To: st.To, Value: st.Value}))
	case litmus.Assert:
		holds := m.condition(st.Cond)
		return do(func(s *state, _ *thread) {
			if !holds(s) {
				m.kinds[trace.Assert] = true
			}
		})
	case litmus.Thread:
		n := m.declare("thread ", st.Name, st)
		n.thread = m.newThread(0, st.Body)
		return do(func(s *state, t *thread) { s.threads[n.thread] = thread{after: t.after, started: 1} })
	case litmus.Join:
		id := m.use("thread ", st.Thread).thread
		return []call{{
			ready: func(s *state) bool { return s.threads[id].started == 0 || m.ended(s, id) },
			run: func(s *state, t *thread) {
				m.reject(s.threads[id].started == 0)
				t.after = t.after.union(s.threads[id].after)
			},
		}}
	case litmus.Signal:
		slot := m.lookup("flag ", st.Flag).slot
		return do(func(s *state, t *thread) {
			if flag := &s.objects[slot]; flag.status != live {
				flag.status, flag.after = live, t.after
			}
		})
	case litmus.Await:
		slot := m.lookup("flag ", st.Flag).slot
		return []call{{
			ready: func(s *state) bool { return s.objects[slot].status == live },
			run:   func(s *state, t *thread) { t.after = t.after.union(s.objects[slot].after) },
		}}
	case litmus.Lock:
		slot := m.lookup("mutex ", st.Mutex).slot
		return []call{{
			ready: func(s *state) bool { return s.objects[slot].status != live },
			run: func(s *state, t *thread) {
				s.objects[slot].status, t.after = live, t.after.union(s.objects[slot].after)
			},
		}}
	case litmus.Unlock:
		slot := m.lookup("mutex ", st.Mutex).slot
		return do(func(s *state, t *thread) {
			if mutex := &s.objects[slot]; !m.reject(mutex.status != live) {
				mutex.status, mutex.after = gone, mutex.after.union(t.after)
			}
		})
	}
	if capture, ok := st.(litmus.Capture); ok && in.callback != 0 { // the block runs, uncaptured
		return append(m.misuse(), m.block(in, capture.Body)...)
	}
	calls := m.runtimeCall(in, st)
	if in.callback != 0 { // A21
		return m.misuse()
	}
	return calls
}

func (m *model) access(in scope, k kernel) []call {
	if k.touches(litmus.DeviceMemory) {
		return m.misuse()
	}
	k.call = in.callback
	id := m.node(k.node)
	return do(func(s *state, t *thread) {
		if !m.missing(s, k.places...) {
			k.freeze(s)
			m.perform(s, t, id)
		}
	})
}

// on returns a call that needs a live stream or event.
func (m *model) on(text string, run func(s *state, t *thread, o *object)) []call {
	find := m.handle(text)
	return do(func(s *state, t *thread) {
		if o := find(s, t); o != nil {
			run(s, t, o)
		}
	})
}

// create returns a call that makes an object on the current device (A11).
func (m *model) create(n *name, kind streamKind) []call {
	return do(func(s *state, t *thread) {
		m.outsideCapture(s)
		s.objects[n.slot] = object{status: live, device: int16(t.device), kind: kind}
	})
}

func (m *model) runtimeCall(in scope, st litmus.Statement) []call {
	switch st := st.(type) {
	case litmus.Device:
		return do(func(_ *state, t *thread) {
			if !m.reject(st.Index >= m.devices()) {
				t.device = int64(st.Index)
			}
		})
	case litmus.Stream:
		if st.Blocking {
			return m.create(m.declare("handle ", st.Name, st), blocking)
		}
		return m.create(m.declare("handle ", st.Name, st), nonBlocking)
	case litmus.Event:
		return m.create(m.declare("handle ", st.Name, st), notStream)
	case litmus.Destroy: // A10, A17
		return m.on(st.Target, func(s *state, _ *thread, o *object) {
			m.outsideCapture(s)
			if !m.reject(o.kind == legacy) {
				o.status = gone
			}
		})
	case litmus.Launch:
		k := m.kernel(st.Assigns...)
		if k.touches(litmus.Pageable) {
			return m.misuse()
		}
		id := m.item(k.node)
		return m.on(st.Stream, func(s *state, t *thread, stream *object) {
			if !m.missing(s, k.places...) {
				k.freeze(s)
				m.enqueue(s, t, stream, id, set{})
			}
		})
	case litmus.Record:
		return m.record(st)
	case litmus.Wait:
		return m.wait(st)
	case litmus.Sync:
		return m.sync(st.Target)
	case litmus.Query: // A9
		register := m.register(st.Register)
		return m.on(st.Target, func(s *state, t *thread, o *object) {
			s.at(register)[0] = 0
			if work := m.covered(s, o); s.done(work) {
				s.at(register)[0], t.after = 1, t.after.union(work)
			}
		})
	case litmus.Callback:
		return m.callback(st)
	case litmus.Buffer:
		return m.buffer(st)
	case litmus.Free:
		return m.free(st)
	case litmus.Alloc:
		return m.alloc(in, st)
	case litmus.RecordStream:
		return m.recordStream(in, st)
	case litmus.Release:
		return m.release(in, st)
	case litmus.Copy:
		return m.copy(st)
	case litmus.Comm:
		if st.Ranks > m.devices() {
			m.unsupported("more ranks than devices")
		}
		return m.create(m.declare("comm ", st.Name, st), notStream)
	case litmus.AllReduce:
		return m.allReduce(st)
	case litmus.Capture:
		return m.capture(in, st)
	case litmus.Replay:
		return m.replay(st)
	}
	m.unsupported("%v", st)
	return nil
}

// record replaces the event's snapshot (A13), on its own device only (A18).
func (m *model) record(st litmus.Record) []call {
	find, id := m.handle(st.Event), m.item(node{})
	return m.on(st.Stream, func(s *state, t *thread, stream *object) {
		if event := find(s, t); event != nil && !m.reject(event.device != stream.device) {
			m.enqueue(s, t, stream, id, set{})
			event.after, event.graph = only(id), stream.graph
		}
	})
}

// wait takes the snapshot of the moment (A14, A15), if there is one (A16).
func (m *model) wait(st litmus.Wait) []call {
	find, id := m.handle(st.Event), m.item(node{})
	return m.on(st.Stream, func(s *state, t *thread, stream *object) {
		if stream.kind == legacy {
			m.outsideCapture(s)
		}
		event := find(s, t)
		if event == nil || event.after == (set{}) {
			return
		}
		if stream.graph == 0 && stream.kind != legacy && s.objects[event.graph].status == capturing { // A44
			stream.graph, stream.captured = event.graph, set{}
		}
		if stream.graph != event.graph {
			m.unsupported("a wait across the edge of a capture")
		}
		m.enqueue(s, t, stream, id, event.after)
	})
}

// covered returns the work that a sync or query of a stream or event is about (A7, A14).
func (m *model) covered(s *state, o *object) set {
	m.outsideCapture(s)
	if o.graph != 0 {
		m.unsupported("a sync or query of a captured event")
	}
	return m.ahead(s, o)
}

func (m *model) sync(target string) []call {
	if target != "" {
		return m.on(target, func(s *state, t *thread, o *object) { t.after = t.after.union(m.covered(s, o)) })
	}
	return do(func(s *state, t *thread) { // A8
		m.outsideCapture(s)
		t.after = t.after.union(m.workOn(s, int(t.device)))
	})
}

// workOn returns the last item of each stream of a device.
func (m *model) workOn(s *state, device int) (work set) {
	for _, o := range s.objects[:m.objects] {
		if o.kind != notStream && int(o.device) == device {
			work = work.union(o.after)
		}
	}
	return work
}

// callback is two items, with a thread between them (A20).
func (m *model) callback(st litmus.Callback) []call {
	begin := m.item(node{})
	id := m.newThread(m.nodes[begin].call, st.Body)
	m.nodes[begin].run = func(s *state) { s.threads[id] = thread{after: only(begin), started: 1} }
	end := m.node(node{ready: func(s *state) bool { return m.ended(s, id) }})
	m.nodes[end].run = func(s *state) { s.add(end, s.threads[id].after) }
	return m.on(st.Stream, func(s *state, t *thread, stream *object) {
		m.outsideCapture(s)
		m.enqueue(s, t, stream, begin, set{})
		stream.after = s.add(end, only(begin))
	})
}
