package sim

import (
	"time"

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
	// LeapingClock means that a long time passes between any two readings of the process's clock, as it may.
	LeapingClock bool
	// Spurious means that every other wait for a condition ends with no signal, and every other weak exchange fails, as they may.
	Spurious bool
	// Backwards means that the blocks and threads of a kernel that sets flags run from the last to the first, as they may.
	Backwards bool
}

// ForProcess is for a front end whose program is a process. Every execution then has
// its source lines, so a run is never repeated, and a search repeats far fewer.
func ForProcess(p Process) Option {
	return func(s *settings) {
		s.Process = &search.Process{OutOfTime: p.OutOfTime, Deadline: p.Deadline}
		s.Direct, s.Hostile = p.Direct, p.Hostile
		s.LeapingClock, s.Spurious, s.Backwards = p.LeapingClock, p.Spurious, p.Backwards
	}
}

// IsDirect reports whether a token is that of a [Process]'s direct run.
func IsDirect(token string) bool {
	s := newSettings([]Option{Replay(token)})
	return s.err == nil && s.Direct
}
