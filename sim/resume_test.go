package sim_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

// inSittings resumes a search until it ends by itself. Each sitting has the budget, and another number of workers.
func inSittings(t *testing.T, p sim.Program, budget int64, options ...sim.Option) (r sim.Result, sittings int) {
	path := filepath.Join(t.TempDir(), "search")
	for sittings == 0 || r.Bound == sim.ExecutionBudget {
		sittings++
		r = sim.Check(p, append(options, sim.Resume(path), sim.MaxExecutions(budget), sim.Workers(1+sittings%2))...)
		require.NoError(t, r.Err)
	}
	assert.NoFileExists(t, path)
	return r, sittings
}

func TestAResumedSearchEndsAsAnUnbrokenOneDoes(t *testing.T) {
	turns := func(h *api.Host) { takingTurns(4, new(int))(h) }
	for name, c := range map[string]struct {
		program sim.Program
		options []sim.Option
	}{
		"verified": {turns, nil},
		"a shard":  {turns, []sim.Option{sim.Shard(1, 2)}},
		"with a shortcut": {func(h *api.Host) {
			count := api.NewVar(h, 0)
			for range 3 {
				h.Go(func(*api.Host) { count.Update(func(n *int) { *n++ }) })
			}
			turns(h)
		}, nil},
		"all findings": {func(h *api.Host) {
			v := api.NewVar(h, 0)
			h.Go(func(*api.Host) { v.Store(1) })
			if v.Load() == 0 {
				h.Errorf("early")
			} else {
				h.Errorf("late")
			}
			takingTurns(3, new(int))(h)
		}, []sim.Option{sim.All()}},
	} {
		options := append(c.options, sim.Reruns(1))
		want := sim.Check(c.program, options...)
		got, sittings := inSittings(t, c.program, 7, options...)
		assert.Greater(t, sittings, 1, name)
		got.Runs = want.Runs
		assert.Equal(t, want, got, name)
	}
}

// Only the first sitting meets the loop, and only the last can ask how it ends.
func TestAResumedSearchRemembersItsLoops(t *testing.T) {
	p := func(h *api.Host) {
		v, s := api.NewVar(h, 0), h.Device(0).NewStream()
		h.Go(func(*api.Host) { v.Store(1) })
		if v.Load() == 0 {
			s.Launch("work", func(*api.Kernel) {})
			for !s.Query() && context.Background().Err() == nil {
			}
		} else {
			takingTurns(3, new(int))(h)
		}
	}
	whole := sim.Check(p, sim.Reruns(1))
	require.Equal(t, sim.LongPolling, whole.Bound)
	got, _ := inSittings(t, p, whole.Executions-1, sim.Reruns(1))
	assert.Equal(t, whole.Reason, got.Reason)
}

func TestAnInterruptedSearchIsSaved(t *testing.T) {
	p, resume := takingTurns(4, new(int)), sim.Resume(filepath.Join(t.TempDir(), "search"))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	first := sim.Check(p, resume, sim.Context(ctx), sim.Reruns(1), sim.Progress(func(s sim.Stats) {
		if s.Executions == 10 {
			cancel()
		}
	}))
	require.Equal(t, sim.Interrupted, first.Bound)
	var ran int64
	second := sim.Check(p, resume, sim.Reruns(1), sim.Progress(func(sim.Stats) { ran++ }))
	assert.Equal(t, sim.Verified, second.Verdict)
	assert.EqualValues(t, 24, second.Executions)
	assert.Equal(t, 24-first.Executions, ran)
}

func TestOnlyItsOwnSearchGoesOnFromAFile(t *testing.T) {
	path, threads := filepath.Join(t.TempDir(), "search"), 4
	p := func(h *api.Host) { takingTurns(threads, new(int))(h) }
	require.NoError(t, sim.Check(p, sim.Resume(path, "input"), sim.MaxExecutions(1)).Err)
	saved, err := os.ReadFile(path)
	require.NoError(t, err)
	refuses := func(why string, contents []byte, p sim.Program, options ...sim.Option) {
		t.Helper()
		require.NoError(t, os.WriteFile(path, contents, 0o600))
		assert.ErrorContains(t, sim.Check(p, append([]sim.Option{sim.Resume(path, "input")}, options...)...).Err, why)
		left, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, contents, left)
	}
	refuses("another program", saved, func(h *api.Host) { p(h) })
	refuses("another program", saved, p, sim.Resume(path, "other input"))
	refuses("other options", saved, p, sim.Strict())
	refuses("only the complete search", saved, p, sim.Sample("pct", 5))
	refuses("not a saved search", []byte("my notes"), p)
	refuses("damaged", bytes.Replace(saved, []byte(`"Executions":1`), []byte(`"Executions":2`), 1), p)
	threads = 5
	refuses("no longer does what it did", saved, p)
	assert.Error(t, sim.Check(p, sim.Resume(filepath.Join(path+".missing", "search"))).Err)
}
