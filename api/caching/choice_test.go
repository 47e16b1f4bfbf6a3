package caching_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

// handOver has the side stream use a block of the main one, and releases it.
func (r rig) handOver(b block, use func(*api.Kernel)) {
	r.side.Wait(r.main.Record())
	r.side.Launch("use", use)
	r.record(b, r.side)
	r.release(b)
}

func TestRoundsOfRecordStreamCostOneExecution(t *testing.T) {
	for name, fill := range map[string]func(rig, block){
		"one element": func(r rig, b block) { write(r.main, b) },
		"a fill":      func(r rig, b block) { api.FillAsync(r.main, b.Data, 1) },
		"a copy": func(r rig, b block) {
			r.main.Launch("fill", func(k *api.Kernel) { copy(b.Data.Write(k), "four") })
		},
		"a loop": func(r rig, b block) {
			r.main.Launch("fill", func(k *api.Kernel) {
				out := b.Data.Write(k)
				for i := range out {
					out[i] = byte(i)
				}
			})
		},
	} {
		rounds := func(n int) sim.Program {
			return with(func(r rig) {
				for range n {
					b := r.alloc(r.main, 4)
					fill(r, b)
					r.handOver(b, func(k *api.Kernel) { b.Data.Read(k) })
				}
			})
		}
		assert.EqualValues(t, 1, sim.Test(t, rounds(32), sim.Reruns(1)).Executions, name)
		assert.EqualValues(t, 14, sim.Test(t, rounds(4), sim.Reruns(1), sim.NoShortcuts()).Executions, name)
	}
}

// afterOldBlock leaves a 7 in each byte of a block, which the next request gets only if a query succeeds.
func afterOldBlock(then func(r rig, old block)) sim.Program {
	return with(func(r rig) {
		old := r.alloc(r.main, 2)
		api.FillAsync(r.main, old.Data, 7)
		r.handOver(old, func(k *api.Kernel) { old.Data.Read(k) })
		then(r, old)
	})
}

func TestAProgramThatCanTellItsBlockIsSearchedWithEach(t *testing.T) {
	onDevice := func(kernel func(k *api.Kernel, data api.Buffer[byte]) byte) func(rig, block) int64 {
		return func(r rig, _ block) int64 {
			b, seen := r.alloc(r.main, 2), api.MustAlloc[byte](r.Device(0), 1, api.In(api.Pinned))
			r.main.Launch("look", func(k *api.Kernel) { seen.Write(k)[0] = kernel(k, b.Data) })
			r.main.Synchronize()
			return int64(seen.Read(r.Host)[0])
		}
	}
	for name, look := range map[string]func(r rig, old block) int64{
		"address":    func(r rig, _ block) int64 { return r.alloc(r.main, 2).Address() },
		"statistics": func(r rig, _ block) int64 { r.alloc(r.main, 2); return r.stats().Pending },
		"a read":     onDevice(func(k *api.Kernel, data api.Buffer[byte]) byte { return data.Read(k)[0] }),
		"an atomic":  onDevice(func(k *api.Kernel, data api.Buffer[byte]) byte { return data.Atomic(k)[0] }),
		"a read through Write": onDevice(func(k *api.Kernel, data api.Buffer[byte]) byte {
			view := data.Write(k)
			stale := view[0]
			clear(view)
			return stale
		}),
		"an element that was left out": onDevice(func(k *api.Kernel, data api.Buffer[byte]) byte {
			data.Write(k)[0] = 1
			return data.Read(k)[1]
		}),
		"the rest of a short copy": onDevice(func(k *api.Kernel, data api.Buffer[byte]) byte {
			copy(data.Write(k), "a")
			return data.Read(k)[1]
		}),
		"a read within its own store": onDevice(func(k *api.Kernel, data api.Buffer[byte]) byte {
			data.Write(k)[0] = data.Read(k)[0] + 1
			return data.Slice(0, 1).Read(k)[0]
		}),
		"a spin": onDevice(func(k *api.Kernel, data api.Buffer[byte]) (seen byte) {
			data.Spin(k, api.SystemScope, func(flag []byte) bool { seen = flag[0]; return true }, nil)
			return seen
		}),
		"a download": func(r rig, _ block) int64 {
			b, seen := r.alloc(r.main, 2), api.MustAlloc[byte](r.Device(0), 2, api.In(api.Pinned))
			api.CopyAsync(r.main, seen, b.Data)
			r.main.Synchronize()
			return int64(seen.Read(r.Host)[0])
		},
	} {
		result := sim.Test(t, afterOldBlock(func(r rig, old block) { r.Observe("seen", look(r, old)) }), sim.Reruns(1))
		assert.Len(t, result.Outcomes, 2, name)
	}
}

func TestAFlagThatWasOnlySetByAStreamIsLeftInItsBlock(t *testing.T) {
	result := sim.Test(t, with(func(r rig) {
		old := r.alloc(r.main, 4)
		require.NoError(r, api.WriteValue(r.main, api.Cast[uint32](old.Data), 1))
		r.handOver(old, func(k *api.Kernel) { old.Data.Read(k) })
		b, seen := r.alloc(r.main, 4), api.MustAlloc[byte](r.Device(0), 4, api.In(api.Pinned))
		api.CopyAsync(r.main, seen, b.Data)
		r.main.Synchronize()
		r.Observe("seen", int64(api.Cast[uint32](seen).Read(r.Host)[0]))
	}), sim.Reruns(1))
	assert.Len(t, result.Outcomes, 2)
}

func TestAReaderThatWasNotRecordedRacesOnceTheOtherIsDone(t *testing.T) {
	finding(t, trace.Race, with(func(r rig) {
		old, third := r.alloc(r.main, 2), r.Device(0).NewStream()
		third.Launch("not recorded", func(k *api.Kernel) { old.Data.Read(k) })
		r.handOver(old, func(k *api.Kernel) { old.Data.Read(k) })
		write(r.main, r.alloc(r.main, 2))
	}), sim.Reruns(1))
}

// With the pending block, the second thread is not ordered after the first one's release.
func TestOrderThatComesWithOneBlockHidesNoRace(t *testing.T) {
	finding(t, trace.Race, with(func(r rig) {
		x, released := api.MustAlloc[byte](r.Device(0), 1, api.In(api.Pinned)), api.NewShared(r.Host, false)
		pending, _, other := r.alloc(r.main, 2), r.alloc(r.main, 2), r.alloc(r.main, 2)
		r.alloc(r.main, 2)
		r.record(pending, r.side)
		r.release(pending)
		r.thread(func(r rig) {
			if released.Load() {
				r.alloc(r.main, 2)
				x.Read(r.Host)
			}
		})
		x.Write(r.Host)
		r.release(other)
		released.Update(func(done *bool) { *done = true })
	}), sim.Reruns(1))
}

func TestAViewThatIsKeptPastItsReleaseIsNoticed(t *testing.T) {
	result := sim.Check(with(func(r rig) {
		old := r.pinned(1)
		kept := old.Data.Read(r.Host)
		r.handOver(old, func(k *api.Kernel) { old.Data.Read(k) })
		r.pinned(1).Data.Write(r.Host)[0] = 1
		assert.Zero(r, kept[0])
	}))
	require.Equal(t, sim.Failed, result.Verdict, "%v", result)
}
