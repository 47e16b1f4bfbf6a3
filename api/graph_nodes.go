package api

import (
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
)

// A Node is one piece of a graph's work. It is ordered after the nodes that it
// depends on, and no others, whatever the order in which they were added (A59).
type Node struct {
	graph    *Graph
	key      int // the same in the graph's copies and instances
	work     Work
	child    *Graph // the graph that it runs, in place of work
	after    []nodeEdge
	disabled bool
	life     life
}

type nodeEdge struct {
	node *Node
	kind trace.EdgeKind
}

// An Edge orders one node of a graph before another.
type Edge struct{ From, To *Node }

// NewGraph is [Device.CreateGraph] for a program that does not handle failure.
// If it fails, every use of the handle is rejected.
func (d *Device) NewGraph(opts ...Option) *Graph {
	g, err := d.CreateGraph(opts...)
	if err != nil {
		return &Graph{run: d.run, life: neverMade}
	}
	return g
}

// CreateGraph makes a graph with no nodes. Its nodes may be for any device. It takes [Named].
func (d *Device) CreateGraph(opts ...Option) (*Graph, error) {
	const call = "Device.NewGraph"
	h := d.owner().enter(call)
	defer h.leave()
	o := h.parse(opts)
	h.begin(call, o.name, trace.OpCreate)
	if err := d.admit(h, call); err != nil {
		return nil, err
	}
	if err := h.accept(call, o.given, optNamed); err != nil {
		return nil, err
	}
	g := d.newGraph(o.name)
	g.isEditable, g.edited, g.family = true, true, &family{id: d.run.w.NewID()}
	return g, nil
}

// beginEdit takes the step of a call that changes the graph, and admits it.
func (g *Graph) beginEdit(h *Host, call string) error {
	g.begin(h, call, trace.OpEdit, true)
	g.run.w.Journal.Varies()
	return g.admit(h, call)
}

// beginReshaping is beginEdit for a call that changes which nodes and edges there are.
func (g *Graph) beginReshaping(h *Host, call string) error {
	if err := g.beginEdit(h, call); err != nil {
		return err
	}
	if g.isInstance {
		return h.reject(call, "A60", ErrInvalidValue, "%s is an instance, whose nodes and edges are fixed", g.title())
	}
	g.editable()
	return nil
}

// noteEdit makes the next launch lay the graph out again, and those that hold it.
func (g *Graph) noteEdit() {
	g.editable()
	g.layout, g.edited = nil, true
	if g.holder != nil {
		g.holder.graph.noteEdit()
	}
}

// checkOwn rejects a list unless it has live nodes of the graph, each once.
func (g *Graph) checkOwn(h *Host, call string, nodes ...*Node) error {
	seen := map[*Node]bool{}
	for _, n := range nodes {
		switch {
		case n == nil || n.graph != g:
			return h.reject(call, "A59", ErrInvalidValue, "a node is not one of %s", g.title())
		case n.life != alive:
			return h.reject(call, "A59", ErrInvalidValue, "a node has been removed from %s", g.title())
		case seen[n]:
			return h.reject(call, "A59", ErrInvalidValue, "a node is given twice")
		}
		seen[n] = true
	}
	return nil
}

func (g *Graph) checkWork(h *Host, call string, w *Work) error {
	switch {
	case w.err != nil:
		return w.err
	case w.place.device != nil && w.place.device.run != g.run:
		return h.foreign(call, "work", w.place.device.run)
	}
	return nil
}

// Add makes a node that does some work after the given nodes. Launches and instances that were made before do not have it (A60).
func (g *Graph) Add(w Work, after ...*Node) (*Node, error) {
	const call = "Graph.Add"
	h := g.owner().enter(call)
	defer h.leave()
	if err := g.beginReshaping(h, call); err != nil {
		return nil, err
	}
	if err := g.checkWork(h, call, &w); err != nil {
		return nil, err
	}
	if err := g.checkOwn(h, call, after...); err != nil {
		return nil, err
	}
	if m := w.node.memory; m != nil {
		repeats := func(n *Node) bool { return n.work.node.memory == m && n.work.kind() == w.kind() }
		switch {
		case g.holder != nil:
			return nil, h.reject(call, "A61", ErrNotSupported, "a graph inside another cannot allocate or free")
		case slices.ContainsFunc(g.parts, repeats):
			return nil, h.reject(call, "A61", ErrInvalidValue, "%s has such a node for %v already", g.title(), m.block)
		}
		g.hasMemory = true
	}
	return g.add(&Node{work: w}, after), nil
}

func (g *Graph) add(n *Node, after []*Node) *Node {
	n.graph, n.key = g, g.keys
	for _, earlier := range after {
		n.after = append(n.after, nodeEdge{earlier, trace.EdgeGraph})
	}
	g.keys++
	g.parts = append(g.parts, n)
	g.noteEdit()
	return n
}

// AddGraph makes a node that runs a copy of child, as that is now, after the given nodes.
func (g *Graph) AddGraph(child *Graph, after ...*Node) (*Node, error) {
	const call = "Graph.AddGraph"
	h := g.owner().enter(call)
	defer h.leave()
	err := g.beginReshaping(h, call)
	if child.owner() != g.run {
		return nil, h.foreign(call, "graph", child.owner())
	}
	g.run.w.Journal.Touch(child.id, false)
	if err == nil {
		err = child.admitCopy(h, call)
	}
	if err == nil {
		err = g.checkOwn(h, call, after...)
	}
	if err != nil {
		return nil, err
	}
	n := &Node{graph: g}
	n.hold(child)
	return g.add(n, after), nil
}

// Nodes returns the graph's nodes, in the order in which they were captured or added.
func (g *Graph) Nodes() ([]*Node, error) {
	const call = "Graph.Nodes"
	h := g.owner().enter(call)
	defer h.leave()
	g.begin(h, call, trace.OpInspect, false)
	if err := g.admit(h, call); err != nil {
		return nil, err
	}
	return slices.Clone(g.editable()), nil
}

// Edges returns the graph's edges, in the order of the nodes that they lead to.
func (g *Graph) Edges() (edges []Edge, err error) {
	const call = "Graph.Edges"
	h := g.owner().enter(call)
	defer h.leave()
	g.begin(h, call, trace.OpInspect, false)
	if err := g.admit(h, call); err != nil {
		return nil, err
	}
	for _, n := range g.editable() {
		for _, e := range n.after {
			edges = append(edges, Edge{e.node, n})
		}
	}
	return edges, nil
}

func (e Edge) index() int {
	return slices.IndexFunc(e.To.after, func(other nodeEdge) bool { return other.node == e.From })
}

// AddEdge orders one node before another. A cycle is rejected when the graph is instantiated or launched (A59).
func (g *Graph) AddEdge(from, to *Node) error {
	const call = "Graph.AddEdge"
	h := g.owner().enter(call)
	defer h.leave()
	if err := g.beginReshaping(h, call); err != nil {
		return err
	}
	if err := g.checkOwn(h, call, from, to); err != nil {
		return err
	}
	if (Edge{from, to}).index() >= 0 {
		return h.reject(call, "A59", ErrInvalidValue, "%s has that edge already", g.title())
	}
	to.after = append(slices.Clip(to.after), nodeEdge{from, trace.EdgeGraph})
	g.noteEdit()
	return nil
}

// beginRemoval is beginReshaping for a call that takes away one of some nodes, or an edge between them.
func (g *Graph) beginRemoval(h *Host, call string, nodes ...*Node) error {
	if err := g.beginReshaping(h, call); err != nil {
		return err
	}
	if g.hasMemory {
		return h.reject(call, "A61", ErrNotSupported, "%s allocates or frees memory, so nothing can be removed from it", g.title())
	}
	return g.checkOwn(h, call, nodes...)
}

// RemoveEdge undoes [Graph.AddEdge], or a dependency that a node was made with.
func (g *Graph) RemoveEdge(from, to *Node) error {
	const call = "Graph.RemoveEdge"
	h := g.owner().enter(call)
	defer h.leave()
	if err := g.beginRemoval(h, call, from, to); err != nil {
		return err
	}
	if (Edge{from, to}).index() < 0 {
		return h.reject(call, "A59", ErrInvalidValue, "%s has no such edge", g.title())
	}
	to.stopFollowing(from)
	g.noteEdit()
	return nil
}

func (n *Node) stopFollowing(earlier *Node) {
	n.after = slices.DeleteFunc(n.after, func(e nodeEdge) bool { return e.node == earlier })
}

func (n *Node) owner() *run {
	if n == nil {
		return nil
	}
	return n.graph.owner()
}

// Graph returns the graph that the node is, or was, part of.
func (n *Node) Graph() *Graph { return n.graph }

// Remove takes the node and its edges out of its graph. Nodes that only it ordered are then unordered (A59).
func (n *Node) Remove() error {
	const call = "Node.Remove"
	h := n.owner().enter(call)
	defer h.leave()
	g := n.graph
	if err := g.beginRemoval(h, call, n); err != nil {
		return err
	}
	n.end()
	g.parts = slices.DeleteFunc(g.parts, func(other *Node) bool { return other == n })
	for _, other := range g.parts {
		other.stopFollowing(n)
	}
	g.noteEdit()
	return nil
}

// end withdraws the node's handle, and those of the graph that it holds.
func (n *Node) end() {
	n.life = destroyed
	if n.child != nil {
		n.child.end()
	}
}

// A NodeInfo is what [Node.Info] returns.
type NodeInfo struct {
	Kind     NodeKind
	Disabled bool
	Child    *Graph // of a [GraphNode]; editing it edits the graph that holds it
	Event    *Event // of a [WaitNode] or a [RecordNode]
}

// Info describes the node.
func (n *Node) Info() (NodeInfo, error) {
	const call = "Node.Info"
	h := n.owner().enter(call)
	defer h.leave()
	n.graph.begin(h, call, trace.OpInspect, false)
	if err := n.graph.admit(h, call); err != nil {
		return NodeInfo{}, err
	}
	if err := n.graph.checkOwn(h, call, n); err != nil {
		return NodeInfo{}, err
	}
	return NodeInfo{n.kind(), n.disabled, n.child, n.work.node.event}, nil
}

func (n *Node) kind() NodeKind {
	if n.child != nil {
		return GraphNode
	}
	return n.work.kind()
}
