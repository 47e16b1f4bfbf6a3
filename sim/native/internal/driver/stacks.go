//go:build linux

package driver

import (
	"slices"
	"sync"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
)

// StackShift is where a PC from the process has the number of its call stack, among those
// that reach its instruction. It equals SS_STACK_SHIFT. With the number 0, the callers are unknown.
const StackShift = 48

func instructionOf(pc uintptr) uintptr { return uintptr(uint64(pc) & (1<<StackShift - 1)) }

// stacks holds the callers that each PC stands for. It has its own lock, since a thread adds to it between calls.
type stacks struct {
	lock    sync.Mutex
	callers map[uintptr][]uintptr
}

// AddStacks takes, for each new stack, its PC, how many callers it has, and their return addresses, innermost first.
func (s *Session) AddStacks(words []uintptr) {
	known := s.modules.stacks
	known.lock.Lock()
	defer known.lock.Unlock()
	for len(words) >= 2 && words[1] <= uintptr(len(words)-2) {
		end := 2 + words[1]
		known.callers[words[0]], words = slices.Clone(words[2:end]), words[end:]
	}
}

func (s *stacks) take(pc uintptr) []uintptr {
	s.lock.Lock()
	defer s.lock.Unlock()
	callers := s.callers[pc]
	delete(s.callers, pc)
	return callers
}

// site returns the call stack that a PC stands for. No file is read until a report needs it.
func (m *modules) site(pc uintptr) *api.Site {
	site := m.sites[pc]
	if site != nil {
		return site
	}
	callers := m.stacks.take(pc)
	m.findCode(instructionOf(pc))
	for _, address := range callers {
		m.findCode(address)
	}
	loaded := m.loaded
	site = api.LazyStack(func() []trace.Frame { return framesOf(loaded, append([]uintptr{instructionOf(pc)}, callers...)) })
	m.sites[pc] = site
	return site
}

// findCode looks, once for each address, for a module that has been loaded lately. What follows
// code that keeps no frame pointer may be no address at all.
func (m *modules) findCode(address uintptr) {
	if !m.sought[address] {
		m.sought[address] = true
		m.atOrLoaded(address)
	}
}

// framesOf returns the frames of some return addresses, as far as each is sure to be the caller of the one before.
func framesOf(loaded []*module, addresses []uintptr) (frames []trace.Frame) {
	for i, address := range addresses {
		at := slices.IndexFunc(loaded, func(m *module) bool { return m.Begin <= address && address < m.End })
		if at < 0 || i > 0 && loaded[at].isRuntime() {
			break
		}
		found, linked := loaded[at].file.Frames(uint64(address - 1 - loaded[at].Bias))
		frames = append(frames, found...)
		// In a Go program the stack comes from the unwinder and from Go, and so is sure.
		if !linked && !loaded[0].file.IsGo() {
			break
		}
	}
	return frames
}
