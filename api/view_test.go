package api_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

// stagings give pinned memory as a binding does: a buffer, and a slice that outlives the call.
var stagings = map[string]func(*rig) (buffer, []int64){
	"from Write": func(r *rig) (buffer, []int64) { return r.pinned, r.pinned.Write(r.Host) },
	"from Read":  func(r *rig) (buffer, []int64) { return r.pinned, r.pinned.Read(r.Host) },
	"adopted": func(r *rig) (buffer, []int64) {
		own := make([]int64, r.x.Len())
		return must(api.Adopt(r.dev, own, api.In(api.Pinned))), own
	},
	"mapped": func(r *rig) (buffer, []int64) {
		part := alloc(r.dev, 16<<20, api.In(api.Pinned)).Slice(5<<20, 5<<20+r.x.Len())
		return part, part.Write(r.Host)
	},
}

func uploads(staging func(*rig) (buffer, []int64), waits bool, values ...int64) sim.Program {
	return func(h *api.Host) {
		r := newRig(h, false)
		pinned, kept := staging(r)
		for _, value := range values {
			kept[0] = value
			api.CopyAsync(r.a, r.x, pinned)
			if waits {
				r.a.Synchronize()
			}
		}
	}
}

func TestAKeptSliceRacesWithItsUpload(t *testing.T) {
	for name, staging := range stagings {
		p := uploads(staging, false, 1, 2)
		result := sim.Check(p, sim.Reruns(4))
		require.Equal(t, []trace.Kind{trace.Race}, kinds(result), name)
		f := result.Findings[0]
		assert.Equal(t, trace.OpCopy, f.Parties[0].Op, name)
		assert.Regexp(t, `through a slice from .*view_test.go:\d+`, f.String(), name)
		assert.Contains(t, f.Fix, "synchronize a before writing through the slice", name)
		assert.Equal(t, kinds(result), kinds(sim.Run(p, sim.Replay(result.Token))), name)
	}
}

func TestAKeptSliceMayBeRefilledAfterASync(t *testing.T) {
	for name, staging := range stagings {
		assert.Equal(t, sim.Verified, sim.Check(uploads(staging, true, 1, 2, 3), sim.Reruns(4)).Verdict, name)
	}
}

func TestAKeptSliceThatIsPutBackStillRaces(t *testing.T) {
	assert.Equal(t, []trace.Kind{trace.Race}, kinds(sim.Check(func(h *api.Host) {
		r := newRig(h, false)
		kept := r.pinned.Write(h)
		r.dev.NewEvent()
		kept[0] = 1
		api.CopyAsync(r.a, r.x, r.pinned)
		kept[0] = 0
	})))
}

func TestWritesAroundAnUploadDoNotRaceWithIt(t *testing.T) {
	sim.Test(t, func(h *api.Host) {
		dev := h.Device(0)
		pinned, x := api.MustAlloc[int8](dev, 3, api.In(api.Pinned)), api.MustAlloc[int8](dev, 1)
		kept := pinned.Write(h)
		api.CopyAsync(dev.NewStream(), x, pinned.Slice(1, 2))
		kept[0], kept[2] = 1, 1
	})
}

func TestAWriteThroughReadIsAWrite(t *testing.T) {
	for _, ordered := range []bool{false, true} {
		result := sim.Check(func(h *api.Host) {
			r := newRig(h, false)
			r.a.Launch("add", func(k *api.Kernel) { r.x.Read(k)[0]++ })
			if ordered {
				r.b.Wait(r.a.Record())
			}
			r.b.Launch("read", read(r.x))
		})
		assert.Equal(t, ordered, result.Verdict == sim.Verified, result)
	}
}

func TestAThreadsLastWriteIsBeforeItsJoin(t *testing.T) {
	sim.Test(t, func(h *api.Host) {
		r := newRig(h, false)
		kept := r.pinned.Write(h)
		h.Go(func(*api.Host) { kept[0] = 7 }).Join()
		assert.EqualValues(h, 7, r.pinned.Read(h)[0])
	})
}

func TestAKeptSliceIsNotWrittenAfterItsFree(t *testing.T) {
	assert.Equal(t, []trace.Kind{trace.UseAfterFree}, kinds(sim.Check(func(h *api.Host) {
		r := newRig(h, false)
		kept := r.pinned.Write(h)
		_ = r.pinned.Free()
		kept[0] = 1
	})))
}

func TestWorkOnFreedMemoryLeavesItsNextAdopterAlone(t *testing.T) {
	sim.Test(t, func(h *api.Host) {
		r, own := newRig(h, false), make([]int64, 1)
		first := must(api.Adopt(r.dev, own))
		r.a.Launch("early", set(first, 1))
		_ = first.Free()
		second := must(api.Adopt(r.dev, own))
		r.b.Launch("write", set(second, 2))
		r.b.Launch("read", expect(second, 2))
	})
}
