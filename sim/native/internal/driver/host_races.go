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

// hostRaces has the first such race of each sort.
type hostRaces struct {
	held, hidden *trace.Finding // the latter by the user's options or tests
	maySignal    bool           // the program has used a file or a volatile variable
}

// NoteUnseenSignal says that threads may be telling each other things in a way that orders nothing.
func (s *Session) NoteUnseenSignal() { s.scheduling.hostRaces.maySignal = true }

// holdHostRace keeps a race that may be a finding until the program exits, since a sign may yet come.
func (s *Session) holdHostRace(f *trace.Finding) {
	if s.scheduling == nil {
		return
	}
	switch races := &s.scheduling.hostRaces; {
	case s.config.Framework || f.Memory.Name == hostSpace || f.Memory.Name == globalSpace:
		s.doubtOrder(f)
	case races.held != nil:
	case s.report.isForUser(f):
		races.held = new(*f)
	case races.hidden == nil:
		races.hidden = new(*f)
	}
}

// reportHostRace is for a program that exits.
func (s *Session) reportHostRace() {
	c := s.scheduling
	if races := &c.hostRaces; races.held != nil && !races.maySignal && c.doubt == "" && c.forced == "" {
		c.front.Report(*races.held)
		races.held = nil
	}
}

// doubtOrder is Doubt for a race between host threads, if there is one. Only one of its two orders has run.
func (s *Session) doubtOrder(f *trace.Finding) {
	if f != nil && s.scheduling.doubt == "" && len(f.Parties) >= 2 {
		s.Doubt(fmt.Sprintf("host threads share memory with no order that can be seen, at %s and %s",
			shortPlace(f.Parties[0].Site), shortPlace(f.Parties[1].Site)))
	}
}
