// Package programs holds the tests that run under `streamsim go test`.
package programs

import (
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

var quick = []sim.Option{sim.Reruns(4), sim.NoShrink()}

func simulate(program sim.Program, options ...sim.Option) sim.Result {
	return sim.Check(program, append(options, quick...)...)
}

func verified(t *testing.T, program sim.Program, options ...sim.Option) sim.Result {
	t.Helper()
	result := simulate(program, options...)
	require.Equal(t, sim.Verified, result.Verdict, "%v", result)
	return result
}

func finds(t *testing.T, kind trace.Kind, program sim.Program, options ...sim.Option) sim.Finding {
	t.Helper()
	result := simulate(program, options...)
	require.Equal(t, sim.Failed, result.Verdict, "%v", result)
	require.Equal(t, kind, result.Findings[0].Kind, "%v", result)
	replayed := sim.Run(program, sim.Replay(result.Findings[0].Replay))
	require.NoError(t, replayed.Err)
	require.Equal(t, result.Findings[0].Summary, replayed.Findings[0].Summary)
	return result.Findings[0]
}

// needsFix requires a finding at the program's lines that end in "// here", and none once it is fixed.
func needsFix(t *testing.T, kind trace.Kind, program func(h *api.Host, fixed bool)) sim.Finding {
	t.Helper()
	verified(t, func(h *api.Host) { program(h, true) })
	found := finds(t, kind, func(h *api.Host) { program(h, false) })
	require.Subset(t, found.Lines(), markedLines(t, program), "%v", found)
	return found
}

// markedLines reads from the start of a function to the first line that is indented as little.
func markedLines(t *testing.T, function any) (marked []int) {
	counter := reflect.ValueOf(function).Pointer()
	file, first := runtime.FuncForPC(counter).FileLine(counter)
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	lines := strings.Split(string(text), "\n")
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, "\t")) }
	for i := first; lines[i] == "" || indent(lines[i]) > indent(lines[first-1]); i++ {
		if strings.HasSuffix(lines[i], "// here") {
			marked = append(marked, i+1)
		}
	}
	return marked
}

// observes requires that a program is verified, and returns just these values.
func observes(t *testing.T, want []int64, program func(*api.Host) int) {
	t.Helper()
	var got []int64
	for _, outcome := range verified(t, func(h *api.Host) { h.Observe("r", int64(program(h))) }).Outcomes {
		got = append(got, outcome["r"])
	}
	slices.Sort(got)
	require.Equal(t, want, got)
}

func pinned(h *api.Host) api.Buffer[int] {
	return api.MustAlloc[int](h.Device(0), 1, api.In(api.Pinned))
}
