//go:build linux

package driver

import (
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
)

// HasSystemMemory reports whether kernels may touch the host's own memory (A64).
func (s *Session) HasSystemMemory() bool { return s.options.SystemMemory }

// touchSystemMemory checks a kernel's access to the host's own memory, which may have ended before the launch.
func (s *Session) touchSystemMemory(k *api.Kernel, span Span, kind RangeKind) {
	bytes := s.memory.pageable.slice(span)
	touch(k, bytes, kind)
	for _, ended := range []*endedSpans{&s.ended.freed, &s.ended.locals} {
		for _, end := range ended.in(span) {
			if use := k.Act(roles[kind]); use.Follows(end.by) {
				bytes.ReportUseAfterFree(use, end.by)
			}
		}
	}
}

// systemFlagAt returns some of the host's own memory, if kernels can use it too.
func (s *Session) systemFlagAt(span Span) (flag buffer, ok bool) {
	if !s.options.SystemMemory {
		return flag, false
	}
	return s.memory.pageable.slice(span), true
}

// noteFreeSites comes before some ranges are checked, since a free's write comes before the range that says what it was.
func (s *Session) noteFreeSites(ranges []Range) {
	if !s.options.SystemMemory {
		return
	}
	for _, r := range ranges {
		if r.Kind == Freed || r.Kind == FreedForReuse {
			s.report.freeSites[s.modules.site(r.PC)] = true
		}
	}
}

// nameEarlyFree turns a race between a kernel and the write that a free counts as into the use after free that it is.
func (r *reporter) nameEarlyFree(f *trace.Finding) {
	isKernel := func(p trace.Party) bool { return p.Op == trace.OpLaunch }
	if f.Kind != trace.Race || f.Memory.Name != hostSpace || !slices.ContainsFunc(f.Parties, isKernel) {
		return
	}
	free := slices.IndexFunc(f.Parties, func(p trace.Party) bool { return p.Role == "write" && p.Stream == 0 && r.isFreeSite(p.Site) })
	if free >= 0 {
		f.Kind, f.Problem, f.Rule, f.Bytes = trace.UseAfterFree, trace.AfterFree, "A64", 0
		f.Parties[free].Role, f.Parties[free].Op = "free", trace.OpFree
	}
}

func (r *reporter) isFreeSite(line trace.Site) bool {
	for site := range r.freeSites {
		if site.Position() == line {
			return true
		}
	}
	return false
}
