package native_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkStacks gives the time of a run with no finding, as a ratio to that of one
// which finds no stacks. Each is the best of b.N runs, which take turns.
func BenchmarkStacks(b *testing.B) {
	program := build(b, "bench/stacks.cu")
	for _, c := range [][2]string{{"calls", "10000"}, {"pointers", "1000"}} {
		b.Run(c[0], func(b *testing.B) {
			seconds := func(options string) float64 {
				start := time.Now()
				out, status := execute(b, []string{"STREAMSIM_OPTIONS=" + options}, program, c[0], c[1])
				require.Zero(b, status, out)
				return time.Since(start).Seconds()
			}
			with, without := math.Inf(1), math.Inf(1)
			for b.Loop() {
				with, without = min(with, seconds("")), min(without, seconds("no-stacks"))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(with/without, "with/without")
		})
	}
}
