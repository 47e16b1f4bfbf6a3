package released

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/litmus"
)

// A record is one line of the stored data: a program, and executions of it.
type record struct {
	Name    string   `json:"name"`
	Litmus  string   `json:"litmus,omitempty"` // without it, Name is a key of programs
	Replays []replay `json:"replays"`
}

// A replay is what a token must do. It leaves out source lines, wording and the actors' messages.
type replay struct {
	Token string `json:"token"`
	Steps int    `json:"steps"`
	// Moves is a checksum of who took each step, and of what the step did and chose.
	Moves uint32 `json:"moves"`
	// Effects is a checksum of each step's edges, accesses and virtual time.
	Effects uint32 `json:"effects"`
	// Findings gives the kind and step of each, and the role and step of its parties.
	Findings string `json:"findings,omitempty"`
	Outcome  string `json:"outcome,omitempty"`
}

func readRecords(t *testing.T) []record {
	t.Helper()
	data, err := os.ReadFile("testdata/v1.jsonl")
	require.NoError(t, err)
	var records []record
	for line := range strings.Lines(string(data)) {
		var r record
		require.NoError(t, json.Unmarshal([]byte(line), &r))
		records = append(records, r)
	}
	return records
}

// runner returns the function that runs one execution of the record's program.
func (r record) runner(t *testing.T) func(...sim.Option) sim.Result {
	t.Helper()
	if r.Litmus == "" {
		return func(options ...sim.Option) sim.Result { return sim.Run(programs[r.Name], options...) }
	}
	file, err := litmus.Parse(r.Name, strings.NewReader(r.Litmus))
	require.NoError(t, err)
	program, err := litmus.Compile(file)
	require.NoError(t, err)
	return program.Run
}

func summarize(token string, result sim.Result, execution *trace.Trace) replay {
	moves, effects := crc32.NewIEEE(), crc32.NewIEEE()
	for _, s := range execution.Steps {
		_, _ = fmt.Fprintln(moves, execution.Object(s.Agent).Agent, s.Op, s.Phase, s.Ready, s.Choice, s.Error != "")
		edges := slices.SortedFunc(slices.Values(s.Edges), func(a, b trace.Edge) int {
			return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.Kind, b.Kind))
		})
		for _, e := range edges {
			_, _ = fmt.Fprintln(effects, e.From, e.Kind)
		}
		for _, a := range s.Accesses {
			_, _ = fmt.Fprintln(effects, a.Mode, a.Lo, a.Hi)
		}
		_, _ = fmt.Fprintln(effects, s.Start, s.End)
	}
	var findings, outcome []string
	for _, f := range result.Findings {
		text := fmt.Sprint(f.Kind, "@", f.Step)
		for _, p := range f.Parties {
			text += fmt.Sprint(" ", p.Role, "@", p.Step)
		}
		findings = append(findings, text)
	}
	for _, o := range result.Outcomes {
		for _, name := range slices.Sorted(maps.Keys(o)) {
			outcome = append(outcome, fmt.Sprint(name, "=", o[name]))
		}
	}
	return replay{
		Token: token, Steps: int(result.Steps), Moves: moves.Sum32(), Effects: effects.Sum32(),
		Findings: strings.Join(findings, "; "), Outcome: strings.Join(outcome, " "),
	}
}

func TestVersion1TokensReplayAsTheyDid(t *testing.T) {
	for _, r := range readRecords(t) {
		t.Run(r.Name, func(t *testing.T) {
			run := r.runner(t)
			require.NotEmpty(t, r.Replays)
			for _, want := range r.Replays {
				var execution trace.Trace
				result := run(sim.Replay(want.Token), sim.TraceTo(&execution), sim.NoAdvice())
				require.NoError(t, result.Err, want.Token)
				assert.Equal(t, want, summarize(want.Token, result, &execution))
			}
		})
	}
}
