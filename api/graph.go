package api

import (
	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler/vclock"
)

// A Graph is captured work, ready to launch, with the arguments and the
// buffers that it was captured with (A43).
type Graph struct {
	run     *run
	id      uint64
	name    string
	info    *actors.Info
	capture *capture
	queues  []actors.Stream // one for each branch
	latest  *actors.Point   // the end of the latest launch
	life    life
	// executable means that it stands for a cudaGraphExec_t: it is an instance, or has been launched.
	executable bool
}

// A node is a piece of work, whether or not it is in a graph.
type node struct {
	task   actors.Task
	serial bool     // it runs alone among callbacks, or among its device's collectives
	shares []*share // the collectives that it takes part in
	event  *Event   // or the event that it waits for
	memory *memory  // or the memory that it allocates or frees

	// The rest is for a node of a graph.
	branch int
	tick   vclock.Epoch // of its branch's clock
	after  []graphEdge  // besides the node before it in its branch
}

// A graphEdge makes a node wait for an earlier one.
type graphEdge struct {
	node int
	kind trace.EdgeKind
}

// enqueue puts a node into a queue, and returns its end.
func (r *run) enqueue(q *actors.Stream, n *node, after ...actors.Dependency) (end *actors.Point) {
	task := n.task
	if n.event != nil {
		task.Op, task.Static = trace.OpFence, true
		if n.event.captured == nil {
			for _, p := range r.w.Machine.BindEvent(&n.event.actor) {
				after = append(after, actors.Dependency{Point: p, Kind: trace.EdgeWait})
			}
		}
	}
	if task.Op == trace.OpFreeAsync {
		task.Body = n.memory.freeTask().Body
	}
	switch {
	case n.shares != nil:
		end = r.enqueueCollectives(q, n, after)
	case n.serial:
		end = r.enqueueAtGate(q, callbackGate, &task, after)
	default:
		end = r.w.Machine.EnqueueAfter(q, &task, after...)
	}
	switch task.Op {
	case trace.OpCallback, trace.OpCollective:
		r.noteDependentWork(end)
	case trace.OpAllocAsync:
		n.memory.allocated = end
	}
	return end
}

func (c *capture) newGraph(name string) *Graph {
	r := c.run
	g := &Graph{run: r, id: r.w.NewID(), name: name, capture: c}
	g.info = r.w.Journal.Describe(trace.Object{Kind: trace.Graph, Name: name, Device: c.branches[0].stream.device.index})
	for _, b := range c.branches {
		spec := actors.StreamSpec{Kind: actors.Internal, Priority: int(b.stream.priority), Parent: g.info}
		if g.info != nil {
			spec.Name = b.stream.queue.Info.Name + " in graph " + g.info.Name
		}
		g.queues = append(g.queues, r.w.Machine.NewStream(b.stream.device.index, spec))
	}
	r.w.Journal.About(nil, nil, g.info)
	r.acquire(g.id, "graph", g.info)
	return g
}

func (g *Graph) owner() *run {
	if g == nil {
		return nil
	}
	return g.run
}

func (g *Graph) begin(h *Host, call string, op trace.Op, write bool) {
	h.begin(call, g.name, op)
	g.run.w.Journal.Touch(g.id, write)
	g.run.w.Journal.About(nil, nil, g.info)
}

func (g *Graph) admit(h *Host, call string) error {
	if err := h.admit(call); err != nil {
		return err
	}
	return h.checkLife(call, "graph", g.life, g.info)
}

func (g *Graph) nodes() []node {
	if g.capture == nil {
		return nil
	}
	return g.capture.nodes
}

// touchNodes notes what a launch needs of the world outside the graph.
func (g *Graph) touchNodes() {
	for _, n := range g.nodes() {
		if n.event != nil {
			g.run.w.Journal.Touch(n.event.actor.ID, false)
		}
		if m := n.memory; m != nil {
			m.touchLife(true)
			m.device.touchCapacity(true)
		}
	}
	g.run.w.Journal.About(nil, nil, g.info)
}

func (g *Graph) admitNodes(h *Host, call string) error {
	for _, n := range g.nodes() {
		if n.event != nil && n.event.life != alive {
			return h.reject(call, "A10", ErrInvalidHandle, "%s waits for %s, which has been destroyed", title("graph", g.info), n.event.title())
		}
	}
	return g.accountForMemory(h, call)
}

// Launch enqueues the graph as one piece of work on s, which also follows the
// graph's earlier launches on any stream. Inside it only the captured edges order (A50).
// As in CUDA, a launch cannot itself be captured.
func (g *Graph) Launch(s *Stream) error {
	const call = "Graph.Launch"
	h := g.owner().enter(call)
	defer h.leave()
	r := g.run
	g.begin(h, call, trace.OpGraph, true)
	if s.owner() != r {
		return h.foreign(call, "stream", s.owner())
	}
	s.touch(true)
	g.touchNodes()
	if err := s.admitUncaptured(h, call); err != nil {
		return err
	}
	if err := g.admit(h, call); err != nil {
		return err
	}
	if err := g.admitNodes(h, call); err != nil {
		return err
	}
	g.executable = true
	g.enqueue(s)
	if r.w.Stalls && !r.replaysVersion1() {
		h.mayBlock(trace.OpCollective, g.peerLaunches()) // A58
	}
	return nil
}

func (g *Graph) enqueue(s *Stream) {
	r := g.run
	edge := func(p *actors.Point) actors.Dependency { return actors.Dependency{Point: p, Kind: trace.EdgeGraph} }
	var after []actors.Dependency
	if g.latest != nil {
		after = append(after, edge(g.latest))
	}
	boundary := &actors.Task{Op: trace.OpGraph, Name: g.name, Static: true}
	start := r.w.Machine.EnqueueAfter(&s.queue, boundary, after...)

	nodeEnds := make([]*actors.Point, len(g.capture.nodes))
	branchEnds := make([]*actors.Point, len(g.queues))
	for i := range g.capture.nodes {
		n := &g.capture.nodes[i]
		after = after[:0]
		if branchEnds[n.branch] == nil {
			after = append(after, edge(start))
		}
		for _, e := range n.after {
			after = append(after, actors.Dependency{Point: nodeEnds[e.node], Kind: e.kind})
		}
		nodeEnds[i] = r.enqueue(&g.queues[n.branch], n, after...)
		branchEnds[n.branch] = nodeEnds[i]
	}

	after = after[:0]
	for _, end := range branchEnds {
		if end != nil {
			after = append(after, edge(end))
		}
	}
	g.latest = r.w.Machine.EnqueueAfter(&s.queue, boundary, after...)
}

// peerLaunches returns the launches, by every rank, that the latest launch's collectives need.
func (g *Graph) peerLaunches() (launches []*actors.Point) {
	for _, n := range g.nodes() {
		for _, sh := range n.shares {
			launches = append(launches, sh.gathering.enqueued...)
		}
	}
	return launches
}

// Clone is [Graph.Instantiate] for a program that does not handle failure. If it
// fails, every use of the handle is rejected.
func (g *Graph) Clone() *Graph {
	clone, err := g.Instantiate()
	if err != nil {
		return &Graph{run: g.run, life: neverMade}
	}
	return clone
}

// Instantiate is cudaGraphInstantiate: it returns the same work as a graph whose
// launches are not ordered with this one's. Work that allocates or frees memory
// can have one instance at a time (A50).
func (g *Graph) Instantiate() (*Graph, error) {
	const call = "Graph.Clone"
	h := g.owner().enter(call)
	defer h.leave()
	g.begin(h, call, trace.OpCreate, false)
	limited := g.touchInstances()
	if err := g.admit(h, call); err != nil {
		return nil, err
	}
	if limited && g.capture.instance != nil {
		return nil, h.reject(call, "A50", ErrInvalidValue, "%s allocates or frees memory, and has an instance already", title("graph", g.info))
	}
	instance := g.capture.newGraph(g.name)
	instance.executable, g.capture.instance = true, instance
	return instance, nil
}

// touchInstances reports whether the graph's work is limited to one instance.
// If so, it notes that the current step may make or destroy that.
func (g *Graph) touchInstances() (limited bool) {
	if g.capture == nil || !g.capture.hasMemory || g.run.replaysVersion1() {
		return false
	}
	g.run.w.Journal.Touch(g.capture.id, true)
	return true
}

// Destroy returns at once. Launches already issued still run. For an instance, or a
// graph that has been launched, it is unsafe during a capture (A48).
func (g *Graph) Destroy() error {
	const call = "Graph.Destroy"
	h := g.owner().enter(call)
	defer h.leave()
	g.begin(h, call, trace.OpDestroy, true)
	g.run.readGlobalCaptures()
	g.touchInstances()
	if err := g.admit(h, call); err != nil {
		return err
	}
	if g.executable {
		if err := checkSafeInCapture(h, call); err != nil {
			return err
		}
	}
	g.life = destroyed
	if g.capture.instance == g {
		g.capture.instance = nil
	}
	for i := range g.queues {
		g.run.w.Machine.DestroyStream(&g.queues[i])
	}
	g.run.release(g.id)
	return nil
}
