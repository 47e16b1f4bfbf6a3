// Package model is the reference that the simulator is tested against: the
// rules of docs/rules.md as a plain dependency graph.
//
// Each call adds nodes, with an edge from all that must finish first. A node
// may run once those have. Two accesses race if neither node reaches the other.
// [Explore] tries every order and skips only a state that it has seen before.
// There are no clocks, no actors and no theory of which steps commute: of the
// rest of the project, it uses only the litmus syntax tree.
//
// This file has the graph and the search, the rules files what each call adds to the
// graph, and program.go the bookkeeping of names and blocks.
package model

import (
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/litmus"
)

// A Result is all that a program can do.
type Result struct {
	Kinds    []trace.Kind // of the findings in any execution, sorted
	Outcomes []string     // of the executions that do not deadlock, sorted
}

// ErrUnsupported marks a program that the model has no opinion on.
var ErrUnsupported = errors.New("outside the model")

// Explore returns what f can do. Its only error is [ErrUnsupported].
func Explore(f *litmus.File, maxStates int) (Result, error) { return explore(f, maxStates, false) }

// ExploreAnyBlock is [Explore] for a caching allocator of which nothing is known
// but its rules: each request gets any cached block that suits, or a new one.
func ExploreAnyBlock(f *litmus.File, maxStates int) (Result, error) {
	return explore(f, maxStates, true)
}

func explore(f *litmus.File, maxStates int, anyBlock bool) (Result, error) {
	m := &model{
		file: f, maxStates: maxStates, anyBlock: anyBlock, names: map[string]*name{},
		seed: maphash.MakeSeed(), seen: map[uint64]bool{}, kinds: map[trace.Kind]bool{}, outcomes: map[string]bool{},
	}
	start := m.load()
	if m.err == nil {
		m.visit(start)
	}
	if m.err != nil {
		return Result{}, m.err
	}
	return Result{slices.Sorted(maps.Keys(m.kinds)), slices.Sorted(maps.Keys(m.outcomes))}, nil
}

// A model is a program, and what is known so far of its executions.
type model struct {
	file    *litmus.File
	nodes   []node
	threads [][]call
	names   map[string]*name
	objects int
	cells   int
	loans   []*loan

	anyBlock bool // see [ExploreAnyBlock]

	maxStates int
	seed      maphash.Seed
	seen      map[uint64]bool
	spare     []*state
	kinds     map[trace.Kind]bool
	outcomes  map[string]bool
	err       error
}

// A node is something that can happen once.
type node struct {
	id            int
	call          int // the node of the host's call that issued it
	reads, writes cells
	frees         cells
	lazily        bool // the free spares work that was issued before it (A37)
	allocates     cells

	ready func(*state) bool // nil if its edges are all that it waits for
	run   func(*state)      // may be nil
}

// A call is one move of a host thread.
type call struct {
	ready func(*state) bool // nil if it never blocks
	run   func(*state, *thread)
	// A call that can go several ways has these two in place of run.
	choices func(*state, *thread) int
	choose  func(s *state, t *thread, choice int)
}

// A state is one moment of one execution. It holds no pointers, so assignment copies it.
type state struct {
	// before has each node's incoming edges and, once it has run, all that reaches it.
	before      [maxNodes]set
	issued, ran set
	memory      [maxCells]int64
	objects     [maxObjects]object
	threads     [maxThreads]thread

	shift [maxCells]int8 // from a cell to the one that holds its value, where a block has been reused
	ticks int64
}

// A thread is a host thread or a callback.
type thread struct {
	after                 set // it moves only when these have run, and all that it does follows them
	mayWaitFor            set // its latest call may block until these have run, and gains no order by that
	started, next, device int64
}

func (m *model) visit(s *state) {
	key := maphash.Comparable(m.seed, *s)
	if m.seen[key] || m.err != nil {
		return
	}
	m.seen[key] = true
	if len(m.seen) > m.maxStates {
		m.unsupported("more than %d states", m.maxStates)
	}
	stuck, finished := true, s.ran == s.issued
	for id := range s.issued.minus(s.ran).all() {
		if n := &m.nodes[id]; s.done(s.before[id]) && (n.ready == nil || n.ready(s)) {
			stuck = false
			m.try(s, func(s *state) { m.run(s, n) })
		}
	}
	for id, code := range m.threads {
		t := &s.threads[id]
		if t.started == 0 || int(t.next) == len(code) {
			continue
		}
		finished = false
		if c := code[t.next]; s.done(t.after) && (c.ready == nil || c.ready(s)) {
			stuck = stuck && !s.done(t.mayWaitFor)
			m.move(s, id, c)
		}
	}
	if finished {
		m.outcomes[m.outcome(s)] = true
	} else if stuck {
		m.kinds[trace.Deadlock] = true
	}
}

// move has a thread make a call, in each way that it can go.
func (m *model) move(s *state, id int, c call) {
	ways := 1
	if c.choices != nil {
		ways = c.choices(s, &s.threads[id])
	}
	for choice := range ways {
		m.try(s, func(s *state) {
			t := &s.threads[id]
			t.next, t.mayWaitFor = t.next+1, set{}
			if c.choices != nil {
				c.choose(s, t, choice)
			} else {
				c.run(s, t)
			}
		})
	}
}

// try visits what a move makes of a copy of s.
func (m *model) try(s *state, move func(*state)) {
	if len(m.spare) == 0 {
		m.spare = append(m.spare, new(state))
	}
	next := m.spare[len(m.spare)-1]
	m.spare = m.spare[:len(m.spare)-1]
	*next = *s
	move(next)
	m.visit(next)
	m.spare = append(m.spare, next)
}

func (s *state) done(nodes set) bool { return nodes.minus(s.ran) == set{} }

// reaching returns the nodes and all that reaches them. It is right for nodes
// whose own predecessors have been filled in.
func (s *state) reaching(nodes set) set {
	for id := range nodes.all() {
		nodes = nodes.union(s.before[id])
	}
	return nodes
}

// add puts a node into the graph.
func (s *state) add(id int, after set) set {
	s.before[id], s.issued = s.before[id].union(after), s.issued.union(only(id))
	return only(id)
}

// run makes n happen, and checks it against everything else.
func (m *model) run(s *state, n *node) {
	if n.run != nil {
		n.run(s)
	}
	s.before[n.id] = s.reaching(s.before[n.id])
	s.ran = s.ran.union(only(n.id))
	if n.reads|n.writes|n.frees == 0 {
		return
	}
	for i := range m.nodes {
		other := &m.nodes[i]
		ordered := s.before[n.id].has(i)
		if other.allocates&n.needsAllocated() != 0 && !ordered { // A38
			m.kinds[trace.UseAfterFree] = true
		}
		if i == n.id || !s.ran.has(i) {
			continue
		}
		if !ordered && !m.file.AllowRace && s.conflict(n, other) {
			m.kinds[trace.Race] = true
		}
		if s.tooLate(n, other) || s.tooLate(other, n) {
			m.kinds[trace.UseAfterFree] = true
		}
	}
}

// needsAllocated returns the cells whose stream-ordered allocation must come first.
// The host's own free is no item, and has no such need.
func (n *node) needsAllocated() cells {
	if n.call == 0 {
		return n.reads | n.writes
	}
	return n.reads | n.writes | n.frees
}

// conflict reports whether two nodes touch the same memory, and one of them writes it.
func (s *state) conflict(a, b *node) bool {
	return s.physical(a.writes)&s.physical(b.reads|b.writes)|s.physical(a.reads)&s.physical(b.writes) != 0
}

// tooLate reports whether use touches what free frees without coming first (A37, A39).
func (s *state) tooLate(use, free *node) bool {
	spared := s.before[free.id].has(use.id) || free.lazily && s.before[free.id].has(use.call)
	return free.frees&(use.reads|use.writes) != 0 && !spared
}

func (m *model) unsupported(format string, args ...any) {
	if m.err == nil {
		m.err = fmt.Errorf("%w: %s", ErrUnsupported, fmt.Sprintf(format, args...))
	}
}
