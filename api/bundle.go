package api

import (
	"fmt"
	"slices"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A bundle is the calls of a group that one rank makes on one communicator.
// They are one item, which is in the first of their streams and is fenced
// against the others (A54).
type bundle struct {
	streams []*Stream
	shares  []*share
	// previous is the group's bundle before this one on the device. This one
	// cannot start until it has ended, which orders no memory (A55).
	previous *bundle

	end  *actors.Point // once it is enqueued
	node int           // or once it is captured
}

// bundles divides the calls of a group, in the order of each bundle's first.
func (r *run) bundles(shares []*share) (all []*bundle) {
	type key struct {
		device *Device
		comm   *Comm
	}
	byKey, latest := map[key]*bundle{}, map[*Device]*bundle{}
	for _, sh := range shares {
		k := key{sh.stream.device, sh.comm}
		if r.replaysVersion1() {
			k.comm = nil
		}
		b := byKey[k]
		if b == nil {
			b = &bundle{previous: latest[k.device]}
			byKey[k], latest[k.device] = b, b
			all = append(all, b)
		}
		b.shares = append(b.shares, sh)
		if !slices.Contains(b.streams, sh.stream) {
			b.streams = append(b.streams, sh.stream)
		}
	}
	return all
}

func (b *bundle) describe() string {
	if others := len(b.shares) - 1; others > 0 {
		return fmt.Sprintf("%s, and %d more in its group", b.shares[0].describe(), others)
	}
	return b.shares[0].describe()
}

func (b *bundle) enqueue(r *run, serial bool) {
	n := node{serial: serial, shares: b.shares, task: actors.Task{
		Op: trace.OpCollective, Name: b.describe(), Site: b.shares[0].site, Static: true,
	}}
	// The wait for the previous bundle is an item of its own, named for a deadlock's report.
	inTurn := actors.Task{Op: trace.OpFence, Name: "the turn of " + n.task.Name, Site: n.task.Site, Static: true}
	waitsItsTurn := b.previous != nil && !slices.Contains(b.previous.streams, b.streams[0])
	first, others := b.streams[0], b.streams[1:]
	if !b.shares[0].captured {
		if waitsItsTurn {
			r.w.Machine.EnqueueAfter(&first.queue, &inTurn, actors.Dependency{Point: b.previous.end, Kind: trace.EdgeHeld})
		}
		b.end = r.betweenFences(others, trace.EdgeCollective, func(ready []actors.Dependency) *actors.Point {
			return r.enqueue(&first.queue, &n, ready...)
		})
		return
	}
	if waitsItsTurn {
		first.branch.add(node{task: inTurn, after: []graphEdge{{b.previous.node, trace.EdgeHeld}}})
	}
	for _, s := range others {
		first.branch.follow(s.branch.snapshot())
	}
	first.branch.add(n)
	b.node = first.branch.lastNode
	for _, s := range others {
		s.branch.follow(first.branch.snapshot())
	}
}
