package caching

import (
	"github.com/tidwall/btree"

	"github.com/streamsim/streamsim/api"
)

// A poolKey says which requests may share memory.
type poolKey struct {
	owner   *api.Stream // nil for pinned memory
	small   bool
	private *privatePool // nil outside capture
}

// A pool holds the free spans of one key, by size and then by address (C16).
type pool struct {
	poolKey
	free   *btree.BTreeG[*span]
	caches map[int]*api.Cache // by class of size
}

func newPool(key poolKey) *pool {
	less := func(a, b *span) bool {
		return a.size < b.size || a.size == b.size && a.address < b.address
	}
	return &pool{key, btree.NewBTreeGOptions(less, btree.Options{NoLocks: true}), map[int]*api.Cache{}}
}

// servesNow reports whether a request made now, by this thread, could draw on p
// for work that runs.
func (p *pool) servesNow(h *api.Host) bool {
	if p.owner == nil {
		return true
	}
	return p.private == nil && succeeds(h, p.owner.Check) && !capturing(p.owner)
}

// smallest returns the first free span of at least size bytes, or nil.
func (p *pool) smallest(size int) (found *span) {
	p.free.Ascend(&span{size: size}, func(s *span) bool {
		found = s
		return false
	})
	return found
}

// A segment is one allocation from the runtime.
type segment struct {
	memory api.Buffer[byte]
	base   int64
}

// A span is a run of bytes in a segment: lent, waiting for streams, or free.
type span struct {
	*segment
	pool       *pool
	address    int64
	size       int
	prev, next *span // neighbours in the segment
	free       bool
	history    history
}

func (s *span) isSegment() bool { return s.prev == nil && s.next == nil }

// split keeps the first size bytes in s and returns the rest.
func (s *span) split(size int) *span {
	rest := &span{
		segment: s.segment, pool: s.pool,
		address: s.address + int64(size), size: s.size - size,
		prev: s, next: s.next,
	}
	if s.next != nil {
		s.next.prev = rest
	}
	s.size, s.next = size, rest
	return rest
}

// absorbNext merges the following span into s.
func (s *span) absorbNext() {
	n := s.next
	s.size += n.size
	s.history.append(n.history)
	s.next = n.next
	if s.next != nil {
		s.next.prev = s
	}
}
