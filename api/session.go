package api

import (
	"slices"

	"github.com/petermattis/goid"

	"github.com/streamsim/streamsim/actors"
)

// A Session is one execution as package sim sees it. Programs have no use for it.
type Session run

// NewSession binds the api to a world that has just started an execution.
func NewSession(w *actors.World) *Session {
	r := &run{w: w, strays: w.Strays, autoLock: w.Live && !w.ExplicitThreads, injecting: w.FaultBound > 0 || len(w.Injections) > 0}
	r.slowLeave = r.autoLock || w.LateReturns && !w.Live
	r.hasSource, r.fencesPending = w.Source != nil, w.PendingFences && w.Source != nil
	r.observed = w.Journal.Observed()
	r.main, r.first = Host{run: r, thread: w.Current(), goroutine: goid.Get()}, Device{run: r}
	r.current, r.guarded = &r.main, r.autoLock
	switch {
	case !Rewritten():
	case r.autoLock:
		r.more().goroutines = map[int64]*Host{r.main.goroutine: &r.main}
		editLiveRuns(func(runs []*run) []*run { return append(runs, r) })
	case !w.Live:
		r.startRuntime()
	}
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
	(*run)(s).checkShortcuts()
	(*run)(s).callAtEnd(false)
	if s.runtime != nil && !s.ended {
		s.runtime.end()
	}
	if s.autoLock {
		editLiveRuns(func(runs []*run) []*run { return slices.DeleteFunc(runs, func(r *run) bool { return r == (*run)(s) }) })
	}
	s.ended = true
	if !s.autoLock {
		s.guarded = true
	}
	return s.outcome
}
