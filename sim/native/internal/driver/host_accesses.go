//go:build linux

package driver

import "github.com/streamsim/streamsim/api"

// hostAccess is what a report calls a load or a store that is rejected.
const hostAccess = "a host access"

// Access checks what a host thread has done since it last synchronised.
func (t *Thread) Access(ranges []Range) {
	t.do(func() {
		t.session.report.call = hostAccess
		for len(ranges) > 0 {
			n := 1
			if ranges[0].Kind == Forget {
				t.session.forget(ranges[0].Span)
			} else {
				for n < len(ranges) && ranges[n].PC == ranges[0].PC && ranges[n].Kind != Forget {
					n++
				}
				t.checkInstruction(ranges[:n])
			}
			ranges = ranges[n:]
		}
	})
}

// pageableCanRace is false while the program is one thread whose every use of pageable memory has
// ended when its call returns (A28, A29). Its heap, which may be large and scattered, then needs no history.
func (s *Session) pageableCanRace() bool {
	return s.hasGraphs || s.options.Strict || s.replaying || s.config.OpenReg || s.config.Process.Activity().Concurrent
}

// forget drops the history of host memory, and of the locks and atomics in it, before it finds a new use.
func (s *Session) forget(span Span) {
	if !s.pageableCanRace() {
		return
	}
	s.memory.pageable.slice(span).Forget()
	s.dropOrderIn(span)
}

// checkInstruction takes one step for the ranges of one instruction, since a step has one source line.
func (t *Thread) checkInstruction(ranges []Range) {
	s := t.session
	t.host.At(s.modules.site(ranges[0].PC))
	var overrun string
	t.host.Access(func(a api.Accessor) {
		for _, r := range ranges {
			if r.Rounded {
				s.siteOf(r)
			}
			for p := range s.memory.pieces(r.Span) {
				if !p.overrun() {
					s.hostAccess(a, p, r.Kind)
				} else if !s.config.OpenReg && p.certain(r) { // OpenReg's allocations are whole pages (B6).
					overrun = p.describeOverrun(r.Kind)
				}
			}
		}
	})
	if overrun != "" {
		_ = t.host.Misuse(hostAccess, problem{api.ErrInvalidValue, overrun})
	}
}

func (s *Session) hostAccess(a api.Accessor, p piece, kind RangeKind) {
	if p.block != nil {
		if p.block.Kind == Device && !s.config.OpenReg {
			p.End = p.Begin + 1 // The access is rejected, and one byte says as much.
		}
		touch(a, p.block.slice(p.Span), kind)
		return
	}
	if s.pageableCanRace() {
		touch(a, s.memory.pageable.slice(p.Span), kind)
	}
	if !s.config.OpenReg && s.modules.isData(p.Begin) {
		touch(a, s.memory.shared.slice(p.Span), kind)
	}
}
