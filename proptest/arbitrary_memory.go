package proptest

import (
	"slices"

	"github.com/streamsim/streamsim/sim/litmus"
)

// buffer draws a buffer that has been declared. A callback cannot allocate.
func (g *arbitrary) buffer(s *scope, suits func(*bufferSlot) bool) *bufferSlot {
	if g.maybe(Misuse, 7) {
		suits = anyBuffer
	}
	return g.use(s, pickSlot(g.draft, g.buffers, func(b *bufferSlot) bool {
		return suits(b) && (b.name != "" || b.origin == plain || !s.callback)
	}))
}

func (g *arbitrary) use(s *scope, b *bufferSlot) *bufferSlot {
	if b.name == "" {
		g.allocate(b, s.author, func() string { return g.stream(s).name })
	}
	return b
}

func (g *arbitrary) place(b *bufferSlot, n int) litmus.Place {
	return b.part(g.pick(b.length-n+1), n)
}

func (g *arbitrary) assignment(s *scope, suits func(*bufferSlot) bool) litmus.Assign {
	to := g.buffer(s, suits)
	n := to.length - g.pick(to.length)
	a := litmus.Assign{To: g.place(to, n), Value: litmus.Int(g.constant())}
	if g.maybe(0, 2) {
		from := g.buffer(s, suits)
		a.Value = mixing(g.place(from, min(n, from.length)), a.Value[0].Value)
	}
	if g.maybe(Control, 3) && len(s.registers) > 0 {
		a.Value = a.Value.Join(litmus.Minus, litmus.Whole(choose(g.draft, s.registers...)).Expr())
	}
	return a
}

func (g *arbitrary) launch(s *scope, stream *streamSlot) {
	st := litmus.Launch{Stream: stream.name, Assigns: []litmus.Assign{g.assignment(s, forKernels)}}
	if g.maybe(0, 6) {
		st.Assigns = append(st.Assigns, g.assignment(s, forKernels))
	}
	s.emit(st)
}

func (g *arbitrary) read(s *scope) {
	s.emit(litmus.Read{From: g.place(g.buffer(s, forHosts), 1), Register: g.register(s)})
}

func (g *arbitrary) write(s *scope) {
	a := g.assignment(s, forHosts)
	s.emit(litmus.Write{To: a.To, Value: a.Value})
}

func (g *arbitrary) copy(s *scope) {
	to := g.buffer(s, anyBuffer)
	from := g.buffer(s, func(b *bufferSlot) bool { return b != to || b == g.buffers[0] })
	n := min(to.length, from.length)
	n -= g.pick(n)
	st := litmus.Copy{To: g.place(to, n), From: g.place(from, n)}
	if to == from && !g.maybe(Misuse, 2) {
		from = g.use(s, &bufferSlot{length: n})
		st.From = litmus.Whole(from.name)
	}
	if !g.maybe(0, 4) || s.capture != nil {
		st.Stream = g.stream(s).name
	}
	s.emit(st)
}

// retire draws a buffer to be freed or released, if any suits. Later statements may go on using it.
func (g *arbitrary) retire(s *scope, suits func(*bufferSlot) bool) (b bufferSlot, ok bool) {
	if !slices.ContainsFunc(g.buffers, suits) {
		return b, false
	}
	slot := g.use(s, pickSlot(g.draft, g.buffers, suits))
	b = *slot
	if !g.maybe(0, 4) {
		slot.name = ""
	}
	return b, true
}

func (g *arbitrary) free(s *scope, suits func(*bufferSlot) bool) {
	careless := g.maybe(Misuse, 4)
	b, ok := g.retire(s, func(b *bufferSlot) bool { return suits(b) && (b.origin != cached || careless) })
	if !ok {
		return
	}
	st := litmus.Free{Buffer: b.name}
	if inOrder := g.pick(4); b.origin == ordered && inOrder != 3 || b.memory == litmus.DeviceMemory && inOrder == 1 {
		st.Stream = g.stream(s).name
	}
	s.emit(st)
}

func (g *arbitrary) release(s *scope) {
	b, ok := g.retire(s, func(b *bufferSlot) bool { return b.origin == cached })
	if !ok {
		g.launch(s, g.stream(s))
		return
	}
	if g.maybe(0, 2) {
		s.emit(litmus.RecordStream{Buffer: b.name, Stream: g.stream(s).name})
	}
	s.emit(litmus.Release{Buffer: b.name})
}

// recycle puts two blocks in one cache, each after a use on some stream, and then takes one out.
func (g *arbitrary) recycle(s *scope) {
	kind, owner := bufferSlot{origin: cached, length: 1}, g.stream(s).name
	if g.maybe(0, 4) {
		kind.memory = litmus.Pinned
	}
	allocAndUse := func(stream string) (name string) {
		block := kind
		g.allocate(&block, s.author, func() string { return owner })
		write := litmus.Assign{To: litmus.Whole(block.name), Value: litmus.Int(g.constant())}
		s.emit(litmus.Launch{Stream: stream, Assigns: []litmus.Assign{write}})
		return block.name
	}
	users := []string{g.stream(s).name, g.stream(s).name}
	for i, name := range []string{allocAndUse(users[0]), allocAndUse(users[1])} {
		if g.maybe(0, 3) {
			s.emit(litmus.RecordStream{Buffer: name, Stream: users[i]})
		}
		s.emit(litmus.Release{Buffer: name})
	}
	if g.maybe(Events, 2) {
		s.emit(litmus.Wait{Event: g.record(s), Stream: owner})
	}
	allocAndUse(owner)
}

// readBack waits for everything, and then puts a cell of each buffer in a register.
func (g *arbitrary) readBack() {
	main := g.threads[0]
	for _, thread := range g.threads[1:] {
		if thread != nil {
			main.emit(litmus.Join{Thread: thread.name})
		}
	}
	main.emit(litmus.Sync{})
	if g.has(Devices) || g.has(Collectives) {
		main.emit(litmus.Device{Index: 1 - main.device}, litmus.Sync{})
	}
	landing := &bufferSlot{memory: litmus.Pinned, length: 1}
	for _, b := range g.buffers {
		if b.name == "" {
			continue
		}
		from := g.place(b, 1)
		if !forHosts(b) {
			main.emit(litmus.Copy{To: litmus.Whole(g.use(main, landing).name), From: from})
			from = litmus.Whole(landing.name)
		}
		main.emit(litmus.Read{Register: g.register(main), From: from})
	}
}
