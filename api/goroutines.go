package api

import (
	"cmp"

	"github.com/petermattis/goid"
)

// A live run is called from any goroutine. It tells its own threads and callbacks
// by their goroutines, and counts all others as the main thread.

func (r *run) callingHost() *Host {
	if r.rare != nil && len(r.rare.goroutines) > 0 {
		if h := r.rare.goroutines[goid.Get()]; h != nil {
			return h
		}
	}
	return &r.main
}

// withHosts edits the table of goroutines under the run's lock.
func (r *run) withHosts(edit func(map[int64]*Host)) {
	r.w.LiveRun.Lock(nil)
	defer r.w.LiveRun.Unlock()
	if r.more().goroutines == nil {
		r.rare.goroutines = map[int64]*Host{}
	}
	edit(r.rare.goroutines)
}

// isolateCaller gives the calling goroutine of a live run a Host of its own, on the
// main thread, until rejoin. So its [Host.Try] or [Host.Group] does not take in others' calls.
func (r *run) isolateCaller() (rejoin func()) {
	rejoin = func() {}
	if r == nil || !r.autoLock {
		return rejoin
	}
	id := goid.Get()
	r.withHosts(func(hosts map[int64]*Host) {
		if hosts[id] != nil {
			return
		}
		r.main.more()
		own, device := r.main, r.main.device
		own.lastError = nil
		hosts[id] = &own
		rejoin = func() {
			r.withHosts(func(hosts map[int64]*Host) {
				delete(hosts, id)
				if own.device != device {
					r.main.device = own.device
				}
				r.main.lastError = cmp.Or(own.lastError, r.main.lastError)
			})
		}
	})
	return rejoin
}
