package search

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/internal/textfile"
)

func part(name string, index, count int, findings ...report.Entry) Saved {
	r := &report.Result{
		File: "f.litmus", Executions: 10, Steps: 100, Findings: findings,
		Outcomes: []map[string]int64{{"r": int64(count - index)}, {"r": 0}},
		Shard:    &report.Shard{Index: index, Count: count, Search: "s", Complete: len(findings) == 0},
	}
	r.Conclude()
	return Saved{name, r}
}

func TestCompleteShardsMergeToOK(t *testing.T) {
	a, b := part("a", 0, 2), part("b", 1, 2)
	assert.Equal(t, report.Incomplete, a.Verdict, "one shard proves nothing")
	whole, err := Merge([]Saved{b, a})
	require.NoError(t, err)
	assert.Equal(t, &report.Result{
		Version: 1, File: "f.litmus", Verdict: report.OK, Kinds: []trace.Kind{}, Findings: []report.Entry{},
		Executions: 20, Steps: 200, Exhaustive: true,
		Outcomes: []map[string]int64{{"r": 0}, {"r": 1}, {"r": 2}},
	}, whole)
}

func TestOneShardCutShortLeavesTheWholeIncomplete(t *testing.T) {
	b := part("b", 1, 2)
	b.Shard.Complete, b.Bound, b.Reason = false, "interrupted", "by a signal"
	whole, err := Merge([]Saved{part("a", 0, 2), b})
	require.NoError(t, err)
	assert.Equal(t, report.Incomplete, whole.Verdict)
	assert.Equal(t, "interrupted, in shard 1", whole.Bound)
	assert.Equal(t, "by a signal", whole.Reason)
}

func TestFindingsMergeInDepthFirstOrder(t *testing.T) {
	race := report.Entry{Kind: trace.Race, Lines: []int{3, 5}, Position: []int{0, 2}}
	sameRace := report.Entry{Kind: trace.Race, Lines: []int{5, 3}, Position: []int{1}}
	misuse := report.Entry{Kind: trace.Misuse, Lines: []int{7}, Position: []int{0, 2}}
	deadlock := report.Entry{Kind: trace.Deadlock, Lines: []int{9}, Position: []int{1}}
	inputs := []Saved{part("a", 0, 2, sameRace, deadlock), part("b", 1, 2, race, misuse)}

	whole, err := Merge(inputs)
	require.NoError(t, err)
	assert.Equal(t, []report.Entry{race, misuse}, whole.Findings)

	inputs[0].Shard.All, inputs[1].Shard.All = true, true
	whole, err = Merge(inputs)
	require.NoError(t, err)
	assert.Equal(t, []report.Entry{race, misuse, deadlock}, whole.Findings)
	assert.Equal(t, "race", whole.Verdict)
	assert.Equal(t, []trace.Kind{trace.Deadlock, trace.Misuse, trace.Race}, whole.Kinds)
}

func TestMergeRefusesAWrongSet(t *testing.T) {
	foreign := part("b", 1, 2)
	foreign.Shard.Search = "another"
	for want, inputs := range map[string][]Saved{
		"there are no shards":                      nil,
		"missing shards, of 4: 1, 3":               {part("a", 0, 4), part("c", 2, 4)},
		"9, 10, and 999999989 more":                {part("a", 0, 1e9)},
		"shard 0/2 is repeated: in a and in again": {part("a", 0, 2), part("again", 0, 2)},
		"b is a foreign shard: it is one of 3":     {part("a", 0, 2), part("b", 1, 3)},
		"b is a foreign shard: its program":        {part("a", 0, 2), foreign},
	} {
		_, err := Merge(inputs)
		assert.ErrorContains(t, err, want)
	}
}

func TestReadRefusesWhatIsNotAShard(t *testing.T) {
	const shard = `"outcomes": [], "shard": {"index": 0, "count": 2, "search": "s"}`
	for text, want := range map[string]string{
		" \n":                           "it is empty",
		"verified: nothing found":       "not the JSON of one check",
		`{"version": 1, "shard": {"ind`: "not the JSON of one check",
		`{"version": 1} {"version": 1}`: "not the JSON of one check",
		"\xff\xfe{\x00}\x00":            "no version",
		`{"version": 1, "verdict": "incomplete", "shard": {"index": 0, "count": 2, "search": "s", "complete": true}}`: "no list of findings",
		`{}`:                             "no version",
		`{"version": 2, "shard": "new"}`: "version 2, needs a newer streamsim",
		`{"version": 1}`:                 "ran without --shard",
		`{"version": 1, "shard": {"index": 2, "count": 2, "search": "s"}}`:             "claims to be shard 2/2",
		`{"version": 1, "verdict": "race", "findings": [], ` + shard + `}`:             "does not follow",
		`{"version": 1, "verdict": "incomplete", "steps": -1, ` + shard + `}`:          "out of range",
		`{"version": 1, "verdict": "ok", "findings": [{"kind": "ok"}], ` + shard + `}`: "no kind",
	} {
		_, err := report.ReadShard(textfile.Reader(strings.NewReader(text)))
		assert.ErrorContains(t, err, want, text)
	}
}

var versionOneSamples = []string{"testdata/v1-shard-0.json", "testdata/v1-shard-1.json"}

// The samples were written by the first version, and must never be regenerated.
func TestVersionOneStaysReadable(t *testing.T) {
	var inputs []Saved
	for _, path := range versionOneSamples {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		r, err := report.ReadShard(bytes.NewReader(data))
		require.NoError(t, err)
		inputs = append(inputs, Saved{path, r})
	}
	whole, err := Merge(inputs)
	require.NoError(t, err)
	assert.True(t, whole.Exhaustive)
	assert.Equal(t, "assert", whole.Verdict)
	require.Len(t, whole.Findings, 1)
	assert.Equal(t, "assert r != 57", whole.Findings[0].Parties[0].Source)
}

func FuzzReadAndMerge(f *testing.F) {
	var samples [][]byte
	for _, in := range []Saved{part("a", 0, 2), part("b", 1, 2, report.Entry{Kind: trace.Race, Lines: []int{1, 2}}), part("c", 1, 2)} {
		data, err := json.Marshal(in.Result)
		require.NoError(f, err)
		samples = append(samples, data)
	}
	f.Add(samples[0], samples[1])
	f.Add(samples[0], samples[2])
	f.Fuzz(func(t *testing.T, first, second []byte) {
		a, errA := report.ReadShard(bytes.NewReader(first))
		b, errB := report.ReadShard(bytes.NewReader(second))
		if errA != nil || errB != nil {
			return
		}
		whole, err := Merge([]Saved{{"a", a}, {"b", b}})
		if err != nil {
			return
		}
		clean := a.Shard.Complete && b.Shard.Complete && len(a.Findings)+len(b.Findings) == 0
		require.Equal(t, clean, whole.Verdict == report.OK)
		require.Equal(t, 2, a.Shard.Count)
		require.Equal(t, 1, a.Shard.Index+b.Shard.Index)
	})
}
