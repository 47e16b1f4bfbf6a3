package api

import (
	"fmt"
	"slices"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A graph has two forms. A launch needs a layout, which is also what a capture makes.
// Editing needs a list of [Node]. Each form is made from the other when it is first needed.

// A layout is nodes in an order in which they can be enqueued, each in a branch. It never changes, so graphs may share one.
type layout struct {
	nodes    []node
	branches []placement
}

// A placement says where the queue of a branch is.
type placement struct {
	device   *Device
	priority int8
	name     string
}

func (s *Stream) placement() placement {
	p := placement{device: s.device, priority: s.priority}
	if s.queue.Info != nil {
		p.name = s.queue.Info.Name
	}
	return p
}

func (c *capture) layout() *layout {
	l := &layout{nodes: c.nodes}
	for _, b := range c.branches {
		l.branches = append(l.branches, b.stream.placement())
	}
	return l
}

// makeQueues gives the graph a queue for each branch of its layout, unless it has those.
func (g *Graph) makeQueues() {
	if slices.Equal(g.placed, g.layout.branches) {
		return
	}
	g.destroyQueues()
	g.placed = g.layout.branches
	for _, p := range g.placed {
		spec := actors.StreamSpec{Kind: actors.Internal, Priority: p.priority, Parent: g.info}
		if g.info != nil {
			spec.Name = p.name + " in graph " + g.info.Name
		}
		g.queues = append(g.queues, g.run.w.Machine.NewStream(p.device.index, spec))
	}
}

func (g *Graph) destroyQueues() {
	for i := range g.queues {
		g.run.w.Machine.DestroyStream(&g.queues[i])
	}
	g.queues, g.placed = nil, nil
}

// editable returns the graph's nodes, which it makes from a captured layout the first time.
func (g *Graph) editable() []*Node {
	if g.isEditable {
		return g.parts
	}
	g.isEditable = true
	// Waiting for ends[i] is waiting for node i. They differ only for the capture's own fences.
	ends := make([][]nodeEdge, len(g.layout.nodes))
	latest := make([][]nodeEdge, len(g.layout.branches))
	for i, n := range g.layout.nodes {
		after := slices.Clone(latest[n.branch])
		for _, e := range n.after {
			for _, end := range ends[e.node] {
				after = append(after, nodeEdge{end.node, e.kind})
			}
		}
		ends[i] = withoutRepeats(after)
		if !n.isFence {
			made := &Node{graph: g, key: i, work: Work{node: n, place: g.layout.branches[n.branch]}, after: ends[i]}
			g.parts, ends[i] = append(g.parts, made), []nodeEdge{{made, trace.EdgeGraph}}
		}
		latest[n.branch] = ends[i]
	}
	return g.parts
}

func withoutRepeats(edges []nodeEdge) []nodeEdge {
	seen := map[nodeEdge]bool{}
	return slices.DeleteFunc(edges, func(e nodeEdge) bool {
		repeated := seen[e]
		seen[e] = true
		return repeated
	})
}

// layOut makes the layout of a graph that has been edited. It leaves that nil if the edges form a cycle.
func (g *Graph) layOut() {
	if g.layout != nil || g.life != alive {
		return
	}
	b := layoutBuilder{home: g.device, ends: map[*Node]int{}}
	b.addAll(g, nil)
	if !b.hasCycle {
		g.layout = &b.layout
	}
}

type layoutBuilder struct {
	layout
	home     *Device
	ends     map[*Node]int // an index into the nodes, or noNode while what it follows is being added
	last     []int         // by branch, its last node
	hasCycle bool
}

// addAll adds the nodes of a graph, whose roots follow start, and returns their ends.
func (b *layoutBuilder) addAll(g *Graph, start []graphEdge) (ends []graphEdge) {
	for _, n := range g.editable() {
		ends = append(ends, graphEdge{b.add(n, start), trace.EdgeGraph})
	}
	return ends
}

// add adds a node, after all that it follows, and returns its end.
func (b *layoutBuilder) add(n *Node, start []graphEdge) int {
	if end, seen := b.ends[n]; seen {
		b.hasCycle = b.hasCycle || end == noNode
		return end
	}
	b.ends[n] = noNode
	var after []graphEdge
	for _, e := range n.after {
		after = append(after, graphEdge{b.add(e.node, start), e.kind})
	}
	if len(after) == 0 {
		after = start
	}
	if n.child != nil {
		entry := []graphEdge{{b.place(Work{}, after), trace.EdgeGraph}}
		after = append(b.addAll(n.child, entry), entry...)
	}
	work := n.work
	if n.disabled {
		work = Work{}
	}
	b.ends[n] = b.place(work, after)
	return b.ends[n]
}

// place puts work at the end of a branch that it has to follow anyway, or else in a new one.
func (b *layoutBuilder) place(work Work, after []graphEdge) int {
	if b.hasCycle {
		return noNode
	}
	n, where := work.node, work.place
	if where.device == nil {
		n.task, where.device = *fenceTask(), b.home
	}
	continued := slices.IndexFunc(after, func(e graphEdge) bool {
		branch := b.nodes[e.node].branch
		there := b.branches[branch]
		return e.kind == trace.EdgeGraph && b.last[branch] == e.node && there.device == where.device && there.priority == where.priority
	})
	n.after = slices.Clone(after)
	if continued >= 0 {
		n.branch = b.nodes[after[continued].node].branch
		n.after = slices.Delete(n.after, continued, continued+1)
	} else {
		n.branch, where.name = len(b.branches), fmt.Sprint("#", len(b.branches)+1)
		b.branches, b.last = append(b.branches, where), append(b.last, noNode)
	}
	b.last[n.branch] = len(b.nodes)
	b.nodes = append(b.nodes, n)
	return b.last[n.branch]
}
