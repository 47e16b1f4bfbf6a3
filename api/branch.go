package api

import (
	"slices"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler/vclock"
)

// A branch is one stream's part in a capture.
type branch struct {
	capture *capture
	stream  *Stream
	index   int

	// seen is all that the branch follows. It ticks when the branch joins the
	// capture, and for each node.
	seen vclock.Clock
	// lastWork is the tick that the capture's first stream must have seen by the end (A44).
	lastWork vclock.Epoch
	lastNode int   // an index into the capture's nodes, or noNode
	awaited  []int // the nodes of other branches that the next node must wait for
}

const noNode = -1

// A snapshot is what a captured record holds.
type snapshot struct {
	capture *capture
	seen    vclock.Clock
	nodes   []int // waiting for these is waiting for all of seen
}

// maxAwaited bounds the nodes of a snapshot. Without it, n branches that fork
// where n others have joined would need n² edges.
const maxAwaited = 8

// join makes s a new branch of the capture.
func (c *capture) join(s *Stream) *branch {
	b := &branch{capture: c, stream: s, index: len(c.branches), lastNode: noNode}
	b.seen = vclock.New(uint32(b.index + 1))
	b.seen.Tick()
	b.lastWork = b.seen.Now()
	c.branches, s.branch = append(c.branches, b), b
	c.touch(true)
	c.run.w.Journal.Touch(uint64(s.queue.ID), true)
	return b
}

func (b *branch) snapshot() *snapshot {
	if len(b.awaited) > maxAwaited && !b.capture.run.replaysVersion1() {
		b.addNode(node{task: *fenceTask(), isFence: true})
	}
	nodes := slices.Clone(b.awaited)
	if b.lastNode != noNode {
		nodes = append(nodes, b.lastNode)
	}
	return &snapshot{b.capture, b.seen, nodes}
}

// follow makes the branch's later nodes wait for a captured record.
func (b *branch) follow(record *snapshot) {
	b.capture.touch(true)
	for _, n := range record.nodes {
		if !b.seen.Covers(b.capture.nodes[n].tick) {
			b.awaited = append(b.awaited, n)
		}
	}
	b.seen.Join(&record.seen)
}

// add makes the program's work n the branch's next node.
func (b *branch) add(n node) {
	b.addNode(n)
	b.lastWork = b.seen.Now()
}

func (b *branch) addNode(n node) {
	c := b.capture
	c.touch(true)
	for _, other := range b.awaited {
		n.after = append(n.after, graphEdge{other, trace.EdgeGraph})
	}
	b.seen.Tick()
	n.branch, n.tick, n.task.Captured = b.index, b.seen.Now(), c.run.w.Now()
	if c.run.w.Detail {
		n.task.Site = c.run.w.Here()
	}
	b.awaited, b.lastNode = b.awaited[:0], len(c.nodes)
	c.nodes = append(c.nodes, n)
	c.hasMemory = c.hasMemory || n.memory != nil
}

// fenceTask returns an item that does nothing but wait for its dependencies.
func fenceTask() *actors.Task { return &actors.Task{Op: trace.OpFence, Static: true} }
