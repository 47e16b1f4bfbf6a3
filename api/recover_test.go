package api_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
)

// swallow calls f as a server calls a handler.
func swallow(f func()) {
	defer func() { _ = recover() }()
	f()
}

func TestA40_RecoverHidesNoMisuse(t *testing.T) {
	for name, p := range map[string]func(*rig){
		"a slice out of range": func(r *rig) {
			swallow(func() { r.x.Slice(0, 5) }) // here
		},
		"a nil handle": func(*rig) {
			swallow(func() { (*api.Stream)(nil).Synchronize() }) // here
		},
		"in another thread": func(r *rig) {
			r.Go(func(*api.Host) { swallow(func() { buffer{}.Slice(0, 1) }) }) // here
		},
		"in a callback": func(r *rig) {
			r.a.Callback("c", func(*api.Host) { swallow(func() { r.x.Slice(0, 5) }) }) // here
		},
		"in a kernel that runs last": func(r *rig) {
			r.a.Launch("k", func(k *api.Kernel) { swallow(func() { r.pageable.Read(k) }) }) // here
		},
		"in a kernel that runs during a Try": func(r *rig) {
			r.a.Launch("k", func(*api.Kernel) { swallow(func() { r.b.Synchronize() }) }) // here
			_ = r.Try(r.a.Synchronize)
		},
		"a kernel's fault": func(r *rig) {
			r.a.Launch("k", func(k *api.Kernel) { swallow(func() { k.Fail(nil) }) }) // here
		},
		"before a Try": func(r *rig) {
			swallow(func() { r.x.Slice(0, 5) }) // here
			r.Expect(api.ErrInvalidValue, func() error { r.x.Slice(0, 6); return nil })
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Contains(t, driver(t).finds(trace.Misuse, p).Summary, "the program recovered from the panic")
		})
	}

	driver(t).verified(func(r *rig) {
		swallow(func() { panic("the program's own") })
		_ = r.Try(func() error {
			swallow(func() { r.x.Slice(0, 5) })
			return nil
		})
	})
	f := driver(t).finds(trace.Misuse, func(r *rig) {
		r.x.Slice(0, 5) // here
	})
	assert.NotContains(t, f.Summary, "recovered")
}
