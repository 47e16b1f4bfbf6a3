package sim_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim"
)

func open(t *testing.T, options ...sim.Option) *sim.Live {
	live, err := sim.Open(options...)
	require.NoError(t, err)
	t.Cleanup(func() { live.Close() })
	return live
}

func TestALiveRunReportsAsItGoesAndAtClose(t *testing.T) {
	var heard []sim.Finding
	live := open(t, sim.OnFinding(func(f sim.Finding) { heard = append(heard, f) }))
	handOver(false)(live.Host())
	live.Host().Device(0).Synchronize()
	require.Len(t, heard, 1)
	assert.Equal(t, []int{lineOf(t, "produce"), lineOf(t, "consume")}, heard[0].Lines())
	assert.Contains(t, heard[0].Fix, "make b wait")

	r := live.Close()
	assert.Equal(t, sim.Failed, r.Verdict)
	assert.Equal(t, heard, r.Findings)
	assert.Equal(t, r, live.Close())
}

func TestALiveRunIsSafeFromManyGoroutines(t *testing.T) {
	for name, strategy := range strategies {
		live := open(t, sim.Using(strategy(1)))
		h := live.Host()
		var group sync.WaitGroup
		for i := range 8 {
			group.Go(func() {
				dev := h.Device(i % 2)
				s, x := dev.NewStream(), api.MustAlloc[int](dev, 1, api.In(api.Pinned))
				for round := range 30 {
					s.Launch("add", func(k *api.Kernel) { x.Write(k)[0]++ })
					s.Callback("add", func(h *api.Host) { x.Write(h)[0]++ })
					if round%2 == 0 {
						s.Synchronize()
					}
					for !s.Query() {
					}
					assert.Equal(t, 2*(round+1), x.Read(h)[0], name)
				}
			})
		}
		group.Wait()
		r := live.Close()
		assert.Empty(t, r.Findings, name)
		assert.Equal(t, sim.Incomplete, r.Verdict)
	}
}

func TestALiveCallbackMayBlockOnARealChannel(t *testing.T) {
	live := open(t)
	dev, ready := live.Host().Device(0), make(chan struct{})
	a, b := dev.NewStream(), dev.NewStream()
	a.Callback("wait", func(*api.Host) { <-ready })
	b.Callback("signal", func(*api.Host) { close(ready) })
	require.NoError(t, a.Synchronize())
	assert.Empty(t, live.Close().Findings)
}

func TestCloseRunsTheRemainingWorkAndWithdrawsTheHandles(t *testing.T) {
	live, ran := open(t, sim.ReportLeaks()), false
	s := live.Host().Device(0).NewStream()
	s.Launch("last", func(*api.Kernel) { ran = true })
	r := live.Close()
	assert.True(t, ran)
	require.Len(t, r.Findings, 1)
	assert.Equal(t, trace.Leak, r.Findings[0].Kind)

	defer func() {
		err, _ := recover().(error)
		assert.ErrorIs(t, err, api.ErrInvalidHandle)
		assert.ErrorContains(t, err, "outside its run")
	}()
	s.Synchronize()
}

func TestALiveRunReplays(t *testing.T) {
	run := func(options ...sim.Option) (trace.Trace, sim.Result) {
		var whole trace.Trace
		live := open(t, append(options, sim.TraceTo(&whole))...)
		var done sync.WaitGroup
		done.Go(func() { // so that the caller's line is not in the stacks
			handOver(false)(live.Host())
			handOver(true)(live.Host())
		})
		done.Wait()
		r := live.Close()
		return whole, r
	}
	want, first := run(sim.Using(scheduler.Random(3)))
	for _, token := range []string{first.Token, first.Findings[0].Replay} {
		got, again := run(sim.Replay(token))
		require.NoError(t, again.Err)
		assert.Equal(t, want, got)
	}
	assert.ErrorContains(t, open(t, sim.Replay(first.Token)).Close().Err, "does not fit")
}

func TestExplicitThreadsAreCheckedAgainstEachOther(t *testing.T) {
	for _, ordered := range []bool{false, true} {
		live := open(t, sim.ExplicitThreads())
		main, other := live.Host(), live.NewThread("other")
		var x api.Buffer[int]
		var written api.Mark
		main.Do(func() {
			x = api.MustAlloc[int](main.Device(0), 1, api.In(api.Pinned))
			x.Write(main)[0], written = 1, main.Mark()
		})
		other.Do(func() {
			if ordered {
				other.After(written)
			}
			x.Read(other)
		})
		assert.Equal(t, ordered, len(live.Close().Findings) == 0)
	}
}

func TestALiveLoopOnAVariableLetsTheDevicesMove(t *testing.T) {
	h := open(t).Host()
	done := api.NewVar(h, false)
	h.Device(0).NewStream().Callback("raise", func(*api.Host) { done.Store(true) })
	assert.Eventually(t, done.Load, time.Minute, time.Millisecond)
}

func TestOneGoroutinesTryOrGroupDoesNotTakeInAnothersCalls(t *testing.T) {
	live := open(t)
	h := live.Host()
	s, x := h.Device(0).NewStream(), api.MustAlloc[int](h.Device(0), 1)
	comm := api.NewComm(h, []*api.Device{h.Device(0)})
	inside, leave := make(chan struct{}), make(chan struct{})
	var other sync.WaitGroup
	other.Go(func() {
		assert.NoError(t, h.Try(func() error {
			return h.Group(func() error {
				close(inside)
				<-leave
				return h.SetDevice(1)
			})
		}))
	})
	<-inside
	require.NoError(t, api.AllReduce(comm, s, x, x, api.Sum))
	assert.False(t, s.Query(), "the collective is enqueued")
	assert.Error(t, s.Launch("nil", nil))
	close(leave)
	other.Wait()
	assert.Equal(t, 1, h.CurrentDevice().Index())
	assert.Len(t, live.Close().Findings, 1)
}

func TestALiveUpdateThatMakesACallIsRefused(t *testing.T) {
	h := open(t).Host()
	a, b := api.NewVar(h, 0), api.NewVar(h, 0)
	assert.ErrorContains(t, h.Try(func() error {
		a.Update(func(value *int) { *value = b.Load() })
		return nil
	}), "must be one step")
}
