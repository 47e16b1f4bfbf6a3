package caching_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/caching"
	"github.com/streamsim/streamsim/sim"
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

type block = caching.Block[byte]

// A rig is one thread's view of an allocator and two streams.
type rig struct {
	*api.Host
	a          *caching.Allocator
	main, side *api.Stream
}

func with(f func(rig), opts ...caching.Option) sim.Program {
	return func(h *api.Host) {
		d := h.Device(0)
		f(rig{h, caching.New(h, opts...), d.NewStream(api.Named("main")), d.NewStream(api.Named("side"))})
	}
}

func (r rig) thread(f func(rig)) *api.Thread {
	return r.Go(func(h *api.Host) { f(rig{h, r.a, r.main, r.side}) })
}

func (r rig) alloc(s *api.Stream, n int, opts ...api.Option) block {
	b, err := caching.Alloc[byte](r.Host, r.a, s, n, opts...)
	require.NoError(r, err)
	return b
}

func (r rig) pinned(n int) block {
	b, err := caching.AllocPinned[byte](r.Host, r.a, n)
	require.NoError(r, err)
	return b
}

func (r rig) release(blocks ...block) {
	for _, b := range blocks {
		require.NoError(r, b.Release(r.Host))
	}
}

func (r rig) record(b block, s *api.Stream) { require.NoError(r, b.RecordStream(r.Host, s)) }

func (r rig) emptyCache() { require.NoError(r, r.a.EmptyCache(r.Host)) }

func (r rig) stats() caching.Stats {
	s, err := r.a.Stats(r.Host, 0)
	require.NoError(r, err)
	return s
}

// observeReuse makes it the run's outcome whether y took the place of x.
func (r rig) observeReuse(x, y block) {
	r.Observe("reused", 0)
	if x.Address() == y.Address() {
		r.Observe("reused", 1)
	}
}

var reusedOrNot = []sim.Outcome{{"reused": 0}, {"reused": 1}}

func write(s *api.Stream, b block) {
	s.Launch("write", func(k *api.Kernel) { b.Data.Write(k)[0] = 1 }, api.Static())
}

func finding(t *testing.T, kind trace.Kind, p sim.Program, opts ...sim.Option) sim.Finding {
	t.Helper()
	result := sim.Check(p, opts...)
	require.NotEmpty(t, result.Findings, "%v", result)
	require.Equal(t, kind, result.Findings[0].Kind, "%v", result)
	return result.Findings[0]
}

func nextLine() int {
	_, _, line, _ := runtime.Caller(1)
	return line + 1
}
