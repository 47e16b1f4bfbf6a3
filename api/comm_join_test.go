package api_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
)

func TestA65_RanksJoinFromTheirOwnThreads(t *testing.T) {
	both(t).verified(func(r *rig) {
		c := api.OpenComm(r.Host)
		rank := func(d *api.Device, rank int) {
			assert.NoError(r, c.Join(d, rank, 2))
			s, z := d.NewStream(), alloc(d, 1)
			s.Launch("own", set(z, int64(10+20*rank)))
			assert.NoError(r, api.AllReduce(c, s, z, z, api.Average))
			s.Launch("check", expect(z, 20))
		}
		r.Go(func(*api.Host) { rank(r.dev, 1) })
		rank(r.peer, 0)
	})
}

func TestA65_OneThreadNeedsAGroupToJoinForSeveral(t *testing.T) {
	f := both(t).needsFix(trace.Deadlock, func(r *rig) {
		c := api.OpenComm(r.Host)
		join := func() error { return errors.Join(c.Join(r.dev, 0, 2), c.Join(r.peer, 1, 2)) } // here
		if r.fixed {
			assert.NoError(r, r.Group(join))
		} else {
			_ = join()
		}
	})
	assert.Contains(t, f.Parties[0].Wait.Reason, "rank 1 to join")

	driver(t).verified(func(r *rig) {
		c := api.OpenComm(r.Host)
		assert.NoError(r, r.Group(func() error {
			assert.NoError(r, c.Join(r.dev, 0, 2))
			r.Expect(api.ErrInvalidValue, func() error { return c.Join(r.dev, 1, 2) })
			r.Expect(api.ErrInvalidValue, func() error { return c.Join(r.peer, 0, 2) })
			r.Expect(api.ErrInvalidValue, func() error { return c.Join(r.peer, 0, 1) })
			r.Expect(api.ErrInvalidValue, func() error { return api.Broadcast(c, r.a, r.x, 0) })
			return c.Join(r.peer, 1, 2)
		}))
	})
}

func TestA52_OnlyTheRootOfAReduceReceives(t *testing.T) {
	both(t).needsFix(trace.Race, func(r *rig) {
		c, there, z := api.NewComm(r.Host, []*api.Device{r.dev, r.peer}), r.peer.NewStream(), alloc(r.peer, 1)
		r.a.Launch("own", set(r.pinned, 2)) // here
		api.FillAsync(r.a, r.x, 3)
		api.FillAsync(there, z, 4)
		assert.NoError(r, r.Group(func() error {
			return errors.Join(api.Reduce(c, r.a, r.y, r.x, api.Product, 0), api.Reduce(c, there, buffer{}, z, api.Product, 0))
		}))
		if r.fixed {
			assert.NoError(r, r.Group(func() error {
				return errors.Join(api.BroadcastFrom(c, r.a, r.x, r.y, 0), api.BroadcastFrom(c, there, z, buffer{}, 0))
			}))
			r.a.Launch("check", expect(r.x, 12))
			there.Launch("check", expect(z, 12))
		}
		there.Launch("read", read(r.pinned)) // here
	})
}

func reducesTo[T api.Number](r *rig, op api.ReduceOp, first, second, result T) {
	c := api.NewComm(r.Host, []*api.Device{r.dev, r.peer})
	x, z := must(api.Adopt(r.dev, []T{first})), must(api.Adopt(r.peer, []T{second}))
	assert.NoError(r, r.Group(func() error {
		return errors.Join(api.AllReduce(c, r.a, x, x, op), api.AllReduce(c, r.peer.LegacyStream(), z, z, op))
	}))
	r.a.Launch("check", func(k *api.Kernel) { assert.Equal(k, result, x.Read(k)[0]) })
	r.a.Synchronize()
}

func TestNarrowFloatsAreReducedAsNumbers(t *testing.T) {
	driver(t).verified(func(r *rig) {
		reducesTo[api.Float16](r, api.Sum, 0x3e00, 0x4000, 0x4300)      // 1.5 + 2
		reducesTo[api.Float16](r, api.Max, 0xc000, 0x3c00, 0x3c00)      // -2 and 1
		reducesTo[api.BFloat16](r, api.Average, 0x3f80, 0x4000, 0x3fc0) // 1 and 2
		reducesTo[api.BFloat16](r, api.Sum, 0x4380, 0x3f80, 0x4380)     // 256 + 1 is a tie
		reducesTo[api.BFloat16](r, api.Sum, 0x4381, 0x3f80, 0x4382)     // and so is 258 + 1
	})
}
