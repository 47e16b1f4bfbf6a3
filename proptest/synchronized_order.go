package proptest

import (
	"math/big"
	"slices"

	"github.com/streamsim/streamsim/sim/litmus"
)

// A ledger knows exactly what is ordered before what in the program so far.
// Knowing too much would leave out a wait; too little, call a spare one necessary.
type ledger struct {
	uses    []use
	marks   []*mark
	streams []*stream
	legacy  *stream
	implied past // what the next piece of work follows by its nature
}

// A past is a set of operations. It never changes.
type past struct{ bits big.Int }

func (p past) has(operation int) bool { return p.bits.Bit(operation) != 0 }

func (p past) with(operation int) (sum past) {
	sum.bits.SetBit(&p.bits, operation, 1)
	return sum
}

func (p past) union(q past) (sum past) {
	sum.bits.Or(&p.bits, &q.bits)
	return sum
}

// A host is a thread, with streams that no other thread uses.
type host struct {
	*author
	past    past
	streams []*stream
}

// A stream is a slot, with the thread that uses it and what its work follows.
type stream struct {
	*streamSlot
	host      *host
	past      past // of the end of its latest work
	destroyed bool
}

// A mark is an event, as it was last recorded.
type mark struct {
	name     string
	stream   *stream
	past     past
	reserved bool // it must not be recorded again
}

type access struct {
	*buffer
	lo, n int
	write bool
}

func (a access) place() litmus.Place { return a.part(a.lo, a.n) }
func (a access) values() []int64     { return a.buffer.values[a.lo : a.lo+a.n] }

func (a access) conflicts(b access) bool {
	return a.buffer == b.buffer && (a.write || b.write) && a.lo < b.lo+b.n && b.lo < a.lo+a.n
}

// A use is an access by an earlier operation.
type use struct {
	access
	operation int
	host      *host
	stream    *stream // nil for the host's own
}

func (g *synchronized) newStream(h *host, slot *streamSlot) *stream {
	g.streams = append(g.streams, &stream{streamSlot: slot, host: h})
	return g.streams[len(g.streams)-1]
}

// ahead returns what new work on s follows, leaving its thread aside (A1, A3).
func (g *synchronized) ahead(s *stream) past {
	p := s.past
	for _, other := range g.streams {
		if other.device == s.device && (s == g.legacy && other.blocking || s.blocking && other == g.legacy) {
			p = p.union(other.past)
		}
	}
	return p
}

func (g *synchronized) start(s *stream) past { return g.ahead(s).union(s.host.past) }

func (g *synchronized) note(h *host, s *stream, accesses []access) (operation int) {
	operation = g.count("operations")
	for _, a := range accesses {
		g.uses = append(g.uses, use{a, operation, h, s})
	}
	return operation
}

func (g *synchronized) enqueue(s *stream, accesses []access) {
	s.past = g.start(s).union(g.implied).with(g.note(s.host, s, accesses))
}

// record records an event on s. Where it can, it often takes one that has been recorded before.
func (g *synchronized) record(s *stream) *mark {
	i := slices.IndexFunc(g.marks, func(m *mark) bool {
		return !m.reserved && m.stream.host == s.host && m.stream.device == s.device
	})
	if g.maybe(0, 3) || i < 0 {
		i, g.marks = len(g.marks), append(g.marks, &mark{name: g.newEvent(s.device)})
	}
	m := g.marks[i]
	s.host.emit(litmus.Record{Event: m.name, Stream: s.name})
	s.past = g.start(s)
	m.stream, m.past = s, s.past
	return m
}

func (g *synchronized) wait(s *stream, m *mark, tag litmus.Pos) {
	s.host.emit(litmus.Wait{Pos: tag, Event: m.name, Stream: s.name})
	s.past = g.start(s).union(m.past)
}

// A remedy is a statement that orders an earlier use, and all of gains with it.
type remedy struct {
	gains past
	write func(tag litmus.Pos)
}

// order adds the waits that some accesses need. With counted set, it tags those
// without which there is a race.
func (g *synchronized) order(accesses []access, counted bool, known func() past, remedyFor func(use) remedy) {
	var needs []use
	var remedies []remedy
	covered := func(u use, except int) bool {
		p := known()
		for i, r := range remedies {
			if i != except {
				p = p.union(r.gains)
			}
		}
		return p.has(u.operation)
	}
	for _, u := range slices.Backward(g.uses) {
		if slices.ContainsFunc(accesses, u.conflicts) && !covered(u, -1) {
			needs, remedies = append(needs, u), append(remedies, remedyFor(u))
		}
	}
	tags := make([]litmus.Pos, len(remedies))
	for i, u := range needs {
		if counted && !covered(u, i) {
			g.necessary++
			tags[i].Line = g.necessary
		}
	}
	for i, r := range remedies {
		r.write(tags[i])
	}
}

// markFor returns an event that covers u and that h may use. No record replaces
// it before release is called, or ever if it is another thread's.
func (g *synchronized) markFor(h *host, u use) (m *mark, release func()) {
	i := slices.IndexFunc(g.marks, func(m *mark) bool { return m.stream == u.stream && m.past.has(u.operation) })
	if i >= 0 {
		m = g.marks[i]
	} else {
		m = g.record(u.stream)
	}
	stays := m.reserved || u.host != h
	m.reserved = true
	if u.host != h {
		g.handOver(h, u.host).write(litmus.Pos{})
	}
	return m, func() { m.reserved = stays }
}

// handOver orders h after all that another thread has done so far.
func (g *synchronized) handOver(h, from *host) remedy {
	flag, gains := g.fresh("f"), from.past
	from.emit(litmus.Signal{Flag: flag})
	return remedy{gains, func(tag litmus.Pos) {
		h.emit(litmus.Await{Pos: tag, Flag: flag})
		h.past = h.past.union(gains)
	}}
}

func (g *synchronized) orderStream(s *stream, accesses []access, counted bool) {
	g.order(accesses, counted, func() past { return g.start(s).union(g.implied) }, func(u use) remedy {
		if u.stream == nil {
			return g.handOver(s.host, u.host)
		}
		m, release := g.markFor(s.host, u)
		return remedy{m.past, func(tag litmus.Pos) {
			g.wait(s, m, tag)
			release()
		}}
	})
}

func (g *synchronized) orderHost(h *host, accesses []access, counted bool) {
	g.order(accesses, counted, func() past { return h.past }, func(u use) remedy {
		if u.stream == nil {
			return g.handOver(h, u.host)
		}
		target, gains, release := u.stream.name, g.ahead(u.stream), func() {}
		how := g.pick(4)
		if how == 3 && len(g.hosts) == 1 && u.stream.device == 0 { // A8
			target = ""
			for _, s := range g.streams {
				if s.device == 0 {
					gains = gains.union(s.past)
				}
			}
		} else if how != 0 || u.host != h || u.stream.destroyed {
			var m *mark
			m, release = g.markFor(h, u)
			target, gains = m.name, m.past
		}
		wait := g.hostWait(target)
		return remedy{gains, func(tag litmus.Pos) {
			release()
			h.emit(wait(tag)...)
			h.past = h.past.union(gains)
		}}
	})
}

// hostWait draws a way for a thread to wait for a target. The statement that it cannot do without gets the tag.
func (g *synchronized) hostWait(target string) func(tag litmus.Pos) litmus.Block {
	asks, polls := g.maybe(Queries, 2), g.maybe(Polling, 2)
	if target == "" || !asks && !polls {
		return func(tag litmus.Pos) litmus.Block { return litmus.Block{litmus.Sync{Pos: tag, Target: target}} }
	}
	register := g.fresh("q")
	attempt := litmus.Block{litmus.Query{Register: register, Target: target}}
	if polls {
		if g.maybe(0, 3) {
			attempt = g.withLock(g.fresh("m"), attempt) // No other thread takes it, so it orders nothing.
		}
		attempt = litmus.Block{pollingLoop(register, generatedRounds, attempt...)}
	}
	return func(tag litmus.Pos) litmus.Block {
		return append(attempt, ifPending(register, litmus.Sync{Pos: tag, Target: target}))
	}
}
