package api_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

func TestA1_StreamRunsInOrderOfIssue(t *testing.T) {
	result := both(t).verified(func(r *rig) {
		r.pinned.Write(r)[0] = 5
		r.a.Launch("sees the host's past", expect(r.pinned, 5))
		r.a.Launch("first", set(r.x, 1))
		r.a.Launch("second", add(r.x, 2))
		r.a.Launch("third", expect(r.x, 3))
	})
	assert.EqualValues(t, 1, result.Executions)

	// Two threads' work is ordered too, either way round.
	both(t).observes([]int64{1, 2}, func(r *rig) {
		other := r.Go(func(*api.Host) { r.a.Launch("one", set(r.pinned, 1)) })
		r.a.Launch("two", set(r.pinned, 2))
		other.Join()
		r.a.Synchronize()
		r.Observe("r", r.pinned.Read(r)[0])
	})

	// What a thread does after issuing is not.
	both(t).finds(trace.Race, func(r *rig) {
		r.a.Launch("reads", read(r.pinned)) // here
		r.pinned.Write(r)                   // here
	})
}

func TestA2_LaunchReturnsEarlyAndStreamsAreUnordered(t *testing.T) {
	both(t).observes([]int64{0, 1}, func(r *rig) {
		r.a.Launch("k", idle)
		r.Observe("r", bit(r.a.Query()))
	})
	f := both(t).needsFix(trace.Race, func(r *rig) {
		r.a.Launch("produce", set(r.x, 1)) // here
		if r.fixed {
			r.b.Wait(r.a.Record())
		}
		r.b.Launch("consume", read(r.x)) // here
	})
	assert.Contains(t, f.Summary, "race on 8 bytes of buffer x on device 0")
	assert.Equal(t, `kernel "produce" on stream a`, f.Parties[0].What)
	assert.Equal(t, `kernel "consume" on stream b`, f.Parties[1].What)

	both(t, sim.AllowRaces()).observes([]int64{1, 2}, func(r *rig) {
		r.a.Launch("one", set(r.pinned, 1))
		r.b.Launch("two", set(r.pinned, 2))
		r.dev.Synchronize()
		r.Observe("r", r.pinned.Read(r)[0])
	})
}

func TestA3_LegacyStreamIsABarrierForBlockingStreams(t *testing.T) {
	both(t).needsFix(trace.Race, func(r *rig) {
		first, second := r.dev.NewStream(api.Blocking()), r.dev.NewStream(api.Blocking())
		first.Launch("before", set(r.x, 1)) // here
		if r.fixed {
			r.dev.LegacyStream().Launch("between", add(r.x, 1))
		}
		second.Launch("after", read(r.x)) // here
	})

	// A wait on the legacy stream is a barrier too.
	both(t).verified(func(r *rig) {
		first, second := r.dev.NewStream(api.Blocking()), r.dev.NewStream(api.Blocking())
		first.Launch("x", set(r.x, 1))
		r.a.Launch("y", set(r.y, 2))
		r.dev.LegacyStream().Wait(r.a.Record())
		second.Launch("x", expect(r.x, 1))
		second.Launch("y", expect(r.y, 2))
	})

	// The barrier falls where the calls do, and another thread's may fall either side.
	both(t).finds(trace.Race, func(r *rig) {
		first, second := r.dev.NewStream(api.Blocking()), r.dev.NewStream(api.Blocking())
		r.Go(func(*api.Host) { r.dev.LegacyStream().Launch("barrier", idle) })
		first.Launch("before", set(r.x, 1)) // here
		second.Launch("after", read(r.x))   // here
	})
}

func TestA4_OtherStreamsIgnoreTheLegacyStream(t *testing.T) {
	both(t).needsFix(trace.Race, func(r *rig) {
		s := r.a
		if r.fixed {
			s = r.dev.NewStream(api.Blocking())
		}
		r.dev.LegacyStream().Launch("write", set(r.x, 1)) // here
		s.Launch("read", read(r.x))                       // here
	})
	both(t).finds(trace.Race, func(r *rig) {
		r.dev.LegacyStream().Launch("write", set(r.pinned, 1))          // here
		r.peer.NewStream(api.Blocking()).Launch("read", read(r.pinned)) // here
	})
}

func TestA5_PerThreadDefaultStream(t *testing.T) {
	both(t).verified(func(r *rig) {
		assert.Same(r, r.dev.LegacyStream(), r.dev.DefaultStream())
		assert.NotSame(r, r.dev.PerThreadStream(), r.peer.PerThreadStream())
		r.dev.PerThreadStream().Launch("write", set(r.x, 1))
		r.dev.LegacyStream().Launch("read", expect(r.x, 1))
		r.UsePerThreadDefault(true)
		assert.Same(r, r.dev.PerThreadStream(), r.dev.DefaultStream())
	})
	both(t).needsFix(trace.Race, func(r *rig) {
		fill := func(h *api.Host) {
			h.UsePerThreadDefault(!r.fixed)
			api.Fill(h, r.x, 1) // here
		}
		r.Go(fill)
		fill(r.Host)
	})
}

func TestA6_PriorityOrdersNothing(t *testing.T) {
	both(t).verified(func(r *rig) {
		assert.Zero(r, r.a.Priority())
		assert.Equal(r, -2, r.dev.NewStream(api.Priority(-2)).Priority())
		assert.Equal(r, api.GreatestPriority, r.dev.NewStream(api.Priority(-1000)).Priority())
		assert.Equal(r, api.LeastPriority, r.dev.NewStream(api.Priority(1000)).Priority())
	})
	both(t).finds(trace.Race, func(r *rig) {
		r.dev.NewStream(api.Priority(api.GreatestPriority)).Launch("urgent", set(r.x, 1)) // here
		r.a.Launch("normal", read(r.x))                                                   // here
	})
}

func TestA7_StreamSyncOrdersItsCaller(t *testing.T) {
	both(t).needsFix(trace.Race, func(r *rig) {
		r.a.Launch("write", set(r.pinned, 1)) // here
		r.b.Synchronize()
		if r.fixed {
			r.a.Synchronize()
		}
		r.pinned.Read(r) // here
	})

	// Another thread's sync counts only by way of that thread.
	both(t).needsFix(trace.Race, func(r *rig) {
		r.a.Launch("write", set(r.pinned, 1)) // here
		other := r.Go(func(*api.Host) { r.a.Synchronize() })
		if r.fixed {
			other.Join()
		}
		r.pinned.Read(r) // here
	})

	both(t).needsFix(trace.Race, func(r *rig) {
		s := r.a
		if r.fixed {
			s = r.dev.NewStream(api.Blocking())
		}
		s.Launch("write", set(r.pinned, 1)) // here
		r.dev.LegacyStream().Synchronize()
		r.pinned.Read(r) // here
	})
}

func TestA8_DeviceSyncCoversOneDevice(t *testing.T) {
	both(t).needsFix(trace.Race, func(r *rig) {
		r.peer.NewStream().Launch("write", set(r.pinned, 1)) // here
		r.dev.Synchronize()
		if r.fixed {
			r.peer.Synchronize()
		}
		r.pinned.Read(r) // here
	})

	// It covers no work that another thread may issue later.
	both(t).needsFix(trace.Race, func(r *rig) {
		other := r.Go(func(*api.Host) {
			r.dev.NewStream().Launch("write", set(r.pinned, 1)) // here
		})
		if r.fixed {
			other.Join()
		}
		r.dev.Synchronize()
		r.pinned.Read(r) // here
	})
}

func TestA9_OnlyAQueryThatSucceedsOrders(t *testing.T) {
	for name, poll := range map[string]func(*rig) error{
		"stream": func(r *rig) error { return r.a.Poll() },
		"event":  func(r *rig) error { return r.a.Record().Poll() },
	} {
		t.Run(name, func(t *testing.T) {
			both(t).observes([]int64{0, 7}, func(r *rig) {
				r.a.Launch("write", set(r.pinned, 7))
				if err := poll(r); err == nil {
					r.Observe("r", r.pinned.Read(r)[0])
				} else {
					assert.ErrorIs(r, err, api.ErrNotReady)
					assert.NoError(r, r.LastError())
					r.Observe("r", 0)
				}
			})
			both(t).finds(trace.Race, func(r *rig) {
				r.a.Launch("write", set(r.pinned, 7)) // here
				if poll(r) != nil {
					r.pinned.Read(r) // here
				}
			})
		})
	}

	// It returns even though the work cannot finish.
	both(t).verified(func(r *rig) {
		release := api.NewFlag(r.Host)
		r.a.Callback("held", func(*api.Host) { release.Await() })
		assert.False(r, r.a.Query())
		release.Signal()
	})
}

func TestA10_DestroyedStreamFinishesItsWork(t *testing.T) {
	both(t).needsFix(trace.Race, func(r *rig) {
		r.a.Launch("write", set(r.pinned, 1)) // here
		r.a.Destroy()
		if r.fixed {
			r.dev.Synchronize()
			assert.EqualValues(r, 1, r.pinned.Read(r)[0])
		}
		r.pinned.Read(r) // here
	})
	f := both(t).rejects(api.ErrInvalidHandle, func(r *rig) error {
		r.a.Destroy()
		return r.a.Launch("late", idle) // here
	})
	assert.Equal(t, "Stream.Launch: stream a has been destroyed (invalid handle)", f.Summary)
	assert.Equal(t, "A10", f.Rule)

	both(t).rejects(api.ErrInvalidHandle, func(r *rig) error {
		return r.dev.LegacyStream().Destroy() // here
	})
	both(t).finds(trace.Misuse, func(r *rig) {
		r.Go(func(*api.Host) { r.a.Destroy() })
		r.a.Launch("maybe late", idle) // here
	})
}

func TestA11_CurrentDeviceIsPerThread(t *testing.T) {
	both(t).verified(func(r *rig) {
		assert.Same(r, r.dev, r.CurrentDevice())
		r.SetDevice(1)
		r.Go(func(h *api.Host) { assert.Same(h, r.dev, h.CurrentDevice()) }).Join()
		current := r.CurrentDevice()
		assert.Same(r, r.peer, current.NewStream().Device())
		assert.Same(r, r.peer, current.NewEvent().Device())
		assert.Equal(r, 1, must(alloc(current, 1).Attributes()).Device)
	})

	// It chooses the default stream, and waits for nothing.
	both(t).needsFix(trace.Race, func(r *rig) {
		api.Fill(r.Host, r.x, 1) // here
		if !r.fixed {
			r.SetDevice(1)
		}
		api.Copy(r.Host, r.pinned, r.x) // here
	})
	for _, index := range []int{-1, 2} {
		both(t).rejects(api.ErrInvalidDevice, func(r *rig) error {
			err := r.SetDevice(index) // here
			assert.Same(r, r.dev, r.CurrentDevice())
			return err
		})
	}
}

func TestA12_StreamActsOnItsOwnDevice(t *testing.T) {
	both(t).verified(func(r *rig) {
		s, z := r.peer.NewStream(), alloc(r.peer, 1)
		s.Launch("there", func(k *api.Kernel) { z.Write(k)[0] = int64(k.Device()) })
		api.CopyAsync(s, r.x, z)
		api.CopyAsync(s, r.pinned, r.x)
		s.Synchronize()
		assert.EqualValues(r, 1, r.pinned.Read(r)[0])
	})
	both(t).finds(trace.Fault, func(r *rig) {
		r.peer.NewStream().Launch("not on the current device", func(k *api.Kernel) { r.x.Read(k) }) // here
	})
}

func TestA7_ThreadsThatSyncOneStreamEachKeepTheirOwnEnd(t *testing.T) {
	driver(t).finds(trace.Race, func(r *rig) {
		r.a.Launch("first", idle)
		bound := api.NewShared(r.Host, false)
		r.Go(func(h *api.Host) {
			r.a.Synchronize()
			if bound.Load() {
				r.pinned.Read(h) // here
			}
		})
		r.a.Synchronize()
		r.a.Launch("second", set(r.pinned, 1)) // here
		r.a.Synchronize()
		bound.Update(func(done *bool) { *done = true })
	})
}

func TestConstructorsReturnTheirError(t *testing.T) {
	for _, p := range []func(*rig) error{
		func(r *rig) error { return errorOf(r.dev.CreateStream(api.Timing())) },  // here
		func(r *rig) error { return errorOf(r.dev.CreateEvent(api.Blocking())) }, // here
	} {
		driver(t).rejects(api.ErrInvalidValue, p)
	}
	driver(t, sim.AllowFaults()).verified(func(r *rig) {
		g := capture(r.b, func() {})
		r.a.Launch("fault", func(k *api.Kernel) { k.Fail(api.ErrDeviceAssert) })
		r.a.Synchronize()
		for _, err := range []error{errorOf(r.dev.CreateStream()), errorOf(r.dev.CreateEvent()), errorOf(g.Instantiate())} {
			assert.ErrorIs(r, err, api.ErrDeviceAssert)
		}
	})
}
