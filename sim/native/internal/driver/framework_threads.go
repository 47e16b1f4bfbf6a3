//go:build linux

package driver

import (
	"slices"

	"github.com/streamsim/streamsim/api"
)

// A frameworkThread is a thread that the framework has announced. Any other counts as the main one.
type frameworkThread struct {
	*Thread
	follows api.Mark // what it followed when it last asked about watches
}

func (r request) beginThread() error {
	t := r.Thread
	if t.session.closed.Load() {
		return errUnloading
	}
	if t.session.IsScheduled() {
		t.Label(r.Name, "")
		t.session.assume("Python's threads have no race on a plain variable")
	} else {
		t.host = t.session.live.NewThread(r.Name)
	}
	return r.serve(func(c call) error {
		f := c.framework
		f.threads = append(f.threads, &frameworkThread{Thread: t})
		return nil
	})
}

func (r request) endThread() error {
	return r.serve(func(c call) error {
		f := c.framework
		f.threads = slices.DeleteFunc(f.threads, func(t *frameworkThread) bool { return t.Thread == c.Thread })
		return nil
	})
}

// chooseThread lets the schedule say which of a live run's threads goes on, so that a token has that too.
func (r request) chooseThread() error {
	return r.serve(func(c call) error {
		r.results[0] = uint64(c.host.Choose("the next thread", max(r.number(0), 1)))
		return nil
	})
}

// isMain reports whether the thread counts as the process's main one.
func (t *Thread) isMain() bool {
	if t.session.IsScheduled() {
		return t.handle == nil
	}
	return t.host == t.session.live.Host()
}

// ifScheduled returns a call that a live run refuses.
func ifScheduled(serve func(request)) func(request) error {
	return func(r request) error {
		if !r.Thread.session.IsScheduled() {
			return r.Reject(int(api.ErrInvalidValue), "the call is only for a scheduled process")
		}
		serve(r)
		return nil
	}
}

func (r request) use() {
	if r.flag(1) {
		r.Change(r.key())
	} else {
		r.Look(r.key())
	}
}

func (r request) readClock() {
	r.Thread.session.NoteClockRead()
	r.answer(r.Thread.session.Quirks().LeapingClock)
}

// holdStream brackets an operator. That computes its values before it is
// queued, and threads which share a stream must do both in the same order.
func (r request) holdStream() {
	t, s := r.step(false)
	hold := s.framework.holds[r.handle(0)]
	s.framework.holds[r.handle(0)] = part(t, &hold, api.NewMutex, api.Unordered())
	if r.flag(1) {
		hold.Lock()
	} else {
		_ = hold.Unlock() // If it is not held, that is a finding.
	}
}
