//go:build linux

package driver

import "github.com/streamsim/streamsim/api"

// A launch is a kernel with its arguments. A graph may run it many times.
type launch struct {
	name    string
	site    *api.Site
	kernel  Kernel
	closure []byte
}

// Launch enqueues a kernel, whose name is the caller's. It keeps the closure, which holds the arguments.
func (from Caller) Launch(handle Handle, kernel Kernel, closure []byte) error {
	return from.serve(onStream(handle, func(c call, s stream) error {
		if device := c.currentDevice(); s.Device() != device {
			return c.reject(api.ErrInvalidHandle, "the stream is on device %d, but device %d is current", s.Device().Index(), device.Index())
		}
		session := c.Session
		session.hasKernels = true
		l := &launch{from.Name, c.modules.site(from.PC), kernel, closure}
		err := s.Launch(l.name, func(k *api.Kernel) { session.runKernel(k, l) })
		if err == nil {
			c.tag(s, nodeTag{NodeParameters: NodeParameters{Kernel: kernel, Closure: closure}})
		}
		return err
	}))
}

func (s *Session) runKernel(k *api.Kernel, l *launch) {
	(&runningKernel{Session: s, launch: l, turn: KernelTurn{Kernel: l.kernel, Arguments: l.closure}}).takeTurn(k)
}

// A runningKernel is one run of a launch. It takes several turns if it spins, or publishes through one flag again.
type runningKernel struct {
	*Session
	*launch
	turn          KernelTurn
	futileTurns   int
	observed      api.Mark // under the strict rules, what its next fence will follow
	published     api.Mark // by its latest flag
	earlierBlocks api.Mark // what had been published when the block that set that began to set flags
	waits         []watchedFlag
	isPaused      bool
}

func (r *runningKernel) takeTurn(k *api.Kernel) {
	s := r.Session
	r.turn.NewFlags, s.newFlags = s.newFlags, nil
	if s.waiting[k.Device()] > 0 {
		s.assume("a device runs one kernel while another spins on it, which CUDA does not promise")
	}
	s.kernel.Store(r.launch)
	s.swapIn(k.Device())
	result := s.config.Process.RunKernel(r.turn)
	s.kernel.Store(nil)
	s.swapOut(k.Device(), result.Ranges)

	r.waits, r.isPaused = nil, false
	checked := uintptr(0)
	for _, signal := range result.Signals {
		s.checkKernel(k, result.Ranges[checked:signal.After])
		checked = signal.After
		r.follow(k, signal)
	}
	if !r.isPaused {
		s.checkKernel(k, result.Ranges[checked:])
	}
	s.wakeHostThreads(k, result.Ranges)
	if result.Fault != 0 {
		k.At(r.site)
		if result.PC != 0 {
			k.At(s.modules.site(result.PC))
		}
		k.Fail(problem{api.Code(result.Fault), result.Reason})
	}
	if result.Suspended != 0 {
		r.giveWay(k, result)
	}
}

// checkKernel checks what a kernel has done. Its first illegal access is a fault.
func (s *Session) checkKernel(k *api.Kernel, ranges []Range) {
	for _, r := range ranges {
		k.At(s.siteOf(r))
		for p := range s.memory.pieces(r.Span) {
			illegal := s.kernelAccess(k, p, r.Kind)
			if illegal != "" && p.certain(r) {
				k.Fail(problem{api.ErrIllegalAddress, illegal})
			}
		}
	}
}

// kernelAccess returns what makes the access illegal, if anything does.
func (s *Session) kernelAccess(k *api.Kernel, p piece, kind RangeKind) string {
	heap := s.config.Process.KernelHeap()
	switch {
	case p.overrun():
		return p.describeOverrun(kind)
	case p.block != nil && p.block.origin != linked:
		touch(k, p.block.slice(p.Span), kind)
	case s.modules.at(p.Begin) != nil && (s.oldToken || s.modules.isOfKernels(p.Begin)):
		s.touchGlobals(k, p.Span, kind)
	case p.block != nil && s.modules.at(p.Begin) == nil:
		touch(k, p.block.slice(p.Span), kind)
	case heap.Begin <= p.Begin && p.End <= heap.End:
		touch(k, s.memory.own[k.Device()].slice(p.Span), kind)
	case p.Begin < lowestAddress:
		return "it follows a null pointer"
	case s.options.SystemMemory:
		s.touchSystemMemory(k, p.Span, kind)
	case s.modules.at(p.Begin) != nil:
		return s.describeHostGlobal(p.Begin)
	default:
		return "it touches memory that is not device, pinned or managed memory; on a system where kernels may, use the option system-memory"
	}
	return ""
}
