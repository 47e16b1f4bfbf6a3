package api

import (
	"iter"
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
)

// Work is what a node of a graph does. The zero Work does nothing.
type Work struct {
	node  node
	place placement
	err   error
}

// Work returns the one item that f enqueues on the stream that it is given. The item does not run, and the
// stream is good for nothing else. A record or a wait there acts at each launch, as an external one does (A59).
// If f fails, so does every use of the work.
func (d *Device) Work(f func(*Stream) error) Work {
	s, err := d.openDraft(f != nil)
	if err != nil {
		return Work{err: err}
	}
	return s.closeDraft(f(s))
}

// openDraft returns a stream with no queue, in a capture that nothing else can join or notice.
func (d *Device) openDraft(hasFunction bool) (*Stream, error) {
	const call = "Device.Work"
	h := d.owner().enter(call)
	defer h.leave()
	r := d.run
	h.begin(call, "", trace.OpCreate)
	if err := d.admit(h, call); err != nil {
		return nil, err
	}
	if !hasFunction {
		return nil, h.reject(call, "", ErrInvalidValue, "the function is nil")
	}
	r.more() // Otherwise Stream.admit looks for no capture.
	s := &Stream{run: r, device: d, queue: r.w.Machine.DraftStream(d.index)}
	c := &capture{run: r, mode: CaptureRelaxed, thread: h, freed: map[*memory]bool{}, isDraft: true}
	c.join(s)
	return s, nil
}

func (s *Stream) closeDraft(failure error) Work {
	const call = "Device.Work"
	h := s.run.enter(call)
	defer h.leave()
	c := s.branch.capture
	c.ended, s.life = true, destroyed
	switch {
	case failure != nil:
		return Work{err: failure}
	case c.spoiled:
		return Work{err: c.rejectSpoiled(h, call, "a node")}
	case len(c.nodes) > 1:
		return Work{err: h.reject(call, "A59", ErrInvalidValue, "a node holds one item, and the function enqueues %d", len(c.nodes))}
	case len(c.nodes) == 0:
		return Work{}
	}
	return Work{node: c.nodes[0], place: s.placement()}
}

// Err returns the error that kept the work from being described, if there was one.
func (w Work) Err() error { return w.err }

// A NodeKind says what a node does. It has the number that CUDA gives it.
type NodeKind int

// The kinds of node. A collective counts as a kernel.
const (
	KernelNode NodeKind = iota
	CopyNode
	FillNode
	CallbackNode
	GraphNode
	EmptyNode
	WaitNode
	RecordNode
	AllocNode NodeKind = 10
	FreeNode  NodeKind = 11
	ValueNode NodeKind = 12
)

var nodeKinds = map[trace.Op]NodeKind{
	trace.OpLaunch: KernelNode, trace.OpCollective: KernelNode, trace.OpCopy: CopyNode, trace.OpFill: FillNode,
	trace.OpCallback: CallbackNode, trace.OpAllocAsync: AllocNode, trace.OpFreeAsync: FreeNode,
	trace.OpWriteValue: ValueNode, trace.OpWaitValue: ValueNode,
}

func (w *Work) kind() NodeKind {
	switch kind, known := nodeKinds[w.node.task.Op]; {
	case known:
		return kind
	case w.node.records:
		return RecordNode
	case w.node.event != nil:
		return WaitNode
	}
	return EmptyNode
}

// Tag gives the node that s has just captured a value of a front end's own, which goes wherever
// that work is copied. It takes no step, and does nothing unless s is capturing.
func (s *Stream) Tag(value any) {
	h := s.owner().enter("Stream.Tag")
	defer h.leave()
	if b := s.branch; b != nil && !b.capture.ended && b.lastNode != noNode {
		b.capture.nodes[b.lastNode].tag = value
	}
}

// Tag returns what [Stream.Tag] gave the node's work, or nil.
func (n *Node) Tag() any { return n.work.node.tag }

// Tags yields those of the nodes that the graph's latest launch runs. It must follow that launch at once.
func (g *Graph) Tags() iter.Seq[any] {
	return func(yield func(any) bool) {
		nodes := g.nodes()
		for i := range nodes {
			if nodes[i].tag != nil && !yield(nodes[i].tag) {
				return
			}
		}
	}
}

// Holds reports whether the graph has a call of a communicator's. It is for a front end, and takes no step.
func (g *Graph) Holds(c *Comm) bool {
	g.layOut()
	return slices.ContainsFunc(g.nodes(), func(n node) bool {
		return slices.ContainsFunc(n.shares, func(sh *share) bool { return sh.comm == c })
	})
}
