//go:build linux

package driver

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const aKey, anotherKey = 8, 16

func TestWhatHostSynchronisationOrders(t *testing.T) {
	releaseStore := func(t *Thread) { t.Atomic(aKey, Store, true, false) }
	acquireLoad := func(t *Thread) { t.Atomic(aKey, Load, false, true) }
	fencedStore := func(key uintptr) func(*Thread) {
		return func(t *Thread) {
			t.Fence(true, false, false)
			t.Atomic(key, Store, false, false)
		}
	}
	loadAndFence := func(key uintptr) func(*Thread) {
		return func(t *Thread) {
			t.Atomic(key, Load, false, false)
			t.Fence(false, true, false)
		}
	}
	post := func(t *Thread) { t.Post(aKey) }
	for name, c := range map[string]struct {
		signal, between, wait func(*Thread)
		ordered               bool
	}{
		"release and acquire":     {releaseStore, nil, acquireLoad, true},
		"relaxed load":            {releaseStore, nil, func(t *Thread) { t.Atomic(aKey, Load, false, false) }, false},
		"update between":          {releaseStore, func(t *Thread) { t.Atomic(aKey, Update, false, false) }, acquireLoad, true},
		"store between":           {releaseStore, releaseStore, acquireLoad, false},
		"fences of one atomic":    {fencedStore(aKey), nil, loadAndFence(aKey), true},
		"fences of two atomics":   {fencedStore(aKey), nil, loadAndFence(anotherKey), false},
		"the post is taken":       {post, post, func(t *Thread) { t.Take(aKey, 1) }, true},
		"an older unit is taken":  {post, nil, func(t *Thread) { t.Take(aKey, 1) }, false},
		"another takes the post":  {post, func(t *Thread) { t.Take(aKey, 0) }, func(t *Thread) { t.Take(aKey, 0) }, false},
		"the key serves another":  {releaseStore, func(t *Thread) { t.DropOrder(aKey) }, acquireLoad, false},
		"an acquire fence before": {releaseStore, nil, func(t *Thread) { t.Fence(false, true, false) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, setup{})
			x := must(r.Allocate(4, Pinned))
			r.launchAccess(defaultStream, Write, x, 4)
			signaller := r.session.NewThread(false)
			require.NoError(t, Caller{Thread: signaller}.SynchronizeDevice())
			c.signal(signaller)
			if c.between != nil {
				c.between(r.session.NewThread(false))
			}
			c.wait(r.Thread)
			r.Thread.Access(r.access(Read, x, 4))
			if c.ordered {
				r.expect("")
			} else {
				r.expect("race")
			}
		})
	}
}
