package inference

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim"
)

var metrics = []string{"none", "var", "mutex"}

// The counts are those of the same engine with blocking waits, no allocator and no counter.
func TestPollingTheAllocatorAndACounterAddNoExecutions(t *testing.T) {
	for _, kind := range metrics {
		assert.EqualValues(t, 24, sim.Test(t, config{requests: 1, steps: 2, metrics: kind}.program, sim.Reruns(1)).Executions, kind)
	}
	assert.EqualValues(t, 460, sim.Test(t, config{requests: 2, steps: 2, metrics: "var"}.program, sim.Reruns(1)).Executions)
}

func TestEveryBugIsFoundEarly(t *testing.T) {
	for _, bug := range bugs {
		r := sim.Check(config{requests: 4, steps: 4, bug: bug}.program, sim.MaxExecutions(64), sim.NoShrink(), sim.NoAdvice())
		assert.Equal(t, sim.Failed, r.Verdict, "%s: %v", bug, r)
	}
}

// Only a cancel that comes within the last few of its request's steps frees the slot twice.
func TestABugInAShortStretchOfALongExecutionIsFound(t *testing.T) {
	r := sim.Check(config{requests: 3, steps: 32, bug: "cancel"}.program, sim.MaxExecutions(128), sim.NoShrink(), sim.NoAdvice(), sim.Coroutines())
	assert.Equal(t, sim.Failed, r.Verdict, "%v", r)
}

func BenchmarkVerify(b *testing.B) {
	for _, kind := range metrics {
		b.Run("metrics="+kind, func(b *testing.B) {
			for b.Loop() {
				r := sim.Check(config{requests: 3, steps: 2, metrics: kind}.program)
				require.Equal(b, sim.Verified, r.Verdict)
				b.ReportMetric(float64(r.Executions), "executions")
			}
		})
	}
}

func BenchmarkFindBug(b *testing.B) {
	for _, size := range []int{4, 32} {
		for _, bug := range bugs {
			b.Run(fmt.Sprintf("%dx%d/%s", size, size, bug), func(b *testing.B) {
				for b.Loop() {
					r := sim.Check(config{requests: size, steps: size, bug: bug}.program)
					require.Equal(b, sim.Failed, r.Verdict)
					b.ReportMetric(float64(r.Executions+r.Sampled), "runs")
				}
			})
		}
	}
}
