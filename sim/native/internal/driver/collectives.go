//go:build linux

package driver

import "github.com/streamsim/streamsim/api"

// A CollectiveKind is one of NCCL's calls, as streamsim/library.h numbers them.
type CollectiveKind int

// The calls.
const (
	AllReduce CollectiveKind = iota
	Reduce
	ReduceScatter
	AllGather
	Broadcast
	Send
	Receive
)

// A Collective is one rank's call. Count is as NCCL takes it, and so that of the smaller buffer.
type Collective struct {
	Kind     CollectiveKind
	Dst, Src uintptr
	Count    uintptr
	Type     int // an ncclDataType_t
	Op       int // an ncclRedOp_t
	Peer     int // or the root
	Member   Handle
	Stream   Handle
}

// reduceOps and elementTypes are in the order of NCCL's values.
var reduceOps = []api.ReduceOp{api.Sum, api.Product, api.Max, api.Min, api.Average}

var elementTypes = []struct {
	size  uintptr
	issue func(k Collective, comm *api.Comm, s *api.Stream, dst, src buffer) error
}{
	{1, issue[int8]}, {1, issue[uint8]}, {4, issue[int32]}, {4, issue[uint32]}, {8, issue[int64]}, {8, issue[uint64]},
	{2, issue[api.Float16]}, {4, issue[float32]}, {8, issue[float64]}, {2, issue[api.BFloat16]},
}

func issue[T api.Number](k Collective, comm *api.Comm, s *api.Stream, dstBytes, srcBytes buffer) error {
	dst, src, op := api.Cast[T](dstBytes), api.Cast[T](srcBytes), reduceOps[k.Op]
	switch k.Kind {
	case AllReduce:
		return api.AllReduce(comm, s, dst, src, op)
	case Reduce:
		return api.Reduce(comm, s, dst, src, op, k.Peer)
	case ReduceScatter:
		return api.ReduceScatter(comm, s, dst, src, op)
	case AllGather:
		return api.AllGather(comm, s, dst, src)
	case Broadcast:
		return api.BroadcastFrom(comm, s, dst, src, k.Peer)
	case Send:
		return api.Send(comm, s, src, k.Peer)
	}
	return api.Receive(comm, s, dst, k.Peer)
}

// lengths returns how many elements a rank's target and source have.
func (k Collective) lengths(m Member) (dst, src uintptr) {
	switch isRoot := m.Rank == k.Peer; {
	case k.Kind == ReduceScatter:
		return k.Count, k.Count * uintptr(m.Ranks)
	case k.Kind == AllGather:
		return k.Count * uintptr(m.Ranks), k.Count
	case k.Kind == Send, k.Kind == Reduce && !isRoot:
		return 0, k.Count
	case k.Kind == Receive, k.Kind == Broadcast && !isRoot:
		return k.Count, 0
	}
	return k.Count, k.Count
}

// EnqueueCollective serves a rank's call.
func (from Caller) EnqueueCollective(k Collective) error {
	return from.serve(func(c call) error {
		m, err := c.members.get(c, k.Member)
		switch {
		case err != nil:
			return err
		case k.Type < 0 || k.Type >= len(elementTypes):
			return c.reject(api.ErrInvalidValue, "%d is not a type that is simulated", k.Type)
		case k.Op < 0 || k.Op >= len(reduceOps):
			return c.reject(api.ErrInvalidValue, "%d is not an operator that is simulated", k.Op)
		case k.Count >= addressLimit:
			return c.reject(api.ErrInvalidValue, "%d elements do not fit the address space", k.Count)
		}
		return c.inGroup(func(c call) error { return c.issueCollective(k, m) })
	})
}

func (c call) issueCollective(k Collective, m Member) error {
	// NCCL makes the rank's device current, so a default stream is that device's.
	s, err := c.streamOn(c.host.Device(m.Device), k.Stream)
	if err != nil {
		return err
	}
	if s.Device().Index() != m.Device {
		return c.reject(api.ErrInvalidHandle, "rank %d is on device %d, and the stream on device %d", m.Rank, m.Device, s.Device().Index())
	}
	element := elementTypes[k.Type]
	dstLength, srcLength := k.lengths(m)
	dst, err := c.elements("target", k.Dst, dstLength, element.size)
	if err != nil {
		return err
	}
	src, err := c.elements("source", k.Src, srcLength, element.size)
	if err != nil {
		return err
	}
	c.unawaited.add(s.Stream)
	return element.issue(k, m.comm, s.Stream, dst, src)
}

func (c call) elements(side string, address, length, size uintptr) (buffer, error) {
	switch {
	case length == 0:
		return buffer{}, nil
	case address%size != 0:
		return buffer{}, c.reject(api.ErrInvalidValue, "the %s is not aligned for its elements", side)
	}
	return c.operand(side, address, length*size, Transfer{Width: length * size, Height: 1})
}
