//go:build linux

package driver

import (
	"sync/atomic"
	"time"

	"github.com/petermattis/goid"

	"github.com/streamsim/streamsim/api"
)

// A TaskStarter is a [Process] that has threads of its own for tasks, which spares each task a goroutine.
type TaskStarter interface {
	// StartTask is [Process.RunTask], unless the task seems to be blocked. It then returns a function that waits for its end.
	StartTask(task Task, as *Thread) (awaitEnd func())
}

// A dropIn runs the tasks of runtime/drop_in.cpp.
type dropIn struct {
	session *Session
	starter TaskStarter
	runner  atomic.Int64 // the goroutine of the latest catchUp
	// ballast is never touched. Without it the heap is so small that the collector runs every few hundred tasks.
	ballast []byte
}

// newDropIn returns nil for any other kind of program, and for a token of version 1, which has steps for each task.
func newDropIn(s *Session) *dropIn {
	starter, starts := s.config.Process.(TaskStarter)
	if !starts || !s.config.OpenReg || s.config.Instrumented || s.oldToken {
		return nil
	}
	return &dropIn{session: s, starter: starter, ballast: make([]byte, 16<<20)}
}

var promptTask = []api.Option{api.Prompt(), api.Duration(openRegTaskTime)}

func (d *dropIn) enqueue(from Caller, task Task) error {
	if d.session.tasks.queued.Add(1)%taskBatch == 0 {
		d.session.RunDevices()
	}
	return from.serve(onStream(task.Stream, func(c call, s stream) error {
		state := s.taskState
		return s.Callback(c.modules.place(from.PC), func(h *api.Host) {
			d.run(task, &Thread{session: d.session, host: h, state: state, isTask: true})
		}, promptTask...)
	}))
}

func (d *dropIn) run(task Task, as *Thread) {
	counts := &d.session.tasks
	counts.begun.Add(1)
	counts.running.Add(1)
	if d.runner.Load() == goid.Get() {
		d.session.config.Process.RunTask(task, as, 0)
	} else if awaitEnd := d.starter.StartTask(task, as); awaitEnd != nil {
		as.host.Postpone(func() {
			awaitEnd()
			counts.running.Add(-1)
		})
		return
	}
	counts.running.Add(-1)
}

// manyTasks is how many it takes to repay the start of a goroutine.
const manyTasks = 16

// catchUp is [Session.RunDevices] for many tasks. It has a goroutine run the devices and call the
// tasks itself, with no switch of threads between them. If one blocks, another goroutine takes over.
func (d *dropIn) catchUp() {
	s := d.session
	s.driving.Add(1)
	defer s.driving.Add(-1)
	for !d.awaitRunner(d.startRunner()) {
		d.runner.Store(0)
	}
}

func (d *dropIn) startRunner() (done chan struct{}) {
	done = make(chan struct{})
	go func() {
		defer close(done)
		self := goid.Get()
		d.runner.Store(self)
		for moved := true; moved && d.runner.Load() == self && !d.session.closed.Load(); {
			moved = d.session.live.Advance()
		}
	}()
	return done
}

// awaitRunner returns false if the runner is stuck in one task.
func (d *dropIn) awaitRunner(done chan struct{}) bool {
	counts := &d.session.tasks
	for {
		begun := counts.begun.Load()
		select {
		case <-done:
			return true
		case <-time.After(taskPatience):
			if counts.begun.Load() == begun && counts.running.Load() > 0 {
				return false
			}
		}
	}
}
