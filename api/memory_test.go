package api_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

func TestA35_AllocAndFree(t *testing.T) {
	both(t, sim.Capacity(96)).verified(func(r *rig) {
		assert.NoError(r, buffer{}.Free())
		assert.True(r, alloc(r.dev, 0).IsNil())

		most := alloc(r.dev, 10)
		assert.ErrorIs(r, errorOf(api.Alloc[int64](r.dev, 1)), api.ErrOutOfMemory)
		assert.ErrorIs(r, errorOf(api.Alloc[int64](r.dev, 1, api.In(api.Managed))), api.ErrOutOfMemory)
		assert.ErrorIs(r, r.LastError(), api.ErrOutOfMemory)
		alloc(r.dev, 100, api.In(api.Pinned))
		alloc(r.peer, 12)

		assert.NoError(r, most.Free())
		free, total := r.dev.MemInfo()
		assert.Equal(r, [2]int64{80, 96}, [2]int64{free, total})
	})
	f := both(t).rejects(api.ErrInvalidValue, func(r *rig) error {
		assert.NoError(r, r.x.Free())
		return r.x.Free() // here
	})
	assert.Contains(t, f.Summary, "has already been freed")
	both(t).rejects(api.ErrInvalidValue, func(r *rig) error {
		return alloc(r.dev, 2).Slice(1, 2).Free() // here
	})

	// Either of two threads may be the one that finds no room, or frees second.
	both(t, sim.Capacity(24)).observes([]int64{0, 1}, func(r *rig) {
		r.Go(func(*api.Host) { _, _ = api.Alloc[int64](r.dev, 1) })
		r.Observe("r", bit(errorOf(api.Alloc[int64](r.dev, 1)) == nil))
	})
	both(t).finds(trace.Misuse, func(r *rig) {
		r.Go(func(*api.Host) { _ = r.x.Free() }) // here
		_ = r.x.Free()                           // here
	})
}

func TestA35_NewMemoryIsUninitialized(t *testing.T) {
	readHalfWritten := func(r *rig) {
		z := alloc(r.dev, 2)
		api.FillAsync(r.a, z.Slice(0, 1+int(bit(r.fixed))), 1)
		r.a.Launch("read", read(z)) // here
	}
	both(t, sim.ReportUninitialized()).needsFix(trace.Uninitialized, readHalfWritten)
	both(t).verify(func(h *api.Host) { readHalfWritten(newRig(h, false)) })

	both(t, sim.ReportUninitialized()).verified(func(r *rig) {
		r.a.Launch("adopted", expect(must(api.Adopt(r.dev, []int64{1, 2})), 1, 2))
	})
}

func TestBytesHaveOneBufferAtATime(t *testing.T) {
	for name, c := range map[string]struct {
		lo, hi   int
		overlaps bool
	}{
		"the same": {2, 5, true}, "inside": {3, 4, true}, "around": {0, 7, true}, "over the start": {1, 3, true},
		"over the end": {4, 6, true}, "just before": {0, 2, false}, "just after": {5, 7, false}, "empty": {3, 3, false},
	} {
		for _, freed := range []bool{false, true} {
			result := sim.Check(func(h *api.Host) {
				data, d := make([]int64, 7), h.Device(0)
				if first := must(api.Adopt(d, data[2:5], api.Named("first"))); freed {
					require.NoError(h, first.Free())
				}
				_ = h.Try(func() error { return errorOf(api.AdoptAsync(d.NewStream(), data[c.lo:c.hi])) })
			})
			if !c.overlaps || freed {
				assert.Equal(t, sim.Verified, result.Verdict, name)
			} else if assert.Equal(t, []trace.Kind{trace.Misuse}, kinds(result), name) {
				assert.Contains(t, result.Findings[0].Summary, "adopted before, as buffer first", name)
			}
		}
	}
}

func TestA36_CallsThatMayBlock(t *testing.T) {
	for name, call := range map[string]func(*rig, *api.Stream){
		"device allocation": func(r *rig, _ *api.Stream) { alloc(r.dev, 1) },
		"pinned allocation": func(r *rig, _ *api.Stream) { alloc(r.dev, 1, api.In(api.Pinned)) },
		"fill":              func(r *rig, _ *api.Stream) { api.Fill(r.Host, r.x, 1) },
		"device copy":       func(r *rig, _ *api.Stream) { api.Copy(r.Host, r.y, r.x) },
		"peer copy":         func(r *rig, _ *api.Stream) { _ = api.CopyPeer(r.Host, alloc(r.peer, 1), r.x) },
	} {
		assert.False(t, driver(t).blocks(legacy, call), name)
		assert.True(t, driver(t, sim.Stalls()).blocks(legacy, call), name)
	}
	assert.False(t, driver(t, sim.Stalls()).blocks(legacy, func(r *rig, s *api.Stream) {
		alloc(r.peer, 1)
		alloc(r.dev, 1, api.In(api.Pageable))
		must(api.AllocAsync[int64](s, 1))
	}))

	// It may wait for work that another thread has just issued.
	driver(t, sim.Stalls()).finds(trace.Deadlock, func(r *rig) {
		done := api.NewFlag(r.Host)
		r.Go(func(*api.Host) { r.a.Callback("held", func(*api.Host) { done.Await() }) }) // here
		_, _ = api.Alloc[byte](r.dev, 1)                                                 // here
		done.Signal()
	})

	// They separate no streams, whether or not they block.
	both(t, sim.Stalls()).finds(trace.Race, func(r *rig) {
		r.a.Launch("write", set(r.x, 1)) // here
		alloc(r.dev, 1)
		r.b.Launch("read", read(r.x)) // here
	})
}

func TestA37_Free(t *testing.T) {
	for _, kind := range []api.MemoryKind{api.DeviceMemory, api.Pinned, api.Managed} {
		freeEarly := func(r *rig) {
			z := alloc(r.dev, 1, api.In(kind))
			r.a.Launch("pending", set(z, 1)) // here
			if r.fixed {
				r.a.Synchronize()
			}
			_ = z.Free() // here
		}
		driver(t).verify(func(h *api.Host) { freeEarly(newRig(h, false)) })
		assert.Equal(t, "A37", strict(t).needsFix(trace.UseAfterFree, freeEarly).Rule)
	}

	// It orders nothing else.
	both(t).finds(trace.Race, func(r *rig) {
		r.a.Launch("write", set(r.pinned, 1)) // here
		_ = r.x.Free()
		r.pinned.Read(r) // here
	})

	// It spares no later work, nor that of a thread that it is not ordered after.
	both(t).finds(trace.UseAfterFree, func(r *rig) {
		_ = r.x.Free()                // here
		r.a.Launch("late", read(r.x)) // here
	})
	both(t).finds(trace.UseAfterFree, func(r *rig) {
		r.Go(func(*api.Host) { r.a.Launch("unordered", read(r.x)) }) // here
		_ = r.x.Free()                                               // here
	})

	// The runtime knows nothing of pageable memory.
	both(t).finds(trace.UseAfterFree, func(r *rig) {
		r.a.Callback("pending", func(h *api.Host) { r.pageable.Read(h) }) // here
		_ = r.pageable.Free()                                             // here
	})

	free := func(r *rig, _ *api.Stream) { _ = r.x.Free() }
	assert.True(t, driver(t).blocks(streamA, free))
	assert.True(t, driver(t, sim.Stalls()).blocks(streamA, free))
	assert.True(t, strict(t, sim.Stalls()).blocks(streamA, free))
}

func TestA38_StreamOrderedAlloc(t *testing.T) {
	both(t).verified(func(r *rig) {
		z := must(api.AllocAsync[int64](r.a, 1))
		r.a.Launch("write", set(z, 1))
		r.a.Launch("read", expect(z, 1))
	})
	f := both(t).needsFix(trace.UseAfterFree, func(r *rig) {
		z := must(api.AllocAsync[int64](r.a, 1)) // here
		if r.fixed {
			r.b.Wait(r.a.Record())
		}
		r.b.Launch("elsewhere", set(z, 1)) // here
	})
	assert.Equal(t, "A38", f.Rule)
}

func TestA39_StreamOrderedFree(t *testing.T) {
	f := both(t).needsFix(trace.UseAfterFree, func(r *rig) {
		r.a.Launch("own stream", read(r.x))
		r.b.Launch("elsewhere", read(r.x)) // here
		if r.fixed {
			r.a.Wait(r.b.Record())
		}
		_ = r.x.FreeAsync(r.a) // here
	})
	assert.Equal(t, "A39", f.Rule)
	both(t).finds(trace.UseAfterFree, func(r *rig) {
		_ = r.x.FreeAsync(r.a)        // here
		r.a.Launch("late", read(r.x)) // here
	})

	// A plain free of such memory neither spares pending work nor blocks.
	both(t).needsFix(trace.UseAfterFree, func(r *rig) {
		z := must(api.AllocAsync[int64](r.a, 1))
		r.a.Launch("pending", set(z, 1)) // here
		if r.fixed {
			r.a.Synchronize()
		}
		_ = z.Free() // here
	})
	assert.False(t, driver(t, sim.Stalls()).blocks(streamA, func(r *rig, _ *api.Stream) {
		z := must(api.AllocAsync[int64](r.b, 1))
		r.b.Synchronize()
		_ = z.Free()
	}))

	// Taking the room that a free has made orders nothing.
	both(t, sim.Capacity(16)).finds(trace.Race, func(r *rig) {
		r.a.Launch("write", set(r.y, 1)) // here
		_ = r.x.FreeAsync(r.a)
		must(api.AllocAsync[int64](r.b, 1))
		r.b.Launch("read", read(r.y)) // here
	})
	both(t).rejects(api.ErrInvalidValue, func(r *rig) error {
		return r.pinned.FreeAsync(r.a) // here
	})
}

func TestManagedMemory(t *testing.T) {
	both(t).needsFix(trace.Race, func(r *rig) {
		z, s := alloc(r.dev, 1, api.In(api.Managed)), r.peer.NewStream()
		z.Write(r)[0] = 1
		s.Launch("on another device", add(z, 2)) // here
		if r.fixed {
			s.Synchronize()
			assert.EqualValues(r, 3, z.Read(r)[0])
		}
		z.Read(r) // here
	})
	fill := func(r *rig) {
		z := alloc(r.dev, 1, api.In(api.Managed))
		api.Fill(r.Host, z, 1) // here
		z.Read(r)              // here
	}
	download := func(r *rig) {
		z := alloc(r.dev, 1, api.In(api.Managed))
		api.Copy(r.Host, z, r.x) // here
		z.Read(r)                // here
	}
	for _, p := range []func(*rig){fill, download} {
		driver(t).verified(p)
		strict(t).finds(trace.Race, p)
	}
}

func TestRacesAreOnBytes(t *testing.T) {
	f := both(t).needsFix(trace.Race, func(r *rig) {
		z := alloc(r.dev, 2)
		r.a.Launch("first element", set(z.Slice(0, 1), 1))                      // here
		api.FillAsync(r.b, api.Cast[byte](z).Slice(7+int(bit(r.fixed)), 16), 1) // here
	})
	assert.Contains(t, f.Summary, "race on 1 byte of")

	both(t).needsFix(trace.Race, func(r *rig) {
		increment := func(k *api.Kernel) { r.x.Atomic(k)[0]++ }
		r.a.Launch("one", increment)
		r.b.Launch("two", increment) // here
		if r.fixed {
			r.a.Wait(r.b.Record())
			r.a.Launch("sum", expect(r.x, 2))
		}
		r.a.Launch("read", read(r.x)) // here
	})
}

func TestWhoMayTouchWhat(t *testing.T) {
	f := both(t).finds(trace.Misuse, func(r *rig) {
		r.x.Write(r)[0] = 1 // here
		r.a.Launch("unchanged", expect(r.x, 0))
	})
	assert.Contains(t, f.Summary, "the host cannot touch buffer x on device 0")
	f = both(t).finds(trace.Misuse, func(r *rig) {
		r.a.Launch("read", read(r.pageable)) // here
	})
	assert.Contains(t, f.Summary, "a kernel cannot touch pageable memory")
}

func TestAttributes(t *testing.T) {
	both(t).verified(func(r *rig) {
		z := alloc(r.peer, 4, api.In(api.Managed))
		whole, part := must(z.Attributes()), must(z.Slice(1, 3).Attributes())
		assert.Equal(r, api.Attributes{Kind: api.Managed, Device: 1, Allocation: whole.Allocation, Offset: 8, Size: 32}, part)
		assert.NotEqual(r, whole.Allocation, must(r.x.Attributes()).Allocation)
	})
	both(t).rejects(api.ErrInvalidValue, func(r *rig) error {
		_ = r.x.Free()
		return errorOf(r.x.Attributes()) // here
	})
}

func TestLeaksAreReportedOnRequest(t *testing.T) {
	leaky := func(h *api.Host) {
		dev := h.Device(0)
		s := dev.NewStream(api.Named("s"))          // here
		s.Record(api.Named("e"))                    // here
		api.MustAlloc[byte](dev, 1, api.Named("x")) // here
		_ = s.BeginCapture(api.CaptureGlobal)
		must(s.EndCapture(api.Named("g"))) // here
	}
	both(t).verify(leaky)
	both(t, sim.ReportLeaks()).find(trace.Leak, markedLines(t, leaky), leaky)
	var summaries []string
	for _, f := range sim.Check(leaky, sim.ReportLeaks()).Findings {
		summaries = append(summaries, strings.TrimSuffix(f.Summary, " is still live at the end"))
	}
	assert.Equal(t, []string{"leak: stream s", "leak: event e", "leak: buffer x", "leak: graph g"}, summaries)

	both(t, sim.ReportLeaks()).verify(func(h *api.Host) {
		dev := h.Device(0)
		s, x, y := dev.NewStream(), alloc(dev, 1), alloc(dev, 1)
		e := dev.LegacyStream().Record()
		dev.PerThreadStream().Wait(e)
		g := capture(s, func() {})
		assert.NoError(h, errors.Join(g.Destroy(), e.Destroy(), x.Free(), y.FreeAsync(s), s.Destroy()))
	})
}

func TestA39_FreeMustFollowItsAllocation(t *testing.T) {
	both(t).needsFix(trace.UseAfterFree, func(r *rig) {
		z := must(api.AllocAsync[int64](r.a, 1)) // here
		if r.fixed {
			r.b.Wait(r.a.Record())
		}
		_ = z.FreeAsync(r.b) // here
	})

	// It is the latest launch's allocation that counts.
	secondLaunch := func(fixed bool) sim.Program {
		return func(h *api.Host) {
			r := newRig(h, fixed)
			var z buffer
			g := capture(r.a, func() { z = must(api.AllocAsync[int64](r.a, 1)) })
			g.Launch(r.a)
			_ = z.FreeAsync(r.a)
			r.a.Synchronize()
			g.Launch(r.a)
			if fixed {
				r.b.Wait(r.a.Record())
			}
			_ = z.FreeAsync(r.b)
		}
	}
	driver(t).verify(secondLaunch(true))
	assert.Equal(t, []trace.Kind{trace.UseAfterFree}, kinds(driver(t).search(secondLaunch(false), nil)))
}

func TestA38_AllocationFromAnotherDevicesPool(t *testing.T) {
	both(t).verified(func(r *rig) {
		z, there := must(api.AllocAsync[int64](r.a, 1, api.InPool(r.peer.DefaultPool()))), r.peer.NewStream()
		assert.Equal(r, 1, must(z.Attributes()).Device)
		there.Wait(r.a.Record())
		there.Launch("write", set(z, 1))
	})
	both(t).rejects(api.ErrInvalidHandle, func(r *rig) error {
		return errorOf(api.AllocAsync[int64](r.a, 1, api.InPool(nil))) // here
	})
}
