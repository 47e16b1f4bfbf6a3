package inspect_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/inspect/inspecttest"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/tracefile"
)

// TestOrderAgreesWithTheTransitiveClosure checks the three searches against a plain matrix.
func TestOrderAgreesWithTheTransitiveClosure(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const steps = 12
		f := &tracefile.File{Trace: trace.Trace{Objects: []trace.Object{{ID: 1}, {ID: 2}, {ID: 3}, {ID: 4}}}}
		var before [steps][steps]bool
		for to := range steps {
			s := trace.Step{Index: to, Agent: trace.ID(rapid.IntRange(1, 4).Draw(t, "agent"))}
			before[to][to] = true
			for from := range to {
				direct := f.Steps[from].Agent == s.Agent
				if kind := rapid.IntRange(0, 9).Draw(t, "edge"); kind > 7 {
					s.Edges = append(s.Edges, trace.Edge{From: from, Kind: []trace.EdgeKind{trace.EdgeHeld, trace.EdgeWait}[kind-8]})
					direct = direct || kind == 9
				}
				for earlier := range steps {
					before[earlier][to] = before[earlier][to] || direct && before[earlier][from]
				}
			}
			f.AddStep(s)
		}

		r := inspect.New(f)
		for from := range steps {
			for to := range steps {
				chain := r.Chain(from, to)
				require.Equal(t, before[from][to], chain != nil, "%d to %d", from, to)
				if chain != nil {
					require.Equal(t, []int{from, to}, []int{chain[0].Step, chain[len(chain)-1].Step})
				}
				for i := 1; i < len(chain); i++ {
					if link, back := chain[i], chain[i-1].Step; link.Via == "" {
						require.Equal(t, f.Steps[back].Agent, f.Steps[link.Step].Agent)
					} else {
						require.Contains(t, f.Steps[link.Step].Edges, trace.Edge{From: back, Kind: trace.EdgeWait})
					}
				}
			}
			first, last := inspect.None, inspect.None
			for i, s := range f.Steps {
				if s.Agent == 1 && before[from][i] && first == inspect.None {
					first = i
				}
				if s.Agent == 1 && before[i][from] {
					last = i
				}
			}
			require.Equal(t, first, r.FirstAfter(from, 1))
			require.Equal(t, last, r.LastBefore(from, 1))
		}
	})
}

func TestPlain(t *testing.T) {
	assert.Equal(t, `é "x" \ ✓`, report.Plain(`é "x" \ ✓`))
	assert.Equal(t, `a\n\x1b[2J\u009b\x9b\u202e\x00`, report.Plain("a\n\x1b[2J\u009b\x9b\u202e\x00"))
}

func TestNamesakesAreToldApart(t *testing.T) {
	r := inspect.New(&tracefile.File{Trace: trace.Trace{Objects: []trace.Object{
		{ID: 1, Kind: trace.Stream, Name: "s"}, {ID: 2, Kind: trace.Stream, Name: "s"},
		{ID: 3, Kind: trace.Event, Name: "s"}, {ID: 4, Kind: trace.Event},
		{ID: 5, Kind: trace.Device, Name: "device 0"}, {ID: 6, Kind: trace.Stream, Name: "streamer"},
	}}})
	var titles []string
	for _, o := range r.Objects {
		titles = append(titles, r.Title(o.ID))
	}
	assert.Equal(t, []string{"stream s#1", "stream s#2", "event s", "event #4", "device 0", "stream streamer"}, titles)
}

func diff(first, second *inspect.Run) (string, bool) {
	var out strings.Builder
	parts := inspect.PrintDiff(&report.Printer{Out: &out}, [2]inspect.Side{{Name: "one", Run: first}, {Name: "two", Run: second}})
	return out.String(), parts
}

func TestDiff(t *testing.T) {
	other := inspecttest.Race().File
	other.Findings = nil
	text, parts := diff(inspecttest.Race(), inspect.New(other))
	assert.True(t, parts)
	assert.Equal(t, "the runs take the same 14 steps\nbut one has 1 finding: race, and two has no findings\n", text)

	other.Steps[10], other.Steps[11] = other.Steps[11], other.Steps[10]
	other.Steps = other.Steps[:12]
	text, parts = diff(inspecttest.Race(), inspect.New(other))
	assert.True(t, parts)
	assert.Equal(t, `the runs part at step 10
both, before that:
  step 7  thread main  launch "consume" on b  race.litmus:8
  step 8  thread main  sync b                 race.litmus:9
  step 9  stream a     record e               race.litmus:5
one (1 finding: race):
  step 10  stream a  launch "produce"  race.litmus:6
  step 11  stream b  wait e            race.litmus:7
  step 12  stream b  launch "consume"  race.litmus:8
  and takes the other's step 10 only as its step 11
two (no findings):
  step 10  stream b  wait e            race.litmus:7
  step 11  stream a  launch "produce"  race.litmus:6
  and takes the other's step 10 only as its step 11
`, text)

	text, parts = diff(inspecttest.Empty(), inspecttest.Race())
	assert.True(t, parts)
	assert.Contains(t, text, "part at step 0\none (no findings):\n  has ended\n")

	text, parts = diff(inspecttest.Race(), inspecttest.Race())
	assert.False(t, parts)
	assert.Equal(t, "the runs take the same 14 steps\n", text)
}
