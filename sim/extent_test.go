package sim_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

// takingTurns has n threads that each double a variable and add their number, and so n! executions.
func takingTurns(n int, line *int) sim.Program {
	return func(h *api.Host) {
		v := api.NewVar(h, 0)
		var threads []*api.Thread
		for i := range n {
			threads = append(threads, h.Go(func(*api.Host) {
				_, _, *line, _ = runtime.Caller(0)
				v.Update(func(x *int) { *x = 2**x + i })
			}))
		}
		for _, thread := range threads {
			thread.Join()
		}
		h.Observe("v", int64(v.Load()))
	}
}

func TestAnIncompleteSearchSaysWhatItKnowsOfTheWhole(t *testing.T) {
	var before int
	r := sim.Check(takingTurns(7, &before), sim.MaxExecutions(50), sim.Coroutines())
	require.NotNil(t, r.Extent)
	assert.InDelta(t, 5040, r.Extent.Estimate, 4000)
	assert.False(t, r.Extent.AtLeast)
	assert.Equal(t, 1, r.Extent.Switches)
	require.Len(t, r.Extent.Branching, 1)
	assert.Equal(t, before+1, r.Extent.Branching[0].Line)
	assert.Regexp(t, `executions\n  every schedule with at most 1 forced switch was run
  the whole search has about \d,\d00 executions
  100% of them are for another order at extent_test.go:\d+$`, r.String())

	assert.Nil(t, sim.Check(takingTurns(3, &before)).Extent)
}

func TestTheExtentDoesNotDependOnTheWorkers(t *testing.T) {
	extent := func(workers int) *sim.Extent {
		return sim.Check(func(h *api.Host) { takingTurns(6, new(int))(h) }, sim.MaxExecutions(40), sim.Workers(workers)).Extent
	}
	assert.Equal(t, extent(1), extent(3))
}

// The bug needs a switch at one step, and the complete search would come to it last.
func TestTheBoundThatIsClaimedHasBeenSearched(t *testing.T) {
	const steps = 60
	for at := 1; at < steps; at += 29 {
		r := sim.Check(func(h *api.Host) {
			v := api.NewVar(h, 0)
			h.Go(func(h *api.Host) { assert.NotEqual(h, at, v.Load()) })
			for i := range steps {
				v.Store(i)
			}
		}, sim.MaxExecutions(1), sim.NoShrink())
		assert.Equal(t, sim.Failed, r.Verdict, "%d: %v", at, r)
	}
}

func TestATimeBudgetLeavesRoomForTheSurvey(t *testing.T) {
	const budget = time.Second
	waited := false
	r := sim.Check(takingTurns(12, new(int)), sim.Timeout(budget), sim.Progress(func(sim.Stats) {
		if !waited {
			time.Sleep(budget * 85 / 100)
			waited = true
		}
	}))
	assert.Equal(t, sim.TimeBudget, r.Bound)
	if waited { // a loaded machine may not get so far
		assert.NotNil(t, r.Extent)
	}
}
