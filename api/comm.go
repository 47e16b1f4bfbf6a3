package api

import (
	"reflect"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A Comm is a communicator: a rank on each of some devices. The rank that makes
// a call is that of the stream's device.
//
// The k-th calls of all ranks match, and run as one step once every one of their
// streams has got there. A missing rank is a deadlock. Calls that differ in kind,
// count, type, root or operator are a finding, and move no data (A51). A rank's
// start is ordered before the end of those that receive its data, and no more (A52).
//
// A thread that calls for several ranks must do so in one [Host.Group] (A53).
type Comm struct {
	run     *run
	id      uint64
	info    *actors.Info
	ranks   map[int]int // by device
	turns   map[turn]int
	rounds  map[roundKey]*round // that some rank has yet to call
	callers []*Host             // by rank, the thread that last called
	latest  []*actors.Point     // by rank, the end of the latest call that runs serially
	life    life
	lenient bool

	isJoined bool            // its ranks come one by one
	joins    []*actors.Point // by rank, once the first has come
}

// NewComm returns a communicator whose rank i is devices[i]. It takes [Named] and [Lenient].
// If it fails, it sets the last error, and every use of the handle is rejected.
func NewComm(h *Host, devices []*Device, opts ...Option) *Comm {
	const call = "NewComm"
	h = h.owner().enter(call)
	defer h.leave()
	r, o := h.run, h.parse(opts)
	h.begin(call, o.name, trace.OpCreate)
	c := &Comm{run: r, ranks: map[int]int{}, life: neverMade, lenient: o.has(optLenient)}
	if h.admit(call) != nil || h.accept(call, o.given, optNamed|optLenient) != nil {
		return c
	}
	for rank, d := range devices {
		if d.owner() != r || !r.hasDevice(d.index) {
			_ = h.reject(call, "A11", ErrInvalidDevice, "rank %d is not a device of this run", rank)
			return c
		}
		c.ranks[d.index] = rank
	}
	if len(devices) == 0 || len(c.ranks) != len(devices) {
		_ = h.reject(call, "A51", ErrInvalidValue, "it needs one or more devices, each once")
		return c
	}
	c.open(o.name, devices[0].index)
	c.setSize(len(devices))
	return c
}

func (c *Comm) open(name string, device int) {
	w := c.run.w
	c.id, c.life, c.turns, c.rounds = w.NewID(), alive, map[turn]int{}, map[roundKey]*round{}
	c.info = w.Journal.Describe(trace.Object{Kind: trace.Comm, Name: name, Device: device})
	w.Journal.About(nil, nil, c.info)
}

func (c *Comm) setSize(ranks int) {
	c.callers, c.latest = make([]*Host, ranks), make([]*actors.Point, ranks)
}

// check returns an error unless c is a communicator of the run.
func (c *Comm) check(r *run) error {
	switch {
	case c == nil || c.run == nil:
		return because(ErrInvalidHandle, "the communicator is nil")
	case c.run != r:
		return because(ErrInvalidHandle, "the communicator belongs to another run")
	case c.life != alive:
		return because(ErrInvalidHandle, "the call that was to make the communicator failed")
	}
	return nil
}

func newShare[T Element](kind collective, c *Comm, s *Stream, dst, src Buffer[T]) *share {
	return &share{
		signature: signature{kind: kind, element: reflect.TypeFor[T](), count: max(dst.Len(), src.Len())},
		comm:      c, stream: s, dst: dst.region, src: src.region,
	}
}

// AllReduce gives every rank, in dst, the reduction of all ranks' src. The two may be one buffer.
func AllReduce[T Number](c *Comm, s *Stream, dst, src Buffer[T], op ReduceOp) error {
	sh := newShare(allReduce, c, s, dst, src)
	sh.op, sh.reduce = op, reducerOf[T](op)
	return sh.issue()
}

// Reduce is [AllReduce] for the root alone. The other ranks' dst is not used, and may be null.
func Reduce[T Number](c *Comm, s *Stream, dst, src Buffer[T], op ReduceOp, root int) error {
	sh := newShare(reduce, c, s, dst, src)
	sh.op, sh.reduce, sh.root, sh.count = op, reducerOf[T](op), root, src.Len()
	return sh.issue()
}

// ReduceScatter gives rank i, in dst, the i-th part of the reduction of all ranks' src.
func ReduceScatter[T Number](c *Comm, s *Stream, dst, src Buffer[T], op ReduceOp) error {
	sh := newShare(reduceScatter, c, s, dst, src)
	sh.op, sh.reduce = op, reducerOf[T](op)
	return sh.issue()
}

// AllGather gives every rank, in dst, all ranks' src in the order of the ranks.
func AllGather[T Element](c *Comm, s *Stream, dst, src Buffer[T]) error {
	return newShare(allGather, c, s, dst, src).issue()
}

// Broadcast gives every rank's b the contents of the root's.
func Broadcast[T Element](c *Comm, s *Stream, b Buffer[T], root int) error {
	return BroadcastFrom(c, s, b, b, root)
}

// BroadcastFrom gives every rank's dst, the root's too, the contents of the root's src.
// The other ranks' src is not used, and may be null.
func BroadcastFrom[T Element](c *Comm, s *Stream, dst, src Buffer[T], root int) error {
	sh := newShare(broadcast, c, s, dst, src)
	sh.root, sh.count = root, dst.Len()
	return sh.issue()
}

// Send pairs up with the peer's next [Receive] from this rank, and each holds
// up its stream until the other has come (A56).
func Send[T Element](c *Comm, s *Stream, src Buffer[T], peer int) error {
	sh := newShare(pointToPoint, c, s, Buffer[T]{}, src)
	sh.peer, sh.sends = peer, true
	return sh.issue()
}

// Receive pairs up with the peer's next [Send] to this rank.
func Receive[T Element](c *Comm, s *Stream, dst Buffer[T], peer int) error {
	sh := newShare(pointToPoint, c, s, dst, Buffer[T]{})
	sh.peer = peer
	return sh.issue()
}
