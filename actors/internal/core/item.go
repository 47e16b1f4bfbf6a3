package core

import (
	"time"

	"github.com/streamsim/streamsim/actors/internal/agent"
	"github.com/streamsim/streamsim/actors/internal/journal"
	"github.com/streamsim/streamsim/actors/internal/stack"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler/vclock"
)

// A Task is work for a stream.
type Task struct {
	Op   trace.Op
	Name string
	Body Body // may be nil
	// Begin, if set, runs as a step of its own when the item's turn comes.
	// It may hand over to other agents, and make Body await them.
	Begin func(*Running)
	Site  *stack.Site // if not that of the current call
	Rule  string      // that lets the call return before the work is done, if one would not expect it

	Cost   time.Duration
	Engine Engine

	Static     bool // what Body touches does not depend on what it reads
	AfterFault bool // it runs even when the devices are lost

	Captured vclock.Epoch // the call that made it a graph's node, if it is one
}

// A Body is what an item does.
type Body interface{ Run(*Running) }

// BodyFunc makes a function a [Body].
type BodyFunc func(*Running)

// Run calls f.
func (f BodyFunc) Run(r *Running) { f(r) }

// A Dependency is a point that an item waits for, and why.
type Dependency struct {
	Point *agent.Point
	Kind  trace.EdgeKind
}

// An item is a task in a queue, or on its way to one.
type item struct {
	op     trace.Op
	body   Body
	cost   time.Duration
	issue  agent.Mark
	member *member // its stream
	next   *item
	after  *agent.Point // the record that a wait is bound to
	done   *agent.Point // nil unless someone has asked
	rare   *rareItem
	origin *journal.Origin

	engine                    Engine
	static, afterFault, begun bool
	captured                  vclock.Epoch
}

// rareItem is what most items do without.
type rareItem struct {
	dependencies []Dependency
	begin        func(*Running)
}

func (it *item) dependOn(d Dependency) {
	if it.rare == nil {
		it.rare = new(rareItem)
	}
	it.rare.dependencies = append(it.rare.dependencies, d)
}

// An itemPool recycles items, so that a launch allocates nothing.
type itemPool struct {
	idle *item
	made int
}

// keptItems bounds the idle items that one execution leaves for the next.
const keptItems = 1 << 14

func (p *itemPool) take() *item {
	if p.idle == nil {
		p.grow()
	}
	it := p.idle
	p.idle, it.next = it.next, nil
	return it
}

func (p *itemPool) grow() {
	slab := make([]item, 40)
	for i := range slab[1:] {
		slab[i].next = &slab[i+1]
	}
	p.idle = &slab[0]
	p.made += len(slab)
}

func (p *itemPool) recycle(it *item) {
	it.body, it.after, it.done, it.rare, it.origin, it.begun = nil, nil, nil, nil, nil, false
	it.next, p.idle = p.idle, it
}

func (p *itemPool) trim() {
	if p.made > keptItems {
		*p = itemPool{}
	}
}
