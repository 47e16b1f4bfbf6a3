package sim

import (
	"time"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/internal/search"
)

// A Process describes a program that only stands in for another process, as `streamsim run` makes one.
type Process struct {
	// OutOfTime, if set, says when a search should stop making its findings' schedules shorter.
	OutOfTime func() bool
	// Deadline, if set, is about when the caller will end a search, which surveys what is left before then.
	Deadline time.Time
	// Direct means that this run is the program's only one, so that it must be fair to every thread.
	Direct bool
	// Hostile means that each timed wait times out if it may, and each call blocks that may.
	Hostile bool
	// Quirks are those of the machine that the process is to run on.
	Quirks api.Quirks
}

// ForProcess is for a front end whose program is a process. Every execution then has
// its source lines, so a run is never repeated, and a search repeats far fewer.
func ForProcess(p Process) Option {
	return func(s *settings) {
		s.Process = &search.Process{OutOfTime: p.OutOfTime, Deadline: p.Deadline}
		s.Direct, s.Hostile, s.Quirks = p.Direct, p.Hostile, p.Quirks
	}
}

// IsDirect reports whether a token is that of a [Process]'s direct run.
func IsDirect(token string) bool {
	s := newSettings([]Option{Replay(token)})
	return s.err == nil && s.Direct
}
