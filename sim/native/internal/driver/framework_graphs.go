//go:build linux

package driver

import (
	"slices"

	"github.com/streamsim/streamsim/api"
)

// A node is captured work whose accesses differ from one launch of its graph to the next, as those of an index operator do.
type node struct {
	loans   map[Handle]*loan // that it was captured with, which may have been released since
	revised []access         // for the next launch
	runs    [][]access       // for those that are queued, which run in turn
}

func (n *node) run(k *api.Kernel) {
	accesses := n.runs[0]
	n.runs[0], n.runs = nil, n.runs[1:]
	declare(k, accesses)
}

// newNode returns a node that may touch the blocks of some accesses.
func (c call) newNode(capture uint64, accesses []access) *node {
	n := &node{loans: map[Handle]*loan{}}
	for _, a := range accesses {
		n.loans[a.loan.handle] = a.loan
	}
	f := c.framework
	f.nodes[capture] = append(f.nodes[capture], n)
	return n
}

func (r request) beginCapture() error {
	err := r.BeginCapture(r.handle(0), r.number(1))
	if err != nil {
		return err
	}
	return r.serve(onStream(r.handle(0), func(c call, s stream) error {
		f, pool := c.framework, r.words[2]
		capture, _ := s.Capture()
		for _, earlier := range f.pools[pool] {
			// One that has allocated nothing on this device has no memory to share.
			if c.host.Try(func() error { return c.framework.allocator.SharePool(c.host, s.Stream, earlier) }) == nil {
				break
			}
		}
		f.pools[pool] = append(f.pools[pool], capture)
		r.results[0] = capture
		return nil
	}))
}

func (r request) revise() error {
	return r.serve(func(c call) (err error) {
		nodes := c.framework.nodes[r.words[0]]
		if r.words[1] < 1 || r.words[1] > uint64(len(nodes)) {
			return c.reject(api.ErrInvalidHandle, "the capture has no such node")
		}
		n := nodes[r.words[1]-1]
		n.revised, err = c.readAccesses(r.words[2:], func(handle Handle) (*loan, error) {
			if n.loans[handle] == nil {
				return c.loan(handle)
			}
			return n.loans[handle], nil
		})
		return err
	})
}

func (r request) launchGraph() error {
	return r.serve(onStream(r.handle(1), func(c call, s stream) error {
		return c.graphs.with(c, r.handle(0), func(g graph) error {
			nodes := c.framework.nodes[r.words[2]]
			for _, n := range nodes {
				n.runs = append(n.runs, n.revised)
			}
			err := g.Launch(s.Stream)
			for _, n := range nodes {
				if err == nil {
					c.noteQueued(n.revised, true)
				} else {
					n.runs = n.runs[:len(n.runs)-1]
				}
			}
			return err
		})
	}))
}

// dropCapture may be called by a collection of Python's, in the middle of another capture.
func (r request) dropCapture() error {
	return r.serve(func(c call) error {
		f, capture := c.framework, r.words[0]
		delete(f.nodes, capture)
		for pool, captures := range f.pools {
			f.pools[pool] = slices.DeleteFunc(captures, func(other uint64) bool { return other == capture })
			if len(f.pools[pool]) == 0 {
				delete(f.pools, pool)
			}
		}
		c.framework.allocator.ReleasePool(capture)
		if r.handle(1) == 0 {
			return nil
		}
		defer c.host.ExchangeCaptureMode(c.host.ExchangeCaptureMode(api.CaptureRelaxed))
		return c.graphs.destroy(c, r.handle(1), graph.Destroy)
	})
}
