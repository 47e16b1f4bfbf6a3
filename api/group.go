package api

import (
	"cmp"
	"errors"
	"slices"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A group is the collectives that a thread has called and not yet enqueued.
type group struct {
	depth  int
	shares []*share
	joins  []*actors.Point // that its end waits for
}

// Group is ncclGroupStart, f, and ncclGroupEnd. The collectives that f calls are
// enqueued when the outermost group ends (A53). Those of one rank of one
// communicator then act as one piece of work in all their streams, and wait for
// their peers together (A54, A56). A device takes the communicators in turn (A55).
func (h *Host) Group(f func() error) (err error) {
	if f == nil {
		panic(misused("Host.Group", ErrInvalidValue, "the function is nil"))
	}
	defer h.owner().isolateCaller()()
	openGroup(h)
	completed := false
	defer func() { err = errors.Join(err, closeGroup(h, completed)) }()
	err = f()
	completed = true
	return err
}

func openGroup(h *Host) {
	h = h.owner().enter("Host.Group")
	defer h.leave()
	if h.group == nil {
		h.group = new(group)
	}
	h.group.depth++
}

func closeGroup(h *Host, enqueue bool) error {
	const call = "Host.Group"
	h = h.owner().enter(call)
	defer h.leave()
	g := h.group
	if g == nil {
		return nil
	}
	g.depth--
	if g.depth > 0 {
		return nil
	}
	h.group = nil
	if enqueue && len(g.joins) > 0 {
		h.step(trace.OpCreate)
		h.await(trace.OpCreate, trace.EdgeHost, g.joins...)
	}
	if !enqueue || len(g.shares) == 0 {
		return nil
	}
	return enqueueShares(h, call, g.shares)
}

// issue is one rank's call of a collective.
func (sh *share) issue() error {
	call := sh.callName()
	h := sh.stream.owner().enter(call)
	defer h.leave()
	if err := sh.check(h.run); err != nil {
		return refuseArguments(h, call, trace.OpCollective, "A51", err)
	}
	if h.run.w.Detail {
		sh.site = h.run.w.Here()
	}
	if g := h.group; g != nil {
		g.shares = append(g.shares, sh)
		return nil
	}
	return enqueueShares(h, call, []*share{sh})
}

// check finds the rank, and makes the checks that depend on nothing but the arguments.
func (sh *share) check(r *run) error {
	c, device := sh.comm, sh.stream.device.index
	invalid := func(format string, args ...any) error { return becausef(ErrInvalidValue, format, args...) }
	if err := c.check(r); err != nil {
		return err
	}
	if !c.isReady() {
		return invalid("the call is not ordered after every rank's joining of %s", title("communicator", c.info))
	}
	rank, ok := c.ranks[device]
	if !ok {
		return invalid("%s has no rank on device %d", title("communicator", c.info), device)
	}
	sh.rank = rank
	isRoot := rank == sh.root
	switch {
	case sh.kind == reduce && !isRoot:
		sh.dst = region{}
	case sh.kind == broadcast && !isRoot:
		sh.src = region{}
	}
	for _, g := range []region{sh.dst, sh.src} {
		switch m := g.memory; {
		case m == nil:
		case m.run != r:
			return because(ErrInvalidHandle, "a buffer belongs to another run")
		case m.isHostOnly(), m.isRemoteTo(device) && !c.lenient && !r.replaysVersion1():
			return invalid("rank %d is on device %d, and cannot use %v", rank, device, m.block)
		}
	}
	ranks, dst, src := int64(len(c.ranks)), sh.dst.size(), sh.src.size()
	switch {
	case sh.op > Average:
		return invalid("there is no %v", sh.op)
	case min(sh.root, sh.peer) < 0 || int64(max(sh.root, sh.peer)) >= ranks:
		return invalid("there is no rank %d among %d", sh.root+sh.peer, ranks)
	case (sh.kind == allReduce || isRoot && (sh.kind == reduce || sh.kind == broadcast)) && dst != src,
		sh.kind == allGather && dst != src*ranks, sh.kind == reduceScatter && src != dst*ranks:
		width := int64(sh.element.Size())
		return invalid("a source of length %d and a target of length %d do not fit %d ranks", src/width, dst/width, ranks)
	case sh.overlaps():
		return invalid("the source and the target overlap, and not as a call in place has them")
	}
	return nil
}

// checkPeers checks, in the current step, that the rank of a lenient communicator
// may touch the other devices' buffers that it was given (A34).
func (sh *share) checkPeers() (err error) {
	device := sh.stream.device.index
	for _, g := range []region{sh.dst, sh.src} {
		if m := g.memory; m != nil && m.needsGrant(device) && m.rightOf(device).access == NoAccess {
			err = becausef(ErrInvalidValue, "rank %d is on device %d, which has no peer access to %v", sh.rank, device, m.block)
		}
	}
	return err
}

// overlaps reports whether the buffers share bytes other than in place, where
// the smaller is this rank's part of the larger.
func (sh *share) overlaps() bool {
	part, whole := sh.src, sh.dst
	if part.size() > whole.size() {
		part, whole = whole, part
	}
	if part.size() == 0 || part.memory.allocation() != whole.memory.allocation() || part.hi <= whole.lo || whole.hi <= part.lo {
		return false
	}
	return part.lo != whole.lo+int64(sh.rank)*part.size()%whole.size()
}

// isDropped reports whether the call is of no elements, which NCCL discards
// unless it is a send or a receive (A51).
func (sh *share) isDropped() bool {
	return sh.count == 0 && sh.kind != pointToPoint && !sh.comm.run.replaysVersion1()
}

// enqueueShares is the step of a call outside any group, or of a group's end.
func enqueueShares(h *Host, call string, shares []*share) error {
	r, serial := h.run, runsSerially(h, "collectives")
	h.begin(call, "", trace.OpCollective)
	var unreachable error
	for _, sh := range shares {
		sh.stream.touch(true)
		sh.touchTurn()
		unreachable = cmp.Or(unreachable, sh.checkPeers())
	}
	if err := admitStreams(h, call, shares); err != nil {
		return err
	}
	if unreachable != nil {
		return h.refuse(call, "A34", unreachable)
	}
	var peerCalls []*actors.Point
	for _, b := range r.bundles(slices.DeleteFunc(shares, (*share).isDropped)) {
		for _, sh := range b.shares {
			sh.takeTurn(h)
		}
		b.enqueue(r, serial)
		for _, sh := range b.shares {
			if !sh.captured {
				peerCalls = append(peerCalls, sh.gathering.enqueued...)
			}
		}
	}
	h.mayBlock(trace.OpCollective, peerCalls) // A53
	return nil
}

// admitStreams checks the streams of the shares, and notes which shares are captured.
func admitStreams(h *Host, call string, shares []*share) error {
	captures := map[*Device]*capture{} // nil for a device whose streams are in none
	mixed := map[*Device]bool{}
	for _, sh := range shares {
		b, err := sh.stream.admit(h, call)
		if err != nil {
			return err
		}
		var c *capture
		if b != nil {
			c, sh.captured = b.capture, true
		}
		device := sh.stream.device
		if other, seen := captures[device]; seen && other != c {
			mixed[device] = true
		}
		captures[device] = c
	}
	if len(mixed) == 0 {
		return nil
	}
	for _, sh := range shares {
		if sh.captured && mixed[sh.stream.device] {
			sh.stream.branch.capture.spoil()
		}
	}
	return h.reject(call, "A58", ErrCaptureMerge, "a group's streams on one device must all be in one capture, or in none")
}
