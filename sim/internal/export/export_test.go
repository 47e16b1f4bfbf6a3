package export

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/inspect/inspecttest"
	"github.com/streamsim/streamsim/sim/internal/report"
)

func written(t *testing.T, format func(io.Writer, *inspect.Run) error, r *inspect.Run) []byte {
	var out bytes.Buffer
	require.NoError(t, format(&out, r))
	return out.Bytes()
}

type chromeEvent struct {
	Ph, Name, Bp string
	Pid, Tid, ID int
	Ts, Dur      float64
	Args         struct {
		Name, Fix string
		Step      int
	}
}

func chromeEvents(t *testing.T, r *inspect.Run) map[string][]chromeEvent {
	var file struct{ TraceEvents []chromeEvent }
	require.NoError(t, json.Unmarshal(written(t, Perfetto, r), &file))
	byPhase := map[string][]chromeEvent{}
	for _, e := range file.TraceEvents {
		byPhase[e.Ph] = append(byPhase[e.Ph], e)
	}
	return byPhase
}

func TestPerfettoFlowsBindToTheStepsOfTheirEdges(t *testing.T) {
	r := inspecttest.Race()
	events := chromeEvents(t, r)
	require.Len(t, events["X"], len(r.Steps))
	enclosing := func(e chromeEvent) int {
		var steps []int
		for _, s := range events["X"] {
			if s.Pid == e.Pid && s.Tid == e.Tid && s.Ts < e.Ts && e.Ts < s.Ts+s.Dur {
				steps = append(steps, s.Args.Step)
			}
		}
		require.Len(t, steps, 1)
		return steps[0]
	}

	var flows [][2]int
	for i, start := range events["s"] {
		finish := events["f"][i]
		assert.Equal(t, []any{i + 1, i + 1, start.Name, "e"}, []any{start.ID, finish.ID, finish.Name, finish.Bp})
		assert.Less(t, start.Ts, finish.Ts)
		flows = append(flows, [2]int{enclosing(start), enclosing(finish)})
	}
	assert.Equal(t, [][2]int{{4, 9}, {5, 10}, {9, 11}, {6, 11}, {7, 12}, {12, 13}}, flows)

	require.Len(t, events["i"], 2)
	assert.Equal(t, []int{10, 12}, []int{enclosing(events["i"][0]), enclosing(events["i"][1])})
	assert.Equal(t, r.Fixes[0], events["i"][0].Args.Fix)
	assert.InDeltaSlice(t, []float64{10, 30}, []float64{events["X"][12].Ts, events["X"][12].Dur}, 0.01, "virtual time, in microseconds")
}

func TestNamesSurviveInJSON(t *testing.T) {
	r := inspecttest.HostileRace()
	var names []string
	for _, e := range chromeEvents(t, r)["M"] {
		names = append(names, e.Args.Name)
	}
	h := inspecttest.Hostile
	assert.Equal(t, []string{"host", "thread main" + h, "device 0", "stream a" + h, "stream b" + h}, names)

	text := written(t, JSON, r)
	var got trace.Trace
	require.NoError(t, json.Unmarshal(text, &got))
	assert.Equal(t, r.Trace, got)
	assert.NotContains(t, string(text), "</script>")
}

func TestDOTHasTheHappensBeforeEdges(t *testing.T) {
	text := string(written(t, DOT, inspecttest.Race()))
	assert.Contains(t, text, `s10 [label="10: launch \"produce\"\nrace.litmus:6"]`)
	assert.Contains(t, text, "s9 -> s10 [weight=10]")
	assert.Contains(t, text, `s9 -> s11 [color=blue, fontcolor=blue, label="wait"]`)
	assert.Equal(t, 1, strings.Count(text, "s10 -> s12"), "a delay is no edge")
	assert.Contains(t, text, `s10 -> s12 [dir=none, constraint=false, style=dashed, color=red, fontcolor=red, label="race"]`)
}

func TestGraphvizShowsNamesAsText(t *testing.T) {
	if _, err := exec.LookPath("dot"); err != nil {
		t.Skip("needs Graphviz's dot on PATH")
	}
	r := inspecttest.HostileRace()
	r.Steps[0].Name = strings.Repeat("&", 20_000)
	dot := exec.Command("dot", "-Tsvg")
	dot.Stdin = bytes.NewReader(written(t, DOT, r))
	svg, err := dot.Output()
	require.NoError(t, err)
	var drawing struct {
		Texts []string `xml:"g>g>text"`
	}
	require.NoError(t, xml.Unmarshal(svg, &drawing))
	assert.Contains(t, drawing.Texts, "stream a"+report.Plain(inspecttest.Hostile))
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestEmptyRunsAndFailedWrites(t *testing.T) {
	assert.True(t, json.Valid(written(t, Perfetto, inspecttest.Empty())))
	assert.True(t, json.Valid(written(t, JSON, inspecttest.Empty())))
	for _, format := range []func(io.Writer, *inspect.Run) error{Perfetto, JSON, DOT} {
		assert.ErrorIs(t, format(fullDisk{}, inspecttest.Race()), io.ErrShortWrite)
	}
}
