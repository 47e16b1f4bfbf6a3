package native

import (
	"io"
	"time"

	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/internal/search"
)

// A Search checks a program that uses one of a [Kit]'s libraries, as [sim.Check] does one in Go.
// It starts the program once for each execution.
//
// A program whose threads cannot be scheduled, or that has several processes, is only sampled.
type Search struct {
	Command []string
	Input   io.Reader     // each execution gets the same; nil for none
	Options string        // added to STREAMSIM_OPTIONS
	Timeout time.Duration // for each execution; 0 is no limit
	// Budget is how long the search goes on, though it always runs the program [LeastRuns] times. Zero is no limit.
	Budget time.Duration

	MaxExecutions int64
	Seed          uint64
	All           bool
	Share         search.Share
	Build         string       // identifies this streamsim, if there is a Share
	Tuning        []sim.Option // the workers and the like
	Replay        string       // if set, the token of the only execution to run
	Trace         string       // if set, a trace file to write of the failing execution, or else of the lazy one
}

// LeastRuns is how often even a slow program is run. It is enough to verify one that has a single execution.
const LeastRuns = 20

// An Outcome is the result of a [Search].
type Outcome struct {
	*report.Result
	// Output is the end of what the program wrote in the execution that failed, if one did.
	Output []byte
}
