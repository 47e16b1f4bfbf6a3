package scheduler

import "math"

// Lazy returns the strategy that runs devices only when every host thread is
// blocked, which makes a stale read show its stale value. Like a driver with a
// full launch queue, it also runs them once more than 1,024 items are waiting,
// until half of those are done.
func Lazy() Strategy { return lazy{} }

// lazyBacklog is frozen, since tokens depend on it.
const lazyBacklog = 1024

type lazy struct{ ordinary }

func (lazy) Pick(enabled *Enabled) int {
	if enabled.Backlog <= lazyBacklog/2 {
		return 0
	}
	last := enabled.last
	draining := last != nil && last.Kind != Host
	switch {
	case draining && last.slot != 0:
		return enabled.index(last)
	case draining || enabled.Backlog > lazyBacklog:
		return eager{}.Pick(enabled)
	}
	return 0
}

// TakeAgain makes the strategy's next pick, and reports true, if that is sure to be a host thread
// that moved last. The strategy need not be asked then, which is most of the time under [Lazy] and [DPOR].
func (e *Enabled) TakeAgain(host *Entry) bool {
	switch {
	case e.last != host || host.slot == 0:
		return false
	case e.lazy:
		return host.slot == 1 && e.Backlog <= lazyBacklog
	}
	return e.search != nil && e.search.pickAgain(host.ID)
}

// TakeForeseen is [Enabled.Take] for the pick that the strategy is sure to make.
// It returns nil if the strategy must be asked.
func (e *Enabled) TakeForeseen() *Entry {
	if !e.lazy || e.Backlog > lazyBacklog/2 {
		return nil
	}
	return e.Take(0)
}

// Promised returns how many steps in a row the strategy is sure to give the
// stream that it has just picked, if no other agent is enabled meanwhile and
// each step finishes at most one item.
func (e *Enabled) Promised() int {
	switch {
	case !e.lazy:
		return 1
	case e.last.slot == 1 && len(e.heaps[Host]) == 0:
		return math.MaxInt
	}
	return max(1, e.Backlog-lazyBacklog/2)
}
