package native_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkStacks gives the processor time of a run with no finding, as a ratio to that of one
// which finds no stacks. Each is the best of b.N runs, which take turns.
func BenchmarkStacks(b *testing.B) {
	program := build(b, "bench/stacks.cu")
	for _, c := range [][2]string{{"calls", "10000"}, {"pointers", "1000"}} {
		b.Run(c[0], func(b *testing.B) {
			seconds := func(options string) (took float64) {
				out, status := execute(b, []string{"STREAMSIM_OPTIONS=" + options}, program, c[0], c[1])
				require.Zero(b, status, out)
				_, err := fmt.Sscan(out, &took)
				require.NoError(b, err, out)
				return took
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
