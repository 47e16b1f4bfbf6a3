package litmus

import (
	"cmp"
	"fmt"

	"github.com/streamsim/streamsim/api"
)

// An instruction is a statement with its names resolved. It is only read while
// it runs, so any number of executions can share it.
type instruction struct {
	site *api.Site
	run  action
}

type action func(*interpreter, *api.Host)

// A compiler is the second pass over a file.
type compiler struct {
	*survey
	opened  int // scopes
	passed  int // statements
	current Statement
	site    *api.Site // of current
	at      occurrence
	cost    cost
	// graphCost is the cost of one launch of the costliest capture so far.
	graphCost  cost
	firstAlloc *api.Site
}

// A cost is an upper bound on what one execution does.
type cost struct{ statements, threads, streams, cellWork, cellsNamed, cellsAllocated float64 }

func (c *compiler) block(body Block) []instruction {
	sc := c.scopes[c.opened]
	c.opened++
	code := make([]instruction, len(body))
	for i, st := range body {
		c.current, c.at = st, occurrence{c.passed, sc}
		c.passed++
		c.charge(cost{statements: 1})
		site := api.NewSite(c.file.Name, st.Position().Line)
		c.site = site
		code[i] = instruction{site, c.statement(st)}
	}
	return code
}

func (c *compiler) statement(st Statement) action {
	switch st := st.(type) {
	case Device:
		return func(_ *interpreter, h *api.Host) { _ = h.SetDevice(st.Index) }
	case Stream:
		return c.newStream(st)
	case Event:
		return c.newEvent(st)
	case Record:
		return c.eventOnStream(st.Event, st.Stream, func(e *api.Event, s *api.Stream) { _ = e.Record(s) })
	case Wait:
		return c.eventOnStream(st.Event, st.Stream, func(e *api.Event, s *api.Stream) { _ = s.Wait(e) })
	case Sync:
		return c.sync(st)
	case Query:
		return c.query(st)
	case Destroy:
		return c.destroy(st)
	case Callback:
		return c.callback(st)
	case Comm:
		return c.newComm(st)
	case AllReduce:
		return c.allReduce(st)
	case Capture:
		return c.capture(st)
	case Replay:
		return c.replay(st)

	case Buffer:
		return c.newBuffer(st)
	case Free:
		return c.free(st)
	case Alloc:
		return c.alloc(st)
	case RecordStream:
		return c.recordStream(st)
	case Release:
		return c.release(st)
	case Copy:
		return c.copy(st)
	case Launch:
		return c.launch(st)
	case Read:
		return c.read(st)
	case Write:
		return c.write(st)

	case Assert:
		return c.assert(st)
	case If:
		return c.branch(st)
	case Repeat:
		return c.repeat(st)
	case Thread:
		return c.thread(st)
	case Join:
		return c.joinThread(st)
	case Signal:
		slot := c.mention(flags, st.Flag).slot
		return func(x *interpreter, _ *api.Host) { x.flags[slot].Signal() }
	case Await:
		slot := c.mention(flags, st.Flag).slot
		return func(x *interpreter, _ *api.Host) { x.flags[slot].Await() }
	case Lock:
		slot := c.mention(mutexes, st.Mutex).slot
		return func(x *interpreter, _ *api.Host) { x.mutexes[slot].Lock() }
	case Unlock:
		slot := c.mention(mutexes, st.Mutex).slot
		return func(x *interpreter, _ *api.Host) { _ = x.mutexes[slot].Unlock() }
	}
	c.refuse("", "expected a statement held by value, found a %T", st)
	return nil
}

// refuse reports a mistake in the current statement, at name.
func (c *compiler) refuse(name, format string, args ...any) {
	c.fail(c.current, name, format, args...)
}

// charge adds the cost of running the current statement once.
func (c *compiler) charge(each cost) {
	times, total := float64(c.at.scope.times), &c.cost
	total.statements += times * each.statements
	total.threads += times * each.threads
	total.streams += times * each.streams
	total.cellWork += times * each.cellWork
	total.cellsAllocated += times * each.cellsAllocated
	total.cellsNamed += each.cellsNamed // a place means the same cells each time

	within := func(amount float64, limit int64, what string) {
		if amount > float64(limit) && c.err == nil {
			c.refuse("", "with this line, one execution may pass the limit of %d %s", limit, what)
		}
	}
	within(total.statements, maxStatements, "statements")
	within(total.threads, maxThreads, "threads")
	within(total.streams, maxStreams, "streams")
	within(total.cellWork, maxCellWork, "accesses to cells")
	within(min(total.cellsNamed, total.cellsAllocated), maxCellMemory, "cells touched")
}

var namespaceText = [namespaces]string{
	handles: streamOrEvent, buffers: "a buffer", registers: "a register",
	threads: "a thread", comms: "a communicator", graphs: "a graph",
}

// use resolves a name that the current statement uses as what. After a mistake
// it still returns a variable, so that compiling can go on.
func (c *compiler) use(ns namespace, name, what string) *variable {
	v := c.byName[ns][name]
	if v == nil {
		c.refuse(name, "expected %s, found %s, which %s", what, quote(name), c.otherMeaning(name))
		return &variable{name: name}
	}
	if ns != registers && v.unboundAt(c.at) {
		c.refuse(name, "expected %s, found %s, which is not declared until line %d", what, quote(name), v.declarations[0].line)
	}
	v.use(c.at)
	return v
}

func (c *compiler) otherMeaning(name string) string {
	for ns, text := range namespaceText {
		if v := c.byName[ns][name]; v != nil && text != "" {
			return fmt.Sprintf("line %d makes %s", v.declarations[0].line, text)
		}
	}
	return "is not declared"
}

// declared returns the variable that the current statement binds.
func (c *compiler) declared(ns namespace, name string) *variable {
	if b, r := c.byName[buffers][name], c.byName[registers][name]; b != nil && r != nil && (ns == buffers || ns == registers) {
		first := min(b.declarations[0].index, r.declarations[0].index)
		if c.byName[ns][name].declarations[0].index != first {
			c.refuse(name, "expected a new name, found %s, which would be both a buffer and a register", quote(name))
		}
	}
	return c.mention(ns, name)
}

func (c *compiler) mention(ns namespace, name string) *variable {
	v := c.variable(ns, name)
	v.site = cmp.Or(v.site, c.site)
	return v
}

// handle resolves a stream or an event. The default stream is nil.
func (c *compiler) handle(name string) *variable {
	if name == Default {
		return nil
	}
	return c.use(handles, name, streamOrEvent)
}

// stream resolves a stream. The default stream is nil.
func (c *compiler) stream(name string) *variable {
	if name == Default {
		return nil
	}
	v := c.use(handles, name, "a stream")
	if v.shapeAt(c.at) == eventShape {
		c.refuse(name, "expected a stream, found the event %s", quote(name))
	}
	return v
}

func (c *compiler) event(name string) *variable {
	v := c.use(handles, name, "an event")
	if v.shapeAt(c.at) == streamShape {
		c.refuse(name, "expected an event, found the stream %s", quote(name))
	}
	return v
}

// A place is a [Place] with its buffer resolved.
type place struct {
	buffer *variable
	lo, hi int
}

func (p place) String() string { return Place{p.buffer.name, p.lo, p.hi}.String() }

// place also returns its length, or 0 if that depends on the execution.
func (c *compiler) place(p Place) (place, int) {
	v := c.use(buffers, p.Name, "a buffer")
	length := int(v.shapeAt(c.at))
	if p.Hi == 0 {
		c.touch(v, int(v.largest))
		return place{buffer: v}, length
	}
	if length == 0 {
		length = int(v.largest)
	}
	if p.Lo < 0 || p.Lo >= p.Hi || p.Hi > length {
		c.refuse(p.Name, "expected a range inside %s, whose length is %d, found %s", quote(p.Name), length, quote(p.String()))
	}
	c.touch(v, p.Hi-p.Lo)
	return place{v, p.Lo, p.Hi}, p.Hi - p.Lo
}

// touch charges for a place of so many cells, in each buffer that v may stand for.
func (c *compiler) touch(v *variable, cells int) {
	buffers := min(c.at.scope.times, v.mostBindings*int64(len(v.declarations)))
	c.charge(cost{cellWork: float64(cells), cellsNamed: float64(cells) * float64(buffers)})
}

// requireLength refuses p if its length is known, and is not a known want.
func (c *compiler) requireLength(p Place, length, want int) {
	if length != 0 && want != 0 && length != want {
		c.refuse(p.Name, "expected %s, found %s, which has %d", cells(want), quote(p.String()), length)
	}
}

func cells(n int) string {
	if n == 1 {
		return "one cell"
	}
	return fmt.Sprintf("%d cells", n)
}
