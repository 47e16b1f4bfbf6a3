package api_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

// signalled starts a thread for each of some flags, which writes a buffer and then signals.
func signalled(h *api.Host, raise ...bool) (flags []*api.Flag, written []buffer) {
	for _, raises := range raise {
		flag, b := api.NewFlag(h), alloc(h.Device(0), 1, api.In(api.Pinned))
		flags, written = append(flags, flag), append(written, b)
		if raises {
			h.Go(func(h *api.Host) {
				b.Write(h)
				flag.Signal()
			})
		}
	}
	return flags, written
}

func TestAwaitAnyTriesEachSignalFirst(t *testing.T) {
	driver(t).observes([]int64{0, 2, 3}, func(r *rig) {
		flags, written := signalled(r.Host, true, false, true, true)
		first := api.AwaitAny(r.Host, flags...)
		written[first].Read(r.Host)
		r.Observe("r", int64(first))
	})
}

func TestAwaitAnyOrdersAfterOneSignalOnly(t *testing.T) {
	assert.Equal(t, []trace.Kind{trace.Race}, kinds(sim.Check(func(h *api.Host) {
		flags, written := signalled(h, true, true)
		written[1-api.AwaitAny(h, flags...)].Read(h)
	})))
}

func TestAwaitAnyWithNoSignalIsADeadlock(t *testing.T) {
	assert.Equal(t, []trace.Kind{trace.Deadlock}, kinds(sim.Check(func(h *api.Host) {
		flags, _ := signalled(h, false, false)
		api.AwaitAny(h, flags...)
	})))
}

func TestAwaitAnyAgreesWithTheUnreducedSearch(t *testing.T) {
	p := func(h *api.Host) {
		a, b := api.NewFlag(h), api.NewFlag(h)
		h.Go(func(h *api.Host) {
			a.Signal()
			h.Observe("first", int64(api.AwaitAny(h, b, a)))
		})
		h.Go(func(*api.Host) { b.Signal() })
		h.Observe("second", int64(api.AwaitAny(h, a, b)))
	}
	reduced := sim.Test(t, p)
	assert.Len(t, reduced.Outcomes, 3, "each cannot see the other's flag first")
	assert.Equal(t, sim.Test(t, p, sim.Unreduced()).Outcomes, reduced.Outcomes)
}
