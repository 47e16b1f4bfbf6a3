package caching

import (
	"errors"
	"fmt"
	"slices"

	"github.com/streamsim/streamsim/api"
)

// An arena is the cache of one device, or of pinned host memory.
type arena struct {
	config
	device *api.Device
	kind   api.MemoryKind

	// The lock orders nothing, or it would hide races between the threads that
	// share the arena. Marks carry the edges that the allocator promises.
	mu       *api.Mutex
	pools    map[poolKey]*pool
	byAge    []*pool
	private  map[uint64]*privatePool // by capture
	fences   []*fenceQueue
	deferred []*loan // released during a capture, and not yet fenced
	end      int64   // the next segment's address
	stats    Stats
	small    Stats // of the small pools' segments alone
}

func newArena(h *api.Host, c config, device *api.Device, kind api.MemoryKind) *arena {
	return &arena{config: c, device: device, kind: kind, mu: api.NewMutex(h, api.Unordered(), api.Named("caching allocator"))}
}

func (a *arena) isPinned() bool { return a.kind == api.Pinned }

func (a *arena) locked(f func() error) error {
	if a.isShared != nil && !a.isShared() {
		return f()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return f()
}

func (a *arena) pool(key poolKey) *pool {
	p := a.pools[key]
	if p == nil {
		if a.pools == nil {
			a.pools = map[poolKey]*pool{}
		}
		p = newPool(key)
		a.pools[key] = p
		a.byAge = append(a.byAge, p)
	}
	return p
}

func (a *arena) lend(h *api.Host, owner *api.Stream, request int, opts []api.Option) (*loan, error) {
	size := a.blockSize(request)
	key := poolKey{owner: owner, small: size <= smallLimit, private: a.privatePoolOf(owner)}
	if key.private != nil {
		opts = append(slices.Clip(opts), api.GraphOwned())
	} else if err := a.reclaimFinished(h); err != nil {
		return nil, err
	}
	s, err := a.obtain(h, a.pool(key), size)
	if err != nil {
		return nil, err
	}
	taken := a.carve(h, s, size)
	a.stats.lent(request, s.size)
	offset := int(s.address - s.base)
	cache := a.cacheFor(s.pool, size)
	memory := s.memory.Slice(offset, offset+request).Lend(append(slices.Clip(opts), api.From(cache))...)
	taken.withdraw()
	return &loan{arena: a, memory: memory, address: s.address, size: s.size, span: s, cache: cache}, nil
}

// cacheFor returns the blocks that could serve a size in some history of the pool.
// It is nil where the allocator has no choice: a private pool starts empty in
// every run, and [ExactSize] promises which block a request gets.
func (a *arena) cacheFor(p *pool, size int) *api.Cache {
	if p.private != nil || a.exact {
		return nil
	}
	class := 0 // blocks that split and merge can serve any size
	if a.isPinned() {
		class = size
	} else if size >= a.maxSplit {
		class = a.maxSplit
		a.device.RevealBlocks() // smaller blocks can merge into one of this class
	}
	if p.caches[class] == nil {
		p.caches[class] = new(api.Cache)
	}
	return p.caches[class]
}

// obtain finds a span of at least size bytes, trying harder each time (C22).
func (a *arena) obtain(h *api.Host, p *pool, size int) (*span, error) {
	if s := p.smallest(size); s != nil && a.suits(s.size, size) {
		a.removeFree(s)
		return s, nil
	}
	s, err := a.grow(h, p, size)
	if errors.Is(err, api.ErrOutOfMemory) && !a.device.Capturing() {
		a.stats.Retries++
		if oversize := a.oversize(p, size); len(oversize) > 0 {
			if err := a.freeSegments(h, oversize); err != nil {
				return nil, err
			}
			s, err = a.grow(h, p, size)
		}
		if errors.Is(err, api.ErrOutOfMemory) {
			if err := a.emptyCache(h); err != nil {
				return nil, err
			}
			s, err = a.grow(h, p, size)
		}
	}
	if errors.Is(err, api.ErrOutOfMemory) {
		a.stats.OutOfMemory++
		err = fmt.Errorf("caching: no room for %d bytes, with %d allocated and %d reserved: %w",
			size, a.stats.Allocated, a.stats.Reserved, err)
	}
	return s, err
}

// grow asks the runtime for a new segment.
func (a *arena) grow(h *api.Host, p *pool, size int) (*span, error) {
	if p.private != nil {
		// The private pool outlives the graph's launches, so this malloc is safe (A48).
		defer h.ExchangeCaptureMode(h.ExchangeCaptureMode(api.CaptureRelaxed))
	}
	size = a.segmentSize(size)
	memory, err := api.Alloc[byte](a.device, size, api.In(a.kind), api.Named("segment"))
	if errors.Is(err, api.ErrOutOfMemory) {
		_ = h.LastError() // the program never made this call, so must not find its error
	}
	if err != nil {
		return nil, err
	}
	s := &span{segment: &segment{memory, a.end}, pool: p, address: a.end, size: size}
	a.end += int64(size)
	a.stats.grew(size)
	if p.small {
		a.small.grew(size)
	}
	return s, nil
}

// carve trims s to size bytes if the rest is worth caching, and orders h after
// the earlier holders of what is left. It returns the releases that s uses up.
func (a *arena) carve(h *api.Host, s *span, size int) history {
	var rest *span
	if a.splits(s.size, size) {
		rest = s.split(size)
	}
	taken, remaining, gainsOrder := s.history.inherit(h, s.address+int64(s.size))
	if gainsOrder {
		a.device.RevealBlocks() // that order could hide a race, and another block would not give it
	}
	s.history = history{}
	if rest != nil {
		rest.history = remaining
		a.addFree(rest)
	}
	return taken
}

func (a *arena) takeBack(h *api.Host, l *loan) error {
	if err := l.memory.Release(); err != nil {
		return err
	}
	l.released = true
	l.marks = []api.Mark{h.Mark()}
	a.stats.released(l.memory.Len(), l.size)
	if len(l.uses) > 0 && l.inCapture() {
		a.deferred = append(a.deferred, l)
		a.device.RevealBlocks() // another thread may fence it, and that one's order is not the release's
		return nil
	}
	return a.fence(l, a.checkReuse && l.span.pool.servesNow(h))
}

// recycle makes a released loan's span available, merged with its free neighbours (C17).
func (a *arena) recycle(l *loan) {
	s := l.span
	r := &release{start: s.address, end: s.address + int64(s.size), marks: l.marks, loan: l}
	if l.cache != nil {
		l.cache.Offer(l.memory, joinMarks(l.marks))
	}
	s.history = history{r, r}
	a.stats.Pending -= int64(s.size)
	l.span, l.marks, l.uses = nil, nil, nil
	if s.next != nil && s.next.free {
		a.removeFree(s.next)
		s.absorbNext()
	}
	if s.prev != nil && s.prev.free {
		s = s.prev
		a.removeFree(s)
		s.absorbNext()
	}
	a.addFree(s)
}

func (a *arena) addFree(s *span) {
	s.free = true
	s.pool.free.Set(s)
	a.stats.Cached += int64(s.size)
}

func (a *arena) removeFree(s *span) {
	s.free = false
	s.pool.free.Delete(s)
	a.stats.Cached -= int64(s.size)
}

// succeeds makes a call that the real allocator would not. So a failure is no
// finding, and the thread's last error stays what it was (A40).
func succeeds(h *api.Host, call func() error) bool {
	last := h.PeekError()
	if h.Try(call) == nil {
		return true
	}
	_ = h.LastError()
	if last != nil {
		_ = h.Try(func() error { return h.Misuse("an earlier call", last) })
	}
	return false
}
