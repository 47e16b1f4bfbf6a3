package actors

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/petermattis/goid"

	"github.com/streamsim/streamsim/actors/internal/core"
	"github.com/streamsim/streamsim/actors/internal/stack"
)

// A call that cannot return an error panics, and the program may recover from
// that. So each such panic is noted before it is thrown, and crossed off when the
// simulator catches it. Any that is left when its thread ends was swallowed.

// A thrown is a panic that the simulator has yet to catch.
type thrown struct {
	err      error
	site     *Site
	inKernel bool
}

// inFlight is storage for each goroutine, since a nil handle leads to no world.
// A goroutine of a run sees only its own entry, and empties it before it ends.
var inFlight struct {
	sync.Mutex
	byGoroutine map[int64][]thrown
	goroutines  atomic.Int32 // that have an entry, so that the usual case takes no lock
}

// editInFlight replaces the calling goroutine's entry with what edit returns.
func editInFlight(edit func([]thrown) []thrown) {
	id := goid.Get()
	inFlight.Lock()
	defer inFlight.Unlock()
	if inFlight.byGoroutine == nil {
		inFlight.byGoroutine = map[int64][]thrown{}
	}
	entry := edit(inFlight.byGoroutine[id])
	if len(entry) == 0 {
		delete(inFlight.byGoroutine, id)
	} else {
		inFlight.byGoroutine[id] = entry
	}
	inFlight.goroutines.Store(int32(len(inFlight.byGoroutine)))
}

func editAnyInFlight(edit func([]thrown) []thrown) {
	if inFlight.goroutines.Load() != 0 {
		editInFlight(edit)
	}
}

// WillPanic notes that the caller is about to panic because of err. It does
// nothing in a live run, whose goroutines are the program's to recover.
func WillPanic(err error) {
	if stack.Innermost(threadCaller(), stack.NameOf((*World).Run)) == "" {
		return
	}
	kernel := core.KernelCaller()
	t := thrown{err, CallerSite(), stack.Innermost(threadCaller(), kernel) == kernel}
	editInFlight(func(entry []thrown) []thrown { return append(entry, t) })
}

// Forgive calls f, and crosses off the panics of the calls that the thread makes in it.
func Forgive(f func()) {
	earlier := 0
	editAnyInFlight(func(entry []thrown) []thrown {
		earlier = len(entry)
		return entry
	})
	defer editAnyInFlight(func(entry []thrown) []thrown {
		later := slices.DeleteFunc(entry[earlier:], func(t thrown) bool { return !t.inKernel })
		return entry[:earlier+len(later)]
	})
	f()
}

// caught crosses off a panic that has reached the simulator, if it was noted.
func caught(value any) {
	switch value := value.(type) {
	case Fault:
		if value.Injected {
			return
		}
	case Misuse, InsideWork:
	default:
		return
	}
	editAnyInFlight(func(entry []thrown) []thrown { return entry[:max(len(entry)-1, 0)] })
}

// reportSwallowed reports the panics of this goroutine that the program has recovered from.
func (w *World) reportSwallowed() {
	var swallowed []thrown
	editAnyInFlight(func(entry []thrown) []thrown {
		swallowed = entry
		return nil
	})
	if w.Version == 1 {
		return
	}
	for _, t := range swallowed {
		w.Refuse("", Errorf("the program recovered from the panic of a misuse: %w", t.err), "A40", t.site)
	}
}
