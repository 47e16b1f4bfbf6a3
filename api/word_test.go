package api_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

// sameOutcomes searches a program with and without the reduction, and returns the outcomes on which they must agree.
func sameOutcomes(t *testing.T, program sim.Program) []sim.Outcome {
	t.Helper()
	reduced, whole := sim.Check(program), sim.Check(program, sim.Unreduced())
	require.Equal(t, sim.Verified, reduced.Verdict, "%v", reduced)
	require.Equal(t, whole.Outcomes, reduced.Outcomes)
	return reduced.Outcomes
}

func TestTheSearchReordersTheUsesOfAWord(t *testing.T) {
	outcomes := sameOutcomes(t, func(h *api.Host) {
		word, units := api.NewWord(h), int64(0)
		take := func() api.Effect {
			if units == 0 {
				return api.Failed
			}
			units--
			return api.Changed
		}
		other := h.Go(func(h *api.Host) {
			word.Try(func() api.Effect {
				units++
				return api.Changed
			})
		})
		h.Observe("at once", int64(word.Try(take)))
		_ = other.Join()
		h.Observe("left", units)
	})
	assert.ElementsMatch(t, []sim.Outcome{{"at once": int64(api.Failed), "left": 1}, {"at once": int64(api.Changed), "left": 0}}, outcomes)
}

func TestAWaitForAWordEndsAtItsChangeOrItsLimit(t *testing.T) {
	outcomes := sameOutcomes(t, func(h *api.Host) {
		word, raised := api.NewWord(h), false
		isRaised := func() api.Effect {
			if raised {
				return api.Looked
			}
			return api.Failed
		}
		h.Go(func(*api.Host) {
			word.Try(func() api.Effect {
				raised = true
				return api.Changed
			})
		})
		if !word.AwaitWithin(isRaised, time.Hour) {
			h.Observe("timed out", 1)
			word.Await(isRaised)
		}
	})
	assert.Len(t, outcomes, 2)
}

func TestABarrierOrdersItsRoundAndItsArrivalsCommute(t *testing.T) {
	program := func(syncFirst bool) sim.Program {
		return func(h *api.Host) {
			r, barrier := newRig(h, false), api.NewBarrier(h, 2)
			h.Go(func(*api.Host) {
				r.a.Launch("fill", set(r.pinned, 7))
				if syncFirst {
					r.a.Synchronize()
				}
				barrier.Wait()
				r.a.Synchronize()
				barrier.Wait()
			})
			barrier.Wait()
			r.pinned.Read(h)
			barrier.Wait()
		}
	}
	fixed := sim.Check(program(true))
	assert.Equal(t, sim.Verified, fixed.Verdict)
	assert.EqualValues(t, 1, fixed.Executions)
	late := sim.Check(program(false))
	require.Len(t, late.Findings, 1)
	assert.Equal(t, trace.Race, late.Findings[0].Kind)
}

func TestWithThreadsToSpareABarriersRoundsAreSearched(t *testing.T) {
	outcomes := sameOutcomes(t, func(h *api.Host) {
		barrier := api.NewBarrier(h, 2)
		for _, name := range []string{"first", "second"} {
			h.Go(func(h *api.Host) {
				barrier.Wait()
				h.Observe(name, 1)
			}, api.Background())
		}
		h.Go(func(*api.Host) { barrier.Wait() }, api.Background())
	})
	assert.Len(t, outcomes, 3, "any one of the three is left waiting")
}
