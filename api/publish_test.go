package api_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
)

func isSet(flag []int64) bool { return flag[0] == 1 }

// scope is too narrow unless the program is fixed.
func (r *rig) scope() api.Scope { return api.Scope(!r.fixed) }

func TestAtomicsOfTwoDevicesNeedTheSystemsScope(t *testing.T) {
	finding := both(t).needsFix(trace.Race, func(r *rig) {
		r.a.Launch("narrow", func(k *api.Kernel) { r.pinned.AtomicIn(k, r.scope())[0]++ }) // here
		r.b.Launch("wide", func(k *api.Kernel) { r.x.Atomic(k)[0]++ })
		r.a.Launch("on one device", func(k *api.Kernel) { r.x.AtomicIn(k, api.DeviceScope)[0]++ })
		r.peer.NewStream().Launch("wide", func(k *api.Kernel) { r.pinned.Atomic(k)[0]++ }) // here
	})
	assert.Contains(t, finding.String(), "A70")
}

func TestAFlagCoversWhatCameBeforeIt(t *testing.T) {
	both(t).needsFix(trace.Race, func(r *rig) {
		early, late := alloc(r.dev, 1), alloc(r.dev, 1)
		r.b.Launch("consume", func(k *api.Kernel) { // here
			r.x.Spin(k, api.DeviceScope, isSet, read(map[bool]buffer{true: early, false: late}[r.fixed]))
		})
		r.a.Launch("produce", func(k *api.Kernel) { early.Write(k); r.x.Publish(k, api.DeviceScope)[0] = 1; late.Write(k) }) // here
	})
}

func TestTheHostNeedsAFlagOfTheSystemsScope(t *testing.T) {
	both(t).needsFix(trace.Race, func(r *rig) {
		data := alloc(r.dev, 1, api.In(api.Pinned))
		r.a.Launch("produce", func(k *api.Kernel) { data.Write(k)[0] = 42; r.pinned.Publish(k, r.scope())[0] = 1 }) // here
		r.pinned.Await(r.Host, isSet)
		assert.EqualValues(r, 42, data.Read(r.Host)[0]) // here
	})
}

func TestAKernelWaitsForTheHost(t *testing.T) {
	both(t).needsFix(trace.Race, func(r *rig) {
		data := alloc(r.dev, 1, api.In(api.Pinned))
		r.a.Launch("consume", func(k *api.Kernel) { r.pinned.Spin(k, api.SystemScope, isSet, expect(data, 42)) }) // here
		data.Write(r.Host)[0] = 42                                                                                // here
		if r.fixed {
			r.pinned.Publish(r.Host, api.SystemScope)[0] = 1
		} else {
			r.pinned.Write(r.Host)[0] = 1
		}
	})
}

func TestAFlagIsObservedBeforeOrAfterItIsSet(t *testing.T) {
	both(t).observes([]int64{0, 42}, func(r *rig) {
		data := alloc(r.dev, 1, api.In(api.Pinned))
		r.a.Launch("produce", func(k *api.Kernel) { data.Write(k)[0] = 42; r.pinned.Publish(k, api.SystemScope)[0] = 1 })
		seen := r.pinned.Observe(r.Host, api.SystemScope)[0]
		if seen == 1 {
			seen = data.Read(r.Host)[0]
		}
		r.Observe("r", seen)
	})
}

func TestKernelsTakeTurns(t *testing.T) {
	both(t).observes([]int64{23}, func(r *rig) {
		equals := func(n int64) func([]int64) bool { return func(flag []int64) bool { return flag[0] == n } }
		r.a.Launch("ping", func(k *api.Kernel) {
			r.x.Publish(k, api.DeviceScope)[0] = 1
			r.x.Spin(k, api.DeviceScope, equals(2), func(k *api.Kernel) { r.pinned.Write(k)[0] += 3 })
		})
		r.b.Launch("pong", func(k *api.Kernel) {
			r.x.Spin(k, api.DeviceScope, equals(1), func(k *api.Kernel) { r.pinned.Write(k)[0] = 20; r.x.Publish(k, api.DeviceScope)[0] = 2 })
		})
		r.a.Synchronize()
		r.Observe("r", r.pinned.Read(r.Host)[0])
	})
}

func TestSpinningAheadOfTheProducerIsADeadlock(t *testing.T) {
	finding := both(t).needsFix(trace.Deadlock, func(r *rig) {
		r.a.Launch("consume", func(k *api.Kernel) { r.x.Spin(k, api.DeviceScope, isSet, nil) }) // here
		map[bool]*api.Stream{true: r.b, false: r.a}[r.fixed].Launch("produce", set(r.x, 1))
	})
	assert.Contains(t, finding.String(), "a change of")
}
