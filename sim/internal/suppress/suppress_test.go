package suppress

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/report"
)

func load(t *testing.T, text string) (List, error) {
	path := filepath.Join(t.TempDir(), "tsan.supp")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return Load(path)
}

func race(line int) *trace.Finding {
	stack := trace.NewStack(
		trace.Frame{Function: "pushLaunch", File: "/kit/include/streamsim/launch.h", Module: "app", Library: true},
		trace.Frame{Function: "tbb::detail::run<int*>", File: "libtbb.so.12+0x10", Module: "libtbb.so.12", Library: true},
		trace.Frame{Function: "Engine::step", File: "/src/engine/step.cpp", Line: line, Module: "app"},
	)
	return &trace.Finding{
		Kind: trace.Race, Memory: trace.Memory{Name: "weights", Stack: trace.NewStack(trace.Frame{Function: "allocate"})},
		Parties: []trace.Party{{Name: "scale", Site: trace.Site{File: "a.litmus", Line: 1}}, {Site: stack.Site(), Stack: stack}},
	}
}

func TestWhatALineHides(t *testing.T) {
	for line, hides := range map[string]bool{
		"race:Engine::step": true, "race:engine/step.cpp": true, "race:libtbb*.so": true, "race:^scale$": true, "race:weights": true,
		"race:a.litmus": true, "race:run<int*>": true, "race:^step": false, "race:Engine$": false, "race:E.gine": false, "race:allocate": false,
		"race: Engine": true, "# old line ends\rrace:Engine": true, "race:aunch": false,
		"race_top:tbb::": true, "race_top:Engine": false, "race_top:a.litmus": true,
		"called_from_lib:libtbb.so": true, "called_from_lib:app": false,
		"deadlock:*": false, "mutex:*": false, "thread:*": false, "signal:*": false, "misuse:*": false,
	} {
		list, err := load(t, line)
		require.NoError(t, err, line)
		assert.Equal(t, hides, list.Hides(race(1)), line)
	}
}

func TestEachLineCountsItsDistinctFindings(t *testing.T) {
	list, err := load(t, "\ufeff# from Windows\r\n\r\n  race:nothing\r\n\trace:tbb:: \r\nrace:Engine")
	require.NoError(t, err)
	tally := Tally{List: list}
	for _, line := range []int{1, 2, 1} {
		assert.True(t, tally.Hide(race(line)))
	}
	assert.Equal(t, []report.Suppressed{{By: "race:tbb::", Findings: 2}}, tally.Counts())
}

func TestABadLineIsNamed(t *testing.T) {
	for _, line := range []string{"races:f", "race", "race:", "assert:f", "race:\xff"} {
		_, err := load(t, "race:f\n"+line)
		assert.ErrorContains(t, err, "tsan.supp:2: ", line)
	}
	_, err := Load(t.TempDir())
	assert.ErrorContains(t, err, "suppressions: ")
}
