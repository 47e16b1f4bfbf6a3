//go:build linux

package driver

import (
	"sync/atomic"

	"github.com/streamsim/streamsim/api"
)

// taskCounts count host functions.
type taskCounts struct {
	queued, begun atomic.Int64 // ever
	running       atomic.Int64
	left          atomic.Int64 // queued outside graphs, and not ended
	blocked       atomic.Int64 // how many FinishQueuedWork last gave up on
}

func (t *taskCounts) unfinished() int64 { return max(t.left.Load(), t.running.Load()) }

// Host functions are run in batches, before the scheduler's own limit would have each call run one.
const taskBatch = 256

// EnqueueTask enqueues a host function. One that wants the stream's status also runs after a fault.
func (from Caller) EnqueueTask(task Task, wantsStatus bool) error {
	session := from.Thread.session
	if session.dropIn != nil {
		return session.dropIn.enqueue(from, task)
	}
	if session.tasks.queued.Add(1)%taskBatch == 0 && session.live != nil {
		session.RunDevices()
	}
	return from.serve(onStream(task.Stream, func(c call, s stream) error {
		c.hasTasks = true
		captured := c.capturing(s)
		worker := c.workerFor(s, captured)
		site := c.modules.site(from.PC)
		var pending *pendingTask
		body := func(h *api.Host) {
			if session.scheduling != nil {
				h.At(site) // until it makes a call
			}
			session.runTask(&Thread{session: session, host: h, state: s.taskState, isTask: true}, worker, task, wantsStatus)
			if !captured {
				session.tasks.left.Add(-1)
			}
			if pending != nil {
				pending.ended = new(h.Act(""))
			}
		}
		var options []api.Option
		if c.config.OpenReg {
			options = append(options, api.Duration(openRegTaskTime))
		}
		if wantsStatus {
			options = append(options, api.AfterFault())
		}
		// A report gives the line of a callback's access, so the name gives that of its call.
		err := s.Callback(c.modules.place(from.PC), body, options...)
		if err == nil && captured {
			c.tag(s, nodeTag{NodeParameters: NodeParameters{Task: task}})
		}
		if err == nil && !captured {
			session.tasks.left.Add(1)
		}
		if err == nil && c.scheduling != nil {
			pending = c.scheduling.pending.add(c.host)
		}
		return err
	}))
}

func (s *Session) runTask(as *Thread, on *worker, task Task, wantsStatus bool) {
	s.tasks.begun.Add(1)
	s.tasks.running.Add(1)
	status := 0
	if wantsStatus {
		as.host.Do(func() { status = Code(as.host.PeekError()) })
	}
	if s.scheduling != nil {
		task.Worker = on.number
		s.config.Process.RunTask(task, as, status)
	} else {
		on.run(func() { s.config.Process.RunTask(task, as, status) })
	}
	s.tasks.running.Add(-1) // One that never returns stays counted.
}
