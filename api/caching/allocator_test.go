package caching_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/caching"
	"github.com/streamsim/streamsim/sim"
)

func TestC15SizesAndSegments(t *testing.T) {
	for _, c := range []struct{ request, block, segment int }{
		{1, 512, 2 * mib},
		{512, 512, 2 * mib},
		{513, 1024, 2 * mib},
		{mib, mib, 2 * mib},
		{mib + 1, mib + 512, 20 * mib},
		{10*mib - 512, 10*mib - 512, 20 * mib},
		{10 * mib, 10 * mib, 10 * mib},
		{10*mib + 1, 10*mib + 512, 12 * mib},
	} {
		sim.Test(t, with(func(r rig) {
			b := r.alloc(r.main, c.request)
			assert.Equal(r, c.request, b.Data.Len())
			assert.Equal(r, c.block, b.Size())
			assert.EqualValues(r, c.segment, r.stats().Reserved)
		}))
	}
}

func TestC15PoolsDoNotMix(t *testing.T) {
	sim.Test(t, with(func(r rig) {
		r.release(r.alloc(r.main, 2*mib))
		r.alloc(r.main, 1)
		assert.EqualValues(r, 22*mib, r.stats().Reserved)
	}))
}

func TestC16ReuseIsPerStream(t *testing.T) {
	sim.Test(t, with(func(r rig) {
		x := r.alloc(r.main, 8)
		r.release(x)
		assert.NotEqual(r, x.Address(), r.alloc(r.side, 8).Address())
		assert.Equal(r, x.Address(), r.alloc(r.main, 8).Address())

		far := r.alloc(r.Device(1).NewStream(), 8)
		where, err := far.Data.Attributes()
		require.NoError(r, err)
		assert.Equal(r, 1, where.Device)
	}))
}

func TestC16SmallestFitThenLowestAddress(t *testing.T) {
	sim.Test(t, with(func(r rig) {
		var holes []block
		for _, n := range []int{4 * kib, 2 * kib, 2 * kib} {
			holes = append(holes, r.alloc(r.main, n))
			r.alloc(r.main, 1)
		}
		r.release(holes[2], holes[0], holes[1])
		for _, i := range []int{1, 2, 0} {
			assert.Equal(r, holes[i].Address(), r.alloc(r.main, 2*kib).Address())
		}
	}))
}

func TestC17Splitting(t *testing.T) {
	sim.Test(t, with(func(r rig) {
		x := r.alloc(r.main, 1024)
		r.alloc(r.main, 1)
		r.release(x)
		assert.Equal(r, 512, r.alloc(r.main, 512).Size(), "a small rest of 512 B is split off")

		r.release(r.alloc(r.main, 12*mib))
		whole := r.alloc(r.main, 11*mib)
		assert.Equal(r, 12*mib, whole.Size(), "a large rest of 1 MiB is not")
		r.release(whole)
		assert.Equal(r, 11*mib-512, r.alloc(r.main, 11*mib-512).Size())
	}))
}

func TestC17NeighboursMergeUnlessPending(t *testing.T) {
	sim.Test(t, with(func(r rig) {
		x, y, z := r.alloc(r.main, 512), r.alloc(r.main, 512), r.alloc(r.main, 512)
		r.alloc(r.main, 1)
		r.release(x, z, y)
		assert.Equal(r, x.Address(), r.alloc(r.main, 1536).Address())
	}))
	result := sim.Test(t, with(func(r rig) {
		x, y := r.alloc(r.main, 512), r.alloc(r.main, 512)
		r.alloc(r.main, 1)
		r.record(y, r.side)
		r.release(x, y)
		r.observeReuse(x, r.alloc(r.main, 1024))
	}))
	assert.Equal(t, reusedOrNot, result.Outcomes)
}

func TestC18OwnerReusesAtOnceInOneExecution(t *testing.T) {
	result := sim.Test(t, with(func(r rig) {
		for range 10 {
			x := r.alloc(r.main, 8)
			assert.Zero(r, x.Address())
			write(r.main, x)
			r.release(x)
		}
	}))
	assert.EqualValues(t, 1, result.Executions)
}

func TestC18RaceThroughReuseNamesBothHolders(t *testing.T) {
	var first int
	f := finding(t, trace.Race, with(func(r rig) {
		first = nextLine()
		x, _ := caching.Alloc[byte](r.Host, r.a, r.main, 8, api.Named("x"))
		write(r.side, x)
		_ = x.Release(r.Host)
		y, _ := caching.Alloc[byte](r.Host, r.a, r.main, 8, api.Named("y"))
		write(r.main, y)
	}))
	require.NotNil(t, f.Reuse)
	assert.Equal(t, []string{"x", "y"}, []string{f.Reuse.First, f.Reuse.Second})
	assert.Equal(t, []int{first, first + 2, first + 3}, []int{f.Reuse.Allocated.Line, f.Reuse.Released.Line, f.Reuse.Reallocated.Line})
	assert.Regexp(t, "RecordStream|record_stream", f.String())
}

func TestC18NewMemoryMayStillBeInUseByTheOwner(t *testing.T) {
	f := finding(t, trace.Race, with(func(r rig) {
		x := r.alloc(r.main, 8)
		write(r.main, x)
		r.release(x)
		write(r.side, r.alloc(r.main, 8))
	}))
	assert.NotNil(t, f.Reuse)
}

func TestC18UseAfterRelease(t *testing.T) {
	finding(t, trace.UseAfterFree, with(func(r rig) {
		x := r.alloc(r.main, 8)
		r.release(x)
		write(r.main, x)
	}))
}

func TestC19RecordStreamOrdersNoAccess(t *testing.T) {
	f := finding(t, trace.Race, with(func(r rig) {
		x := r.alloc(r.main, 8)
		write(r.main, x)
		r.record(x, r.side)
		write(r.side, x)
	}))
	assert.Nil(t, f.Reuse)
}

func TestC19RecordStreamIgnoresTheOwner(t *testing.T) {
	sim.Test(t, with(func(r rig) {
		x := r.alloc(r.main, 8)
		r.record(x, r.main)
		r.release(x)
		assert.Zero(r, r.stats().Pending)
	}))
}

func TestC20EventsCoverAllWorkUpToTheRelease(t *testing.T) {
	result := sim.Test(t, with(func(r rig) {
		x, third := r.alloc(r.main, 8), r.Device(1).NewStream()
		r.record(x, r.side)
		r.record(x, third)
		api.FillAsync(r.side, x.Data.Slice(0, 4), 1)
		api.CopyAsync(third, api.MustAlloc[byte](r.Device(1), 4), x.Data.Slice(4, 8))
		r.release(x)
		assert.EqualValues(r, 512, r.stats().Pending)
		y := r.alloc(r.main, 8)
		write(r.main, y)
		r.observeReuse(x, y)
	}))
	assert.Equal(t, reusedOrNot, result.Outcomes)
}

func TestC21EmptyCacheFreesWholeSegmentsOnly(t *testing.T) {
	sim.Test(t, with(func(r rig) {
		kept, large := r.alloc(r.main, 8), r.alloc(r.main, 12*mib)
		write(r.side, large)
		r.record(large, r.side)
		r.release(large)
		r.emptyCache()
		assert.Equal(r, caching.Stats{
			Requested: 8, Allocated: 512, Cached: 2*mib - 512, Reserved: 2 * mib,
			PeakAllocated: 12*mib + 512, PeakReserved: 14 * mib, Blocks: 1, Segments: 1, Mallocs: 2,
		}, r.stats())
		free, total := r.Device(0).MemInfo()
		assert.EqualValues(r, 2*mib, total-free)
		write(r.main, kept)
	}), sim.Strict(), sim.Capacity(100*mib))
}

func TestSmallPoolCountsItsOwnSegments(t *testing.T) {
	sim.Test(t, with(func(r rig) {
		r.alloc(r.main, 8)
		r.alloc(r.main, 12*mib)
		r.release(r.alloc(r.side, mib))
		segments, reserved := r.a.SmallPool(r.Device(0))
		assert.Equal(r, []int64{2, 4 * mib}, []int64{int64(segments), reserved})
		r.emptyCache()
		segments, reserved = r.a.SmallPool(r.Device(0))
		assert.Equal(r, []int64{1, 2 * mib}, []int64{int64(segments), reserved})
	}))
}

func TestC21OwnersWorkIsCreditedToTheFreeAlone(t *testing.T) {
	program := func(touch bool) sim.Program {
		return with(func(r rig) {
			x, other := r.alloc(r.main, 8), api.MustAlloc[byte](r.Device(0), 1)
			api.FillAsync(r.main, other, 1)
			write(r.main, x)
			r.release(x)
			r.emptyCache()
			assert.Zero(r, r.stats().Reserved)
			if touch {
				api.FillAsync(r.side, other, 2)
			}
		})
	}
	sim.Test(t, program(false), sim.Strict())
	finding(t, trace.Race, program(true), sim.Strict())
}

func TestC21OwnerMayBeDestroyed(t *testing.T) {
	sim.Test(t, with(func(r rig) {
		x, y := r.alloc(r.main, 8), r.alloc(r.main, 8)
		r.main.Destroy()
		r.release(x)
		assert.NoError(r, r.LastError())

		r.Expect(api.ErrInvalidDevice, func() error { return r.SetDevice(9) })
		r.release(y)
		r.emptyCache()
		assert.Zero(r, r.stats().Reserved)
		assert.ErrorIs(r, r.LastError(), api.ErrInvalidDevice, "the program's own error is kept")
	}, caching.CheckReuse()))
}

func TestC22EmptiesTheCacheThenFails(t *testing.T) {
	sim.Test(t, with(func(r rig) {
		r.release(r.alloc(r.side, 20*mib))
		x := r.alloc(r.main, 20*mib)
		assert.NoError(r, r.LastError())

		_, err := caching.Alloc[byte](r.Host, r.a, r.main, 20*mib)
		assert.ErrorIs(r, err, api.ErrOutOfMemory)
		assert.Equal(r, []int{2, 1}, []int{r.stats().Retries, r.stats().OutOfMemory})

		r.release(x)
		write(r.main, r.alloc(r.main, 20*mib)) // not sticky
	}), sim.Capacity(30*mib))
}

func TestC22OversizeBlocksGoFirst(t *testing.T) {
	for name, c := range map[string]struct {
		cached            []int
		request, reserved int
	}{
		"one that is enough": {[]int{60, 30}, 32, 2 + 30 + 32},
		"the largest few":    {[]int{24, 30, 36}, 60, 2 + 24 + 60},
	} {
		t.Run(name, func(t *testing.T) {
			sim.Test(t, with(func(r rig) {
				blocks := []block{r.alloc(r.main, 8)}
				for _, n := range c.cached {
					blocks = append(blocks, r.alloc(r.main, n*mib))
				}
				r.release(blocks...)
				r.alloc(r.main, c.request*mib)
				assert.EqualValues(r, c.reserved*mib, r.stats().Reserved)
			}, caching.MaxSplitSize(22*mib)), sim.Capacity(100*mib))
		})
	}
}

func TestC22OversizeBlocksAreNotSplit(t *testing.T) {
	sim.Test(t, with(func(r rig) {
		x := r.alloc(r.main, 40*mib)
		r.release(x)
		assert.NotEqual(r, x.Address(), r.alloc(r.main, 12*mib).Address())
		assert.Equal(r, 40*mib, r.alloc(r.main, 24*mib).Size())
	}, caching.MaxSplitSize(22*mib)))
}

func TestC23PinnedSizes(t *testing.T) {
	sim.Test(t, with(func(r rig) {
		assert.True(r, r.pinned(0).Data.IsNil())
		for _, c := range [][2]int{{1, 1}, {3, 4}, {64, 64}, {65, 128}} {
			assert.Equal(r, c[1], r.pinned(c[0]).Size())
		}
		x := r.pinned(1000)
		r.release(x)
		assert.NotEqual(r, x.Address(), r.pinned(512).Address(), "never split")
		assert.Equal(r, x.Address(), r.pinned(513).Address())
	}))
}

func TestC24PinnedReuseWaitsForRecordedStreams(t *testing.T) {
	program := func(record, touch bool) sim.Program {
		return with(func(r rig) {
			x := r.pinned(8)
			api.CopyAsync(r.main, api.MustAlloc[byte](r.Device(0), 8), x.Data)
			if record {
				r.record(x, r.main)
			}
			if touch {
				x.Data.Write(r.Host)[0] = 1
			}
			r.release(x)
			y := r.pinned(8)
			y.Data.Write(r.Host)[0] = 2
			r.observeReuse(x, y)
		})
	}
	assert.Equal(t, reusedOrNot, sim.Test(t, program(true, false)).Outcomes)
	assert.NotNil(t, finding(t, trace.Race, program(false, false)).Reuse)
	assert.Nil(t, finding(t, trace.Race, program(true, true)).Reuse)
}

func TestC24EmptyPinnedCacheDoesNotWait(t *testing.T) {
	result := sim.Test(t, with(func(r rig) {
		x, y := r.pinned(8), r.pinned(16)
		write(r.main, x)
		r.record(x, r.main)
		r.release(x, y)
		require.NoError(r, r.a.EmptyPinnedCache(r.Host))
		r.Observe("reserved", r.a.PinnedStats().Reserved)
	}), sim.Strict())
	assert.Equal(t, []sim.Outcome{{"reserved": 0}, {"reserved": 8}}, result.Outcomes)
}

// Freeing a staging buffer from a callback behind its copy makes no runtime call.
func TestC24ReleaseInACallback(t *testing.T) {
	program := func(record bool) sim.Program {
		return with(func(r rig) {
			x, y := r.pinned(8), r.alloc(r.main, 8)
			api.CopyAsync(r.main, y.Data, x.Data)
			if record {
				r.record(x, r.main)
			}
			r.main.Callback("release", func(h *api.Host) { _, _ = x.Release(h), y.Release(h) })
			r.pinned(8).Data.Write(r.Host)[0] = 1
		}, caching.CheckReuse())
	}
	sim.Test(t, program(false))
	assert.Equal(t, "A21", finding(t, trace.Misuse, program(true)).Rule)
}

func TestC22SplitLimitMustExceedASegment(t *testing.T) {
	f := finding(t, trace.Misuse, with(func(rig) {}, caching.MaxSplitSize(20*mib)))
	assert.Contains(t, f.String(), "must be over 20 MiB")
}

func TestExactSizeReusesTheOldestBlockOfItsSize(t *testing.T) {
	sim.Test(t, with(func(r rig) {
		x, y, z := r.alloc(r.main, 3), r.alloc(r.main, 3), r.alloc(r.main, 5)
		r.release(z, y, x)
		assert.EqualValues(r, 11, r.alloc(r.main, 2).Address(), "no splitting")
		assert.EqualValues(r, 13, r.alloc(r.main, 6).Address(), "no merging")
		assert.Equal(r, x.Address(), r.alloc(r.main, 3).Address())
		assert.Equal(r, 3, r.pinned(3).Size())
	}, caching.ExactSize()))
}

func TestOnlyLiveBlocksLeak(t *testing.T) {
	program := func(release bool) sim.Program {
		return with(func(r rig) {
			x := r.alloc(r.main, 8)
			r.record(x, r.side)
			if release {
				r.release(x)
			}
			r.main.Destroy()
			r.side.Destroy()
		})
	}
	sim.Test(t, program(true), sim.ReportLeaks())
	finding(t, trace.Leak, program(false), sim.ReportLeaks())
}

func TestRejections(t *testing.T) {
	sim.Test(t, with(func(r rig) {
		alloc := func(s *api.Stream, n int) func() error {
			return func() error { _, err := caching.Alloc[int64](r.Host, r.a, s, n); return err }
		}
		r.Expect(api.ErrInvalidValue, alloc(r.main, -1))
		r.Expect(api.ErrInvalidValue, alloc(r.main, math.MaxInt/8))
		r.Expect(api.ErrInvalidDevice, func() error { _, err := r.a.Stats(r.Host, 2); return err })

		x, y := r.alloc(r.main, 8), r.alloc(r.main, 8)
		r.release(x, r.alloc(r.side, 8))
		before := r.stats()
		r.Expect(api.ErrInvalidValue, func() error { return x.Release(r.Host) })
		r.Expect(api.ErrInvalidValue, func() error { return x.RecordStream(r.Host, r.side) })
		r.record(y, r.side)
		r.side.Destroy()
		r.Expect(api.ErrInvalidHandle, alloc(r.side, 1))
		r.Expect(api.ErrInvalidHandle, func() error { return y.RecordStream(r.Host, r.side) })
		assert.Equal(r, before, r.stats())

		r.Expect(api.ErrInvalidHandle, func() error { return y.Release(r.Host) })
		assert.EqualValues(r, 512, r.stats().Pending, "nothing says when the block is safe")

		var null block
		r.record(null, r.main)
		r.release(null)
		assert.Zero(r, null.Address()+int64(null.Size()))
	}))
}
