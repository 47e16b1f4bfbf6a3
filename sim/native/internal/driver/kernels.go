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
		l := &launch{from.Name, c.modules.site(from.PC), kernel, closure}
		return s.Launch(l.name, func(k *api.Kernel) { session.runKernel(k, l) })
	}))
}

func (s *Session) runKernel(k *api.Kernel, l *launch) {
	s.kernel.Store(l)
	s.swapIn(k.Device())
	result := s.config.Process.RunKernel(l.kernel, l.closure)
	s.kernel.Store(nil)
	s.swapOut(k.Device(), result.Ranges)
	s.checkKernel(k, result.Ranges)
	if result.Fault != 0 {
		k.At(l.site)
		k.Fail(problem{api.Code(result.Fault), result.Reason})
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
	case s.modules.at(p.Begin) != nil:
		s.touchGlobals(k, p.Span, kind)
	case p.block != nil:
		touch(k, p.block.slice(p.Span), kind)
	case heap.Begin <= p.Begin && p.End <= heap.End:
		touch(k, s.memory.own[k.Device()].slice(p.Span), kind)
	case p.Begin < lowestAddress:
		return "it follows a null pointer"
	case s.options.SystemMemory:
		s.touchSystemMemory(k, p.Span, kind)
	default:
		return "it touches memory that is not device, pinned or managed memory; on a system where kernels may, use the option system-memory"
	}
	return ""
}
