//go:build linux

package driver

import "github.com/streamsim/streamsim/api"

// flagStores is what is known of kernels' stores to a flag, beyond what they publish.
type flagStores struct {
	volatile    *api.Mark // the latest that was only volatile
	republished *api.Mark // the latest that hid the value before it, since its kernel could not pause
	borrowed    *api.Mark // what the latest publishes only because all the blocks of a kernel share one clock
	pc          uintptr   // of one of those two
	isAwaited   bool      // by a stream
}

// checkVolatileStore makes two such stores race if nothing orders them. To a load, each counts as atomic.
func (s *Session) checkVolatileStore(k *api.Kernel, key uintptr, store Signal) {
	flag := s.hostObject(key)
	if flag.volatile != nil && !k.Fence().Follows(*flag.volatile) {
		s.checkKernel(k, []Range{{Span: store.Span, PC: store.PC, Kind: Write}})
	}
	flag.volatile = new(k.Fence())
}

func (s *Session) noteRepublished(key uintptr, at api.Mark, pc uintptr) {
	flag := s.hostObject(key)
	flag.republished, flag.pc = &at, pc
	s.doubtAwaited(key)
}

// noteBorrowed takes nil for a store that publishes no more than it should.
func (s *Session) noteBorrowed(key uintptr, borrowed *api.Mark, pc uintptr) {
	if _, known := s.hostObjects.Get(key); known || borrowed != nil {
		flag := s.hostObject(key)
		flag.borrowed, flag.pc = borrowed, pc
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
	case flag.republished != nil && !known().Follows(*flag.republished):
		s.Doubt("a kernel sets the flag at " + s.modules.place(flag.pc) + " too often for its readers to be shown each value")
	case flag.borrowed != nil && !known().Follows(*flag.borrowed):
		s.Doubt("a block's flag, set at " + s.modules.place(flag.pc) + ", is read without those of the earlier blocks, whose data is then not checked")
	}
}
