package caching_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/caching"
	"github.com/streamsim/streamsim/sim"
)

// A baton makes one thread wait for another without ordering them.
type baton struct{ *api.Mutex }

func takeBaton(r rig) baton {
	b := baton{api.NewMutex(r.Host, api.Unordered())}
	b.Lock()
	return b
}

func (b baton) pass()  { b.Unlock() }
func (b baton) await() { b.Lock(); b.Unlock() } //nolint:staticcheck // only the wait matters

func TestLockHidesNoRace(t *testing.T) {
	finding(t, trace.Race, with(func(r rig) {
		shared, turn := api.MustAlloc[byte](r.Device(0), 1, api.In(api.Pinned)), takeBaton(r)
		r.thread(func(r rig) {
			turn.await()
			r.alloc(r.side, 8)
			shared.Write(r.Host)[0] = 2
		})
		shared.Write(r.Host)[0] = 1
		r.release(r.alloc(r.main, 8))
		turn.pass()
	}))
}

func TestReleaseIsOrderedBeforeReuse(t *testing.T) {
	result := sim.Test(t, with(func(r rig) {
		x := r.pinned(8)
		r.thread(func(r rig) {
			y := r.pinned(8)
			y.Data.Write(r.Host)[0] = 2
			r.observeReuse(x, y)
		})
		x.Data.Write(r.Host)[0] = 1
		r.release(x)
	}))
	assert.Equal(t, reusedOrNot, result.Outcomes)
}

func TestMergingAddsNoOrder(t *testing.T) {
	program := func(size int) sim.Program {
		return with(func(r rig) {
			x, y := r.alloc(r.main, 512), r.alloc(r.main, 512)
			r.release(x)
			shared, turn := api.MustAlloc[byte](r.Device(0), 1, api.In(api.Pinned)), takeBaton(r)
			r.thread(func(r rig) {
				turn.await()
				r.alloc(r.main, size)
				shared.Write(r.Host)[0] = 2
			})
			shared.Write(r.Host)[0] = 1
			r.release(y)
			turn.pass()
		})
	}
	finding(t, trace.Race, program(512)) // takes only the bytes of x
	sim.Test(t, program(1024))
}

func TestC20CompletionSeenByOneThreadReachesTheNextHolder(t *testing.T) {
	sim.Test(t, with(func(r rig) {
		x, turn := r.alloc(r.main, 8), takeBaton(r)
		write(r.side, x)
		r.record(x, r.side)
		r.release(x)
		r.thread(func(r rig) {
			turn.await()
			y := r.alloc(r.main, 8)
			assert.Equal(r, x.Address(), y.Address())
			write(r.main, y)
		})
		r.side.Synchronize()
		r.alloc(r.side, 8) // this call sees the event
		turn.pass()
	}))
}

func TestCheckReuse(t *testing.T) {
	third := func(r rig) *api.Stream { return r.Device(0).NewStream() }
	for name, c := range map[string]struct {
		pinned, safe bool
		use          func(rig, block)
	}{
		"owner":              {false, true, func(r rig, x block) { write(r.main, x) }},
		"side stream":        {false, false, func(r rig, x block) { write(r.side, x) }},
		"waited for":         {false, true, func(r rig, x block) { write(r.side, x); r.main.Wait(r.side.Record()) }},
		"synchronised":       {false, true, func(r rig, x block) { write(r.side, x); r.side.Synchronize() }},
		"recorded":           {false, true, func(r rig, x block) { write(r.side, x); r.record(x, r.side) }},
		"another recorded":   {false, false, func(r rig, x block) { write(r.side, x); r.record(x, third(r)) }},
		"owner and recorded": {false, true, func(r rig, x block) { write(r.main, x); r.record(x, r.side) }},
		"pinned, host":       {true, true, func(r rig, x block) { x.Data.Write(r.Host)[0] = 1 }},
		"pinned, stream":     {true, false, func(r rig, x block) { write(r.main, x) }},
		"pinned, recorded":   {true, true, func(r rig, x block) { write(r.main, x); r.record(x, r.main) }},
	} {
		t.Run(name, func(t *testing.T) {
			body := func(r rig) {
				x := r.alloc(r.main, 8)
				if c.pinned {
					x = r.pinned(8)
				}
				c.use(r, x)
				r.release(x)
			}
			sim.Test(t, with(body))
			if c.safe {
				sim.Test(t, with(body, caching.CheckReuse()))
				return
			}
			f := finding(t, trace.Race, with(body, caching.CheckReuse()))
			require.NotNil(t, f.Reuse)
			assert.Empty(t, f.Reuse.Second)
		})
	}
}

// The check must not act as a barrier (A3), or let a sync of one device cover another.
func TestCheckReuseHidesNoRace(t *testing.T) {
	finding(t, trace.Race, with(func(r rig) {
		d := r.Device(0)
		a, b, shared := d.NewStream(api.Blocking()), d.NewStream(api.Blocking()), api.MustAlloc[byte](d, 1)
		api.FillAsync(a, shared, 1)
		r.release(r.alloc(d.LegacyStream(), 8))
		api.FillAsync(b, shared, 2)
	}, caching.CheckReuse()))
	finding(t, trace.Race, with(func(r rig) {
		far, shared := r.Device(1).NewStream(), api.MustAlloc[byte](r.Device(0), 1, api.In(api.Pinned))
		x := r.alloc(r.main, 8)
		api.FillAsync(far, shared, 1)
		r.record(x, far)
		r.release(x)
		r.Device(0).Synchronize()
		shared.Write(r.Host)[0] = 2
	}, caching.CheckReuse()))
}

func TestEveryPartOfASplitBlockFollowsItsRelease(t *testing.T) {
	sim.Test(t, with(func(r rig) {
		x, shared, turn := r.alloc(r.main, 1024), api.MustAlloc[byte](r.Device(0), 1, api.In(api.Pinned)), takeBaton(r)
		r.thread(func(r rig) {
			turn.await()
			assert.Equal(r, x.Address()+512, r.alloc(r.main, 512).Address())
			shared.Write(r.Host)[0] = 2
		})
		shared.Write(r.Host)[0] = 1
		r.release(x)
		r.alloc(r.main, 512)
		turn.pass()
	}))
}

func TestC21AnotherThreadMayEmptyTheCache(t *testing.T) {
	sim.Test(t, with(func(r rig) {
		x := r.pinned(8)
		r.thread(func(r rig) { require.NoError(r, r.a.EmptyPinnedCache(r.Host)) })
		x.Data.Write(r.Host)[0] = 1
		r.release(x)
	}), sim.Strict())
}

// A search reuses memory between executions, which must not show.
func TestNewSegmentsReadAsZeroInEveryExecution(t *testing.T) {
	sim.Test(t, with(func(r rig) {
		x := r.alloc(r.main, mib)
		r.main.Launch("last", func(k *api.Kernel) {
			last := x.Data.Slice(mib-1, mib).Write(k)
			assert.Zero(k, last[0])
			last[0] = 1
		})
	}), sim.Reruns(3))
}

func TestC21_EmptyCacheOrdersNoThreadAfterARelease(t *testing.T) {
	program := func(reads bool) sim.Program {
		return with(func(r rig) {
			x, b := api.MustAlloc[int](r.Device(0), 1, api.In(api.Pinned)), r.pinned(8)
			r.thread(func(r rig) {
				x.Write(r.Host)
				b.Data.Write(r.Host)
				r.release(b)
			})
			require.NoError(r, r.a.EmptyPinnedCache(r.Host))
			if reads && r.a.PinnedStats().Segments == 0 {
				x.Read(r.Host)
			}
		})
	}
	sim.Test(t, program(false), sim.Strict())
	finding(t, trace.Race, program(true))
}

func TestTheOwnerOfASegmentMustOutliveItsWorkUnderStrict(t *testing.T) {
	program := with(func(r rig) {
		b := r.alloc(r.main, 8)
		write(r.main, b)
		r.release(b)
		r.main.Destroy()
		r.emptyCache()
	})
	sim.Test(t, program)
	assert.Contains(t, finding(t, trace.UseAfterFree, program, sim.Strict()).Fix, "synchronize an event recorded on main")
}

func TestANilAllocatorIsMisuse(t *testing.T) {
	finding(t, trace.Misuse, with(func(r rig) { _, _ = caching.Alloc[byte](r.Host, nil, r.main, 1) }))
	finding(t, trace.Misuse, with(func(r rig) { _, _ = caching.AllocPinned[byte](r.Host, nil, 1) }))
}

func TestALoneThreadTakesNoLock(t *testing.T) {
	steps := func(isShared bool) int64 {
		result := sim.Run(with(func(r rig) { r.release(r.alloc(r.main, kib)) }, caching.SharedOnlyIf(func() bool { return isShared })))
		require.Empty(t, result.Findings)
		return result.Steps
	}
	assert.Less(t, steps(false), steps(true))
}
