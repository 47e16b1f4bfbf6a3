package shadow

import (
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler/vclock"
)

// A stridedUse is an access to a pattern. Only its bytes in [lo, hi) still count.
type stridedUse[D any] struct {
	Use[D]
	pattern *Pattern
	lo, hi  int64
	mode    trace.Mode
}

// AccessPattern is [Memory.Access] for a pattern, in a time that does not depend on its number of runs
// unless it races. A race's range then has the right length, but begins where the two accesses first could meet.
func (m *Memory[D]) AccessPattern(p *Pattern, mode trace.Mode, now *vclock.Clock, detail D, found []Race[D]) []Race[D] {
	for span := m.ranges.Cut(p.Lo, p.Hi); span != nil; span = span.Next(p.Hi) {
		span.Value.unordered(mode, Scope{}, now, func(old Use[D], _ kind) {
			found = appendRace(found, old.Detail, span.Lo, p.shared(p, span.Lo, span.Hi()))
		})
	}
	if m.strided != nil {
		found = m.checkStrided(p, mode, now, found)
		*m.strided = slices.DeleteFunc(*m.strided, func(old stridedUse[D]) bool {
			return p.includes(old.pattern) && (mode == trace.Write || mode == old.mode && now.Covers(old.At))
		})
	}
	m.addStrided(stridedUse[D]{Use[D]{At: now.Now(), Detail: detail}, p, p.Lo, p.Hi, mode})
	return found
}

func (m *Memory[D]) addStrided(use stridedUse[D]) {
	if m.strided == nil {
		m.strided = new([]stridedUse[D])
	}
	*m.strided = append(*m.strided, use)
}

func appendRace[D any](found []Race[D], detail D, lo, bytes int64) []Race[D] {
	if bytes == 0 {
		return found
	}
	return append(found, Race[D]{Detail: detail, Lo: lo, Hi: lo + bytes})
}

// checkStrided appends the races of an access with the earlier accesses to patterns.
func (m *Memory[D]) checkStrided(p *Pattern, mode trace.Mode, now *vclock.Clock, found []Race[D]) []Race[D] {
	for i := range *m.strided {
		old := &(*m.strided)[i]
		conflict := mode == trace.Write || mode != old.mode
		if !conflict || old.lo >= p.Hi || p.Lo >= old.hi || now.Covers(old.At) {
			continue
		}
		bytes := p.shared(old.pattern, old.lo, old.hi)
		if bytes == 0 {
			continue
		}
		part := *old
		part.lo, part.hi = max(old.lo, p.Lo), min(old.hi, p.Hi)
		race := Race[D]{Detail: old.Detail, Lo: part.lo, Hi: part.lo + bytes}
		if p.IsOneRun() || p.includes(old.pattern) {
			race.strided = &part
		}
		found = append(found, race)
	}
	return found
}

// forgetStrided takes the bytes [lo, hi) out of the accesses to patterns.
func (m *Memory[D]) forgetStrided(lo, hi int64) {
	uses := *m.strided
	for i := range len(uses) {
		old := uses[i]
		if old.hi <= lo || hi <= old.lo {
			continue
		}
		uses[i].hi = lo
		if hi < old.hi {
			next, _ := old.pattern.runAfter(hi)
			old.lo = max(hi, next)
			uses = append(uses, old)
		}
	}
	*m.strided = slices.DeleteFunc(uses, func(u stridedUse[D]) bool { return u.lo >= u.hi })
	if len(*m.strided) == 0 {
		m.strided = nil
	}
}
