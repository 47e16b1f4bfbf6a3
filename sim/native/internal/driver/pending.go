//go:build linux

package driver

import (
	"slices"

	"github.com/streamsim/streamsim/api"
)

// pendingTasks says whether a host function that a thread knows of may still use the host's own memory.
// It goes by what is ordered and not by what has run, so the answer is the same under every schedule.
type pendingTasks struct {
	tasks   []*pendingTask
	tooMany bool
}

type pendingTask struct {
	queued api.Act
	ended  *api.Act
}

const maxPendingTasks = 1024

// add returns the record of the host function that the thread has just queued.
func (p *pendingTasks) add(h *api.Host) *pendingTask {
	task := &pendingTask{queued: h.Act("")}
	p.tooMany = p.tooMany || len(p.tasks) == maxPendingTasks
	if !p.tooMany {
		p.tasks = append(p.tasks, task)
	}
	return task
}

// mayRunAfter reports whether one was queued before the thread's present, and need not have ended by then.
func (p *pendingTasks) mayRunAfter(h *api.Host) bool {
	now := h.Act("")
	return p.tooMany || slices.ContainsFunc(p.tasks, func(task *pendingTask) bool {
		return now.Follows(task.queued) && (task.ended == nil || !now.Follows(*task.ended))
	})
}

// FinishWorkFor is [Session.FinishQueuedWork] for a scheduled thread. OwnMemory says that it is for
// the end of some of the host's own memory. The thread then waits only if some work could use that.
func (t *Thread) FinishWorkFor(ownMemory bool) {
	s := t.session
	anyWorkMay := s.hasGraphs || s.options.Strict || s.options.SystemMemory || s.config.OpenReg || s.hasRegistered
	if !ownMemory || anyWorkMay || s.scheduling.pending.mayRunAfter(t.host) {
		s.FinishQueuedWork()
	}
}
