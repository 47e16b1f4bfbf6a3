package api

import (
	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler/vclock"
)

// A Graph is work that has been captured or built node by node, ready to
// launch, with the arguments and the buffers that it was given (A43, A59).
type Graph struct {
	run    *run
	id     uint64 // for the search; a child has that of the graph that holds it
	name   string
	info   *actors.Info
	device *Device // where its empty nodes are
	family *family
	holder *Node // if it is a child
	life   life

	layout *layout         // nil from an edit until it is needed
	queues []actors.Stream // one for each branch
	placed []placement     // where those are
	latest *actors.Point   // the end of the latest launch

	parts         []*Node // once it is editable
	keys          int     // how many its nodes have used
	inheritedKeys int     // how many of those are its source's too
	identity      uint64
	source        uint64 // the identity of the graph that it is a copy or an instance of

	isEditable, edited bool
	hasMemory          bool // some node allocates or frees
	isInstance         bool
	freesAtLaunch      bool
	// executable means that it stands for a cudaGraphExec_t: it is an instance, or has been launched.
	executable bool
}

// A family is a graph and its instances.
type family struct {
	id       uint64
	instance *Graph // the live one, if the work allocates or frees
}

// A node is a piece of work, whether or not it is in a graph.
type node struct {
	task    actors.Task
	serial  bool     // it runs alone among callbacks, or among its device's collectives
	shares  []*share // the collectives that it takes part in
	event   *Event   // or the event that it waits for, or records
	records bool
	memory  *memory // or the memory that it allocates or frees

	// The rest is for a node of a graph.
	tag     any
	isFence bool // the capture has added it, to stand for several edges
	branch  int
	tick    vclock.Epoch // of its branch's clock
	after   []graphEdge  // besides the node before it in its branch
}

// A graphEdge makes a node wait for an earlier one.
type graphEdge struct {
	node int
	kind trace.EdgeKind
}

// enqueue puts a node into a queue, and returns its end.
func (r *run) enqueue(q *actors.Stream, n *node, after ...actors.Dependency) (end *actors.Point) {
	task := n.task
	if n.records {
		r.w.Machine.EnqueueAfter(q, fenceTask(), after...)
		n.event.captured = nil
		r.w.Machine.Record(&n.event.actor, q)
		return r.w.Machine.EnqueueAfter(q, fenceTask())
	}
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
	case trace.OpCallback, trace.OpCollective, trace.OpWaitValue:
		r.noteDependentWork(end)
	case trace.OpAllocAsync:
		n.memory.allocated = end
	}
	return end
}

func (d *Device) newGraph(name string) *Graph {
	r := d.run
	g := &Graph{run: r, id: r.w.NewID(), name: name, device: d}
	g.identity, g.info = g.id, r.w.Journal.Describe(trace.Object{Kind: trace.Graph, Name: name, Device: d.index})
	r.w.Journal.About(nil, nil, g.info)
	r.acquire(g.id, "graph", g.info)
	return g
}

func (c *capture) newGraph(name string) *Graph {
	g := c.branches[0].stream.device.newGraph(name)
	g.family, g.layout, g.keys, g.hasMemory = &family{id: c.id}, c.layout(), len(c.nodes), c.hasMemory
	g.makeQueues()
	return g
}

func (g *Graph) title() string { return title("graph", g.info) }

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
	if g.layout == nil {
		return nil
	}
	return g.layout.nodes
}

// touchNodes notes what a launch needs of the world outside the graph.
func (g *Graph) touchNodes() {
	if g.edited {
		g.run.w.Journal.Varies()
	}
	g.layOut()
	for _, n := range g.nodes() {
		if n.event != nil {
			g.run.w.Journal.Touch(n.event.actor.ID, n.records)
		}
		if m := n.memory; m != nil {
			m.touchLife(true)
			m.device.touchCapacity(true)
		}
	}
	g.run.w.Journal.About(nil, nil, g.info)
}

// admitLayout admits a call that needs the graph's layout, which it has tried to make.
func (g *Graph) admitLayout(h *Host, call string) error {
	switch err := g.admit(h, call); {
	case err != nil:
		return err
	case g.holder != nil:
		return h.reject(call, "A59", ErrInvalidValue, "the graph belongs to a node of another")
	case g.layout == nil:
		return h.reject(call, "A59", ErrInvalidValue, "the edges of %s form a cycle", g.title())
	}
	return nil
}

func (g *Graph) admitNodes(h *Host, call string) error {
	for _, n := range g.nodes() {
		if n.event != nil && n.event.life != alive {
			verb := map[bool]string{false: "waits for", true: "records"}[n.records]
			return h.reject(call, "A10", ErrInvalidHandle, "%s %s %s, which has been destroyed", g.title(), verb, n.event.title())
		}
	}
	return nil
}

// Launch enqueues the graph as one piece of work on s, which also follows the
// graph's earlier launches on any stream. Inside it only its edges order (A50).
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
	if err := g.admitLayout(h, call); err != nil {
		return err
	}
	if err := g.admitNodes(h, call); err != nil {
		return err
	}
	if g.freesAtLaunch {
		g.freeLeftovers(s)
	}
	if err := g.accountForMemory(h, call); err != nil {
		return err
	}
	g.executable = true
	g.makeQueues()
	g.enqueue(s)
	if r.w.Stalls && !r.replaysVersion1() {
		h.mayBlock(trace.OpCollective, g.peerLaunches()) // A58
	}
	return nil
}

func (g *Graph) enqueue(s *Stream) {
	r := g.run
	edge := func(p *actors.Point) actors.Dependency { return actors.Dependency{Point: p, Kind: trace.EdgeGraph} }
	after := g.afterLatest()
	boundary := &actors.Task{Op: trace.OpGraph, Name: g.name, Static: true}
	start := r.w.Machine.EnqueueAfter(&s.queue, boundary, after...)

	nodeEnds := make([]*actors.Point, len(g.layout.nodes))
	branchEnds := make([]*actors.Point, len(g.queues))
	for i := range g.layout.nodes {
		n := &g.layout.nodes[i]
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

func (g *Graph) afterLatest() []actors.Dependency {
	if g.latest == nil {
		return nil
	}
	return []actors.Dependency{{Point: g.latest, Kind: trace.EdgeGraph}}
}

// Upload is cudaGraphUpload: an item of s that runs no node, but is ordered with the graph's launches as one of them is (A50).
func (g *Graph) Upload(s *Stream) error {
	const call = "Graph.Upload"
	h := g.owner().enter(call)
	defer h.leave()
	g.begin(h, call, trace.OpGraph, true)
	if s.owner() != g.run {
		return h.foreign(call, "stream", s.owner())
	}
	s.touch(true)
	if err := s.admitUncaptured(h, call); err != nil {
		return err
	}
	if err := g.admit(h, call); err != nil {
		return err
	}
	g.latest = g.run.w.Machine.EnqueueAfter(&s.queue, fenceTask(), g.afterLatest()...)
	return nil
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
// can have one instance at a time (A50). Instantiate takes [FreeAtLaunch].
func (g *Graph) Instantiate(opts ...Option) (*Graph, error) {
	const call = "Graph.Clone"
	h := g.owner().enter(call)
	defer h.leave()
	given := flagsOf(opts)
	g.begin(h, call, trace.OpCreate, false)
	limited := g.touchInstances()
	g.layOut()
	if err := g.admitLayout(h, call); err != nil {
		return nil, err
	}
	if err := h.accept(call, given, optFreeAtLaunch); err != nil {
		return nil, err
	}
	if limited && g.family.instance != nil {
		return nil, g.rejectSecondInstance(h, call)
	}
	instance := g.device.newGraph(g.name)
	instance.family, instance.isInstance, instance.executable, instance.freesAtLaunch = g.family, true, true, given != 0
	instance.copyFrom(g)
	instance.makeQueues()
	if limited {
		g.family.instance = instance
	}
	return instance, nil
}

func (g *Graph) rejectSecondInstance(h *Host, call string) error {
	return h.reject(call, "A50", ErrInvalidValue, "%s allocates or frees memory, and has an instance already", g.title())
}

// touchInstances reports whether the graph's work is limited to one instance.
// If so, it notes that the current step may make or destroy that.
func (g *Graph) touchInstances() (limited bool) {
	if g.edited {
		g.run.w.Journal.Varies()
	}
	if !g.hasMemory || g.run.replaysVersion1() {
		return false
	}
	g.run.w.Journal.Touch(g.family.id, true)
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
	if g.holder != nil {
		return h.reject(call, "A59", ErrInvalidValue, "the graph belongs to a node of another")
	}
	if g.executable {
		if err := checkSafeInCapture(h, call); err != nil {
			return err
		}
	}
	g.end()
	if g.family.instance == g {
		g.family.instance = nil
	}
	g.destroyQueues()
	g.run.release(g.id)
	return nil
}

// end withdraws the handles of the graph and of its nodes.
func (g *Graph) end() {
	g.life = destroyed
	for _, n := range g.parts {
		n.end()
	}
}
