//go:build linux

package driver

import (
	"fmt"
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
)

// A race that involves no stream is ThreadSanitizer's business, and would be a false alarm wherever synchronisation
// is not seen. It is a finding only on memory that the runtime has given out, in an execution that shows no sign of that.

func betweenHostThreads(f *trace.Finding) bool {
	return f.Kind == trace.Race && !slices.ContainsFunc(f.Parties, func(p trace.Party) bool { return p.Stream != 0 })
}

// holdHostRace keeps the first race that may be a finding until the program exits, since a sign may yet come.
func (s *Session) holdHostRace(f *trace.Finding) {
	c := s.scheduling
	switch {
	case c == nil:
	case s.config.Framework || f.Memory.Name == hostSpace || f.Memory.Name == globalSpace:
		s.doubtOrder(f)
	case c.hostRace == nil:
		c.hostRace = new(*f)
	}
}

// reportHostRace is for a program that exits.
func (s *Session) reportHostRace() {
	c := s.scheduling
	if c.hostRace != nil && c.doubt == "" && c.forced == "" && s.report.isForUser(c.hostRace) {
		c.front.Report(*c.hostRace)
		c.hostRace = nil
	}
}

// doubtOrder is Doubt for a race between host threads, if there is one. Only one of its two orders has run.
func (s *Session) doubtOrder(f *trace.Finding) {
	if f != nil && s.scheduling.doubt == "" && len(f.Parties) >= 2 {
		s.Doubt(fmt.Sprintf("host threads share memory with no order that can be seen, at %s and %s",
			shortPlace(f.Parties[0].Site), shortPlace(f.Parties[1].Site)))
	}
}
