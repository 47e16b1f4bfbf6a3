package offload_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/offload"
	"github.com/streamsim/streamsim/sim"
)

// must stops the run if a call failed.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

// A rig has a queue on each of two devices, and a cell that both can write.
type rig struct {
	*api.Host
	a, b *offload.Queue
	cell api.Buffer[int]
}

func with(f func(*api.Host, rig)) sim.Program {
	return func(h *api.Host) {
		offload.Init(h)
		f(h, rig{
			h, must(offload.CreateQueue(h, h.Device(0))), must(offload.CreateQueue(h, h.Device(1))),
			must(offload.MemAlloc[int](h, h.Device(0), api.Pinned, 1)),
		})
	}
}

func (r rig) write(q *offload.Queue) { require.NoError(r, offload.MemFill(r.Host, q, r.cell, 1)) }

func (r rig) event(q *offload.Queue) *offload.Event {
	return must(offload.CreateEvent(r.Host, q, offload.EventFlagsNone))
}

func races(t *testing.T, p sim.Program) {
	t.Helper()
	result := sim.Check(p)
	require.NotEmpty(t, result.Findings, "%v", result)
	require.Equal(t, trace.Race, result.Findings[0].Kind, "%v", result)
}

func TestE1CodesAndDetails(t *testing.T) {
	sim.Test(t, with(func(h *api.Host, r rig) {
		d := h.Device(0)
		var failure *offload.Error
		require.ErrorAs(h, h.Try(func() error { return errOf(offload.MemAlloc[int](h, d, api.Managed, 0)) }), &failure)
		assert.Equal(h, offload.ErrInvalidSize, failure.Code)
		assert.EqualError(h, failure, "OL_ERRC_INVALID_SIZE: "+failure.Details)
		assert.NotErrorIs(h, failure, offload.ErrUnknown)

		h.Expect(offload.ErrInvalidEnumeration, func() error { return errOf(offload.MemAlloc[int](h, d, api.Pageable, 1)) })
		h.Expect(offload.ErrInvalidEnumeration, func() error { return errOf(offload.CreateEvent(h, r.a, 2)) })
		h.Expect(offload.ErrOutOfResources, func() error { return errOf(offload.MemAlloc[int](h, d, api.DeviceMemory, 1<<20)) })
		s := d.NewStream()
		s.Callback("sync", func(h *api.Host) { h.Expect(offload.ErrUnsupported, func() error { return offload.SyncQueue(h, r.a) }) })
		s.Synchronize()

		require.NoError(h, offload.LaunchKernel(h, r.a, d, "trap", func(k *api.Kernel) { k.Fail(api.ErrDeviceAssert) }))
		err := offload.SyncQueue(h, r.a)
		assert.ErrorIs(h, err, offload.ErrUnknown)
		assert.ErrorIs(h, err, api.ErrDeviceAssert)
	}), sim.Capacity(1<<20), sim.AllowFaults())
}

func TestE2InitIsCounted(t *testing.T) {
	sim.Test(t, func(h *api.Host) {
		create := func() error { return errOf(offload.CreateQueue(h, h.Device(0))) }
		h.Expect(offload.ErrUninitialized, create)
		offload.Init(h)
		offload.Init(h)
		require.NoError(h, offload.ShutDown(h))
		require.NoError(h, create())
		require.NoError(h, offload.ShutDown(h))
		h.Expect(offload.ErrUninitialized, create)
		h.Expect(offload.ErrUninitialized, func() error { return offload.SyncQueue(h, nil) })
		h.Expect(offload.ErrUninitialized, func() error { return offload.ShutDown(h) })
	})
}

func TestE2NullHandlesAndPointers(t *testing.T) {
	sim.Test(t, with(func(h *api.Host, r rig) {
		var null api.Buffer[int]
		idle := func(*api.Kernel) {}
		_ = h.Try(func() error {
			for i, err := range []error{
				errOf(offload.CreateQueue(h, nil)), offload.DestroyQueue(h, nil), offload.SyncQueue(h, nil), errOf(offload.QueueEmpty(h, nil)),
				errOf(offload.CreateEvent(h, nil, 0)), offload.WaitEvents(h, nil), offload.SyncEvent(h, nil), offload.DestroyEvent(h, nil),
				errOf(offload.EventComplete(h, nil)), errOf(offload.GetEventElapsedTime(h, r.event(r.a), nil)),
				errOf(offload.MemAlloc[int](h, nil, api.Pinned, 1)), offload.MemFill(h, nil, r.cell, 1),
				offload.LaunchKernel(h, nil, h.Device(0), "k", idle), offload.LaunchKernel(h, r.a, nil, "k", idle),
				offload.LaunchKernel(h, r.a, h.Device(0), "k", nil), errOf(offload.Plugin{}.CreateEvent(h, nil)),
			} {
				assert.ErrorIs(h, err, offload.ErrInvalidNullHandle, "call %d", i)
			}
			for i, err := range []error{
				offload.MemFree(h, null), offload.MemFill(h, r.a, null, 1), offload.Memcpy(h, r.a, null, r.cell), offload.Memcpy(h, nil, r.cell, null),
			} {
				assert.ErrorIs(h, err, offload.ErrInvalidNullPointer, "call %d", i)
			}
			return nil
		})
	}))
}

func TestE3Queues(t *testing.T) {
	sim.Test(t, with(func(h *api.Host, r rig) {
		r.write(r.a)
		r.write(r.a)
		require.NoError(h, offload.SyncQueue(h, r.a))
		r.cell.Write(h)[0] = 0
		r.write(r.a)
		e := r.event(r.a)
		require.NoError(h, offload.DestroyQueue(h, r.a))
		require.NoError(h, offload.SyncEvent(h, e))
		assert.Equal(h, 1, r.cell.Read(h)[0])
		h.Expect(offload.ErrInvalidQueue, func() error { return offload.SyncQueue(h, r.a) })
		h.Expect(offload.ErrInvalidQueue, func() error { return offload.WaitEvents(h, r.a, e) })
		h.Expect(offload.ErrInvalidQueue, func() error { return errOf(offload.CreateEvent(h, r.a, 0)) })
	}))
	races(t, with(func(h *api.Host, r rig) {
		r.write(r.a)
		api.FillAsync(h.Device(0).LegacyStream(), r.cell, 2)
	}))
}

func TestE4EventCoversEarlierWorkOnly(t *testing.T) {
	races(t, with(func(h *api.Host, r rig) {
		e := r.event(r.a)
		r.write(r.a)
		require.NoError(h, offload.SyncEvent(h, e))
		r.write(r.b)
	}))
}

func TestE4EventOfAnIdleQueueMayBeBornComplete(t *testing.T) {
	result := sim.Test(t, with(func(h *api.Host, r rig) {
		if must(offload.EventComplete(h, r.event(r.a))) {
			h.Observe("complete", 1)
		}
	}))
	assert.Contains(t, result.Outcomes, sim.Outcome{"complete": 1})
}

func TestE4Profiling(t *testing.T) {
	sim.Test(t, with(func(h *api.Host, r rig) {
		timed := func(q *offload.Queue) *offload.Event {
			return must(offload.CreateEvent(h, q, offload.EventFlagsEnableProfiling))
		}
		start := timed(r.a)
		require.NoError(h, offload.LaunchKernel(h, r.a, h.Device(0), "slow", func(*api.Kernel) {}, api.Duration(time.Second)))
		end := timed(r.a)
		require.NoError(h, offload.SyncEvent(h, end))
		assert.InDelta(h, 1, must(offload.GetEventElapsedTime(h, start, end)).Seconds(), 0.001)
		h.Expect(offload.ErrInvalidArgument, func() error { return errOf(offload.GetEventElapsedTime(h, start, r.event(r.a))) })
		h.Expect(offload.ErrInvalidDevice, func() error { return errOf(offload.GetEventElapsedTime(h, start, timed(r.b))) })
	}))
}

func TestE5WaitEvents(t *testing.T) {
	sim.Test(t, with(func(h *api.Host, r rig) {
		r.write(r.a)
		require.NoError(h, offload.WaitEvents(h, r.b, r.event(r.b), r.event(r.a)))
		r.write(r.b)
	}))
	races(t, with(func(h *api.Host, r rig) { // the host is not ordered
		r.write(r.a)
		require.NoError(h, offload.WaitEvents(h, r.b, r.event(r.a)))
		r.cell.Read(h)
	}))
	races(t, with(func(h *api.Host, r rig) { // a null entry credits none
		r.write(r.a)
		h.Expect(offload.ErrInvalidNullHandle, func() error { return offload.WaitEvents(h, r.b, r.event(r.a), nil) })
		r.write(r.b)
	}))
}

func TestE6QueriesOrderWhenTrue(t *testing.T) {
	for _, query := range []func(rig) (bool, error){
		func(r rig) (bool, error) { return offload.QueueEmpty(r.Host, r.a) },
		func(r rig) (bool, error) { return offload.EventComplete(r.Host, r.event(r.a)) },
	} {
		result := sim.Test(t, with(func(h *api.Host, r rig) {
			r.write(r.a)
			h.Observe("seen", 0)
			if must(query(r)) {
				h.Observe("seen", int64(r.cell.Read(h)[0]))
			}
		}))
		assert.Equal(t, []sim.Outcome{{"seen": 0}, {"seen": 1}}, result.Outcomes)
	}
}

func TestE6PollingLoopEnds(t *testing.T) {
	sim.Test(t, with(func(h *api.Host, r rig) {
		r.write(r.a)
		for empty := false; !empty; {
			empty = must(offload.QueueEmpty(h, r.a))
		}
		assert.Equal(h, 1, r.cell.Read(h)[0])
	}), sim.MaxExecutions(100))
}

func TestE7DestroyEvent(t *testing.T) {
	sim.Test(t, with(func(h *api.Host, r rig) {
		r.write(r.a)
		e := r.event(r.a)
		require.NoError(h, offload.WaitEvents(h, r.b, e))
		require.NoError(h, offload.DestroyEvent(h, e))
		r.write(r.b)
		h.Expect(offload.ErrInvalidEvent, func() error { return offload.WaitEvents(h, r.b, e) })
	}))
	races(t, with(func(h *api.Host, r rig) {
		r.write(r.a)
		require.NoError(h, offload.DestroyEvent(h, r.event(r.a)))
		r.write(r.b)
	}))
}

func TestE8MemcpyWithoutAQueueIsSynchronous(t *testing.T) {
	sim.Test(t, with(func(h *api.Host, r rig) {
		x, y := must(offload.MemAlloc[int](h, h.Device(0), api.DeviceMemory, 1)), must(offload.MemAlloc[int](h, h.Device(1), api.DeviceMemory, 1))
		host := api.MustAlloc[int](h.Device(0), 1, api.In(api.Pageable))
		host.Write(h)[0] = 7
		require.NoError(h, offload.Memcpy(h, nil, x, host))
		require.NoError(h, offload.Memcpy(h, nil, y, x))
		require.NoError(h, offload.Memcpy(h, r.b, r.cell, y))
		require.NoError(h, offload.SyncQueue(h, r.b))
		assert.Equal(h, 7, r.cell.Read(h)[0])
	}), sim.Strict())
}

func TestE8MemcpyWithoutAQueueWaitsForNoOtherWork(t *testing.T) {
	for _, write := range []func(rig){
		func(r rig) { r.write(r.a) },
		func(r rig) { api.FillAsync(r.Device(0).LegacyStream(), r.cell, 1) },
	} {
		races(t, with(func(h *api.Host, r rig) {
			x := must(offload.MemAlloc[int](h, h.Device(0), api.DeviceMemory, 1))
			write(r)
			require.NoError(h, offload.Memcpy(h, nil, x, r.cell))
		}))
	}
}

func TestE8Rejections(t *testing.T) {
	sim.Test(t, with(func(h *api.Host, r rig) {
		x := must(offload.MemAlloc[int](h, h.Device(0), api.DeviceMemory, 2))
		h.Expect(offload.ErrInvalidDevice, func() error { return offload.LaunchKernel(h, r.b, h.Device(0), "k", func(*api.Kernel) {}) })
		h.Expect(offload.ErrInvalidSize, func() error { return offload.Memcpy(h, r.a, x, r.cell) })
		h.Expect(offload.ErrInvalidArgument, func() error { return offload.MemFree(h, x.Slice(1, 2)) })
		h.Expect(offload.ErrInvalidArgument, func() error { return offload.MemFree(h, api.MustAlloc[int](h.Device(0), 1, api.In(api.Pageable))) })
		require.NoError(h, offload.MemFree(h, x))
		h.Expect(offload.ErrInvalidArgument, func() error { return offload.MemFree(h, x) })
	}))
}

func TestE9PluginEvents(t *testing.T) {
	program := func(p offload.Plugin) sim.Program {
		return with(func(h *api.Host, r rig) {
			e := must(p.CreateEvent(h, h.Device(0)))
			require.Equal(h, p.NoEvents, e == nil)
			r.write(r.a)
			require.NoError(h, e.Record(h, r.a))
			require.NoError(h, e.Sync(h))
			r.cell.Read(h)
			r.write(r.a)
			require.NoError(h, e.Record(h, r.a))
			require.NoError(h, e.Wait(h, r.b))
			require.NoError(h, e.Destroy(h))
			r.write(r.b)
		})
	}
	sim.Test(t, program(offload.Plugin{}))
	races(t, program(offload.Plugin{NoEvents: true}))
	sim.Test(t, program(offload.Plugin{NoEvents: true}), sim.AllowRaces())
}

func TestE9PluginRejections(t *testing.T) {
	sim.Test(t, with(func(h *api.Host, r rig) {
		e := must(offload.Plugin{}.CreateEvent(h, h.Device(0)))
		h.Expect(offload.ErrInvalidNullHandle, func() error { return e.Record(h, nil) })
		h.Expect(offload.ErrInvalidEvent, func() error { return e.Record(h, r.b) }) // of another device
		h.Expect(offload.ErrInvalidDevice, func() error { return errOf(offload.Plugin{}.CreateEvent(h, h.Device(2))) })
		require.NoError(h, offload.DestroyQueue(h, r.b))
		h.Expect(offload.ErrInvalidQueue, func() error { return e.Record(h, r.b) })
		require.NoError(h, e.Destroy(h))
		h.Expect(offload.ErrInvalidEvent, func() error { return e.Record(h, r.a) })
	}))
}

// An event is recorded as it is created, and another queue waits for it.
func Example() {
	result := sim.Check(func(h *api.Host) {
		offload.Init(h)
		d := h.Device(0)
		producer, _ := offload.CreateQueue(h, d)
		consumer, _ := offload.CreateQueue(h, d)
		x, _ := offload.MemAlloc[int](h, d, api.DeviceMemory, 1)

		_ = offload.MemFill(h, producer, x, 42)
		filled, _ := offload.CreateEvent(h, producer, offload.EventFlagsNone)
		_ = offload.WaitEvents(h, consumer, filled)
		_ = offload.LaunchKernel(h, consumer, d, "double", func(k *api.Kernel) { x.Write(k)[0] *= 2 })
	})
	fmt.Println(result.Verdict)
	// Output: verified
}

func TestHostFunctionRunsInTheQueuesOrder(t *testing.T) {
	program := func(on func(rig) *offload.Queue) sim.Program {
		return with(func(h *api.Host, r rig) {
			r.write(r.a)
			require.NoError(h, offload.LaunchHostFunction(h, on(r), "read", func(h *api.Host) { r.cell.Read(h) }))
			h.Expect(offload.ErrInvalidNullPointer, func() error { return offload.LaunchHostFunction(h, r.a, "none", nil) })
		})
	}
	sim.Test(t, program(func(r rig) *offload.Queue { return r.a }))
	races(t, program(func(r rig) *offload.Queue { return r.b }))
}

func TestQueuesAndEventsKnowTheirOwners(t *testing.T) {
	sim.Test(t, with(func(h *api.Host, r rig) {
		e := r.event(r.b)
		assert.Same(h, r.b, must(offload.EventQueue(h, e)))
		assert.Same(h, h.Device(1), must(offload.QueueDevice(h, r.b)))
		require.NoError(h, offload.DestroyEvent(h, e))
		require.NoError(h, offload.DestroyQueue(h, r.b))
		h.Expect(offload.ErrInvalidEvent, func() error { return errOf(offload.EventQueue(h, e)) })
		h.Expect(offload.ErrInvalidQueue, func() error { return errOf(offload.QueueDevice(h, r.b)) })
		h.Expect(offload.ErrInvalidNullHandle, func() error { return errOf(offload.QueueDevice(h, nil)) })
	}))
}
