package engine_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/examples/engine"
)

// serve has the engine decode one request.
func serve(t *testing.T, config engine.Config, cancel bool) sim.Program {
	if !api.Rewritten() {
		t.Skip("this needs streamsim go test")
	}
	return func(h *api.Host) {
		e := engine.Start(h, config)
		request := e.Submit(0)
		if cancel {
			e.Cancel(request)
		}
		assert.Equal(h, config.Slots, e.Close(), "free slots")
		want := engine.Reference(request.ID, config)
		for i, token := range request.Tokens {
			assert.Equal(h, want[i], token)
		}
		assert.True(h, cancel || len(request.Tokens) == len(want))
	}
}

func TestEngine(t *testing.T) {
	result := sim.Test(t, serve(t, engine.Config{Steps: 2, Slots: 2, Devices: 2}, false))
	require.LessOrEqual(t, result.Executions, int64(2*24), "the same engine takes 24 with api's own threads, channels and mutex")
}

func TestBugs(t *testing.T) {
	for _, c := range []struct {
		bug   engine.Bug
		steps int
		kind  trace.Kind
	}{
		{engine.NoUploadWait, 2, trace.Race},
		{engine.NoRecordStream, 2, trace.Race},
		{engine.OneRank, 3, trace.Race},
		{engine.EarlyHandOff, 2, trace.Race},
		{engine.LostWakeup, 2, trace.Deadlock},
		{engine.DoubleRelease, 2, trace.Assert},
	} {
		t.Run(string(c.bug), func(t *testing.T) {
			config := engine.Config{Steps: c.steps, Slots: 2, Devices: 2, Bug: c.bug}
			result := sim.Check(serve(t, config, c.bug == engine.DoubleRelease), sim.NoShrink())
			require.Equal(t, sim.Failed, result.Verdict, "%v", result)
			isExpected := func(f sim.Finding) bool { return f.Kind == c.kind }
			require.True(t, slices.ContainsFunc(result.Findings, isExpected), "%v", result)
			t.Logf("found in %d executions", result.Executions)
		})
	}
}
