package caching

import "github.com/streamsim/streamsim/api"

func (a *arena) emptyCache(h *api.Host) error {
	a.device.RevealBlocks() // each segment is a free, which may block
	var err error
	if a.isPinned() {
		err = a.reclaimFinished(h)
	} else {
		err = a.reclaim(h, (*api.Event).Synchronize)
	}
	if err != nil {
		return err
	}
	var idle []*span
	for _, p := range a.byAge {
		if p.private != nil && p.private.graphs > 0 {
			continue
		}
		p.free.Scan(func(s *span) bool {
			if s.isSegment() {
				idle = append(idle, s)
			}
			return true
		})
	}
	return a.freeSegments(h, idle)
}

// oversize picks cached segments over the split limit to make room for size
// bytes: the smallest that is enough alone, or else the largest ones (C22).
func (a *arena) oversize(p *pool, size int) []*span {
	want := max(size, a.maxSplit)
	if s := p.smallest(want); s != nil && s.isSegment() {
		return []*span{s}
	}
	var picked []*span
	p.free.Reverse(func(s *span) bool {
		if s.size >= a.maxSplit && s.isSegment() {
			picked = append(picked, s)
			want -= s.size
		}
		return s.size >= a.maxSplit && want > 0
	})
	return picked
}

// freeSegments gives free, whole segments back to the runtime.
func (a *arena) freeSegments(h *api.Host, segments []*span) error {
	for _, s := range segments {
		if err := s.memory.Free(api.After(s.history.end().Join(drain(h, s.pool.owner)))); err != nil {
			return err
		}
		s.history.withdraw()
		a.removeFree(s)
		a.stats.shrank(s.size)
		if s.pool.small {
			a.small.shrank(s.size)
		}
	}
	return nil
}

// drain stands in for the sync inside cudaFree, on which upstream relies. Only
// the free is ordered after the owner's work, and not the thread (C21).
func drain(h *api.Host, owner *api.Stream) (done api.Mark) {
	// A destroyed owner cannot be waited for: the free then stands on A37 alone.
	if owner != nil && succeeds(h, owner.Check) {
		succeeds(h, func() (err error) { done, err = owner.Drain(); return err })
	}
	return done
}
