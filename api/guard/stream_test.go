package guard_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/guard"
	"github.com/streamsim/streamsim/sim"
)

// current returns the stream that is current on the current device.
func current(h *api.Host) guard.Stream {
	return must(guard.CurrentStream(h, guard.Device{Type: guard.CUDA, Index: guard.Current}))
}

func TestC5CurrentDeviceAndStreamsArePerThread(t *testing.T) {
	sim.Test(t, with(func(h *api.Host, _ func(guard.Stream)) {
		impl, s := must(guard.ImplFor(h, guard.CUDA)), pooled(h, cuda1)
		assert.Equal(h, guard.Stream{Device: cuda1}, must(impl.ExchangeStream(h, s)))
		assert.Equal(h, guard.Stream{Device: cuda0}, current(h), "the device stays")
		require.NoError(h, impl.SetDevice(h, 1))
		assert.Equal(h, s, current(h))
		h.Go(func(h *api.Host) {
			assert.Equal(h, guard.Stream{Device: cuda0}, current(h))
			assert.Equal(h, guard.Stream{Device: cuda1}, must(guard.CurrentStream(h, cuda1)))
		})
	}))
}

func TestC6GuardsNestAndRestore(t *testing.T) {
	failure := errors.New("failure")
	sim.Test(t, with(func(h *api.Host, _ func(guard.Stream)) {
		a, b := pooled(h, cuda0), pooled(h, cuda1)
		assert.Same(h, failure, guard.WithStream(h, a, func() error {
			assert.Panics(h, func() {
				_ = guard.WithStream(h, b, func() error {
					assert.Equal(h, b, current(h))
					return guard.WithDevice(h, cuda0, func() error {
						assert.Equal(h, a, current(h))
						panic(failure)
					})
				})
			})
			assert.Equal(h, a, current(h))
			return failure
		}))
		assert.Equal(h, guard.Stream{Device: cuda0}, current(h))
		assert.Equal(h, guard.Stream{Device: cuda1}, must(guard.CurrentStream(h, cuda1)))

		unreached := func() error { return failure }
		h.Expect(api.ErrInvalidDevice, func() error { return guard.WithDevice(h, guard.Device{Type: guard.CUDA, Index: 2}, unreached) })
		h.Expect(api.ErrInvalidHandle, func() error { return guard.WithStream(h, guard.Stream{ID: 9, Device: cuda1}, unreached) })
		assert.Equal(h, cuda0, current(h).Device)
	}))
}

func TestC6GuardsOrderNothing(t *testing.T) {
	races(t, with(func(h *api.Host, write func(guard.Stream)) {
		write(current(h))
		require.NoError(h, guard.WithStream(h, pooled(h, cuda0), func() error { write(current(h)); return nil }))
	}))
}

func TestC7PackAndUnpack(t *testing.T) {
	sim.Test(t, with(func(h *api.Host, _ func(guard.Stream)) {
		s := pooled(h, cuda1)
		id, index, typ := s.Pack()
		assert.Equal(h, s, must(guard.Unpack(h, id, index, typ)))
		assert.Equal(h, "stream 1 on cuda:1", s.String())
		h.Expect(guard.ErrDeviceType, func() error { return errOf(guard.Unpack(h, id, index, 99)) })

		h.Expect(api.ErrInvalidHandle, func() error { return must(guard.Unpack(h, id, 0, typ)).Synchronize(h) })
		h.Expect(api.ErrInvalidHandle, func() error { return must(guard.Unpack(h, -4, 1, typ)).Synchronize(h) })
		h.Expect(api.ErrInvalidDevice, func() error { return must(guard.Unpack(h, id, 7, typ)).Synchronize(h) })
	}))
}

func TestC8PoolIsRoundRobinPerDeviceAndPriority(t *testing.T) {
	sim.Test(t, with(func(h *api.Host, write func(guard.Stream)) {
		first := pooled(h, cuda0)
		seen := map[guard.Stream]bool{first: true, pooled(h, cuda1): true}
		for _, c := range [][2]int{{-1, -1}, {-3, -3}, {-9, -3}} {
			s := must(guard.StreamFromPool(h, cuda0, c[0]))
			assert.Equal(h, c[1], must(s.Native(h)).Priority())
			seen[s] = true
		}
		h.Go(func(h *api.Host) {
			for range 31 {
				seen[must(guard.StreamFromPool(h, cuda0, 5))] = true
			}
		}).Join()
		assert.Len(h, seen, 36)
		again := pooled(h, cuda0)
		assert.Equal(h, first, again)
		write(first)
		write(again)
		h.Expect(api.ErrInvalidDevice, func() error { return errOf(guard.StreamFromPool(h, guard.Device{Type: guard.CUDA, Index: 2}, 0)) })
	}))
}

func TestC8PooledStreamsIgnoreTheLegacyStream(t *testing.T) {
	races(t, with(func(h *api.Host, write func(guard.Stream)) {
		s := must(guard.DefaultStream(h, cuda0))
		require.Same(h, h.Device(0).LegacyStream(), must(s.Native(h)))
		write(s)
		write(pooled(h, cuda0))
	}))
}

func TestC8PoolLockHidesNoRace(t *testing.T) {
	result := sim.Check(with(func(h *api.Host, _ func(guard.Stream)) {
		cell := api.MustAlloc[int](h.Device(0), 1, api.In(api.Pageable))
		h.Go(func(h *api.Host) {
			if pooled(h, cuda0).ID == 2 {
				cell.Write(h)[0] = 2
			}
		})
		cell.Write(h)[0] = 1
		pooled(h, cuda0)
	}))
	assert.Contains(t, result.String(), "race")
}

func TestC9AliasingHidesAMissingWait(t *testing.T) {
	body := func(h *api.Host, write func(guard.Stream)) {
		write(current(h))
		write(pooled(h, cuda0))
	}
	sim.Test(t, with(body, guard.OpenRegPool()))
	races(t, with(body, guard.OpenRegPool(), guard.NoAliasing()))

	sim.Test(t, with(func(h *api.Host, _ func(guard.Stream)) {
		seen := map[guard.Stream]bool{}
		for range 40 {
			seen[pooled(h, cuda0)] = true
		}
		assert.Len(h, seen, 40)
	}, guard.NoAliasing()))
}

func TestC9OpenRegPriorities(t *testing.T) {
	sim.Test(t, with(func(h *api.Host, _ func(guard.Stream)) {
		assert.Equal(h, current(h), must(guard.StreamFromPool(h, cuda0, -4)))
		assert.NotSame(h, h.Device(0).LegacyStream(), must(current(h).Native(h)))
		assert.Equal(h, -1, must(must(guard.StreamFromPool(h, cuda0, 4)).Native(h)).Priority())
	}, guard.OpenRegPool()))
}

func TestC12WaitStreamCoversEarlierWorkOnly(t *testing.T) {
	sim.Test(t, with(func(h *api.Host, write func(guard.Stream)) {
		a, b := pooled(h, cuda0), pooled(h, cuda1)
		write(b)
		require.NoError(h, a.WaitStream(h, b))
		write(a)
		h.Expect(api.ErrInvalidHandle, func() error { return guard.Stream{ID: 9, Device: cuda0}.WaitStream(h, b) })
	}))
	races(t, with(func(h *api.Host, write func(guard.Stream)) {
		a, b := pooled(h, cuda0), pooled(h, cuda1)
		require.NoError(h, a.WaitStream(h, b))
		write(b)
		write(a)
	}))
}

func TestC13StreamIDsComeFromOneCounter(t *testing.T) {
	sim.Test(t, func(h *api.Host) {
		require.NoError(h, guard.Simulate(h, guard.MTIA))
		near, far := guard.Device{Type: guard.MTIA}, guard.Device{Type: guard.MTIA, Index: 1}
		first, e := must(guard.NewStream(h, far, -1)), guard.NewEvent(h, guard.MTIA)
		assert.Equal(h, -1, e.Device().Index)
		require.NoError(h, e.Record(h, first))
		assert.Equal(h, far, e.Device())
		assert.Equal(h, 0, h.CurrentDevice().Index())
		assert.Equal(h, []int64{1, 2, 3}, []int64{first.ID, pooled(h, near).ID, must(guard.NewStream(h, near, 0)).ID})
	})
}

func TestC14StreamQueriesAndSyncsAreReal(t *testing.T) {
	result := sim.Test(t, with(func(h *api.Host, write func(guard.Stream)) {
		a, b := pooled(h, cuda0), pooled(h, cuda0)
		write(a)
		done := must(a.Query(h))
		observe(h, done)
		if !done {
			require.NoError(h, a.Synchronize(h))
		}
		write(b)
		require.NoError(h, guard.Synchronize(h, cuda0))
		write(a)
	}))
	assert.Equal(t, doneOrNot, result.Outcomes)
}

func TestOnlyTheProgramsOwnEventsLeak(t *testing.T) {
	program := func(leak bool) sim.Program {
		return func(h *api.Host) {
			require.NoError(h, guard.Simulate(h, guard.CUDA, guard.OpenRegPool()))
			s := must(guard.NewStream(h, cuda0, 0))
			require.NoError(h, s.WaitStream(h, pooled(h, cuda0)))
			if leak {
				require.NoError(h, guard.NewEvent(h, guard.CUDA).Record(h, s))
			}
		}
	}
	sim.Test(t, program(false), sim.ReportLeaks())
	assert.Contains(t, sim.Check(program(true), sim.ReportLeaks()).String(), "leak: event")
}

func TestIsInitializedOnlyAfterTheFirstUse(t *testing.T) {
	sim.Test(t, with(func(h *api.Host, _ func(guard.Stream)) {
		assert.False(h, guard.IsInitialized(h, guard.CUDA))
		assert.False(h, guard.IsInitialized(h, guard.MTIA))
		h.Go(func(h *api.Host) { pooled(h, cuda0) }).Join()
		assert.True(h, guard.IsInitialized(h, guard.CUDA))
	}))
}

func TestIsCurrentStreamCapturing(t *testing.T) {
	sim.Test(t, with(func(h *api.Host, _ func(guard.Stream)) {
		s := pooled(h, cuda0)
		native := must(s.Native(h))
		require.NoError(h, native.BeginCapture(api.CaptureGlobal))
		assert.False(h, must(guard.IsCurrentStreamCapturing(h, cuda0)))
		require.NoError(h, guard.WithStream(h, s, func() error {
			assert.True(h, must(guard.IsCurrentStreamCapturing(h, cuda0)))
			return nil
		}))
		must(native.EndCapture())
	}))
}
