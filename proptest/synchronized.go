package proptest

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/litmus"
)

// Synchronized generates programs that are correct by construction, and say
// `expect ok`. Each is a serial computation, spread over streams and threads,
// with a wait added wherever two operations would otherwise race. It asserts
// the serial computation's results.
//
// Events, Syncs and HostAccess are always in the vocabulary. Locks, Control,
// Misuse, AllowRace, Stalls, Faults and Audits never are.
func Synchronized(shape Shape) *rapid.Generator[*litmus.File] {
	shape = shape.withDefaults()
	return rapid.Custom(func(t *rapid.T) *litmus.File {
		f := synchronize(t, shape).file()
		f.Expect = []litmus.Expectation{litmus.ExpectOK{}}
		return numbered(f)
	})
}

// MissingWait generates the programs of [Synchronized] less one wait, sync or
// await that nothing else makes up for. They say `expect race`.
func MissingWait(shape Shape) *rapid.Generator[*litmus.File] {
	shape = shape.withDefaults()
	return rapid.Custom(func(t *rapid.T) *litmus.File {
		g := synchronize(t, shape)
		for g.necessary == 0 {
			g.launch(g.hosts[0], g.stream(g.hosts[0]))
			g.readBack()
		}
		f, missing := g.file(), 1+g.evenly(g.necessary)
		comment := ""
		f = f.Rewrite(func(st litmus.Statement) litmus.Block {
			if st.Position().Line != missing {
				return litmus.Block{st}
			}
			comment = "Removed: " + st.String()
			return nil
		})
		f.Comment, f.Expect = comment, []litmus.Expectation{litmus.ExpectFinding{Kind: trace.Race}}
		return numbered(f)
	})
}

// mainOnly are the features whose order depends on how threads interleave.
const mainOnly = DefaultStream | Destroys | Frees | StreamOrdered | Allocators | Graphs | Collectives

type synchronized struct {
	*draft
	ledger
	hosts   []*host // the main one first
	buffers []*buffer
	graphs  []*graph
	comm    string
	// necessary counts the waits that a race depends on. Each carries its number as its line.
	necessary int
}

// A buffer is a slot, with the contents that the serial computation gives it.
type buffer struct {
	*bufferSlot
	values []int64
	owner  *stream // of a cached device block
}

// A task is what one piece of work touches, and what it computes.
type task struct {
	accesses []access
	compute  func()
}

type graph struct {
	name string
	task
	launched past
}

func synchronize(t *rapid.T, shape Shape) *synchronized {
	shape.Vocabulary &^= Events | Syncs | HostAccess | Locks | Control | Misuse | AllowRace | Stalls | Faults | Audits
	g := &synchronized{draft: newDraft(t, shape)}
	if g.has(Threads) {
		g.kept &^= mainOnly
	}
	for i := range 1 + when(g.has(Threads), shape.Threads) {
		h := &host{}
		if i == 0 {
			h.author = g.main
		} else {
			h.author = g.newThread()
		}
		for _, slot := range g.streamSlots() {
			h.streams = append(h.streams, g.newStream(h, slot))
		}
		g.hosts = append(g.hosts, h)
	}
	if main := g.hosts[0]; g.has(DefaultStream) {
		g.legacy = g.newStream(main, &streamSlot{name: litmus.Default})
		main.streams = append(main.streams, g.legacy)
	}
	for _, slot := range g.bufferSlots() {
		g.buffers = append(g.buffers, &buffer{bufferSlot: slot})
	}
	g.several(shape.Size, func() { g.operation(choose(g.draft, g.hosts...)) })
	g.readBack()
	return g
}

func (g *synchronized) operation(h *host) {
	g.move([]move{
		{0, 6, func() { g.launch(h, g.stream(h)) }},
		{0, 1, func() { g.record(g.stream(h)) }},
		{0, 1, func() { g.read(h, g.part(g.buffer(h, forHosts), 1)) }},
		{0, 1, func() { g.write(h) }},
		{Copies, 4, func() { g.copy(h) }},
		{Callbacks, 2, func() { g.callback(h) }},
		{Destroys, 1, func() { g.destroy(h) }},
		{Frees, 1, func() { g.retire(h, plain) }},
		{StreamOrdered, 2, func() { g.retire(h, ordered) }},
		{Allocators, 3, func() { g.retire(h, cached) }},
		{Graphs, 1, func() { g.replay(h, g.capture(h)) }},
		{Graphs, when(len(g.graphs) > 0, 2), func() { g.replay(h, choose(g.draft, g.graphs...)) }},
		{Collectives, 2, func() { g.allReduce(h) }},
	})
}

func (g *synchronized) stream(h *host) *stream {
	s := choose(g.draft, h.streams...)
	g.streamName(s.streamSlot)
	return s
}

func (g *synchronized) buffer(h *host, suits func(*bufferSlot) bool) *buffer {
	return g.use(h, pickSlot(g.draft, g.buffers, func(b *buffer) bool { return suits(b.bufferSlot) }))
}

// use allocates b if need be. A recycled block may hold anything, so it is written first.
func (g *synchronized) use(h *host, b *buffer) *buffer {
	if b.name != "" {
		return b
	}
	b.values, b.owner = make([]int64, b.length), nil
	g.allocate(b.bufferSlot, h.author, func() string {
		b.owner = g.stream(h)
		return b.owner.name
	})
	if b.origin != plain {
		a, work := g.assign(access{buffer: b, n: b.length}, nil)
		if b.owner != nil {
			g.onStream(b.owner, work, litmus.Launch{Assigns: []litmus.Assign{a}, Stream: b.owner.name})
		} else {
			g.onHost(h, work, litmus.Write{To: a.To, Value: a.Value})
		}
	}
	return b
}

func (g *synchronized) part(b *buffer, n int) access {
	return access{buffer: b, lo: g.pick(b.length - n + 1), n: n}
}

// assign writes to, from the other place if there is one.
func (g *synchronized) assign(to access, from *access) (litmus.Assign, task) {
	to.write = true
	c, target, source := g.constant(), to.values(), []int64{0}
	a, accesses := litmus.Assign{To: to.place(), Value: litmus.Int(c)}, []access{to}
	if from != nil {
		a.Value, accesses, source = mixing(from.place(), c), append(accesses, *from), from.values()
	}
	return a, task{accesses, func() {
		before := slices.Clone(source)
		for i := range target {
			target[i] = before[i%len(before)]*3 + c
		}
	}}
}

func (g *synchronized) assignment(h *host, suits func(*bufferSlot) bool) (litmus.Assign, task) {
	b := g.buffer(h, suits)
	to := g.part(b, b.length-g.pick(b.length))
	if g.pick(3) == 0 {
		return g.assign(to, nil)
	}
	b = g.buffer(h, suits)
	from := g.part(b, min(to.n, b.length))
	return g.assign(to, &from)
}

func (g *synchronized) onStream(s *stream, work task, st litmus.Statement) {
	g.orderStream(s, work.accesses, true)
	s.host.emit(st)
	g.enqueue(s, work.accesses)
	work.compute()
}

func (g *synchronized) onHost(h *host, work task, statements ...litmus.Statement) {
	g.orderHost(h, work.accesses, true)
	h.emit(statements...)
	h.past = h.past.with(g.note(h, nil, work.accesses))
	work.compute()
}

func (g *synchronized) launch(h *host, s *stream) {
	a, work := g.assignment(h, forKernels)
	g.onStream(s, work, litmus.Launch{Assigns: []litmus.Assign{a}, Stream: s.name})
}

func (g *synchronized) callback(h *host) {
	a, work := g.assignment(h, forHosts)
	s := g.stream(h)
	g.onStream(s, work, litmus.Callback{Stream: s.name, Body: litmus.Block{litmus.Write{To: a.To, Value: a.Value}}})
}

func (g *synchronized) write(h *host) {
	a, work := g.assignment(h, forHosts)
	g.onHost(h, work, litmus.Write{To: a.To, Value: a.Value})
}

func (g *synchronized) read(h *host, from access) {
	register := g.fresh("r")
	g.onHost(h, task{[]access{from}, func() {}}, litmus.Read{Register: register, From: from.place()},
		litmus.Assert{Cond: litmus.Cond{Register: register, Op: litmus.Equal, Value: from.values()[0]}})
}

func (g *synchronized) readBack() {
	main, landing := g.hosts[0], &buffer{bufferSlot: &bufferSlot{memory: litmus.Pinned, length: 1}}
	for _, b := range g.buffers {
		if b.name == "" || g.maybe(0, 4) {
			continue
		}
		from := g.part(b, 1)
		if !forHosts(b.bufferSlot) {
			to := access{buffer: g.use(main, landing), n: 1}
			g.transfer(g.stream(main), to, from, false)
			from = to
		}
		g.read(main, from)
	}
}

func (g *synchronized) copy(h *host) {
	to := g.buffer(h, anyBuffer)
	from := g.buffer(h, anyBuffer)
	if from == to {
		g.launch(h, g.stream(h))
		return
	}
	n, s := min(to.length, from.length), g.stream(h)
	g.transfer(s, g.part(to, n), g.part(from, n), s == g.legacy && g.maybe(0, 2))
}

// transfer copies by the table of A22 to A29.
func (g *synchronized) transfer(s *stream, to, from access, synchronous bool) {
	to.write = true
	h, st := s.host, litmus.Copy{To: to.place(), From: from.place(), Stream: s.name}
	if synchronous {
		st.Stream = ""
	}
	work := task{[]access{to, from}, func() { copy(to.values(), from.values()) }}
	toHost, fromHost, driver := inHostMemory(to.bufferSlot), inHostMemory(from.bufferSlot), !g.has(Strict)
	whole := synchronous && driver && (to.memory == litmus.Managed || from.memory == litmus.Managed)
	if !whole && from.memory == litmus.Pageable && !toHost && (synchronous || driver) {
		// Only the waits that come last are counted, since they may make up for the first.
		g.orderStream(s, []access{to}, false)
		g.orderHost(h, []access{from}, !synchronous)
		h.emit(st)
		if synchronous {
			h.past = h.past.union(g.ahead(s))
		}
		h.past = h.past.with(g.note(h, nil, []access{from}))
		g.enqueue(s, []access{to})
		work.compute()
		return
	}
	g.onStream(s, work, st)
	if whole || toHost && fromHost || synchronous && (toHost || fromHost) || driver && to.memory == litmus.Pageable {
		h.past = h.past.union(s.past)
	}
}

// destroy replaces a stream, after a record that later work can wait for.
func (g *synchronized) destroy(h *host) {
	s := g.stream(h)
	if s == g.legacy || slices.ContainsFunc(g.buffers, func(b *buffer) bool { return b.name != "" && b.owner == s }) {
		return
	}
	g.record(s).reserved = true
	h.emit(litmus.Destroy{Target: s.name})
	successor := *s.streamSlot
	successor.name, s.destroyed = "", true
	h.streams[slices.Index(h.streams, s)] = g.newStream(h, &successor)
}

// retire frees or releases a buffer, safely.
func (g *synchronized) retire(h *host, from origin) {
	suits := func(b *buffer) bool { return b.name != "" && b.origin == from }
	if !slices.ContainsFunc(g.buffers, suits) {
		g.launch(h, g.stream(h))
		return
	}
	b := pickSlot(g.draft, g.buffers, suits)
	all := []access{{buffer: b, n: b.length, write: true}}
	switch from {
	case plain:
		if g.has(Strict) || b.memory == litmus.Pageable { // A37
			g.orderHost(h, all, false)
		}
		h.emit(litmus.Free{Buffer: b.name})
	case ordered: // A39
		s := g.stream(h)
		g.orderStream(s, all, false)
		h.emit(litmus.Free{Buffer: b.name, Stream: s.name})
		g.enqueue(s, nil)
	case cached:
		g.release(h, b, all)
	}
	g.uses = slices.DeleteFunc(g.uses, func(u use) bool { return u.buffer == b })
	b.name, g.graphs = "", nil
}

// release tells the allocator of each other stream that has used b, or else waits for it (C18, C19).
func (g *synchronized) release(h *host, b *buffer, all []access) {
	var recorded []*stream
	for _, s := range h.streams {
		used := func(u use) bool { return u.buffer == b && u.stream == s }
		if s != b.owner && slices.ContainsFunc(g.uses, used) && g.pick(3) != 2 {
			h.emit(litmus.RecordStream{Buffer: b.name, Stream: s.name})
			g.uses, recorded = slices.DeleteFunc(g.uses, used), append(recorded, s)
		}
	}
	order := func() { g.orderHost(h, all, false) }
	if b.owner != nil {
		order = func() { g.orderStream(b.owner, all, false) }
	}
	// The wait need only come before the block's next use, and FSDP has it after the release.
	if g.maybe(0, 3) {
		defer order()
	} else {
		order()
	}
	h.emit(litmus.Release{Buffer: b.name})
	for _, s := range recorded { // their events are work too, and so pass through the barrier (C20)
		g.enqueue(s, nil)
	}
}

// capture makes a graph of a few kernels on two branches, which has its own waits.
func (g *synchronized) capture(h *host) *graph {
	outer, inner := g.ledger, &host{author: &author{}}
	g.ledger = ledger{}
	origin, side := g.newStream(inner, &streamSlot{}), g.newStream(inner, &streamSlot{})
	inner.streams = []*stream{origin, side}
	g.streamName(origin.streamSlot)
	g.streamName(side.streamSlot)
	g.wait(side, g.record(origin), litmus.Pos{})

	made := &graph{name: g.fresh("g")}
	var kernels []func()
	made.compute = func() {
		for _, kernel := range kernels {
			kernel()
		}
	}
	g.several(1+g.pick(3), func() {
		s := g.stream(inner)
		a, work := g.assignment(h, func(b *bufferSlot) bool { return forKernels(b) && b.origin == plain })
		made.accesses, kernels = append(made.accesses, work.accesses...), append(kernels, work.compute)
		g.onStream(s, task{work.accesses, func() {}}, litmus.Launch{Assigns: []litmus.Assign{a}, Stream: s.name})
	})
	g.wait(origin, g.record(side), litmus.Pos{})
	h.emit(litmus.Capture{Graph: made.name, Stream: origin.name, Body: inner.body})
	g.ledger, g.graphs = outer, append(g.graphs, made)
	return made
}

func (g *synchronized) replay(h *host, of *graph) {
	s := g.stream(h)
	g.implied = of.launched // A50
	g.onStream(s, of.task, litmus.Replay{Graph: of.name, Stream: s.name})
	of.launched, g.implied = s.past, past{}
}

// allReduce orders each rank's start before both ranks' ends, and no more (A52).
func (g *synchronized) allReduce(h *host) {
	if g.comm == "" {
		g.comm = g.fresh("c")
		g.declare(0, litmus.Comm{Name: g.comm, Ranks: 2})
	}
	var data [2][]access
	for rank := range data {
		data[rank] = []access{{buffer: g.use(h, g.buffers[len(g.buffers)-2+rank]), n: 1, write: true}}
		g.streamName(h.streams[rank].streamSlot)
		g.orderStream(h.streams[rank], data[rank], false)
	}
	g.implied = g.ahead(h.streams[0]).union(g.ahead(h.streams[1]))
	sum := data[0][0].values()[0] + data[1][0].values()[0]
	for rank, s := range h.streams[:2] {
		h.emit(litmus.AllReduce{Comm: g.comm, Place: data[rank][0].place(), Stream: s.name})
		g.enqueue(s, data[rank])
		data[rank][0].values()[0] = sum
	}
	g.implied = past{}
}
