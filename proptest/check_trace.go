package proptest

import (
	"cmp"

	"pgregory.net/rapid"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/tracefile"
)

// A traceWriter writes one execution to a trace file.
type traceWriter func(*tracefile.Writer) error

// logTrace leaves a trace file, and logs its path. rapid formats a log line only
// for the case that it ends up with, so only that one is written.
func logTrace(t *rapid.T, test tracefile.Test, write traceWriter) {
	t.Helper()
	t.Log(later(func() string { return cmp.Or(tracefile.Leave(test, "", write), "traces are off") }))
}

// copyOf writes an execution that has been kept in memory.
func copyOf(history *trace.Trace, findings []sim.Finding) traceWriter {
	return func(w *tracefile.Writer) error {
		for _, object := range history.Objects {
			w.AddObject(object)
		}
		for _, step := range history.Steps {
			w.AddStep(step)
		}
		for _, f := range history.Findings {
			w.AddFinding(f)
		}
		for _, f := range findings {
			w.AddFix(f.Finding, f.Fix)
		}
		return nil
	}
}

// replayOf writes the execution of a token, by running it again.
func replayOf(p sim.Program, token string) traceWriter {
	return func(w *tracefile.Writer) error {
		return sim.Run(p, sim.Replay(token), sim.TraceTo(w)).Err
	}
}
