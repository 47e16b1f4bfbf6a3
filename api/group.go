package api

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A group is the collectives that a thread has called and not yet enqueued.
type group struct {
	depth  int
	shares []*share
}

// Group is ncclGroupStart, f, and ncclGroupEnd. The collectives that f calls are
// enqueued when the outermost group ends (A53). Those of one device then act as
// one piece of work in all their streams, and wait for their peers together (A54, A56).
func (h *Host) Group(f func() error) (err error) {
	if f == nil {
		panic(misused("Host.Group", ErrInvalidValue, "the function is nil"))
	}
	defer h.owner().apart()()
	h.openGroup()
	completed := false
	defer func() { err = errors.Join(err, h.closeGroup(completed)) }()
	err = f()
	completed = true
	return err
}

func (h *Host) openGroup() {
	h = h.owner().enter("Host.Group")
	defer h.leave()
	if h.group == nil {
		h.group = new(group)
	}
	h.group.depth++
}

func (h *Host) closeGroup(enqueue bool) error {
	const call = "Host.Group"
	h = h.owner().enter(call)
	defer h.leave()
	g := h.group
	if g == nil {
		return nil
	}
	if g.depth--; g.depth > 0 {
		return nil
	}
	if h.group = nil; !enqueue || len(g.shares) == 0 {
		return nil
	}
	return h.enqueueShares(call, g.shares)
}

// issue is one rank's call of a collective.
func (sh *share) issue() error {
	call := sh.callName()
	h := sh.stream.owner().enter(call)
	defer h.leave()
	if err := sh.check(h.run); err != nil {
		return h.refuseArguments(call, trace.OpCollective, "A51", err)
	}
	if h.run.w.Detail {
		sh.site = h.run.w.Here()
	}
	if g := h.group; g != nil {
		g.shares = append(g.shares, sh)
		return nil
	}
	return h.enqueueShares(call, []*share{sh})
}

// check finds the rank, and makes the checks that depend on nothing but the arguments.
func (sh *share) check(r *run) error {
	c, device := sh.comm, sh.stream.device.index
	invalid := func(format string, args ...any) error { return because(ErrInvalidValue, fmt.Sprintf(format, args...)) }
	switch {
	case c == nil || c.run == nil:
		return because(ErrInvalidHandle, "the communicator is nil")
	case c.run != r:
		return because(ErrInvalidHandle, "the communicator belongs to another run")
	case c.life != alive:
		return because(ErrInvalidHandle, "the call that was to make the communicator failed")
	}
	rank, ok := c.ranks[device]
	if !ok {
		return invalid("%s has no rank on device %d", title("communicator", c.info), device)
	}
	sh.rank = rank
	for _, g := range []region{sh.dst, sh.src} {
		switch m := g.memory; {
		case m == nil:
		case m.run != r:
			return because(ErrInvalidHandle, "a buffer belongs to another run")
		case m.kind == Pageable:
			return invalid("rank %d is on device %d, and cannot use %v", rank, device, m.block)
		}
	}
	ranks, dst, src := int64(len(c.ranks)), sh.dst.size(), sh.src.size()
	switch {
	case sh.op > Max:
		return invalid("there is no %v", sh.op)
	case min(sh.root, sh.peer) < 0 || int64(max(sh.root, sh.peer)) >= ranks:
		return invalid("there is no rank %d among %d", sh.root+sh.peer, ranks)
	case sh.kind == allReduce && dst != src, sh.kind == allGather && dst != src*ranks, sh.kind == reduceScatter && src != dst*ranks:
		width := int64(sh.element.Size())
		return invalid("a source of length %d and a target of length %d do not fit %d ranks", src/width, dst/width, ranks)
	case sh.overlaps():
		return invalid("the source and the target overlap, and not as a call in place has them")
	}
	return nil
}

// checkPeers checks, in the current step, that the rank may touch its buffers (A34).
func (sh *share) checkPeers() (err error) {
	device := sh.stream.device.index
	for _, g := range []region{sh.dst, sh.src} {
		if m := g.memory; m != nil && m.needsPeerAccess(device) && !m.run.hasPeerAccess(device, m.device.index, false) {
			err = because(ErrInvalidValue, fmt.Sprintf("rank %d is on device %d, which has no peer access to %v", sh.rank, device, m.block))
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

// A bundle is the part of a group that is on one device.
type bundle struct {
	streams  []*Stream
	branches []*branch // by stream, if they are capturing
	shares   []*share
}

func (h *Host) enqueueShares(call string, shares []*share) error {
	r, serial := h.run, h.runsSerially("collectives")
	h.begin(call, "", trace.OpCollective)
	var bundles []*bundle
	var unreachable error
	byDevice := map[*Device]*bundle{}
	for _, sh := range shares {
		sh.stream.touch(true)
		sh.touchTurn()
		unreachable = cmp.Or(unreachable, sh.checkPeers())
		b := byDevice[sh.stream.device]
		if b == nil {
			b = new(bundle)
			byDevice[sh.stream.device], bundles = b, append(bundles, b)
		}
		if b.shares = append(b.shares, sh); !slices.Contains(b.streams, sh.stream) {
			b.streams = append(b.streams, sh.stream)
		}
	}
	for _, b := range bundles {
		if err := b.admit(h, call); err != nil {
			return err
		}
	}
	if unreachable != nil {
		return h.refuse(call, "A34", unreachable)
	}
	var callers []*actors.Point
	for _, b := range bundles {
		for _, sh := range b.shares {
			sh.captured = b.branches != nil
			if sh.takeTurn(h); !sh.captured {
				callers = append(callers, sh.round.called...)
			}
		}
		b.enqueue(r, &node{serial: serial, shares: b.shares, task: actors.Task{
			Op: trace.OpCollective, Name: b.describe(), Site: b.shares[0].site, Static: true,
		}})
	}
	h.mayBlock(trace.OpCollective, callers) // A53
	return nil
}

func (b *bundle) describe() string {
	if others := len(b.shares) - 1; others > 0 {
		return fmt.Sprintf("%s, and %d more in its group", b.shares[0].describe(), others)
	}
	return b.shares[0].describe()
}

func (b *bundle) admit(h *Host, call string) error {
	for _, s := range b.streams {
		branch, err := s.admit(h, call)
		if err != nil {
			return err
		}
		if branch != nil {
			b.branches = append(b.branches, branch)
		}
	}
	elsewhere := func(other *branch) bool { return other.capture != b.branches[0].capture }
	if b.branches == nil || len(b.branches) == len(b.streams) && !slices.ContainsFunc(b.branches, elsewhere) {
		return nil
	}
	for _, branch := range b.branches {
		branch.capture.spoil()
	}
	return h.reject(call, "A58", ErrCaptureMerge, "a group's streams on one device must all be in one capture, or in none")
}

// enqueue puts the work into the first stream, between fences with the others (A54).
func (b *bundle) enqueue(r *run, n *node) {
	if b.branches != nil {
		leader, others := b.branches[0], b.branches[1:]
		for _, other := range others {
			leader.follow(other.seen)
		}
		leader.add(*n)
		for _, other := range others {
			other.follow(leader.seen)
		}
		return
	}
	fence := &actors.Task{Op: trace.OpFence, Static: true}
	var ready []actors.Dependency
	for _, s := range b.streams[1:] {
		ready = append(ready, actors.Dependency{Point: r.w.Machine.EnqueueAfter(&s.queue, fence), Kind: trace.EdgeCollective})
	}
	end := r.enqueue(&b.streams[0].queue, n, ready...)
	for _, s := range b.streams[1:] {
		r.w.Machine.EnqueueAfter(&s.queue, fence, actors.Dependency{Point: end, Kind: trace.EdgeCollective})
	}
}
