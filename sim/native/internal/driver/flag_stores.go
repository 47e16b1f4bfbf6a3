//go:build linux

package driver

import "github.com/streamsim/streamsim/api"

// flagStores is what is known of kernels' stores to a flag, beyond what they publish.
type flagStores struct {
	volatile    *api.Mark // the latest that was only volatile
	republished *api.Mark // the latest that hid the value before it, since its kernel could not pause
	pc          uintptr   // of that one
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
	if flag.isAwaited {
		s.doubtValuesOf(flag)
	}
}

func (s *Session) noteAwaited(key uintptr) {
	flag := s.hostObject(key)
	flag.isAwaited = true
	if flag.republished != nil {
		s.doubtValuesOf(flag)
	}
}

// doubtRepublished comes before a load of a flag, which might have seen a value that no execution shows it.
func (s *Session) doubtRepublished(key uintptr, now func() api.Mark) {
	if flag, ok := s.hostObjects.Get(key); ok && flag.republished != nil && !now().Follows(*flag.republished) {
		s.doubtValuesOf(flag)
	}
}

func (s *Session) doubtValuesOf(flag *hostObject) {
	s.Doubt("a kernel sets the flag at " + s.modules.place(flag.pc) + " too often for its readers to be shown each value")
}
