package api

import (
	"runtime"

	"github.com/petermattis/goid"

	"github.com/streamsim/streamsim/actors"
)

// run is the state of one execution. Every handle points to its own, which is
// how one from another execution is told apart.
type run struct {
	w       *actors.World
	strays  actors.Strays // nil in a live run
	current *Host
	main    Host

	guarded   bool // it has ended, or each call takes the lock
	ended     bool
	autoLock  bool
	slowLeave bool // there is more to do as a call returns
	injecting bool
	observed  bool // a search or a report wants to know what steps touch
	openReg   bool // see [FrontEnd.UseOpenRegRules]
	threaded  bool // a second host thread has been started

	// These copy the world's settings, which a handle that has outlived its run must not read.
	hasSource, fencesPending bool

	hasCallbacks bool

	streams slab[Stream]
	events  slab[Event]

	first   Device
	devices []*Device // by index, from 1; nil until used
	outcome map[string]int64
	runtime *Runtime // nil unless the program is rewritten, and in a live run
	rare    *rareRun
}

// rareRun is what most executions do without.
type rareRun struct {
	published    map[flagKey]*publications
	goroutines   map[int64]*Host         // in a live run, those that we started
	released     map[uintptr]actors.Mark // in a live run, by the key of [Release]
	globals      values
	peers        map[grant]bool
	captures     []*capture // in progress
	everCaptured bool
	injected     int
	dependent    []*actors.Point       // see noteDependentWork
	gates        map[int]*actors.Point // by device, or callbackGate
	drivers      map[int]*Host         // by device, the thread that last made a collective call for it
	held         map[uint64]*resource
	acquired     int
	mapped       map[*memory]bool // large blocks, which a view alone would not keep alive
	adopted      adoptions
	unowned      uint64 // how many objects have been made with [Unowned]
	atEnd        func(finished bool)
	visitors     int      // threads that are in a visit to a mutex
	caches       []*Cache // that are followed
}

func (r *run) more() *rareRun {
	if r.rare == nil {
		r.rare = new(rareRun)
	}
	return r.rare
}

// enter starts a call and returns the thread that makes it. The caller defers leave.
func (r *run) enter(call string) *Host {
	if r == nil || r.guarded || r.current.goroutine != goid.Get() {
		return r.enterGuarded(call)
	}
	return r.current
}

func (r *run) enterGuarded(call string) *Host {
	if r == nil {
		panic(misused(call, ErrInvalidHandle, "the handle is nil, or was not made by the simulator"))
	}
	if r.strays != nil && !actors.OnSimulatedThread() {
		r.refuseStray(call)
	}
	if !r.guarded {
		return r.current // a kernel's call, that of a thread which is unwinding, or one inside Host.Do
	}
	if r.autoLock {
		r.w.LiveRun.Lock(nil)
		if !r.ended {
			r.current = r.callingHost()
			r.w.LiveRun.Become(r.current.thread)
			return r.current
		}
		r.w.LiveRun.Unlock()
	}
	panic(outsideRun(call))
}

// refuseStray ends a goroutine that the simulator did not start. A panic there would end the process.
func (r *run) refuseStray(call string) {
	err := misused(call, ErrNotPermitted, "the call comes from a goroutine that the simulator did not start, "+
		"and so cannot schedule: start it with h.Go, or run the test with `streamsim go test`")
	if r.strays.Refuse(err, r.ended) {
		runtime.Goexit()
	}
	panic(misused(call, ErrInvalidHandle, "the handle is used outside its run, which has ended; "+
		"a goroutine of the program must be started with h.Go, or the test run with `streamsim go test`"))
}

func (h *Host) leave() {
	if h.run.slowLeave {
		h.leaveSlowly()
	}
}

func (h *Host) leaveSlowly() {
	r := h.run
	if r.autoLock {
		r.w.LiveRun.Unlock()
	} else if !r.ended {
		r.w.Return()
		r.current = h
	}
}

// body adapts f to be the body of a new thread or callback.
func (r *run) body(device int, f func(*Host)) func(*actors.Thread) {
	return func(t *actors.Thread) {
		h := &Host{run: r, thread: t, device: device, goroutine: goid.Get()}
		switch {
		case r.autoLock:
			r.withHosts(func(hosts map[int64]*Host) { hosts[h.goroutine] = h })
			defer r.withHosts(func(hosts map[int64]*Host) { delete(hosts, h.goroutine) })
		case !r.w.Live:
			r.current = h
		}
		if r.runtime != nil {
			defer bind(r)()
		}
		f(h)
	}
}

// misused is the panic of a call that cannot return an error.
func misused(call string, code Code, format string, args ...any) actors.Misuse {
	err, site := becausef(code, format, args...), actors.CallerSite().Position()
	if site.Line == 0 {
		return misusePanic(actors.Errorf("%s: %w", call, err))
	}
	return misusePanic(actors.Errorf("%s at %v: %w", call, site, err))
}

func outsideRun(call string) actors.Misuse {
	return misused(call, ErrInvalidHandle, "the handle is used outside its run, which has ended")
}
