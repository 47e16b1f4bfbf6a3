package sim_test

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

// captures has two kernels share a Go variable, and then uses what the second saw.
func captures(ordered bool, use func(h *api.Host, seen int)) sim.Program {
	return func(h *api.Host) {
		dev, value, seen := h.Device(0), 0, 0
		a, b := dev.NewStream(), dev.NewStream()
		a.Launch("produce", func(*api.Kernel) { value = 42 })
		if ordered {
			b.Wait(a.Record())
		}
		b.Launch("consume", func(*api.Kernel) { seen = value })
		dev.Synchronize()
		use(h, seen)
	}
}

func TestHiddenStateIsFoundHoweverItShows(t *testing.T) {
	for difference, use := range map[string]func(*api.Host, int){
		"fails": func(h *api.Host, seen int) { assert.Equal(h, 42, seen) },
		"observes map[seen:0] in place of map[seen:42]":    func(h *api.Host, seen int) { h.Observe("seen", int64(seen)) },
		"leaves other values in a buffer in pinned memory": func(h *api.Host, seen int) { api.MustAlloc[int](h.Device(0), 1, api.In(api.Pinned)).Write(h)[0] = seen },
		"takes other steps, from ": func(h *api.Host, seen int) {
			if seen == 0 {
				h.Device(1).Synchronize()
			}
		},
	} {
		result := sim.Check(captures(false, use))
		require.Equal(t, sim.Failed, result.Verdict, difference)
		last := result.Findings[len(result.Findings)-1]
		assert.Equal(t, trace.Nondeterminism, last.Kind)
		assert.NoError(t, sim.Run(captures(false, use), sim.Replay(last.Replay)).Err)
		assert.Contains(t, last.Summary, "hidden state: under a schedule that should make no difference, it "+difference)

		assert.Equal(t, sim.Verified, sim.Check(captures(true, use)).Verdict, difference)
	}
}

func TestAFailureThroughHiddenStateReplays(t *testing.T) {
	p := captures(false, func(h *api.Host, seen int) { assert.Equal(h, 42, seen) })
	replayed := sim.Run(p, sim.Replay(sim.Check(p).Token))
	require.Len(t, replayed.Findings, 1)
	assert.Equal(t, trace.Assert, replayed.Findings[0].Kind)
}

func TestAHostThatChangesWhatAKernelCapturedIsFound(t *testing.T) {
	assert.Equal(t, sim.Failed, sim.Check(func(h *api.Host) {
		s, x, n := h.Device(0).NewStream(), api.MustAlloc[int](h.Device(0), 1), 1
		s.Launch("store", func(k *api.Kernel) { x.Write(k)[0] = n })
		h.Device(0).NewEvent()
		n = 2
		s.Synchronize()
	}).Verdict)
}

func TestWorkCanOvertakeTheCodeAfterItsCall(t *testing.T) {
	for name, p := range map[string]sim.Program{
		"an argument that is set too late": func(h *api.Host) {
			s, n := h.Device(0).NewStream(), 0
			s.Launch("use", func(k *api.Kernel) { assert.Equal(k, 5, n) })
			n = 5
		},
		"a result that is read too soon": func(h *api.Host) {
			s, sum := h.Device(0).NewStream(), int64(0)
			s.Launch("add", func(*api.Kernel) { sum = 3 })
			h.Observe("sum", sum)
			s.Synchronize()
		},
		"adopted memory that is read before the sync": func(h *api.Host) {
			dev, own := h.Device(0), make([]int64, 1)
			pinned, _ := api.Adopt(dev, own, api.In(api.Pinned))
			s := dev.NewStream()
			api.FillAsync(s, pinned, 7)
			h.Observe("own", own[0])
			s.Synchronize()
		},
		"a write just outside its lock": func(h *api.Host) {
			mu, taken, n := api.NewMutex(h), false, 0
			h.Go(func(*api.Host) {
				mu.Lock()
				taken = true
				mu.Unlock()
				n = 1
			})
			mu.Lock()
			assert.Equal(h, taken, n == 1)
			mu.Unlock()
		},
	} {
		result := sim.Check(p)
		require.Equal(t, sim.Failed, result.Verdict, name)
		assert.NoError(t, sim.Run(p, sim.Replay(result.Token)).Err, name)
	}
}

func TestHiddenStateThatNeedsAnInterleavingIsFound(t *testing.T) {
	assert.Equal(t, sim.Failed, sim.Check(func(h *api.Host) {
		n := 0
		add := func(h *api.Host) {
			s := h.Device(0).NewStream()
			old := n
			s.Synchronize()
			n = old + 1
		}
		a, b := h.Go(add), h.Go(add)
		a.Join()
		b.Join()
		assert.Equal(h, 2, n)
	}).Verdict)
}

func TestRandomDataIsNoHiddenState(t *testing.T) {
	sim.Test(t, func(h *api.Host) {
		x := api.MustAlloc[uint64](h.Device(0), 1)
		h.Device(0).NewStream().Launch("fill", func(k *api.Kernel) { x.Write(k)[0] = rand.Uint64() })
	})
}

func TestRunsIsHowOftenTheProgramRan(t *testing.T) {
	var runs atomic.Int64
	result := sim.Test(t, func(h *api.Host) {
		runs.Add(1)
		s := h.Device(0).NewStream()
		s.Launch("k", nothing)
		for try := 0; try < 200 && !s.Query(); try++ {
		}
	})
	assert.Equal(t, runs.Load(), result.Runs)
	assert.Greater(t, result.Runs, result.Executions)
}

func TestAGoroutineThatHGoDidNotStartIsAnError(t *testing.T) {
	call := func(h *api.Host) { h.Device(0).NewStream() }
	waited := func(h *api.Host) {
		var group sync.WaitGroup
		group.Go(func() { call(h) })
		group.Wait()
	}
	for name, result := range map[string]sim.Result{
		"a search":        sim.Check(waited),
		"several workers": sim.Check(waited, sim.Workers(3)),
		"a run":           sim.Run(waited),
		"a program that then hangs": sim.Check(func(h *api.Host) {
			done := make(chan bool)
			go func() {
				call(h)
				close(done)
			}()
			select {
			case <-done:
			case <-t.Context().Done():
			}
		}),
	} {
		assert.ErrorContains(t, result.Err, "start it with h.Go", name)
		assert.ErrorContains(t, result.Err, "hidden_test.go", name)
		assert.Equal(t, sim.Incomplete, result.Verdict, name)
	}
}
