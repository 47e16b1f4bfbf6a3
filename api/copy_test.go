package api_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

// hold blocks a stream until the function that it returns is called.
func hold(r *rig, s *api.Stream) (release func()) {
	released := api.NewFlag(r.Host)
	s.Callback("hold", func(*api.Host) { released.Await() })
	return released.Signal
}

// blocks reports whether a call deadlocks, in some execution, while s is held.
func (c checker) blocks(stream func(*rig) *api.Stream, call func(*rig, *api.Stream)) bool {
	c.Helper()
	result := c.search(func(h *api.Host) {
		r := newRig(h, false)
		s := stream(r)
		release := hold(r, s)
		call(r, s)
		release()
	}, c.ruleSets[0])
	require.Subset(c, []trace.Kind{trace.Deadlock}, kinds(result), "%v", result)
	return result.Verdict == sim.Failed
}

func legacy(r *rig) *api.Stream { return r.dev.LegacyStream() }

func streamA(r *rig) *api.Stream { return r.a }

func TestA22_BlockingUploadOfPageableMemory(t *testing.T) {
	both(t).verified(func(r *rig) {
		legacy(r).Launch("earlier", set(r.pinned, 1))
		r.pageable.Write(r)[0] = 2
		api.Copy(r.Host, r.x, r.pageable)
		assert.EqualValues(r, 1, r.pinned.Read(r)[0])
		r.pageable.Write(r)[0] = 3
		legacy(r).Launch("later", expect(r.x, 2))
	})
	both(t).finds(trace.Race, func(r *rig) {
		api.Copy(r.Host, r.x, r.pageable) // here
		r.a.Launch("read", read(r.x))     // here
	})
	both(t).needsFix(trace.Race, func(r *rig) {
		values := []int64{4}
		api.Upload(r.Host, r.x, values) // here
		values[0] = 5
		if r.fixed {
			legacy(r).Synchronize()
			r.a.Launch("check", expect(r.x, 4))
		}
		r.a.Launch("read", read(r.x)) // here
	})
}

func TestA22_UploadThatCopiesNothingOrdersNothing(t *testing.T) {
	both(t).finds(trace.Race, func(r *rig) {
		legacy(r).Launch("write", set(r.pinned, 1)) // here
		api.Upload(r.Host, r.x.Slice(0, 0), nil)
		r.pinned.Read(r) // here
	})
	both(t).finds(trace.Race, func(r *rig) {
		legacy(r).Launch("write", set(r.pinned, 1)) // here
		r.Expect(api.ErrInvalidValue, func() error { return api.Copy(r.Host, r.x, r.pageable, api.Timing()) })
		r.pinned.Read(r) // here
	})
}

func TestA23_BlockingUploadOfPinnedMemory(t *testing.T) {
	both(t).verified(func(r *rig) {
		r.pinned.Write(r)[0] = 1
		api.Copy(r.Host, r.x, r.pinned)
		r.pinned.Write(r)[0] = 2
		r.a.Launch("later", expect(r.x, 1))
	})
	both(t).finds(trace.Race, func(r *rig) {
		r.a.Launch("earlier", read(r.x)) // here
		api.Copy(r.Host, r.x, r.pinned)  // here
	})
}

func TestA24_BlockingDownload(t *testing.T) {
	both(t).verified(func(r *rig) {
		r.dev.NewStream(api.Blocking()).Launch("write", set(r.x, 1))
		values := make([]int64, 1)
		api.Download(r.Host, values, r.x)
		assert.Equal(r, []int64{1}, values)
		for _, host := range []buffer{r.pinned, r.pageable} {
			api.Copy(r.Host, host, r.x)
			assert.Equal(r, []int64{1}, host.Read(r))
		}
	})
	both(t).finds(trace.Race, func(r *rig) {
		r.a.Launch("write", set(r.x, 1))  // here
		api.Copy(r.Host, r.pageable, r.x) // here
	})
}

func TestA25_BlockingCopyOnTheDeviceIsOnlyEnqueued(t *testing.T) {
	both(t).verified(func(r *rig) {
		api.Fill(r.Host, r.x, 1)
		api.Copy(r.Host, r.y, r.x)
		legacy(r).Launch("later", expect(r.y, 1))
	})
	both(t).finds(trace.Race, func(r *rig) {
		api.Copy(r.Host, r.y, r.x)    // here
		r.a.Launch("read", read(r.y)) // here
	})
}

func TestA26_CopyOnTheHostIsDoneOnReturn(t *testing.T) {
	both(t).verified(func(r *rig) {
		r.a.Launch("write", set(r.pinned, 1))
		api.CopyAsync(r.a, r.pageable, r.pinned)
		r.pageable.Write(r)[0]++
		api.Copy(r.Host, r.pinned, r.pageable)
		assert.EqualValues(r, 2, r.pinned.Read(r)[0])
	})
	both(t).finds(trace.Race, func(r *rig) {
		r.b.Launch("write", set(r.pinned, 1))    // here
		api.CopyAsync(r.a, r.pageable, r.pinned) // here
	})
	assert.True(t, driver(t).blocks(streamA, func(r *rig, s *api.Stream) { api.CopyAsync(s, r.pageable, r.pinned) }))
}

func TestA27_AsyncCopyIsOnlyEnqueued(t *testing.T) {
	both(t).needsFix(trace.Race, func(r *rig) {
		api.CopyAsync(r.a, r.x, r.pinned) // here
		r.pinned.Read(r)
		if r.fixed {
			r.a.Synchronize()
		}
		r.pinned.Write(r) // here
	})
	both(t).needsFix(trace.Race, func(r *rig) {
		api.CopyAsync(r.a, r.pinned, r.x) // here
		if r.fixed {
			r.a.Synchronize()
		}
		r.pinned.Read(r) // here
	})
	both(t).finds(trace.Race, func(r *rig) {
		api.CopyAsync(r.a, r.y, r.x)  // here
		r.b.Launch("read", read(r.y)) // here
	})
	assert.False(t, driver(t, sim.Stalls()).blocks(streamA, func(r *rig, s *api.Stream) {
		api.CopyAsync(s, r.x, r.pinned)
		api.CopyAsync(s, r.y, r.x)
		api.CopyAsync(s, r.pinned, r.y)
	}))
}

func TestA28_AsyncUploadOfPageableMemory(t *testing.T) {
	reuse := func(r *rig) {
		api.CopyAsync(r.a, r.x, r.pageable) // here
		r.pageable.Write(r)[0] = 2          // here
	}
	driver(t).verified(func(r *rig) {
		r.pageable.Write(r)[0] = 1
		reuse(r)
		r.a.Launch("later", expect(r.x, 1))
	})
	strict(t).finds(trace.Race, reuse)

	both(t).finds(trace.Race, func(r *rig) {
		api.CopyAsync(r.a, r.x, r.pageable) // here
		r.b.Launch("read", read(r.x))       // here
	})

	// The driver reads the source before the stream's earlier work has written it.
	early := func(r *rig) {
		r.a.Callback("write", func(h *api.Host) { r.pageable.Write(h) }) // here
		api.CopyAsync(r.a, r.x, r.pageable)                              // here
	}
	driver(t).finds(trace.Race, early)
	strict(t).verified(early)

	upload := func(r *rig, s *api.Stream) { api.CopyAsync(s, r.x, r.pageable) }
	assert.True(t, driver(t).blocks(streamA, upload))
	assert.True(t, driver(t, sim.Stalls()).blocks(streamA, upload))
	assert.True(t, strict(t, sim.Stalls()).blocks(streamA, upload))
}

func TestA29_AsyncDownloadToPageableMemory(t *testing.T) {
	readAtOnce := func(r *rig) {
		api.CopyAsync(r.a, r.pageable, r.x) // here
		r.pageable.Read(r)                  // here
	}
	driver(t).verified(readAtOnce)
	strict(t).finds(trace.Race, readAtOnce)
	strict(t, sim.Stalls()).finds(trace.Race, readAtOnce)

	download := func(r *rig, s *api.Stream) { api.CopyAsync(s, r.pageable, r.x) }
	assert.True(t, driver(t).blocks(streamA, download))
	assert.True(t, strict(t).blocks(streamA, download))
	assert.True(t, strict(t, sim.Stalls()).blocks(streamA, download))
}

func TestA30_BlockingFillWaitsOnlyForPinnedMemory(t *testing.T) {
	both(t).verified(func(r *rig) {
		api.Fill(r.Host, r.pinned, 7)
		assert.EqualValues(r, 7, r.pinned.Read(r)[0])
	})
	both(t).finds(trace.Race, func(r *rig) {
		api.Fill(r.Host, r.x, 7)      // here
		r.a.Launch("read", read(r.x)) // here
	})
	both(t).rejects(api.ErrInvalidValue, func(r *rig) error {
		return api.Fill(r.Host, r.pageable, 7) // here
	})
}

func TestA31_AsyncFillIsOnlyEnqueued(t *testing.T) {
	both(t).verified(func(r *rig) {
		z := alloc(r.dev, 5)
		api.FillAsync(r.a, z.Slice(1, 4), -2)
		r.a.Launch("later", expect(z, 0, -2, -2, -2, 0))
	})
	both(t).finds(trace.Race, func(r *rig) {
		api.FillAsync(r.a, r.pinned, 7) // here
		r.pinned.Read(r)                // here
	})
}

func TestA32_MappedMemoryIsCopiedAsDeviceMemory(t *testing.T) {
	both(t).needsFix(trace.Race, func(r *rig) {
		api.Copy(r.Host, r.pinned, r.x, api.Direction(api.DeviceToDevice), api.Mapped()) // here
		if r.fixed {
			r.dev.Synchronize()
		}
		r.pinned.Read(r.Host) // here
	})
	both(t).verified(func(r *rig) {
		api.Copy(r.Host, r.pinned, r.x, api.Direction(api.DeviceToHost), api.Mapped())
		r.pinned.Read(r.Host)
	})
	both(t).rejects(api.ErrInvalidValue, func(r *rig) error {
		return api.Copy(r.Host, r.pageable, r.x, api.Direction(api.DeviceToDevice), api.Mapped()) // here
	})
}

func TestA32_DirectionAndOverlap(t *testing.T) {
	both(t).verified(func(r *rig) {
		type sides struct{ dst, src buffer }
		fitting := []sides{
			api.HostToHost: {r.pageable, r.pinned}, api.HostToDevice: {r.x, r.pinned},
			api.DeviceToHost: {r.pinned, r.x}, api.DeviceToDevice: {r.y, r.x},
		}
		for actual := api.HostToHost; actual <= api.DeviceToDevice; actual++ {
			for stated := api.Inferred; stated <= api.DeviceToDevice; stated++ {
				s := fitting[actual]
				err := r.Try(func() error { return api.Copy(r.Host, s.dst, s.src, api.Direction(stated)) })
				assert.Equal(r, stated == api.Inferred || stated == actual, err == nil, "%d as %d", actual, stated)
			}
		}
	})
	f := both(t).rejects(api.ErrInvalidValue, func(r *rig) error {
		return api.Copy(r.Host, r.x, r.pinned, api.Direction(api.DeviceToHost)) // here
	})
	assert.Contains(t, f.Summary, "the direction is DeviceToHost, but the copy is from pinned to device memory")
	both(t).rejects(api.ErrInvalidDirection, func(r *rig) error {
		return api.CopyAsync(r.a, r.x, r.y, api.Direction(9)) // here
	})
	both(t).rejects(api.ErrInvalidValue, func(r *rig) error {
		z := alloc(r.dev, 4)
		api.CopyAsync(r.a, z.Slice(0, 2), z.Slice(2, 4))
		return api.CopyAsync(r.a, z.Slice(0, 2), z.Slice(1, 3)) // here
	})
}

func TestA33_PeerCopyIsOnBothLegacyStreams(t *testing.T) {
	both(t).verified(func(r *rig) {
		z, here, there := alloc(r.peer, 1), r.dev.NewStream(api.Blocking()), r.peer.NewStream(api.Blocking())
		here.Launch("source before", set(r.x, 1))
		there.Launch("target before", set(z, 2))
		_ = api.CopyPeer(r.Host, z, r.x)
		here.Launch("source after", set(r.x, 3))
		there.Launch("target after", expect(z, 1))
	})
	both(t).finds(trace.Race, func(r *rig) {
		_ = api.CopyPeer(r.Host, alloc(r.peer, 1), r.x) // here
		r.a.Launch("source after", set(r.x, 3))         // here
	})
	both(t).rejects(api.ErrInvalidValue, func(r *rig) error {
		return api.CopyPeer(r.Host, r.pinned, r.x) // here
	})
}

func TestA33_PeerCopyIsOnTheCurrentDeviceToo(t *testing.T) {
	both(t, sim.Devices(3), sim.PeerAccess()).needsFix(trace.Race, func(r *rig) {
		source, target := alloc(r.peer, 1), alloc(r.Device(2), 1)
		if !r.fixed {
			r.SetDevice(1)
		}
		legacy(r).Launch("before", set(source, 1)) // here
		_ = api.CopyPeer(r.Host, target, source)   // here
		legacy(r).Launch("after", read(target))    // here
	})
}

func TestA34_PoolMemoryNeedsItsOwnAccess(t *testing.T) {
	f := both(t).needsFix(trace.Fault, func(r *rig) {
		s := r.peer.NewStream()
		pooled := must(api.AllocAsync[int64](s, 1))
		r.a.Wait(s.Record())
		assert.NoError(r, errors.Join(r.dev.EnablePeerAccess(r.peer), r.peer.DefaultPool().SetAccess(r.dev, api.Access(bit(r.fixed))*api.ReadWrite)))
		r.a.Launch("write", set(pooled, 1)) // here
	})
	assert.Contains(t, f.Summary, "device 0 has no access to the memory pool of device 1")

	both(t).finds(trace.Fault, func(r *rig) {
		assert.NoError(r, r.peer.DefaultPool().SetAccess(r.dev, api.ReadWrite))
		r.a.Launch("read", read(alloc(r.peer, 1))) // here
	})
	both(t).rejects(api.ErrInvalidDevice, func(r *rig) error {
		return r.dev.DefaultPool().SetAccess(r.dev, api.NoAccess) // here
	})
}

func TestA34_AsyncPeerCopyAndPeerAccess(t *testing.T) {
	both(t).needsFix(trace.Race, func(r *rig) {
		z := alloc(r.peer, 1)
		api.CopyAsync(r.a, z, r.x) // here
		if r.fixed {
			r.peer.LegacyStream().Wait(r.a.Record())
		}
		r.peer.LegacyStream().Launch("read", read(z)) // here
	})

	reachOver := func(r *rig) {
		assert.NoError(r, r.peer.EnablePeerAccess(r.dev))
		if r.fixed {
			assert.NoError(r, r.dev.EnablePeerAccess(r.peer))
		}
		r.a.Launch("read", read(alloc(r.peer, 1))) // here
	}
	f := both(t).needsFix(trace.Fault, reachOver)
	assert.Contains(t, f.Summary, "device 0 has no peer access to device 1 (illegal address)")
	both(t, sim.PeerAccess()).verify(func(h *api.Host) { reachOver(newRig(h, false)) })

	// Taking it away under a pending kernel.
	both(t).finds(trace.Fault, func(r *rig) {
		assert.NoError(r, r.dev.EnablePeerAccess(r.peer))
		r.a.Launch("read", read(alloc(r.peer, 1))) // here
		_ = r.dev.DisablePeerAccess(r.peer)
	})
	both(t).rejects(api.ErrIllegalAddress, func(r *rig) error {
		return alloc(r.peer, 1).Reachable(r.a) // here
	})
	both(t).rejects(api.ErrPeerAccessEnabled, func(r *rig) error {
		assert.NoError(r, r.dev.EnablePeerAccess(r.peer))
		return r.dev.EnablePeerAccess(r.peer) // here
	})
	both(t).rejects(api.ErrPeerAccessNotEnabled, func(r *rig) error {
		return r.dev.DisablePeerAccess(r.peer) // here
	})
	both(t).rejects(api.ErrInvalidDevice, func(r *rig) error {
		return r.dev.EnablePeerAccess(r.dev) // here
	})
}

func TestRowsTouchOnlyTheirOwnBytes(t *testing.T) {
	both(t).verified(func(r *rig) {
		matrix, column := alloc(r.dev, 6), alloc(r.dev, 3)
		api.FillAsync(r.a, matrix, 1, api.Rows(3, 1, 2, 0))
		api.FillAsync(r.b, matrix.Slice(1, 6), 2, api.Rows(3, 1, 2, 0))
		r.dev.Synchronize()
		r.a.Launch("matrix", expect(matrix, 1, 2, 1, 2, 1, 2))
		api.CopyAsync(r.a, column, matrix.Slice(1, 6), api.Rows(3, 1, 1, 2))
		r.a.Launch("column", expect(column, 2, 2, 2))
		api.CopyAsync(r.a, matrix.Slice(1, 6), matrix, api.Rows(3, 1, 2, 2))
		r.a.Launch("interleaved", expect(matrix, 1, 1, 1, 1, 1, 1))

		staged := alloc(r.dev, 5, api.In(api.Pageable))
		copy(staged.Write(r), []int64{7, 0, 8, 0, 9})
		api.CopyAsync(r.a, column, staged, api.Rows(3, 1, 1, 2))
		r.a.Launch("staged", expect(column, 7, 8, 9))
	})
	const huge = 1 << 30
	for _, rows := range [][4]int{{4, 1, 2, 1}, {2, 2, 1, 2}, {-1, 1, 1, 1}, {1, -1, 1, 1}, {1, 7, 7, 7}, {huge, huge, huge, huge}, {2, 1, 1, huge}} {
		driver(t).rejects(api.ErrInvalidValue, func(r *rig) error {
			return api.CopyAsync(r.a, alloc(r.dev, 6), alloc(r.dev, 6), api.Rows(rows[0], rows[1], rows[2], rows[3])) // here
		})
	}
}

func TestARaceWithACallThatReturnsEarlyCitesItsRule(t *testing.T) {
	for rule, write := range map[string]func(*rig){
		"A22": func(r *rig) { api.Copy(r.Host, r.x, r.pageable) },
		"A25": func(r *rig) { api.Copy(r.Host, r.x, r.y) },
		"A30": func(r *rig) { api.Fill(r.Host, r.x, 1) },
		"":    func(r *rig) { api.CopyAsync(r.b, r.x, r.pinned) },
	} {
		result := sim.Check(func(h *api.Host) {
			r := newRig(h, false)
			write(r)
			r.a.Launch("read", read(r.x))
		})
		require.Len(t, result.Findings, 1)
		assert.Equal(t, rule, result.Findings[0].Rule)
	}
}
