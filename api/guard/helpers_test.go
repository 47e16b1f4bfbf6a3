package guard_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/guard"
	"github.com/streamsim/streamsim/sim"
)

var cuda0, cuda1 = guard.Device{Type: guard.CUDA}, guard.Device{Type: guard.CUDA, Index: 1}

// must stops the run if a call failed.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

// with runs f with a simulated CUDA backend, and a cell that every stream can write.
func with(f func(h *api.Host, write func(guard.Stream)), opts ...guard.Option) sim.Program {
	return func(h *api.Host) {
		require.NoError(h, guard.Simulate(h, guard.CUDA, opts...))
		cell := api.MustAlloc[int](h.Device(0), 1, api.In(api.Pinned))
		f(h, func(s guard.Stream) { api.FillAsync(must(s.Native(h)), cell, 1) })
	}
}

func pooled(h *api.Host, d guard.Device) guard.Stream { return must(guard.StreamFromPool(h, d, 0)) }

func races(t *testing.T, p sim.Program) {
	t.Helper()
	result := sim.Check(p)
	require.NotEmpty(t, result.Findings, "%v", result)
	require.Equal(t, trace.Race, result.Findings[0].Kind, "%v", result)
}

func observe(h *api.Host, done bool) {
	h.Observe("done", 0)
	if done {
		h.Observe("done", 1)
	}
}

var doneOrNot = []sim.Outcome{{"done": 0}, {"done": 1}}
