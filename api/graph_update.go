package api

import (
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
)

// Copy is cudaGraphClone: it returns a graph with the same nodes and edges, which is edited separately (A60).
func (g *Graph) Copy() (*Graph, error) {
	const call = "Graph.Copy"
	h := g.owner().enter(call)
	defer h.leave()
	g.begin(h, call, trace.OpCreate, false)
	if err := g.admitCopy(h, call); err != nil {
		return nil, err
	}
	made := g.device.newGraph(g.name)
	made.family = &family{id: g.run.w.NewID()}
	made.copyFrom(g)
	return made, nil
}

func (g *Graph) admitCopy(h *Host, call string) error {
	if err := g.admit(h, call); err != nil {
		return err
	}
	if g.hasMemory {
		return h.reject(call, "A61", ErrNotSupported, "%s allocates or frees memory, so it cannot be copied", g.title())
	}
	return nil
}

// copyFrom gives a new graph the nodes and edges of source.
func (g *Graph) copyFrom(source *Graph) {
	g.source, g.layout, g.edited, g.hasMemory = source.identity, source.layout, source.edited, source.hasMemory
	g.keys, g.inheritedKeys = source.keys, source.keys
	if !source.edited {
		return // The captured layout says it all.
	}
	g.isEditable = true
	copies := map[*Node]*Node{}
	for _, n := range source.parts {
		copies[n] = &Node{graph: g, key: n.key, work: n.work, disabled: n.disabled}
		g.parts = append(g.parts, copies[n])
		if n.child != nil {
			copies[n].hold(n.child)
		}
	}
	for _, n := range source.parts {
		for _, e := range n.after {
			copies[n].after = append(copies[n].after, nodeEdge{copies[e.node], e.kind})
		}
	}
}

// hold makes a copy of a graph the node's child. To the search, it is part of the node's graph.
func (n *Node) hold(source *Graph) {
	g := n.graph
	n.child = &Graph{
		run: g.run, id: g.id, identity: g.run.w.NewID(), name: g.name, info: g.info, device: g.device,
		family: g.family, holder: n, isInstance: g.isInstance,
	}
	n.child.copyFrom(source)
}

// Find returns the graph's own copy of a node of the graph that it was copied or instantiated from.
func (g *Graph) Find(original *Node) (*Node, error) {
	const call = "Graph.Find"
	h := g.owner().enter(call)
	defer h.leave()
	g.begin(h, call, trace.OpInspect, false)
	if original.owner() != g.run {
		return nil, h.foreign(call, "node", original.owner())
	}
	g.run.w.Journal.Touch(original.graph.id, false)
	if err := g.admit(h, call); err != nil {
		return nil, err
	}
	if original.life != alive {
		return nil, h.reject(call, "A60", ErrInvalidValue, "the node has been removed, or its graph destroyed")
	}
	found := g.find(original)
	if found == nil {
		return nil, h.reject(call, "A60", ErrInvalidValue, "%s has no copy of the node", g.title())
	}
	return found, nil
}

func (g *Graph) find(original *Node) *Node {
	if original.graph.identity != g.source {
		if original.graph.holder == nil {
			return nil
		}
		holder := g.find(original.graph.holder)
		if holder == nil {
			return nil
		}
		return holder.child.find(original)
	}
	i, found := slices.BinarySearchFunc(g.editable(), original.key, func(n *Node, key int) int { return n.key - key })
	if !found || original.key >= g.inheritedKeys {
		return nil
	}
	return g.parts[i]
}

func (n *Node) beginEdit(h *Host, call string) error {
	if err := n.graph.beginEdit(h, call); err != nil {
		return err
	}
	return n.graph.checkOwn(h, call, n)
}

// Set gives the node other work of the same kind. That is for the later launches of its own
// graph: to change an instance, set the node that [Graph.Find] returns (A60).
func (n *Node) Set(w Work) error {
	const call = "Node.Set"
	h := n.owner().enter(call)
	defer h.leave()
	if err := n.beginEdit(h, call); err != nil {
		return err
	}
	switch err := n.graph.checkWork(h, call, &w); {
	case err != nil:
		return err
	case w.kind() != n.kind():
		return h.reject(call, "A60", ErrInvalidValue, "the node does work of another kind")
	case w.node.memory != nil:
		return h.reject(call, "A61", ErrInvalidValue, "a node that allocates or frees cannot be changed")
	case n.graph.isInstance && !n.work.canBecome(&w):
		return h.reject(call, "A60", ErrInvalidValue, "in an instance, a node keeps its device, its memory keeps its kind and its device, "+
			"and a fill of several rows keeps its shape")
	}
	n.work = w
	n.graph.noteEdit()
	return nil
}

// canBecome reports whether an instance can take other work of the same kind in place of w.
func (w *Work) canBecome(other *Work) bool {
	old, isTransfer := w.node.task.Body.(*transfer)
	if !isTransfer {
		return w.kind() != KernelNode || w.place.device == other.place.device
	}
	next := other.node.task.Body.(*transfer)
	if old.pattern != nil && old.height > 1 && !old.hasShapeOf(next) {
		return false
	}
	return old.dst.home() == next.dst.home() && old.src.home() == next.src.home()
}

func (t *transfer) hasShapeOf(other *transfer) bool {
	return t.height == other.height && t.width == other.width && t.dst.pitch == other.dst.pitch
}

// home returns the device whose memory a side is, or nil if it is the host's.
func (s *side) home() *Device {
	if s.memory == nil || !s.memory.kind.onDevice() {
		return nil
	}
	return s.memory.device
}

// SetEnabled says whether an instance's later launches run a kernel, a copy or a fill. A node that is disabled keeps its edges (A60).
func (n *Node) SetEnabled(on bool) error {
	const call = "Node.SetEnabled"
	h := n.owner().enter(call)
	defer h.leave()
	if err := n.beginEdit(h, call); err != nil {
		return err
	}
	if !n.graph.isInstance || n.kind() > FillNode {
		return h.reject(call, "A60", ErrInvalidValue, "only an instance's kernels, copies and fills can be disabled")
	}
	n.disabled = !on
	n.graph.noteEdit()
	return nil
}

// An UpdateProblem is why an instance cannot take another graph's work. It has the number that CUDA gives it.
type UpdateProblem int

// The problems.
const (
	TopologyChanged   UpdateProblem = 2
	KindChanged       UpdateProblem = 3
	ParametersChanged UpdateProblem = 5
)

// An UpdateError is the answer of a [Graph.Update] that cannot be made. It wraps [ErrGraphUpdate].
type UpdateError struct {
	Problem UpdateProblem
	Node    *Node // of the other graph; nil if the numbers of nodes differ
}

func (e *UpdateError) Error() string {
	return map[UpdateProblem]string{
		TopologyChanged:   "the graphs differ in their nodes or edges",
		KindChanged:       "a node has become one of another kind",
		ParametersChanged: "a node or its memory has moved to another device, or a fill of several rows has changed its shape",
	}[e.Problem]
}

func (e *UpdateError) Unwrap() error { return ErrGraphUpdate }

// Update is cudaGraphExecUpdate: for its later launches, an instance takes the work of a graph that has the
// same nodes and edges in the same order. If it cannot, nothing changes, and the [UpdateError] is no finding (A60).
func (g *Graph) Update(other *Graph) error {
	const call = "Graph.Update"
	h := g.owner().enter(call)
	defer h.leave()
	err := g.beginEdit(h, call)
	if other.owner() != g.run {
		return h.foreign(call, "graph", other.owner())
	}
	g.run.w.Journal.Touch(other.id, false)
	g.touchInstances()
	limited := other.touchInstances()
	if err == nil {
		err = other.admit(h, call)
	}
	switch {
	case err != nil:
		return err
	case !g.isInstance:
		return h.reject(call, "A60", ErrInvalidValue, "%s is not an instance", g.title())
	case limited && other.family.instance != nil && other.family.instance != g:
		return other.rejectSecondInstance(h, call)
	}
	if problem := g.compare(other); problem != nil {
		return h.fail(call, problem)
	}
	g.takeWork(other)
	if limited {
		g.family.instance = nil
		g.family, other.family.instance = other.family, g
	}
	return nil
}

func (g *Graph) compare(other *Graph) *UpdateError {
	own, others := g.editable(), other.editable()
	if len(own) != len(others) {
		return &UpdateError{Problem: TopologyChanged}
	}
	pairs := map[*Node]*Node{}
	for i, n := range own {
		pairs[n] = others[i]
	}
	for _, n := range own {
		switch twin := pairs[n]; {
		case !slices.EqualFunc(n.after, twin.after, func(a, b nodeEdge) bool { return pairs[a.node] == b.node }):
			return &UpdateError{TopologyChanged, twin}
		case n.kind() != twin.kind():
			return &UpdateError{KindChanged, twin}
		case !n.work.canBecome(&twin.work):
			return &UpdateError{ParametersChanged, twin}
		case n.child != nil:
			if problem := n.child.compare(twin.child); problem != nil {
				return problem
			}
		}
	}
	return nil
}

func (g *Graph) takeWork(other *Graph) {
	for i, n := range g.parts {
		n.work = other.parts[i].work
		if n.child != nil {
			n.child.takeWork(other.parts[i].child)
		}
	}
	g.noteEdit()
}
