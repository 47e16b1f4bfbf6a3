package api

import (
	"cmp"

	"github.com/petermattis/goid"
)

// A live run is called from any goroutine. It tells apart its own threads and callbacks,
// and the goroutines that rewritten code has started. It counts all others as the main thread.

// callingHost returns the host of the calling goroutine, which is about to make a call.
func (r *run) callingHost() *Host {
	h := r.hostOfCaller()
	if h.thread == nil {
		r.threaded = true
		h.thread = r.w.LiveRun.NewThread(h.rare.name)
		h.learn(h.rare.past)
	}
	return h
}

func (r *run) hostOfCaller() *Host {
	if r.rare == nil || len(r.rare.goroutines) == 0 {
		return &r.main
	}
	id := goid.Get()
	h := r.rare.goroutines[id]
	if h != nil {
		return h
	}
	name, started := live.started.Load(id)
	if !started {
		return &r.main
	}
	h = &Host{run: r, goroutine: id, rare: &rareHost{name: name.(string)}}
	r.rare.goroutines[id] = h
	return h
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
		if r.hostOfCaller() != &r.main {
			return
		}
		r.main.more()
		own, device := r.main, r.main.device
		own.lastError = nil
		outer := hosts[id]
		hosts[id] = &own
		rejoin = func() {
			r.withHosts(func(hosts map[int64]*Host) {
				delete(hosts, id)
				if outer != nil {
					hosts[id] = outer
				}
				if own.device != device {
					r.main.device = own.device
				}
				r.main.lastError = cmp.Or(own.lastError, r.main.lastError)
			})
		}
	})
	return rejoin
}
