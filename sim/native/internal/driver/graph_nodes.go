//go:build linux

package driver

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/streamsim/streamsim/api"
)

// nodeStream is the handle of a stream that keeps one call's work, for the thread's next call to make a node of.
// So a node's work is checked as a stream's is.
const nodeStream Handle = firstHandle - 1

// describeNode serves a call that names [nodeStream].
func (c call) describeNode(d *api.Device, body func(c call, s stream) error) error {
	c.hasGraphs = true
	c.described = d.Work(func(s *api.Stream) error { return body(c, stream{Stream: s}) })
	return c.described.Err()
}

// takeDescribed returns the work that the thread has just described. With none, that is an empty node's.
func (c call) takeDescribed() api.Work {
	work := c.described
	c.described = api.Work{}
	if work.Err() != nil { // The call that described it has failed, and led to no other.
		return api.Work{}
	}
	return work
}

// A nodeTag is what the driver knows of a node's work.
type nodeTag struct {
	NodeParameters
	uses   []*capturedUse
	memory *block // that it allocates or frees
	frees  bool
}

// NodeParameters are those of the call that a node was made from. The fields of other kinds of node are zero.
type NodeParameters struct {
	Transfer Transfer
	Pattern  Pattern
	Task     Task
	Kernel   Kernel
	Closure  []byte
}

// tag gives the node that s has just captured its tag, if s is capturing.
func (c call) tag(s stream, tag nodeTag) {
	if c.hasGraphs {
		s.Tag(new(tag))
	}
}

// nodeHandles gives each node, and each graph inside another, one handle for as long as its outermost graph has one.
type nodeHandles struct {
	handles[*api.Node]
	of       map[*api.Node]Handle
	children map[*api.Graph]Handle
	inside   map[*api.Graph][]*api.Node
}

func newNodeHandles() nodeHandles {
	return nodeHandles{newHandles[*api.Node]("node"), map[*api.Node]Handle{}, map[*api.Graph]Handle{}, map[*api.Graph][]*api.Node{}}
}

func (h *nodeHandles) handleOf(n *api.Node) Handle {
	if n != nil && h.of[n] == 0 {
		h.of[n] = h.add(n)
		h.inside[n.Graph()] = append(h.inside[n.Graph()], n)
	}
	return h.of[n]
}

func (h *nodeHandles) forget(g *api.Graph) {
	for _, n := range h.inside[g] {
		delete(h.live, h.of[n])
		delete(h.of, n)
	}
	delete(h.inside, g)
}

func (c call) nodesOf(handles ...Handle) (nodes []*api.Node, err error) {
	for _, handle := range handles {
		n, err := c.nodes.get(c, handle)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, n)
	}
	return nodes, nil
}

func (from Caller) serveGraph(handle Handle, body func(c call, g graph) error) error {
	return from.serve(func(c call) error { return c.graphs.with(c, handle, func(g graph) error { return body(c, g) }) })
}

// serveNode serves a call about a node or, if an instance is given, about its copy of that node.
func (from Caller) serveNode(instance, handle Handle, body func(c call, n *api.Node) error) error {
	return from.serve(func(c call) error {
		n, err := c.nodes.get(c, handle)
		if err == nil && instance != 0 {
			err = c.graphs.with(c, instance, func(g graph) (err error) {
				n, err = g.Find(n)
				return err
			})
		}
		if err != nil {
			return err
		}
		return body(c, n)
	})
}

func (c call) addGraph(g *api.Graph, err error) (Handle, error) {
	if err != nil {
		return 0, err
	}
	return c.graphs.add(graph{g}), nil
}

// CreateGraph makes a graph with no nodes.
func (from Caller) CreateGraph() (made Handle, err error) {
	err = from.serve(func(c call) (err error) {
		c.hasGraphs = true
		made, err = c.addGraph(c.currentDevice().CreateGraph())
		return err
	})
	return made, err
}

// CopyGraph is cudaGraphClone.
func (from Caller) CopyGraph(handle Handle) (made Handle, err error) {
	err = from.serveGraph(handle, func(c call, g graph) (err error) {
		made, err = c.addGraph(g.Copy())
		return err
	})
	return made, err
}

// AddNode makes a node of a child graph or, if that is 0, of the work that the thread has described.
func (from Caller) AddNode(handle, child Handle, dependencies []Handle) (made Handle, err error) {
	err = from.serve(func(c call) error {
		work := c.takeDescribed()
		g, err := c.graphs.get(c, handle)
		if err != nil {
			return err
		}
		after, err := c.nodesOf(dependencies...)
		if err != nil {
			return err
		}
		var n *api.Node
		if child == 0 {
			n, err = g.Add(work, after...)
		} else {
			err = c.graphs.with(c, child, func(child graph) (err error) {
				n, err = g.AddGraph(child.Graph, after...)
				return err
			})
		}
		made = c.nodes.handleOf(n)
		return err
	})
	return made, err
}

// SetNode gives a node the work that the thread has described.
func (from Caller) SetNode(instance, handle Handle) error {
	defer from.Thread.do(func() { from.Thread.described = api.Work{} })
	return from.serveNode(instance, handle, func(c call, n *api.Node) error { return n.Set(c.takeDescribed()) })
}

// EnableNode says whether an instance runs a node.
func (from Caller) EnableNode(instance, handle Handle, on bool) error {
	return from.serveNode(instance, handle, func(_ call, n *api.Node) error { return n.SetEnabled(on) })
}

// RemoveNode takes a node out of its graph.
func (from Caller) RemoveNode(handle Handle) error {
	return from.serveNode(0, handle, func(_ call, n *api.Node) error { return n.Remove() })
}

// FindNode returns a graph's copy of a node.
func (from Caller) FindNode(copied, handle Handle) (found Handle, err error) {
	err = from.serveNode(copied, handle, func(c call, n *api.Node) error {
		found = c.nodes.handleOf(n)
		return nil
	})
	return found, err
}

// ChangeEdge adds an edge to a graph, or removes one.
func (from Caller) ChangeEdge(handle, earlier, later Handle, add bool) error {
	return from.serveGraph(handle, func(c call, g graph) error {
		ends, err := c.nodesOf(earlier, later)
		switch {
		case err != nil:
			return err
		case add:
			return g.AddEdge(ends[0], ends[1])
		}
		return g.RemoveEdge(ends[0], ends[1])
	})
}

// A NodeDescription is what a program can learn of a node.
type NodeDescription struct {
	NodeParameters
	Kind         api.NodeKind
	Disabled     bool
	Child, Event Handle
}

// DescribeNode describes a node or, if an instance is given, its copy of that.
func (from Caller) DescribeNode(instance, handle Handle) (d NodeDescription, err error) {
	err = from.serveNode(instance, handle, func(c call, n *api.Node) error {
		info, err := n.Info()
		d.Kind, d.Disabled = info.Kind, info.Disabled
		if tag, ok := n.Tag().(*nodeTag); ok {
			d.NodeParameters = tag.NodeParameters
		}
		if info.Child != nil && c.nodes.children[info.Child] == 0 {
			c.nodes.children[info.Child] = c.graphs.add(graph{info.Child})
		}
		d.Child = c.nodes.children[info.Child]
		if info.Event != nil {
			d.Event = c.events.find(func(e event) bool { return e.Event == info.Event })
		}
		return err
	})
	return d, err
}

// CopyArguments writes those of a kernel's node to the program's memory.
func (from Caller) CopyArguments(handle Handle, to uintptr) error {
	d, err := from.DescribeNode(0, handle)
	from.Thread.do(func() { from.Thread.session.config.Process.Write(to, d.Closure) })
	return err
}

// A NodeList is one of the lists of nodes that a program can ask for.
type NodeList int

// The lists. The first four are a graph's, and the rest a node's.
const (
	AllNodes NodeList = iota
	RootNodes
	EdgeStarts
	EdgeEnds
	Dependencies
	Dependents
)

// ListNodes writes as much of a list as fits the program's array, and nulls after it. It returns the list's length.
func (from Caller) ListNodes(list NodeList, handle Handle, array uintptr, room int) (length int, err error) {
	write := func(c call, g *api.Graph, about *api.Node) error {
		nodes, err := listNodes(list, g, about)
		length = len(nodes)
		var words []byte
		for i := range room {
			var handle Handle
			if i < length {
				handle = c.nodes.handleOf(nodes[i])
			}
			words = binary.NativeEndian.AppendUint64(words, uint64(handle))
		}
		c.config.Process.Write(array, words)
		return err
	}
	if list >= Dependencies {
		err = from.serveNode(0, handle, func(c call, n *api.Node) error {
			if _, err := n.Info(); err != nil {
				return err
			}
			return write(c, n.Graph(), n)
		})
	} else {
		err = from.serveGraph(handle, func(c call, g graph) error { return write(c, g.Graph, nil) })
	}
	return length, err
}

func listNodes(list NodeList, g *api.Graph, about *api.Node) (nodes []*api.Node, err error) {
	if list == AllNodes {
		return g.Nodes()
	}
	edges, err := g.Edges()
	follows := map[*api.Node]bool{}
	for _, e := range edges {
		follows[e.To] = true
		if list == EdgeStarts || list == Dependencies && e.To == about {
			nodes = append(nodes, e.From)
		} else if list == EdgeEnds || list == Dependents && e.From == about {
			nodes = append(nodes, e.To)
		}
	}
	if list == RootNodes && err == nil {
		nodes, err = g.Nodes()
		nodes = slices.DeleteFunc(nodes, func(n *api.Node) bool { return follows[n] })
	}
	return nodes, err
}

// UpdateGraph is cudaGraphExecUpdate. If that cannot be made, it also returns why, and at which node.
func (from Caller) UpdateGraph(instance, handle Handle) (problem api.UpdateProblem, at Handle, err error) {
	err = from.serveGraph(instance, func(c call, g graph) error {
		err := c.graphs.with(c, handle, func(other graph) error { return g.Update(other.Graph) })
		if failure, ok := errors.AsType[*api.UpdateError](err); ok {
			problem, at = failure.Problem, c.nodes.handleOf(failure.Node)
		}
		return err
	})
	return problem, at, err
}
