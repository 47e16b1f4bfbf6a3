package proptest

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/streamsim/streamsim/sim/litmus"
)

// Arbitrary generates programs that are well formed and nothing more: they may
// race, deadlock or use freed memory. Most end by reading back their memory, so
// that their outcomes tell the order in which things ran.
func Arbitrary(shape Shape) *rapid.Generator[*litmus.File] {
	shape = shape.withDefaults()
	return rapid.Custom(func(t *rapid.T) *litmus.File {
		g := &arbitrary{draft: newDraft(t, shape)}
		g.streams, g.buffers = g.streamSlots(), g.bufferSlots()
		g.threads = append([]*scope{{author: g.main}}, make([]*scope, shape.Threads)...)
		g.several(shape.Size, func() { g.operation(g.anyThread()) })
		if g.pick(4) != 0 && g.has(HostAccess) {
			g.readBack()
		}
		f := g.file()
		f.AllowRace, f.Options.Stalls = g.has(AllowRace), g.has(Stalls)
		f.Options.Leaks, f.Options.Uninitialized = g.maybe(Audits, 2), g.maybe(Audits, 2)
		if g.has(Faults) {
			f.Options.Faults, f.Options.Capacity = choose[int64](g.draft, 1, 1, 0, 2), choose[int64](g.draft, 0, 0, 0, 16)
		}
		return numbered(f)
	})
}

type arbitrary struct {
	*draft
	streams []*streamSlot
	buffers []*bufferSlot
	threads []*scope     // the main one first; nil where none is running
	slots   [2][2]string // of events, by device
	events  []string
	graphs  []string
	comms   [2]string
}

// A scope is a block that is being written.
type scope struct {
	*author
	device    int
	registers []string
	held      []string // mutexes
	depth     int
	repeats   bool
	callback  bool
	capture   *streamSlot
}

// nested writes a short inner block, in a scope that adjust may change.
func (g *arbitrary) nested(outer *scope, adjust func(*scope)) litmus.Block {
	inner := *outer
	inner.author, inner.registers, inner.depth = &author{}, slices.Clip(outer.registers), outer.depth+1
	adjust(&inner)
	g.left++ // the block itself is free
	g.several(1+g.pick(2), func() { g.operation(&inner) })
	return inner.body
}

func (g *arbitrary) anyThread() *scope {
	i := g.pick(len(g.threads))
	if !g.has(Threads) {
		i = 0
	}
	if g.threads[i] == nil {
		g.threads[i] = &scope{author: g.newThread()}
	}
	return g.threads[i]
}

// when is a weight that counts only under a condition.
func when(condition bool, weight int) int {
	if condition {
		return weight
	}
	return 0
}

func (g *arbitrary) operation(s *scope) {
	careless, top, shallow := g.maybe(Misuse, 4), s.depth == 0, s.depth < 2
	host := []move{
		{HostAccess, 2, func() { g.read(s) }},
		{HostAccess, 2, func() { g.write(s) }},
		{Locks, when(shallow && len(s.held) < 2, 4), func() { g.critical(s) }},
		{Locks, 1, func() { g.flag(s) }},
		{Control, when(len(s.registers) > 0, 1), func() { s.emit(litmus.Assert{Cond: g.condition(s)}) }},
		{Control, when(shallow && len(s.registers) > 0, 4), func() { g.branch(s) }},
		{Locks | Misuse, when(careless, 1), func() { s.emit(litmus.Unlock{Mutex: "m"}) }},
	}
	work := []move{
		{0, 4, func() { g.launch(s, g.stream(s)) }},
		{Copies, 4, func() { g.copy(s) }},
		{Callbacks, when(shallow, 3), func() { g.callback(s) }},
		{Allocators, 4, func() { g.release(s) }},
	}
	switch {
	case s.callback && !careless:
		g.move(append([]move{{0, 1, func() { g.write(s) }}}, host...))
	case s.capture != nil && !careless:
		g.move(append(work, move{0, 3, func() { g.fork(s) }}))
	default:
		once := !s.repeats || careless
		g.move(slices.Concat(work, []move{
			{Events, 2, func() { g.record(s) }},
			{Events, 2, func() { s.emit(litmus.Wait{Event: g.event(), Stream: g.stream(s).name}) }},
			{Events, 2, func() { s.emit(litmus.Wait{Event: g.record(s), Stream: g.stream(s).name}) }},
			{Syncs, 2, func() { s.emit(litmus.Sync{Target: g.handle(s)}) }},
			{Syncs, 1, func() { s.emit(litmus.Sync{}) }},
			{Queries, 3, func() { s.emit(litmus.Query{Target: g.handle(s), Register: g.register(s)}) }},
			{Polling, 4, func() { g.poll(s) }},
			{Callbacks | Locks, when(top, 2), func() { g.holdBack(s) }},
			{Allocators, when(once, 2), func() { g.recycle(s) }},
			{Devices, when(top, 1), func() { s.device = 1 - s.device; s.emit(litmus.Device{Index: s.device}) }},
			{Threads, when(top, 1), g.join},
			{Control, when(shallow, 1), func() {
				s.emit(litmus.Repeat{Count: 2, Body: g.nested(s, func(s *scope) { s.repeats = true })})
			}},
			{Destroys, when(once, 2), func() { g.destroy(s) }},
			{Frees, when(once, 2), func() { g.free(s, anyBuffer) }},
			{StreamOrdered, when(once, 2), func() { g.free(s, func(b *bufferSlot) bool { return b.origin == ordered }) }},
			{Graphs, when(shallow, 2), func() { g.capture(s) }},
			{Graphs, when(len(g.graphs) > 0, 3), func() { g.replay(s, choose(g.draft, g.graphs...)) }},
			{Collectives, 3, func() { g.allReduce(s) }},
		}, host))
	}
}

// stream draws a stream that has been declared. In a capture it is the capturing one.
func (g *arbitrary) stream(s *scope) *streamSlot {
	slot, legacy, careless := choose(g.draft, g.streams...), g.maybe(DefaultStream, 3), g.maybe(Misuse, 4)
	switch {
	case s.capture != nil && !careless:
		return s.capture
	case legacy:
		return &streamSlot{name: litmus.Default, device: s.device}
	}
	g.streamName(slot)
	return slot
}

func (g *arbitrary) eventIn(device int) string {
	slot := &g.slots[device][g.pick(2)]
	if *slot == "" {
		*slot = g.newEvent(device)
		g.events = append(g.events, *slot)
	}
	return *slot
}

func (g *arbitrary) event() string {
	if len(g.events) == 0 {
		return g.eventIn(0)
	}
	return choose(g.draft, g.events...)
}

// handle draws a stream or an event.
func (g *arbitrary) handle(s *scope) string {
	if g.maybe(Events, 2) {
		return g.event()
	}
	return g.stream(s).name
}

func (g *arbitrary) register(s *scope) string {
	s.registers = append(s.registers, g.fresh("r"))
	return s.registers[len(s.registers)-1]
}

func (g *arbitrary) condition(s *scope) litmus.Cond {
	comparison := choose(g.draft, litmus.Equal, litmus.NotEqual, litmus.Greater, litmus.LessOrEqual)
	return litmus.Cond{Register: s.registers[len(s.registers)-1-g.pick(len(s.registers))], Op: comparison}
}

func (g *arbitrary) branch(s *scope) {
	st := litmus.If{Cond: g.condition(s), Then: g.nested(s, func(*scope) {})}
	if g.maybe(0, 3) {
		st.Else = g.nested(s, func(*scope) {})
	}
	s.emit(st)
}

// poll writes a loop that waits for one handle, or for either of two.
func (g *arbitrary) poll(s *scope) {
	register := g.register(s)
	round := litmus.Block{litmus.Query{Register: register, Target: g.handle(s)}}
	if g.maybe(0, 4) {
		round = append(round, ifPending(register, litmus.Query{Register: register, Target: g.handle(s)}))
	}
	if g.maybe(Locks, 2) && !slices.Contains(s.held, "m") {
		round = g.withLock("m", round)
	}
	s.emit(pollingLoop(register, generatedRounds, round...))
}

// holdBack stops a stream while the host does something else. Any call that blocks for that stream is a deadlock.
func (g *arbitrary) holdBack(s *scope) {
	flag := g.fresh("gate")
	s.emit(litmus.Callback{Stream: g.stream(s).name, Body: litmus.Block{litmus.Await{Flag: flag}}})
	s.emit(g.nested(s, func(*scope) {})...)
	s.emit(litmus.Signal{Flag: flag})
}

func (g *arbitrary) record(s *scope) string {
	stream := g.stream(s)
	device := stream.device
	if g.maybe(Misuse|Devices, 4) {
		device = 1 - device
	}
	event := g.eventIn(device)
	s.emit(litmus.Record{Event: event, Stream: stream.name})
	return event
}

func (g *arbitrary) destroy(s *scope) {
	name := g.handle(s)
	if name == litmus.Default {
		return
	}
	s.emit(litmus.Destroy{Target: name})
	if g.maybe(Misuse, 2) || s.capture != nil {
		return
	}
	g.events = slices.DeleteFunc(g.events, func(event string) bool { return event == name })
	holders := []*string{&g.slots[0][0], &g.slots[0][1], &g.slots[1][0], &g.slots[1][1]}
	for _, slot := range g.streams {
		holders = append(holders, &slot.name)
	}
	for _, holder := range holders {
		if *holder == name {
			*holder = ""
		}
	}
}

func (g *arbitrary) callback(s *scope) {
	stream := g.stream(s).name // now, since the body may destroy it
	s.emit(litmus.Callback{Stream: stream, Body: g.nested(s, func(s *scope) {
		s.callback, s.registers, s.held, s.capture = true, nil, nil, nil
	})})
}

func (g *arbitrary) critical(s *scope) {
	mutex := pickSlot(g.draft, []string{"m", "m", "n"}, func(m string) bool { return !slices.Contains(s.held, m) })
	body := g.nested(s, func(s *scope) { s.held = append(slices.Clip(s.held), mutex) })
	s.emit(slices.Concat(litmus.Block{litmus.Lock{Mutex: mutex}}, body, litmus.Block{litmus.Unlock{Mutex: mutex}})...)
}

// flag awaits a flag that something signals, or else signals one.
func (g *arbitrary) flag(s *scope) {
	flag := choose(g.draft, "f", "f", "g")
	if g.count("signal "+flag) > 1 && g.pick(4) != 3 || g.maybe(Misuse, 4) {
		s.emit(litmus.Await{Flag: flag})
	} else {
		s.emit(litmus.Signal{Flag: flag})
	}
}

func (g *arbitrary) join() {
	if i := 1 + g.pick(len(g.threads)-1); g.threads[i] != nil {
		g.main.emit(litmus.Join{Thread: g.threads[i].name})
		g.threads[i] = nil
	}
}

func (g *arbitrary) capture(s *scope) {
	origin, name := *choose(g.draft, g.streams...), g.fresh("g")
	if origin.name == "" {
		g.streamName(g.streams[0])
		origin = *g.streams[0]
	}
	s.emit(litmus.Capture{Graph: name, Stream: origin.name, Body: g.nested(s, func(s *scope) { s.capture = &origin })})
	g.graphs = append(g.graphs, name)
	if g.pick(4) != 3 {
		g.replay(s, name)
	}
}

func (g *arbitrary) replay(s *scope, graph string) {
	s.emit(litmus.Replay{Graph: graph, Stream: g.stream(s).name})
}

// fork brings a second stream into a capture, beside the first.
func (g *arbitrary) fork(s *scope) {
	side := choose(g.draft, g.streams...)
	handOver := func(from, to *streamSlot) {
		event := g.newEvent(from.device)
		s.emit(litmus.Record{Event: event, Stream: g.streamName(from)}, litmus.Wait{Event: event, Stream: g.streamName(to)})
	}
	handOver(s.capture, side)
	g.launch(s, side)
	if g.maybe(0, 2) {
		g.launch(s, s.capture)
	}
	if !g.maybe(Misuse, 3) {
		handOver(side, s.capture)
	}
}

// allReduce has each rank call, from any thread. Now and then one is missing.
func (g *arbitrary) allReduce(s *scope) {
	comm := &g.comms[g.pick(4)/3]
	if *comm == "" {
		*comm = g.fresh("c")
		g.declare(0, litmus.Comm{Name: *comm, Ranks: 2})
	}
	first := g.pick(2)
	for _, rank := range []int{first, 1 - first} {
		stream := g.streams[rank]
		if other := choose(g.draft, g.streams...); other.device == rank {
			stream = other
		}
		data := g.use(s, g.buffers[len(g.buffers)-2+rank])
		s.emit(litmus.AllReduce{Comm: *comm, Place: litmus.Whole(data.name), Stream: g.streamName(stream)})
		if g.maybe(0, 7) {
			return
		}
		if s.depth == 0 {
			s = g.anyThread()
		}
	}
}
