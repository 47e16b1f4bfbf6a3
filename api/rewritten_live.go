package api

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/petermattis/goid"

	"github.com/streamsim/streamsim/actors"
)

// In a live run, rewritten code keeps its real goroutines, channels and locks, and
// only says what they order. Every open run is told, since any goroutine may call any.
var live struct {
	sync.Mutex
	runs atomic.Pointer[[]*run]
	// started holds the goroutines that rewritten code has started, and whose synchronisation is therefore seen.
	started sync.Map
}

func editLiveRuns(edit func([]*run) []*run) {
	live.Lock()
	defer live.Unlock()
	var runs []*run
	if AnyLiveRun() {
		runs = slices.Clone(*live.runs.Load())
	}
	runs = edit(runs)
	if len(runs) == 0 {
		live.runs.Store(nil)
	} else {
		live.runs.Store(&runs)
	}
}

// AnyLiveRun reports whether a live run of a rewritten program is open. It is for rewritten code.
func AnyLiveRun() bool { return live.runs.Load() != nil }

// eachLiveRun calls f for each open run, under its lock, with the caller's host.
// The caller may hold that lock already, as a kernel does, and f is then not called.
func eachLiveRun(f func(r *run, h *Host)) {
	runs := live.runs.Load()
	if runs == nil || callerBinding() != nil {
		return
	}
	for _, r := range *runs {
		if r.w.LiveRun.LockUnlessInside() {
			if !r.ended {
				f(r, r.hostOfCaller())
			}
			r.w.LiveRun.Unlock()
		}
	}
}

// past returns all that a thread is ordered after. A goroutine gets a thread only when it first makes a call.
func (h *Host) past() actors.Mark {
	if h.thread == nil {
		return h.more().past
	}
	return h.thread.Now
}

func (h *Host) learn(m actors.Mark) {
	if h.thread == nil {
		h.more().past = m.Join(h.more().past)
		return
	}
	merged := h.thread.Now.Join(m)
	if merged.Clock != h.thread.Now.Clock {
		h.run.w.LiveRun.Become(h.thread)
		h.run.w.After(&m)
	}
}

// Release orders the caller's past before whoever acquires the key later, in every live run. It is for rewritten code.
func Release(key uintptr) {
	eachLiveRun(func(r *run, h *Host) {
		if r.rare.released == nil {
			r.rare.released = map[uintptr]actors.Mark{}
		}
		r.rare.released[key] = h.past().Join(r.rare.released[key])
	})
}

// Acquire orders the caller after every [Release] of the key so far. It is for rewritten code.
func Acquire(key uintptr) {
	eachLiveRun(func(r *run, h *Host) { h.learn(r.rare.released[key]) })
}

// RunCallbacks runs the devices of each live run that has had a callback, since the
// caller is about to wait by real means, and may be waiting for that. It is for rewritten code.
func RunCallbacks() {
	eachLiveRun(func(r *run, h *Host) {
		if r.hasCallbacks && (h.thread == nil || !h.thread.InCallback()) {
			for !r.ended && r.w.LiveRun.Advance() {
			}
		}
	})
}

// AsGoroutine returns f as the body of a new real goroutine, which live runs tell
// apart from others and order after the caller's past. It is for rewritten code.
func AsGoroutine(name string, f func()) func() {
	var pasts map[*run]actors.Mark
	eachLiveRun(func(r *run, h *Host) {
		if pasts == nil {
			pasts = map[*run]actors.Mark{}
		}
		pasts[r] = h.past()
	})
	return func() {
		id := goid.Get()
		live.started.Store(id, name)
		defer forgetGoroutine(id)
		eachLiveRun(func(r *run, h *Host) { h.learn(pasts[r]) })
		f()
	}
}

func forgetGoroutine(id int64) {
	live.started.Delete(id)
	eachLiveRun(func(r *run, _ *Host) { delete(r.rare.goroutines, id) })
}
