// Package api is what a program under test calls: hosts, devices, streams,
// events, buffers, graphs and collectives. Package sim runs such programs.
// Rule ids such as A14 are those of docs/rules.md.
//
// A call that the runtime would reject has no effect, returns an error that
// works with [errors.Is], and is a finding unless it is made inside [Host.Try].
// So a program need not check errors that it does not handle. A call with no
// way to return one, such as a method of a nil handle, ends its thread with a
// finding.
//
// The simulator sees only what goes through this package. An ordinary Go
// variable that two closures share is neither checked nor searched: use a
// [Buffer], a [Var] or a [Mutex].
package api

import (
	"cmp"

	"github.com/streamsim/streamsim/actors"
)

// run is the state of one execution. Every handle points to its own, which is
// how one from another execution is told apart.
type run struct {
	w       *actors.World
	current *Host
	main    Host

	guarded   bool // it has ended, or each call takes the lock
	ended     bool
	autoLock  bool
	injecting bool
	threaded  bool // a second host thread has been started

	first   Device
	devices []*Device // by index, from 1; nil until used
	outcome map[string]int64
	rare    *rareRun
}

// rareRun is what most executions do without.
type rareRun struct {
	goroutines   map[string]*Host // in a live run, those that we started
	globals      values
	peers        map[grant]bool
	captures     []*capture // in progress
	everCaptured bool
	injected     int
	dependent    []*actors.Point       // see noteDependentWork
	gates        map[int]*actors.Point // by device, or callbackGate
	held         map[uint64]*resource
	acquired     int
	mapped       map[*memory]bool // large blocks, which a view alone would not keep alive
	adopted      adoptions
}

func (r *run) more() *rareRun {
	if r.rare == nil {
		r.rare = new(rareRun)
	}
	return r.rare
}

// A Session is one execution as package sim sees it. Programs have no use for it.
type Session run

// NewSession binds the api to a world that has just started an execution.
func NewSession(w *actors.World) *Session {
	r := &run{w: w, autoLock: w.Live && !w.ExplicitThreads, injecting: w.FaultBound > 0 || len(w.Injections) > 0}
	r.main, r.first = Host{run: r, thread: w.Current()}, Device{run: r}
	r.current, r.guarded = &r.main, r.autoLock
	return (*Session)(r)
}

// Host returns the main thread.
func (s *Session) Host() *Host { return &s.main }

// NewThread returns another thread of a live run, whose lock the caller holds.
func (s *Session) NewThread(name string) *Host {
	s.threaded = true
	return &Host{run: (*run)(s), thread: s.w.LiveRun.NewThread(name)}
}

// End withdraws every handle, and returns what [Host.Observe] was given.
func (s *Session) End() map[string]int64 {
	s.ended = true
	if !s.autoLock {
		s.guarded = true
	}
	return s.outcome
}

// enter starts a call and returns the thread that makes it. The caller defers leave.
func (r *run) enter(call string) *Host {
	if r == nil || r.guarded {
		return r.enterGuarded(call)
	}
	return r.current
}

func (r *run) enterGuarded(call string) *Host {
	if r == nil {
		panic(misused(call, ErrInvalidHandle, "the handle is nil, or was not made by the simulator"))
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

func (h *Host) leave() {
	if h.run.autoLock {
		h.run.w.LiveRun.Unlock()
	}
}

// callingHost tells a live run's own threads and callbacks by their goroutines.
// All other goroutines are the main thread.
func (r *run) callingHost() *Host {
	if r.rare != nil && len(r.rare.goroutines) > 0 {
		if h := r.rare.goroutines[actors.GoroutineName()]; h != nil {
			return h
		}
	}
	return &r.main
}

// body adapts f to be the body of a new thread or callback.
func (r *run) body(device int, f func(*Host)) func(*actors.Thread) {
	return func(t *actors.Thread) {
		h := &Host{run: r, thread: t, device: device}
		switch {
		case r.autoLock:
			name := actors.GoroutineName()
			r.withGoroutines(func(hosts map[string]*Host) { hosts[name] = h })
			defer r.withGoroutines(func(hosts map[string]*Host) { delete(hosts, name) })
		case !r.w.Live:
			r.current = h
		}
		f(h)
	}
}

// apart gives a goroutine of a live run a Host of its own, on the main thread,
// until rejoin. So its [Host.Try] or [Host.Group] does not take in others' calls.
func (r *run) apart() (rejoin func()) {
	rejoin = func() {}
	if r == nil || !r.autoLock {
		return rejoin
	}
	name := actors.GoroutineName()
	r.withGoroutines(func(hosts map[string]*Host) {
		if hosts[name] != nil {
			return
		}
		r.main.more()
		own, device := r.main, r.main.device
		own.lastError, hosts[name] = nil, &own
		rejoin = func() {
			r.withGoroutines(func(hosts map[string]*Host) {
				if delete(hosts, name); own.device != device {
					r.main.device = own.device
				}
				r.main.lastError = cmp.Or(own.lastError, r.main.lastError)
			})
		}
	})
	return rejoin
}

func (r *run) withGoroutines(edit func(map[string]*Host)) {
	r.w.LiveRun.Lock(nil)
	defer r.w.LiveRun.Unlock()
	if r.more().goroutines == nil {
		r.rare.goroutines = map[string]*Host{}
	}
	edit(r.rare.goroutines)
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
