package api

import (
	"errors"
	"runtime"
	"slices"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A pollable is a stream or an event.
type pollable interface {
	// bind starts a call, and returns the points that a sync would wait for.
	bind(h *Host, call string, op trace.Op) ([]*actors.Point, error)
}

// poll makes one query of a stream or an event, which is known by a handle.
func (h *Host) poll(call string, handle uint64, target pollable) error {
	h.beforePoll(handle)
	points, err := target.bind(h, call, trace.OpQuery)
	if err != nil {
		return err
	}
	return h.query(handle, points)
}

// pollInLoop is poll for the Query methods. If their caller is a loop that does
// nothing else, its failed queries could change nothing, so the thread waits first.
func (h *Host) pollInLoop(call string, handle uint64, target pollable) bool {
	w := h.run.w
	if w.IsWaitLoop != nil && !h.run.injecting && !w.Polling.Polled(handle) {
		var caller [1]uintptr
		runtime.Callers(3, caller[:])
		// Another thread may change what there is to wait for, so each try binds afresh.
		for done := !w.IsWaitLoop(caller[0]); !done; {
			points, err := target.bind(h, call, trace.OpQuery)
			if err != nil {
				return true
			}
			done = w.Polling.Wait(slices.Clone(points))
			h.run.current = h
		}
	}
	return !errors.Is(h.poll(call, handle, target), ErrNotReady)
}

func (h *Host) beforePoll(handle uint64) {
	h.polls++
	h.run.w.Polling.BeforePoll(handle)
	h.run.current = h
}

func (h *Host) query(handle uint64, points []*actors.Point) error {
	ready := !h.doubts(points) && h.run.w.Polling.Query(handle, points)
	h.run.current = h
	if !ready {
		return ErrNotReady
	}
	return nil
}
