package offload_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/offload"
	"github.com/streamsim/streamsim/sim"
)

// A fixture is a context of device 0, with a queue in it.
type fixture struct {
	*api.Host
	device  *api.Device
	context *offload.Context
	queue   *offload.Queue
}

func (f fixture) event(flags offload.EventFlags) *offload.Event {
	return must(offload.CreateEvent(f.Host, f.queue, flags))
}

func (f fixture) newQueue() *offload.Queue {
	return must(offload.CreateQueueIn(f.Host, f.context, f.device))
}

func (f fixture) cells(n int) api.Buffer[int] {
	return must(offload.MemAlloc[int](f.Host, f.device, api.Managed, n))
}

// timedKernel returns the finished events on both sides of a kernel.
func (f fixture) timedKernel(flags offload.EventFlags) (start, end *offload.Event) {
	start = f.event(flags)
	require.NoError(f, offload.LaunchKernel(f.Host, f.queue, f.device, "idle", func(*api.Kernel) {}))
	end = f.event(flags)
	require.NoError(f, offload.SyncEvent(f.Host, end))
	return start, end
}

// chain has each of some kernels double what the one before wrote, with only events to order them.
func (f fixture) chain(queue func() *offload.Queue, awaited func(earlier []*offload.Event) []*offload.Event) {
	const length = 5
	cells := f.cells(length + 1)
	cells.Write(f.Host)[0] = 1
	var events []*offload.Event
	for i := range length {
		q := queue()
		if i > 0 {
			require.NoError(f, offload.WaitEvents(f.Host, q, awaited(events)...))
		}
		double := func(k *api.Kernel) { cells.Slice(i+1, i+2).Write(k)[0] = 2 * cells.Slice(i, i+1).Read(k)[0] }
		require.NoError(f, offload.LaunchKernel(f.Host, q, f.device, "double", double))
		events = append(events, must(offload.CreateEvent(f.Host, q, offload.EventFlagsNone)))
	}
	require.NoError(f, offload.SyncEvent(f.Host, events[length-1]))
	assert.Equal(f, []int{1, 2, 4, 8, 16, 32}, cells.Read(f.Host))
}

func lastEvent(events []*offload.Event) []*offload.Event { return events[len(events)-1:] }

func inFixture(t *testing.T, body func(h *api.Host, f fixture)) {
	t.Helper()
	sim.Test(t, func(h *api.Host) {
		offload.Init(h)
		f := fixture{Host: h, device: h.Device(0), context: must(offload.CreateContext(h, h.Device(0)))}
		f.queue = f.newQueue()
		body(h, f)
	})
}

const profiled = offload.EventFlagsEnableProfiling

// This test and the next have a case for each of liboffload's tests of events and queues, by the function that it tries.
// Those that pass a null output, a wrong size or an unknown query have none, since Go cannot make such a call.
func TestLiboffloadAccepts(t *testing.T) {
	for name, body := range map[string]func(h *api.Host, f fixture){
		"CreateEvent/plain":    func(h *api.Host, f fixture) { assert.NotNil(h, f.event(offload.EventFlagsNone)) },
		"CreateEvent/profiled": func(h *api.Host, f fixture) { assert.NotNil(h, f.event(profiled)) },
		"DestroyEvent": func(h *api.Host, f fixture) {
			e := f.event(offload.EventFlagsNone)
			require.NoError(h, offload.SyncQueue(h, f.queue))
			assert.NoError(h, offload.DestroyEvent(h, e))
		},
		"GetEventElapsedTime/once": func(h *api.Host, f fixture) {
			start, end := f.timedKernel(profiled)
			assert.Positive(h, must(offload.GetEventElapsedTime(h, start, end)))
		},
		"GetEventElapsedTime/twice": func(h *api.Host, f fixture) {
			start, end := f.timedKernel(profiled)
			first := must(offload.GetEventElapsedTime(h, start, end))
			assert.Equal(h, first, must(offload.GetEventElapsedTime(h, start, end)))
		},
		"EventQueue": func(h *api.Host, f fixture) {
			assert.Same(h, f.queue, must(offload.EventQueue(h, f.event(offload.EventFlagsNone))))
		},
		"SyncEvent/once": func(h *api.Host, f fixture) { assert.NoError(h, offload.SyncEvent(h, f.event(offload.EventFlagsNone))) },
		"SyncEvent/again and again": func(h *api.Host, f fixture) {
			e := f.event(offload.EventFlagsNone)
			for range 10 {
				assert.NoError(h, offload.SyncEvent(h, e))
			}
		},
		"CreateQueue":  func(h *api.Host, f fixture) { assert.NotSame(h, f.queue, f.newQueue()) },
		"DestroyQueue": func(h *api.Host, f fixture) { assert.NoError(h, offload.DestroyQueue(h, f.queue)) },
		"SyncQueue":    func(h *api.Host, f fixture) { assert.NoError(h, offload.SyncQueue(h, f.queue)) },
		"QueueDevice":  func(h *api.Host, f fixture) { assert.Same(h, f.device, must(offload.QueueDevice(h, f.queue))) },
		"QueueContext": func(h *api.Host, f fixture) { assert.Same(h, f.context, must(offload.QueueContext(h, f.queue))) },
		"QueueEmpty":   func(h *api.Host, f fixture) { assert.True(h, must(offload.QueueEmpty(h, f.queue))) },
		"QueueNativeHandle": func(h *api.Host, f fixture) {
			cell := f.cells(1)
			require.NoError(h, api.FillAsync(must(offload.QueueNativeHandle(h, f.queue)), cell, 7))
			require.NoError(h, offload.SyncQueue(h, f.queue))
			assert.Equal(h, 7, cell.Read(h)[0])
		},
		"LaunchHostFunction/one": func(h *api.Host, f fixture) {
			assert.NoError(h, offload.LaunchHostFunction(h, f.queue, "idle", func(*api.Host) {}))
		},
		"LaunchHostFunction/in order": func(h *api.Host, f fixture) {
			digits := f.cells(1)
			for digit := range 4 {
				appendDigit := func(h *api.Host) { digits.Write(h)[0] = 10*digits.Read(h)[0] + digit + 1 }
				require.NoError(h, offload.LaunchHostFunction(h, f.queue, "append", appendDigit))
			}
			require.NoError(h, offload.SyncQueue(h, f.queue))
			assert.Equal(h, 1234, digits.Read(h)[0])
		},
		"LaunchHostFunction/holds up its queue": func(h *api.Host, f fixture) {
			cell, gate := f.cells(1), api.NewFlag(h)
			require.NoError(h, offload.LaunchHostFunction(h, f.queue, "gate", func(*api.Host) { gate.Await() }))
			require.NoError(h, offload.MemFill(h, f.queue, cell, 7))
			assert.Zero(h, cell.Read(h)[0])
			gate.Signal()
			require.NoError(h, offload.SyncQueue(h, f.queue))
			assert.Equal(h, 7, cell.Read(h)[0])
		},
		"WaitEvents/across queues": func(_ *api.Host, f fixture) { f.chain(f.newQueue, lastEvent) },
		"WaitEvents/in one queue":  func(_ *api.Host, f fixture) { f.chain(func() *offload.Queue { return f.queue }, lastEvent) },
		"WaitEvents/several at once": func(_ *api.Host, f fixture) {
			f.chain(f.newQueue, func(all []*offload.Event) []*offload.Event { return all })
		},
	} {
		t.Run(name, func(t *testing.T) { inFixture(t, body) })
	}
}

func TestLiboffloadRejects(t *testing.T) {
	type calls map[string]func(h *api.Host, f fixture) error
	for code, rejected := range map[offload.Code]calls{
		offload.ErrInvalidNullHandle: {
			"CreateEvent":  func(h *api.Host, _ fixture) error { return errOf(offload.CreateEvent(h, nil, offload.EventFlagsNone)) },
			"DestroyEvent": func(h *api.Host, _ fixture) error { return offload.DestroyEvent(h, nil) },
			"GetEventElapsedTime/start": func(h *api.Host, f fixture) error {
				return errOf(offload.GetEventElapsedTime(h, nil, f.event(profiled)))
			},
			"GetEventElapsedTime/end": func(h *api.Host, f fixture) error {
				return errOf(offload.GetEventElapsedTime(h, f.event(profiled), nil))
			},
			"EventQueue":          func(h *api.Host, _ fixture) error { return errOf(offload.EventQueue(h, nil)) },
			"SyncEvent":           func(h *api.Host, _ fixture) error { return offload.SyncEvent(h, nil) },
			"CreateQueue/context": func(h *api.Host, f fixture) error { return errOf(offload.CreateQueueIn(h, nil, f.device)) },
			"CreateQueue/device":  func(h *api.Host, f fixture) error { return errOf(offload.CreateQueueIn(h, f.context, nil)) },
			"DestroyQueue":        func(h *api.Host, _ fixture) error { return offload.DestroyQueue(h, nil) },
			"QueueDevice":         func(h *api.Host, _ fixture) error { return errOf(offload.QueueDevice(h, nil)) },
			"LaunchHostFunction": func(h *api.Host, _ fixture) error {
				return offload.LaunchHostFunction(h, nil, "idle", func(*api.Host) {})
			},
			"WaitEvents/queue": func(h *api.Host, f fixture) error { return offload.WaitEvents(h, nil, f.event(offload.EventFlagsNone)) },
			"WaitEvents/event": func(h *api.Host, f fixture) error { return offload.WaitEvents(h, f.queue, nil) },
		},
		offload.ErrInvalidNullPointer: {
			"LaunchHostFunction": func(h *api.Host, f fixture) error { return offload.LaunchHostFunction(h, f.queue, "none", nil) },
		},
		offload.ErrInvalidArgument: {
			"GetEventElapsedTime": func(h *api.Host, f fixture) error {
				start, end := f.timedKernel(offload.EventFlagsNone)
				return errOf(offload.GetEventElapsedTime(h, start, end))
			},
		},
		offload.ErrInvalidDevice: {
			"CreateQueue": func(h *api.Host, f fixture) error { return errOf(offload.CreateQueueIn(h, f.context, h.Device(1))) },
		},
	} {
		for name, call := range rejected {
			t.Run(string(code)+"/"+name, func(t *testing.T) {
				inFixture(t, func(h *api.Host, f fixture) { h.Expect(code, func() error { return call(h, f) }) })
			})
		}
	}
}

func TestAContextEndsWithAllThatIsInIt(t *testing.T) {
	inFixture(t, func(h *api.Host, f fixture) {
		h.Expect(offload.ErrInvalidSize, func() error { return errOf(offload.CreateContext(h)) })
		h.Expect(offload.ErrInvalidNullHandle, func() error { return errOf(offload.CreateContext(h, f.device, nil)) })
		assert.Equal(h, []*api.Device{f.device}, must(offload.ContextDevices(h, f.context)))

		e, cell := f.event(offload.EventFlagsNone), f.cells(2)
		require.NoError(h, offload.DestroyContext(h, f.context))
		for _, use := range []func() error{
			func() error { return offload.DestroyContext(h, f.context) },
			func() error { return errOf(offload.ContextDevices(h, f.context)) },
			func() error { return errOf(offload.CreateQueueIn(h, f.context, f.device)) },
			func() error { return offload.SyncQueue(h, f.queue) },
			func() error { return offload.Memcpy(h, f.queue, cell.Slice(0, 1), cell.Slice(1, 2)) },
			func() error { return offload.SyncEvent(h, e) },
		} {
			h.Expect(offload.ErrInvalidContext, use)
		}
	})
}
