//go:build linux

package driver

import "github.com/streamsim/streamsim/api"

// unawaited holds, by device, the streams that the program has named since it last waited for them.
// It follows the calls alone, so that it is the same under every schedule, and errs towards too many.
type unawaited map[int]map[*api.Stream]bool

func (u unawaited) add(s *api.Stream) {
	device := s.Device().Index()
	if u[device] == nil {
		u[device] = map[*api.Stream]bool{}
	}
	u[device][s] = true
}

func (u unawaited) remove(s *api.Stream) { delete(u[s.Device().Index()], s) }

// retire lets one entry stand for all the destroyed streams of a device.
func (u unawaited) retire(s *api.Stream) {
	if streams := u[s.Device().Index()]; streams[s] {
		delete(streams, s)
		streams[nil] = true
	}
}

// FollowsAllWork reports whether a program of one thread has waited for all that it has queued.
// Until its next call, nothing can then race with code whose accesses are not reported.
func (t *Thread) FollowsAllWork() (follows bool) {
	t.do(func() {
		follows = true
		for _, streams := range t.session.unawaited {
			follows = follows && len(streams) == 0
		}
	})
	return follows
}

// guardedPages returns what the program guards of a block, which is nothing unless the host may use it.
// Registered memory may share its first and its last page with anything.
func (b *block) guardedPages() Span {
	switch {
	case b.Kind == Device:
		return Span{}
	case b.origin == registered:
		return Span{(b.Base + pageSize - 1) / pageSize * pageSize, (b.Base + b.Size) / pageSize * pageSize}
	}
	return Span{b.Base, b.Base + b.Size}
}

func (m *memory) setGuarded(b *block, guarded bool) {
	if pages := b.guardedPages(); pages.Begin < pages.End {
		m.process.SetGuarded(pages, guarded)
	}
}
