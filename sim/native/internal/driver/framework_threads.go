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
	t.host = t.session.live.NewThread(r.Name)
	return r.serve(func(c call) error {
		f := c.frameworkState()
		f.threads = append(f.threads, &frameworkThread{Thread: t})
		return nil
	})
}

func (r request) endThread() error {
	return r.serve(func(c call) error {
		f := c.frameworkState()
		f.threads = slices.DeleteFunc(f.threads, func(t *frameworkThread) bool { return t.Thread == c.Thread })
		return nil
	})
}

// chooseThread lets the schedule say which of the framework's threads goes on, so that a token has that too.
func (r request) chooseThread() error {
	return r.serve(func(c call) error {
		r.results[0] = uint64(c.host.Choose("the next thread", max(r.number(0), 1)))
		return nil
	})
}
