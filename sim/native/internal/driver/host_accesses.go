//go:build linux

package driver

import (
	"slices"

	"github.com/streamsim/streamsim/api"
)

// hostAccess is what a report calls a load or a store that is rejected.
const hostAccess = "a host access"

var roles = map[RangeKind]string{Write: "write", Read: "read", Atomic: "atomic"}

// Access checks what a host thread has done since it last synchronised.
func (t *Thread) Access(ranges []Range) {
	t.do(func() {
		t.session.report.call = hostAccess
		t.session.noteFreeSites(ranges)
		for len(ranges) > 0 {
			same := sameInstruction(ranges)
			switch same[0].Kind {
			case Forget:
				t.session.forget(same)
			case BeginOfLocal:
				for _, r := range same {
					t.session.ended.locals.revive(r.Span)
				}
			case Freed, FreedForReuse:
				t.noteFrees(same)
			default:
				t.checkInstruction(same)
			}
			ranges = ranges[len(same):]
		}
	})
}

// sameInstruction returns the first ranges, up to one of another instruction or that is handled in another way.
func sameInstruction(ranges []Range) []Range {
	first := ranges[0]
	for i, r := range ranges {
		if instructionOf(r.PC) != instructionOf(first.PC) || r.Kind != first.Kind && max(r.Kind, first.Kind) >= Freed {
			return ranges[:i]
		}
	}
	return ranges
}

// pageableCanRace is false while the program is one thread whose every use of pageable memory has
// ended when its call returns (A28, A29). Its heap, which may be large and scattered, then needs no history.
func (s *Session) pageableCanRace() bool {
	return s.hasGraphs || s.options.Strict || s.options.SystemMemory || s.replaying && s.live != nil || s.config.OpenReg || s.config.Process.Activity().Concurrent
}

// forget drops the history of host memory, and of the locks and atomics in it, before it finds a new use.
func (s *Session) forget(ranges []Range) {
	hasHistory := s.pageableCanRace()
	for _, r := range ranges {
		s.ended.freed.revive(r.Span)
		s.ended.locals.revive(r.Span)
		if hasHistory {
			s.memory.pageable.slice(r.Span).Forget()
			s.dropOrderIn(r.Span)
		}
	}
}

// checkInstruction takes one step for the ranges of one instruction, whatever their callers.
func (t *Thread) checkInstruction(ranges []Range) {
	s := t.session
	if s.scheduling != nil && !slices.ContainsFunc(ranges, s.needsCheck) {
		return // A step here would make a plain polling loop look as if it did more.
	}
	t.host.At(s.modules.site(ranges[0].PC))
	var overrun string
	t.host.Access(func(a api.Accessor) {
		for i, r := range ranges {
			if i > 0 && r.PC != ranges[i-1].PC {
				t.host.At(s.modules.site(r.PC))
			}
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
	t.noteEndsOfLocals(ranges)
	for _, r := range ranges {
		if t.isTask && !r.Rounded {
			t.host.At(s.modules.site(r.PC))
			t.checkNotEnded(&s.ended.freed, r.Span, roles[r.Kind])
			t.checkNotEnded(&s.ended.locals, r.Span, roles[r.Kind])
		}
	}
}

// needsCheck is false for a load or a store of memory that nothing else can use yet.
func (s *Session) needsCheck(r Range) bool {
	inBlock := s.memory.at(r.Begin) != nil || s.memory.gapEnd(r.Span) != r.End
	return r.Kind > Atomic || inBlock || s.pageableCanRace() || s.modules.isData(r.Begin)
}

func (s *Session) hostAccess(a api.Accessor, p piece, kind RangeKind) {
	if kind == EndOfLocal && s.config.Process.Activity().UsesRelaxed {
		// With relaxed operations, a thread can see a local's last update without being ordered after it.
		kind = Atomic
	}
	if p.block != nil {
		if p.block.Kind == Device && !s.config.OpenReg {
			p.End = p.Begin + 1 // The access is rejected, and one byte says as much.
		}
		touch(a, p.block.slice(p.Span), kind)
		// Registered memory also has a history from before, in the pageable space.
		if p.block.origin != registered || s.oldToken {
			return
		}
	}
	if s.pageableCanRace() {
		touch(a, s.memory.pageable.slice(p.Span), kind)
	}
	if !s.config.OpenReg && s.modules.isData(p.Begin) {
		touch(a, s.memory.shared.slice(p.Span), kind)
	}
}
