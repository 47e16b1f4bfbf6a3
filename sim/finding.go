package sim

import (
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/report"
)

// A Finding is one thing that is wrong with a program, and how to see it again.
type Finding struct {
	trace.Finding
	Fix    string // the smallest change that fits, where there is advice
	Replay string // the token of an execution that has it
	// Position is the place, in depth-first order, of the execution in which the
	// search first met it. Shards' findings are merged by it.
	Position []int
}

// String returns the finding for a terminal, with paths relative to the working directory.
func (f Finding) String() string { return f.entry().String() }

func (f Finding) entry() report.Entry {
	e := report.Describe(f.Finding, report.Here())
	e.Fix, e.Replay = f.Fix, f.Replay
	return e
}
