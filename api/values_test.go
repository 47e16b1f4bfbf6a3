package api_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
)

func TestA66_AWaitForAValueFollowsItsWrite(t *testing.T) {
	both(t).needsFix(trace.Race, func(r *rig) {
		options := []api.Option{api.Unordered()}[bit(r.fixed):]
		assert.NoError(r, api.WaitValue(r.b, r.y, api.Equal, 1))
		r.b.Launch("read", read(r.x))    // here
		r.a.Launch("write", set(r.x, 7)) // here
		assert.NoError(r, api.WriteValue(r.a, r.y, 1, options...))
	})
	// An earlier round's value lets the wait through.
	both(t).needsFix(trace.Race, func(r *rig) {
		assert.NoError(r, api.WriteValue(r.a, r.y, 1))
		r.a.Launch("write", set(r.x, 7)) // here
		assert.NoError(r, api.WriteValue(r.a, r.y, 2))
		assert.NoError(r, api.WaitValue(r.b, r.y, api.AtLeast, 1+bit(r.fixed)))
		r.b.Launch("read", read(r.x)) // here
	})
}

func TestA66_TheHostCanEndAWaitUnlessItBlocksFirst(t *testing.T) {
	driver(t).needsFix(trace.Deadlock, func(r *rig) {
		assert.NoError(r, api.WaitValue(r.a, r.pinned, api.AnyBitOf, 2)) // here
		if !r.fixed {
			_ = r.x.Free() // here
		}
		r.pinned.Publish(r, api.SystemScope)[0] = 6
	})
}

func TestA66_Conditions(t *testing.T) {
	for _, c := range []struct {
		until              api.Condition
		value, fails, ends uint32
	}{
		{api.AtLeast, math.MaxUint32, math.MaxUint32 - 1, 3},
		{api.Equal, 5, 6, 5},
		{api.AnyBitOf, 6, 9, 4},
		{api.AnyBitClear, 1, math.MaxUint32 - 1, 7},
	} {
		driver(t).verified(func(r *rig) {
			flag := must(api.Adopt(r.dev, []uint32{c.fails}))
			assert.NoError(r, api.WaitValue(r.b, flag, c.until, c.value))
			r.b.Launch("check", expect(r.x, 7))
			capture(r.a, func() {
				r.a.Launch("write", set(r.x, 7))
				assert.NoError(r, api.WriteValue(r.a, flag, c.ends))
			}).Launch(r.a)
			r.b.Synchronize()
		})
	}
	driver(t).rejects(api.ErrInvalidValue, func(r *rig) error {
		return api.WriteValue(r.a, r.pageable, 1) // here
	})
}
