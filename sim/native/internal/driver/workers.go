//go:build linux

package driver

import (
	"runtime"
	"sync"

	"github.com/streamsim/streamsim/api"
)

// A worker is an operating-system thread for the host functions of one stream. If unordered
// ones shared a thread, they would seem to race on the heap that its thread_local variables own.
type worker struct {
	number int
	busy   sync.Mutex
	jobs   chan func()
	done   chan struct{}
}

// workers hands out its threads in turn. They never end, since no stream would be there to run their destructors in.
type workers struct {
	all      [64]worker
	next     int
	byStream map[*api.Stream]*worker
}

func (ws *workers) take() *worker {
	ws.next++
	number := ws.next % len(ws.all)
	ws.all[number].number = number
	return &ws.all[number]
}

// workerFor returns the worker of a host function that is being queued, or nil if its accesses are not seen.
func (c call) workerFor(s stream, captured bool) *worker {
	if !c.config.Instrumented {
		return nil
	}
	if captured {
		return c.workers.take() // The graph may be launched in any stream.
	}
	if c.workers.byStream[s.Stream] == nil {
		c.workers.byStream[s.Stream] = c.workers.take()
	}
	return c.workers.byStream[s.Stream]
}

// run waits for job. A worker that is busy may be waiting for this very job, which then stays on the caller's thread.
func (w *worker) run(job func()) {
	if w == nil || !w.busy.TryLock() {
		job()
		return
	}
	defer w.busy.Unlock()
	if w.jobs == nil {
		w.jobs, w.done = make(chan func()), make(chan struct{})
		go w.serve()
	}
	w.jobs <- job
	<-w.done
}

func (w *worker) serve() {
	runtime.LockOSThread()
	for job := range w.jobs {
		job()
		w.done <- struct{}{}
	}
}
