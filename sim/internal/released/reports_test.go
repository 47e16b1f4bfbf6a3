package released

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim"
)

var update = flag.Bool("update", false, "rewrite testdata/reports.txt")

// The stored tokens fix the executions, so only a change of wording changes this file.
func TestReportTexts(t *testing.T) {
	var text strings.Builder
	for _, r := range readRecords(t) {
		run := r.runner(t)
		seen := map[string]bool{}
		for _, stored := range r.Replays {
			for _, f := range run(sim.Replay(stored.Token)).Findings {
				key := fmt.Sprint(f.Kind, f.Lines())
				if !seen[key] {
					seen[key], f.Replay = true, ""
					fmt.Fprintf(&text, "== %s\n%v\n", r.Name, f)
				}
			}
		}
	}
	const path = "testdata/reports.txt"
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(text.String()), 0o666))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, string(want), text.String(), "if the change is meant, run this test with -update")
}
