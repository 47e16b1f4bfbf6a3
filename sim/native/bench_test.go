package native_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkAccess runs kernels over three buffers. The peak memory includes those.
func BenchmarkAccess(b *testing.B) {
	program := build(b, "bench/access.cu")
	for _, c := range []struct {
		pattern   string
		mebibytes int // in each buffer
	}{{"streaming", 16}, {"grid-stride", 16}, {"scattered", 16}, {"scattered", 64}} {
		b.Run(fmt.Sprintf("%s/3x%dMiB", c.pattern, c.mebibytes), func(b *testing.B) {
			out, status := execute(b, nil, program, c.pattern, strconv.Itoa(c.mebibytes<<18), strconv.Itoa(b.N))
			require.Zero(b, status, out)
			var nanoseconds, peak float64
			_, err := fmt.Sscan(out, &nanoseconds, &peak)
			require.NoError(b, err, out)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(nanoseconds, "ns/access")
			b.ReportMetric(peak, "peak-MiB")
		})
	}
}

// BenchmarkThrustSort sorts a million keys, and checks their order.
func BenchmarkThrustSort(b *testing.B) {
	needCCCL(b)
	out, status := execute(b, nil, build(b, "-I", *cccl, "bench/sort.cu"), "1000000", strconv.Itoa(b.N))
	require.Zero(b, status, out)
	var seconds float64
	_, err := fmt.Sscan(out, &seconds)
	require.NoError(b, err, out)
	b.ReportMetric(seconds*1e9, "ns/op")
}
