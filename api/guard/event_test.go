package guard_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/guard"
	"github.com/streamsim/streamsim/sim"
)

func TestC10UnrecordedEventDoesNothing(t *testing.T) {
	races(t, with(func(h *api.Host, write func(guard.Stream)) {
		a, b, e := pooled(h, cuda0), pooled(h, cuda0), guard.NewEvent(h, guard.CUDA)
		write(a)
		require.True(h, must(e.Query(h)))
		require.NoError(h, e.Synchronize(h))
		require.NoError(h, e.Block(h, b))
		require.NoError(h, e.Destroy(h))
		write(b)
	}))
}

func TestC10FirstRecordBindsTheEvent(t *testing.T) {
	sim.Test(t, with(func(h *api.Host, write func(guard.Stream)) {
		a, b, e := pooled(h, cuda1), pooled(h, cuda0), guard.NewEvent(h, guard.CUDA)
		foreign := guard.Stream{Device: guard.Device{Type: guard.XPU}}
		require.NoError(h, e.Record(h, a))
		h.Expect(guard.ErrEvent, func() error { return e.Record(h, b) })
		h.Expect(guard.ErrDeviceType, func() error { return e.Record(h, foreign) })
		h.Expect(guard.ErrDeviceType, func() error { return e.Block(h, foreign) })

		write(a)
		require.NoError(h, e.Record(h, a))
		require.NoError(h, e.Block(h, b))
		require.NoError(h, e.Destroy(h))
		write(b)
		h.Expect(api.ErrInvalidHandle, func() error { return e.Synchronize(h) })
	}))
}

func TestC10RecordOnceSkipsRepeats(t *testing.T) {
	program := func(writeFirst bool) sim.Program {
		return with(func(h *api.Host, write func(guard.Stream)) {
			a, b, e := pooled(h, cuda0), pooled(h, cuda0), guard.NewEvent(h, guard.CUDA)
			if !writeFirst {
				require.NoError(h, e.RecordOnce(h, a))
			}
			write(a)
			require.NoError(h, e.RecordOnce(h, a))
			require.NoError(h, e.Block(h, b))
			write(b)
		})
	}
	sim.Test(t, program(true))
	races(t, program(false))
}

func TestC11ElapsedTime(t *testing.T) {
	result := sim.Test(t, with(func(h *api.Host, _ func(guard.Stream)) {
		s := pooled(h, cuda0)
		start, end, plain := guard.NewTimingEvent(h, guard.CUDA), guard.NewTimingEvent(h, guard.CUDA), guard.NewEvent(h, guard.CUDA)
		until := func(e *guard.Event) func() error { return func() error { return errOf(start.ElapsedTime(h, e)) } }
		require.NoError(h, start.Record(h, s))
		require.NoError(h, plain.Record(h, s))
		require.NoError(h, plain.Synchronize(h))
		h.Expect(guard.ErrEvent, until(plain))
		h.Expect(guard.ErrEvent, until(end))
		h.Expect(guard.ErrDeviceType, until(guard.NewTimingEvent(h, guard.XPU)))

		must(s.Native(h)).Launch("slow", func(*api.Kernel) {}, api.Duration(25*time.Millisecond))
		require.NoError(h, end.Record(h, s))
		observe(h, h.Try(until(end)) == nil)
		require.NoError(h, end.Synchronize(h))
		assert.InDelta(h, 25, must(start.ElapsedTime(h, end)), 0.1)
	}))
	assert.Equal(t, doneOrNot, result.Outcomes)
}

func TestC14EventQueriesAndSyncsAreReal(t *testing.T) {
	result := sim.Test(t, with(func(h *api.Host, write func(guard.Stream)) {
		a, b, e := pooled(h, cuda0), pooled(h, cuda0), guard.NewEvent(h, guard.CUDA)
		write(a)
		require.NoError(h, e.Record(h, a))
		done := must(e.Query(h))
		observe(h, done)
		if !done {
			require.NoError(h, e.Synchronize(h))
		}
		write(b)
	}))
	assert.Equal(t, doneOrNot, result.Outcomes)
}

func TestC10WaitRacesWithAnotherThreadsFirstRecord(t *testing.T) {
	program := func(ordered bool) sim.Program {
		return with(func(h *api.Host, write func(guard.Stream)) {
			a, b, e, recorded := pooled(h, cuda0), pooled(h, cuda0), guard.NewEvent(h, guard.CUDA), api.NewFlag(h)
			write(a)
			h.Go(func(h *api.Host) {
				if ordered {
					recorded.Await()
				}
				require.NoError(h, e.Block(h, b))
				write(b)
			})
			require.NoError(h, e.Record(h, a))
			recorded.Signal()
		})
	}
	sim.Test(t, program(true))
	races(t, program(false))
}

func TestC10TwoFirstRecordsAtOnce(t *testing.T) {
	result := sim.Check(with(func(h *api.Host, _ func(guard.Stream)) {
		e := guard.NewEvent(h, guard.CUDA)
		for _, s := range []guard.Stream{pooled(h, cuda0), pooled(h, cuda0)} {
			h.Go(func(h *api.Host) { _ = e.RecordOnce(h, s) })
		}
	}))
	assert.Contains(t, result.String(), "another thread made the first record at the same time")
}

func TestC14PollingLoopEnds(t *testing.T) {
	sim.Test(t, with(func(h *api.Host, write func(guard.Stream)) {
		a, b, e := pooled(h, cuda0), pooled(h, cuda0), guard.NewEvent(h, guard.CUDA)
		write(a)
		require.NoError(h, e.Record(h, a))
		for done := false; !done; {
			done = must(e.Query(h))
		}
		write(b)
	}), sim.MaxExecutions(100))
}
