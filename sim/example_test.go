package sim_test

import (
	"fmt"
	"log"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

func ExampleCheck() {
	pipeline := func(wait bool) sim.Program {
		return func(h *api.Host) {
			dev := h.Device(0)
			a, b := dev.NewStream(api.Named("a")), dev.NewStream(api.Named("b"))
			x := api.MustAlloc[float32](dev, 1024)

			a.Launch("produce", func(k *api.Kernel) { x.Write(k)[0] = 42 })
			if wait {
				b.Wait(a.Record())
			}
			b.Launch("consume", func(k *api.Kernel) { x.Read(k) })
		}
	}
	bug := sim.Check(pipeline(false)).Findings[0]
	fmt.Println(bug.Kind, "between", bug.Parties[0].What, "and", bug.Parties[1].What)
	fmt.Println(sim.Check(pipeline(true)))
	// Output:
	// race between kernel "produce" on stream a and kernel "consume" on stream b
	// verified: 1 execution (the program ran 165 times)
}

func ExampleOpen() {
	live, err := sim.Open()
	if err != nil {
		log.Fatal(err)
	}
	h := live.Host()
	s, x := h.Device(0).NewStream(), api.MustAlloc[int](h.Device(0), 1, api.In(api.Pinned))
	s.Launch("answer", func(k *api.Kernel) { x.Write(k)[0] = 42 })
	s.Synchronize()
	fmt.Println(x.Read(h)[0], len(live.Close().Findings))
	// Output: 42 0
}
