//go:build linux

package driver

import (
	"slices"

	"github.com/streamsim/streamsim/api"
)

// endedMemory knows which of the host's own memory has ended. Work that was
// queued before an end races with it, and work that is queued later is caught here.
type endedMemory struct {
	freed    endedSpans     // until it is about to be reused
	locals   endedSpans     // until other locals begin there
	captured []*capturedUse // those whose memory has not ended
}

// A capturedUse is a copy from or to pageable memory, which its graph knows only by address.
type capturedUse struct {
	Span
	pc    uintptr
	act   api.Act
	ended *api.Act // set for good once the memory has ended, even if it is used again
}

func (s Span) overlaps(other Span) bool { return s.Begin < other.End && other.Begin < s.End }

// endCaptured dooms the graphs that copy from or to a span.
func (e *endedMemory) endCaptured(span Span, by api.Act) {
	e.captured = slices.DeleteFunc(e.captured, func(use *capturedUse) bool {
		if use.overlaps(span) {
			use.ended = new(by)
		}
		return use.ended != nil
	})
}

// capture returns the record of a captured copy. A line that is captured again keeps the one that it has.
func (e *endedMemory) capture(span Span, pc uintptr, act api.Act) *capturedUse {
	for _, use := range e.captured {
		if use.Span == span && use.pc == pc {
			return use
		}
	}
	use := &capturedUse{Span: span, pc: pc, act: act}
	e.captured = append(e.captured, use)
	return use
}

// noteFrees follows the frees of one instruction, whose writes have been checked.
func (t *Thread) noteFrees(ranges []Range) {
	s := t.session
	if s.oldToken {
		return
	}
	var free api.Act
	for i, r := range ranges {
		if i == 0 || r.PC != ranges[i-1].PC {
			t.host.At(s.modules.site(r.PC))
			free = t.host.Act("free")
		}
		if r.Kind == Freed {
			s.ended.freed.end(r.Span, free)
		}
		s.ended.endCaptured(r.Span, free)
	}
}

// noteEndsOfLocals follows the ends of one instruction, whose writes have been checked.
func (t *Thread) noteEndsOfLocals(ranges []Range) {
	s := t.session
	var end api.Act
	var place uintptr // of that
	for _, r := range ranges {
		if r.Kind != EndOfLocal {
			continue
		}
		if r.PC != place {
			t.host.At(s.modules.site(r.PC))
			end, place = t.host.Act("free"), r.PC
		}
		s.ended.locals.end(r.Span, end)
		s.ended.endCaptured(r.Span, end)
	}
}

// checkNotEnded reports the thread's latest step if it has used memory that ended before it.
func (t *Thread) checkNotEnded(ended *endedSpans, span Span, role string) {
	s := t.session
	for _, f := range ended.in(span) {
		use := t.host.Act(role)
		if use.Follows(f.by) {
			s.memory.pageable.slice(span).ReportUseAfterFree(use, f.by)
		}
	}
}

// checkHostSides follows a copy that has been accepted, and looks at its pageable sides.
func (c call) checkHostSides(t Transfer, s stream) {
	if c.oldToken {
		return
	}
	tag := nodeTag{NodeParameters: NodeParameters{Transfer: t}}
	for _, side := range []struct {
		span Span
		role string
	}{{t.span(t.Src, t.SrcPitch), "read"}, {t.span(t.Dst, t.DstPitch), "write"}} {
		if c.memory.at(side.span.Begin) != nil {
			continue
		}
		c.checkNotEnded(&c.ended.freed, side.span, side.role)
		if !t.Async || !c.hasGraphs {
			continue
		}
		act := c.host.Act(side.role)
		if c.capturing(s) {
			tag.uses = append(tag.uses, c.ended.capture(side.span, c.from.PC, act))
		}
	}
	c.tag(s, tag)
}

// checkCapturedUses follows the launch of a graph, and reports the sides of a copy whose memory has ended.
func (c call) checkCapturedUses(uses []*capturedUse) {
	for _, use := range uses {
		if use.ended != nil {
			c.memory.pageable.slice(use.Span).ReportUseAfterFree(c.host.Act("").Inside(use.act), *use.ended)
		}
	}
}
