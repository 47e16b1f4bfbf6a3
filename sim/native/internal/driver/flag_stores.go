//go:build linux

package driver

import (
	"slices"

	"github.com/streamsim/streamsim/api"
)

// flagStores is what is known of kernels' stores to a flag, beyond what they publish.
type flagStores struct {
	volatile    *api.Mark // the latest that was only volatile
	republished *store    // the latest that hid the value before it, since its kernel could not pause
	uncovered   *store    // what the latest publishes only because all the blocks of a kernel share one clock
	isAwaited   bool      // by a stream
}

type store struct {
	at api.Mark
	pc uintptr
}

// checkVolatileStore makes two such stores race if nothing orders them. To a load, each counts as atomic.
func (s *Session) checkVolatileStore(k *api.Kernel, key uintptr, signal Signal) {
	flag := s.hostObject(key)
	if flag.volatile != nil && !k.Fence().Follows(*flag.volatile) {
		s.checkKernel(k, []Range{{Span: signal.Span, PC: signal.PC, Kind: Write}})
	}
	flag.volatile = new(k.Fence())
}

func (r *runningKernel) notePublished(key uintptr) {
	if flag, ok := r.hostObjects.Get(key); ok {
		flag.uncovered = nil
	}
	if r.scheduling != nil && slices.Max(append(r.turn.Grid[:], r.turn.Block[:]...)) > 1 {
		r.scheduling.threadsPublish = true
		r.assume("no bug needs the blocks or threads of a kernel that sets a flag to run in another order than forwards or backwards")
	}
}

func (s *Session) noteRepublished(key uintptr, latest store) {
	s.hostObject(key).republished = &latest
	s.doubtAwaited(key)
}

// noteUncovered leaves the doubt to the forward search, since a right reader takes the flags in that order.
func (s *Session) noteUncovered(key uintptr, earlier store) {
	if !s.Quirks().Backwards {
		s.hostObject(key).uncovered = &earlier
		s.doubtAwaited(key)
	}
}

func (s *Session) noteAwaited(key uintptr) {
	s.hostObject(key).isAwaited = true
	s.doubtAwaited(key)
}

func (s *Session) doubtAwaited(key uintptr) {
	if s.hostObject(key).isAwaited {
		s.doubtFlag(key, func() api.Mark { return api.Mark{} })
	}
}

// doubtFlag comes before a load of a flag, by someone who knows so much already. The load may
// have seen a value that no execution shows it, or may learn more here than it would on a GPU.
func (s *Session) doubtFlag(key uintptr, known func() api.Mark) {
	flag, ok := s.hostObjects.Get(key)
	switch {
	case !ok:
	case flag.republished != nil && !known().Follows(flag.republished.at):
		s.Doubt("a kernel sets the flag at " + s.modules.place(flag.republished.pc) + " too often for its readers to be shown each value")
	case flag.uncovered != nil && !known().Follows(flag.uncovered.at):
		s.Doubt("a block's flag, set at " + s.modules.place(flag.uncovered.pc) + ", is read without those of the earlier blocks, whose data is then not checked")
	}
}
