package api_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

func TestA62_EachPoolHasItsOwnAccess(t *testing.T) {
	both(t).needsFix(trace.Fault, func(r *rig) {
		pool, there := must(r.dev.CreatePool()), r.peer.NewStream()
		assert.NoError(r, errors.Join(r.dev.DefaultPool().SetAccess(r.peer, api.ReadWrite), r.dev.SetPool(pool)))
		z := must(api.AllocAsync[int64](r.a, 1))
		if r.fixed {
			assert.NoError(r, pool.SetAccess(r.peer, api.ReadWrite))
		}
		there.Wait(r.a.Record())
		there.Launch("write", set(z, 1)) // here
	})
	// A graph's memory keeps the access that its pool had at the capture.
	both(t).needsFix(trace.Fault, func(r *rig) {
		var z buffer
		assert.NoError(r, r.dev.DefaultPool().SetAccess(r.peer, api.Access(bit(r.fixed))*api.ReadWrite))
		g, there := capture(r.a, func() { z = must(api.AllocAsync[int64](r.a, 1)) }), r.peer.NewStream()
		assert.NoError(r, r.dev.DefaultPool().SetAccess(r.peer, api.ReadWrite))
		g.Launch(there)
		there.Launch("write", set(z, 1)) // here
	})
}

func TestA62_ADestroyedPoolKeepsItsBuffers(t *testing.T) {
	both(t).verified(func(r *rig) {
		pool := must(r.dev.CreatePool())
		r.Expect(api.ErrInvalidValue, func() error { return r.peer.SetPool(pool) })
		assert.NoError(r, r.dev.SetPool(pool))
		assert.Equal(r, api.ReadWrite, must(pool.Access(r.dev)))
		assert.Equal(r, api.NoAccess, must(pool.Access(r.peer)))
		z := must(api.AllocAsync[int64](r.a, 1))
		assert.NoError(r, pool.Destroy())
		r.a.Launch("write", set(z, 1))
		assert.NoError(r, z.FreeAsync(r.a))
		assert.Same(r, r.dev.DefaultPool(), must(r.dev.Pool()))
		r.Expect(api.ErrInvalidHandle, func() error { return errorOf(api.AllocAsync[int64](r.a, 1, api.InPool(pool))) })
		r.Expect(api.ErrInvalidValue, r.dev.DefaultPool().Destroy)
	})
}

func (r *rig) mapped(p api.Physical[int64], access api.Access) buffer {
	z := must(p.Map())
	assert.NoError(r, z.SetAccess(r.dev, access))
	return z
}

func (r *rig) physical() api.Physical[int64] { return must(api.CreatePhysical[int64](r.dev, 1)) }

func TestA63_AMappingNeedsAccess(t *testing.T) {
	for _, access := range []api.Access{api.NoAccess, api.ReadOnly} {
		both(t, sim.PeerAccess()).needsFix(trace.Fault, func(r *rig) {
			z := r.mapped(r.physical(), access)
			r.Expect(api.ErrInvalidValue, func() error { return api.FillAsync(r.a, z, 1) })
			if r.fixed {
				assert.NoError(r, z.SetAccess(r.dev, api.ReadWrite))
			}
			r.a.Launch("write", set(z, 1)) // here
		})
	}
	late := sim.Run(func(h *api.Host) {
		r := newRig(h, false)
		z := must(r.physical().Map())
		r.a.Launch("read", read(z))
		assert.NoError(r, z.SetAccess(r.dev, api.ReadOnly))
	})
	assert.Equal(t, []trace.Kind{trace.Fault}, kinds(late), "one run must find it, though the kernel runs after the call")
}

func TestA63_AnUnmapWaitsForNothing(t *testing.T) {
	f := both(t).needsFix(trace.UseAfterFree, func(r *rig) {
		z := r.mapped(r.physical(), api.ReadWrite)
		r.a.Launch("write", set(z, 1)) // here
		if r.fixed {
			r.a.Synchronize()
		}
		assert.NoError(r, z.Unmap()) // here
	})
	assert.Equal(t, "A63", f.Rule)
}

func TestA63_MappingsShareTheirBytes(t *testing.T) {
	both(t).needsFix(trace.Race, func(r *rig) {
		p := r.physical()
		first, second := r.mapped(p, api.ReadWrite), r.mapped(p, api.ReadOnly)
		r.a.Launch("write", set(first, 7)) // here
		if r.fixed {
			r.b.Wait(r.a.Record())
			r.b.Launch("check", expect(second, 7))
		}
		r.b.Launch("read", read(second)) // here
	})
}

func TestA63_MemoryLastsUntilItsReleaseAndItsLastUnmap(t *testing.T) {
	both(t, sim.Capacity(32)).verified(func(r *rig) {
		free := func() int64 { n, _ := r.dev.MemInfo(); return n }
		p := must(api.CreatePhysical[int64](r.dev, 2))
		z := r.mapped(p, api.ReadWrite)
		assert.NoError(r, p.Release())
		r.Expect(api.ErrInvalidValue, func() error { return errorOf(p.Map()) })
		r.Expect(api.ErrInvalidValue, z.Slice(0, 1).Unmap)
		r.Expect(api.ErrInvalidValue, func() error { return z.Free() })
		r.Expect(api.ErrInvalidValue, r.x.Unmap)
		r.a.Launch("write", set(z, 1))
		r.a.Synchronize()
		assert.Zero(r, free())
		assert.NoError(r, z.Unmap())
		assert.EqualValues(r, 16, free())
		r.Expect(api.ErrInvalidValue, z.Unmap)
	})
}

func TestA64_SystemMemoryIsGoneAtItsFree(t *testing.T) {
	both(t, sim.SystemMemory()).needsFix(trace.UseAfterFree, func(r *rig) {
		r.a.Launch("write", set(r.pageable, 1)) // here
		if r.fixed {
			r.a.Synchronize()
			assert.EqualValues(r, 1, r.pageable.Read(r)[0])
		}
		_ = r.pageable.Free() // here
	})
}

func TestStreamIDsAreNeverUsedAgain(t *testing.T) {
	driver(t).verified(func(r *rig) {
		gone := r.a.ID()
		r.a.Destroy()
		ids := map[uint64]bool{gone: true}
		for _, s := range []*api.Stream{r.b, r.dev.NewStream(), legacy(r), r.peer.LegacyStream(), r.dev.PerThreadStream()} {
			ids[s.ID()] = true
		}
		assert.Len(r, ids, 6)
	})
}
