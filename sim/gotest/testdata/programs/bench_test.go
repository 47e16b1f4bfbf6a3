package programs

import (
	"testing"
	"time"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

// BenchmarkChannel compares a send and a receive on a rewritten channel with those on an api.Chan.
func BenchmarkChannel(b *testing.B) {
	const rounds = 10_000
	measure := func(program sim.Program) time.Duration {
		start := time.Now()
		sim.Run(program)
		return time.Since(start)
	}
	// The least of many short times is the one that other load has disturbed least.
	direct, rewritten := time.Hour, time.Hour
	for b.Loop() {
		direct = min(direct, measure(func(h *api.Host) {
			c := api.NewChan[int](h, 1)
			for i := range rounds {
				_ = c.Send(i)
				c.Receive()
			}
		}))
		rewritten = min(rewritten, measure(func(*api.Host) {
			c := make(chan int, 1)
			for i := range rounds {
				c <- i
				<-c
			}
		}))
	}
	b.ReportMetric(float64(direct)/(2*rounds), "ns/api-op")
	b.ReportMetric(float64(rewritten)/(2*rounds), "ns/rewritten-op")
	b.ReportMetric(float64(rewritten)/float64(direct), "ratio")
}
