package litmus

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim"
)

// readers has one writer and n readers of a cell, and so 2^n executions.
func readers(b *testing.B, n int) *Program {
	return compile(b, lines(fmt.Sprintf("allow race; buffer x; stream writer; launch x = 1 on writer; "+
		"repeat %d {; stream reader; buffer y; launch y = x on reader; }", n)))
}

func BenchmarkReaders13(b *testing.B) {
	p := readers(b, 13)
	for _, workers := range []int{1, 2} {
		b.Run(fmt.Sprintf("workers=%d", workers), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				require.EqualValues(b, 1<<13, p.Check(sim.Workers(workers)).Executions)
			}
			b.ReportMetric(float64(b.N<<13)/b.Elapsed().Seconds(), "executions/s")
		})
	}
}

func liveMiB() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

// The live heap should be the same early and late in a million executions.
func BenchmarkReaders20Memory(b *testing.B) {
	p := readers(b, 20)
	var early, late float64
	for b.Loop() {
		result := p.Check(sim.MaxExecutions(1<<21), sim.Progress(func(s sim.Stats) {
			if early == 0 && s.Executions > 50_000 {
				early = liveMiB()
			} else if late == 0 && s.Executions > 1_000_000 {
				late = liveMiB()
			}
		}))
		require.EqualValues(b, 1<<20, result.Executions)
	}
	b.ReportMetric(early, "early-MiB")
	b.ReportMetric(late, "late-MiB")
}

// BenchmarkLongFile reads and verifies a two-stream pipeline, by a search and by one run.
func BenchmarkLongFile(b *testing.B) {
	const round = "launch x = x + 1 on a; record e on a; wait e on b; launch y = y + x on b; sync b; "
	for _, length := range []int{100_000, 1_000_000} {
		text := lines("stream a; stream b; event e; buffer x; buffer y; " + strings.Repeat(round, length/5-1))
		measure := func(name string, then func(*testing.B, *Program)) {
			b.Run(fmt.Sprintf("%s/lines=%d", name, length), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					then(b, compile(b, text))
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*length), "ns/line")
			})
		}
		measure("compile", func(*testing.B, *Program) {})
		measure("search", func(b *testing.B, p *Program) { require.Equal(b, sim.Verified, p.Check().Verdict) })
		measure("one-run", func(b *testing.B, p *Program) {
			result, _ := p.CheckLong()
			require.Equal(b, sim.Verified, result.Verdict)
		})
	}
}
