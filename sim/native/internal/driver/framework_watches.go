//go:build linux

package driver

import (
	"slices"

	"github.com/streamsim/streamsim/api"
)

// A watch is a copy's use of pinned memory. The framework reports the host's
// touches of those bytes for as long as some thread is not ordered after it.
type watch struct {
	number uint64
	loan   *loan
	hasRun bool
	done   api.Mark
}

func (f *framework) dropWatchesOf(l *loan) {
	f.watches = slices.DeleteFunc(f.watches, func(w *watch) bool { return w.loan == l })
}

// finishedWatches follows each call that may have ordered a thread, so it learns how far each has come.
func (r request) finishedWatches() error {
	return r.serve(func(c call) error {
		f := c.framework
		own := slices.IndexFunc(f.threads, func(t *frameworkThread) bool { return t.Thread == c.Thread })
		if own >= 0 {
			f.threads[own].follows = c.host.Mark()
		} else if c.isMain() {
			f.mainFollows = c.host.Mark()
		}
		finished := r.results[1:1]
		f.watches = slices.DeleteFunc(f.watches, func(w *watch) bool {
			if len(finished) == cap(finished) || !f.allFollow(w) {
				return false
			}
			finished = append(finished, w.number)
			return true
		})
		r.results[0] = uint64(len(finished))
		return nil
	})
}

func (f *framework) allFollow(w *watch) bool {
	return w.hasRun && f.mainFollows.Follows(w.done) &&
		!slices.ContainsFunc(f.threads, func(t *frameworkThread) bool { return !t.follows.Follows(w.done) })
}

// doubtWatch is for a copy that starts a watch. Another thread may have touched its bytes just before, unseen.
func (c call) doubtWatch() {
	if len(c.framework.threads) > 0 {
		c.Doubt("pinned memory is copied at " + c.modules.place(c.from.PC) + " while another thread, which may have touched it, is alive")
	}
}
