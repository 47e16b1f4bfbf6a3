package sim_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

// A workload is a correct program of some size.
type workload struct {
	name string
	size int
	run  func(h *api.Host, n int)
}

var workloads = []workload{
	{"pipeline", 10_000_000, func(h *api.Host, n int) {
		dev := h.Device(0)
		a, b, e := dev.NewStream(), dev.NewStream(), dev.NewEvent()
		x := api.MustAlloc[int](dev, 1)
		add := func(k *api.Kernel) { x.Write(k)[0]++ }
		for i := range n {
			if a.Launch("add", add); i%10 == 9 {
				e.Record(a)
				b.Wait(e)
				a, b = b, a
			}
			if i%1000 == 999 {
				a.Synchronize()
			}
		}
	}},
	{"events", 1_000_000, func(h *api.Host, n int) {
		s := h.Device(0).NewStream()
		for i := range n {
			if s.Record().Destroy(); i%1000 == 999 {
				s.Synchronize()
			}
		}
	}},
	{"streams", 100_000, func(h *api.Host, n int) {
		for range n {
			h.Device(0).NewStream().Launch("empty", nothing)
		}
		h.Device(0).Synchronize()
	}},
	{"chain", 100_000, func(h *api.Host, n int) {
		dev := h.Device(0)
		x, e := api.MustAlloc[int](dev, 1), dev.NewEvent()
		for range n {
			s := dev.NewStream()
			s.Wait(e)
			s.Launch("add", func(k *api.Kernel) { x.Write(k)[0]++ })
			e.Record(s)
		}
		e.Synchronize()
	}},
	{"readers", 100_000, func(h *api.Host, n int) {
		dev := h.Device(0)
		x := api.MustAlloc[int](dev, 1)
		for range n {
			dev.NewStream().Launch("read", func(k *api.Kernel) { x.Read(k) })
		}
		dev.Synchronize()
		api.Fill(h, x, 1)
	}},
	{"allreduce", 1024, func(h *api.Host, n int) {
		devices := make([]*api.Device, n)
		for i := range devices {
			devices[i] = h.Device(i)
		}
		comm := api.NewComm(h, devices)
		require.NoError(h, h.Group(func() error {
			for _, dev := range devices {
				x := api.MustAlloc[float32](dev, 256)
				require.NoError(h, api.AllReduce(comm, dev.NewStream(), x, x, api.Sum))
			}
			return nil
		}))
		for _, dev := range devices {
			dev.Synchronize()
		}
	}},
	{"ranks", 1024, func(h *api.Host, n int) {
		devices := make([]*api.Device, n)
		for i := range devices {
			devices[i] = h.Device(i)
		}
		comm := api.NewComm(h, devices)
		for _, dev := range devices {
			h.Go(func(*api.Host) {
				s := dev.NewStream()
				for range 3 {
					x := api.MustAlloc[float32](dev, 1)
					require.NoError(h, api.AllReduce(comm, s, x, x, api.Sum))
					require.NoError(h, x.Free()) // which may block on the other ranks
				}
			})
		}
	}},
	{"syncs", 100_000, func(h *api.Host, n int) {
		dev := h.Device(0)
		x := api.MustAlloc[int](dev, 1)
		for range n {
			dev.NewStream(api.Blocking()).Launch("add", func(k *api.Kernel) { x.Write(k)[0]++ })
			dev.Synchronize()
		}
	}},
	{"branches", 100_000, func(h *api.Host, n int) {
		dev := h.Device(0)
		origin, fork, join := dev.NewStream(), dev.NewEvent(), dev.NewEvent()
		require.NoError(h, origin.BeginCapture(api.CaptureGlobal))
		for range 2 { // so that a wide fork follows a wide join
			fork.Record(origin)
			for range n / 2 {
				s := dev.NewStream()
				s.Wait(fork)
				s.Launch("empty", nothing)
				join.Record(s)
				origin.Wait(join)
			}
		}
		graph, err := origin.EndCapture()
		require.NoError(h, err)
		graph.Launch(origin)
	}},
	{"ranges", 1_000_000, func(h *api.Host, n int) {
		s, x := h.Device(0).NewStream(), api.MustAlloc[int32](h.Device(0), 2*n)
		s.Launch("scatter", func(k *api.Kernel) {
			for i := range n {
				at := 2 * (i * 7919 % n)
				x.Slice(at, at+1).Write(k)[0] = 1
			}
		})
		s.Launch("gather", func(k *api.Kernel) { x.Read(k) })
		s.Synchronize()
	}},
	{"GiB", 80, func(h *api.Host, n int) {
		s, x := h.Device(0).NewStream(), api.MustAlloc[byte](h.Device(0), n<<30)
		s.Launch("ends", func(k *api.Kernel) { x.Write(k)[0], x.Write(k)[x.Len()-1] = 1, 1 })
		s.Synchronize()
	}},
}

func (w workload) at(n int, atEnd func()) (sim.Program, sim.Option) {
	return func(h *api.Host) {
		w.run(h, n)
		atEnd()
	}, sim.Devices(1024)
}

// BenchmarkScale runs each workload at its size and at a tenth of it.
func BenchmarkScale(b *testing.B) {
	for _, w := range workloads {
		for _, n := range []int{w.size / 10, w.size} {
			b.Run(fmt.Sprintf("%s=%d", w.name, n), func(b *testing.B) {
				var live float64
				require.Empty(b, sim.Run(w.at(n, func() { live = liveMiB() })).Findings)
				for b.Loop() {
					b.StopTimer()
					runtime.GC()
					b.StartTimer()
					require.Equal(b, sim.OneExecution, sim.Run(w.at(n, func() {})).Bound)
				}
				b.ReportMetric(live, "live-MiB")
			})
		}
	}
}

func TestLargeProgramsAreVerifiedInOneExecution(t *testing.T) {
	for _, w := range workloads {
		t.Run(w.name, func(t *testing.T) {
			program, devices := w.at(min(w.size, 3000), func() {})
			require.EqualValues(t, 1, sim.Test(t, program, devices).Executions)
		})
	}
}
