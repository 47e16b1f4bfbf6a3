package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/tracefile"
)

const (
	racyProgram  = "stream a; stream b; buffer x; launch x = 1 on a  # produce; launch x = 2 on b"
	readersFile  = corpusDir + "/search/readers-10.litmus"
	needleFile   = corpusDir + "/search/needle.litmus"
	hugeSearch   = "allow race; buffer x; repeat 20 {; stream s; launch x = x + 1 on s; }"
	queryProgram = "stream a; buffer x pinned; launch x = 1 on a; query q = a; read r = x; assert q == 0"
)

func TestCheckJSONHasItsKeys(t *testing.T) {
	c := invokeIn(t.Context(), "expect race\nstream a\nbuffer x\nlaunch x = 1 on a\nquery r = a\n", "check", "-", "--json")
	require.Zero(t, c.status, c.stderr)
	var keys map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(c.stdout), &keys))
	for key, want := range map[string]string{
		"verdict": `"ok"`, "kinds": `[]`, "findings": `[]`, "executions": `2`, "exhaustive": `true`, "outcomes": `[{"r":0},{"r":1}]`,
	} {
		assert.JSONEq(t, want, string(keys[key]), key)
	}
}

func TestAllGoesOnAfterTheFirstFinding(t *testing.T) {
	file := tempLitmus(t, queryProgram)
	first := invoke("check", file, "--json").result(t)
	assert.Len(t, first.Kinds, 1)
	assert.False(t, first.Exhaustive)

	all := invoke("check", file, "--json", "--all").result(t)
	assert.Equal(t, []trace.Kind{trace.Assert, trace.Race}, all.Kinds)
	assert.Equal(t, first.Verdict, all.Verdict)
	assert.True(t, all.Exhaustive)
}

func TestReplayRunsTheOneExecution(t *testing.T) {
	found := invoke("check", needleFile, "--json").result(t)
	require.Equal(t, "assert", found.Verdict)
	token := found.Findings[0].Replay

	c := invoke("check", needleFile, "--json", "--replay", token)
	assert.Equal(t, 1, c.status)
	again := c.result(t)
	assert.EqualValues(t, 1, again.Executions)
	assert.Equal(t, found.Findings[0].Message, again.Findings[0].Message)

	invoke("check", readersFile, "--replay", token).refused(t, "streamsim diff")
}

func TestFlagsOverrideOptionsAndTheTokenKeepsThem(t *testing.T) {
	file := tempLitmus(t, "option rules driver; stream a; buffer x; launch x = 1 on a; free x")
	assert.Zero(t, invoke("check", file).status)
	strict := invoke("check", file, "--json", "--rules", "strict").result(t)
	require.Equal(t, "use-after-free", strict.Verdict)
	assert.Equal(t, strict.Verdict, invoke("check", file, "--json", "--replay", strict.Findings[0].Replay).result(t).Verdict)
	assert.Equal(t, "leak", invoke("check", file, "--json", "--option", "leaks=on").result(t).Verdict)

	stalled := tempLitmus(t, "buffer x; callback on default {; await f; }; free x; signal f")
	assert.Equal(t, "deadlock", invoke("check", stalled, "--json", "--stalls").result(t).Verdict)
}

func TestASearchCutShortIsIncomplete(t *testing.T) {
	file := tempLitmus(t, hugeSearch)
	for _, budget := range []string{"--max-executions=50", "--max-steps=500", "--timeout=20ms", "--strategy=lazy", "--strategy=random"} {
		c := invoke("check", file, "--json", budget)
		assert.Equal(t, 3, c.status, budget)
		r := c.result(t)
		assert.Equal(t, "incomplete", r.Verdict, budget)
		assert.NotEmpty(t, r.Bound, budget)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer time.AfterFunc(20*time.Millisecond, cancel).Stop()
	c := invokeIn(ctx, "", "check", file)
	assert.Equal(t, 3, c.status)
	assert.Contains(t, c.stdout, "incomplete: nothing found in ")
}

func TestEveryStrategyFindsAMissingWait(t *testing.T) {
	file := tempLitmus(t, racyProgram)
	for _, strategy := range strategyNames {
		r := invoke("check", file, "--json", "--strategy", strategy).result(t)
		require.Equal(t, "race", r.Verdict, strategy)
		assert.Equal(t, []int{4, 5}, r.Findings[0].Lines, strategy)
		assert.Equal(t, 1, invoke("check", file, "--replay", r.Findings[0].Replay).status, strategy)
	}
}

func TestSamplingFollowsItsSeed(t *testing.T) {
	sample := func(seed string) call {
		return invoke("check", needleFile, "--json", "--all", "--strategy", "pct", "--runs", "20", "--seed", seed)
	}
	assert.EqualValues(t, 20, sample("1").result(t).Executions)
	assert.Equal(t, sample("1"), sample("1"))
	assert.NotEqual(t, sample("1").result(t).Outcomes, sample("100").result(t).Outcomes)
}

func TestUnreducedSearchesMoreAndFindsTheSame(t *testing.T) {
	file := tempLitmus(t, "stream a; buffer x; launch x = 1 on a; event e; query r = a")
	reduced, unreduced := invoke("check", file, "--json").result(t), invoke("check", file, "--json", "--unreduced").result(t)
	assert.Greater(t, unreduced.Executions, reduced.Executions)
	assert.Equal(t, reduced.Outcomes, unreduced.Outcomes)
}

func TestWorkersDoNotChangeTheFinding(t *testing.T) {
	one := invoke("check", needleFile, "--json", "--workers", "1").result(t)
	assert.Equal(t, one.Findings, invoke("check", needleFile, "--json", "--workers", "4").result(t).Findings)
}

func TestABadFileGetsItsPosition(t *testing.T) {
	file := tempLitmus(t, racyProgram+"; sync c")
	c := invoke("check", file, "--json")
	c.refused(t, "expected a stream or an event")
	assert.True(t, strings.HasPrefix(c.stderr, file+":6:6: "), c.stderr)
	invoke("check", t.TempDir()).refused(t, "streamsim: ")
}

func TestAnEmptyFileIsAnError(t *testing.T) {
	for _, text := range []string{"", "\ufeff", "# a comment; ; ", "expect ok"} {
		file := tempLitmus(t, text)
		for _, command := range []string{"check", "advise", "time"} {
			invoke(command, file).refused(t, "the file has no statements")
		}
		assert.Equal(t, 2, invoke("test", file).status)
	}
	invoke("check", "-").refused(t, "the file has no statements")
}

func TestOutputAndTraceFiles(t *testing.T) {
	dir := t.TempDir()
	output, traced := filepath.Join(dir, "out.json"), filepath.Join(dir, "out.trace")
	c := invoke("check", tempLitmus(t, racyProgram), "--json", "--output", output, "--trace", traced)
	require.Equal(t, 1, c.status, c.stderr)

	f, err := tracefile.Open(traced)
	require.NoError(t, err)
	require.Len(t, f.Findings, 1)
	assert.Equal(t, "launch x = 2 on b", f.Source[f.Findings[0].Parties[1].Site])

	invoke("check", needleFile, "--replay", "nonsense", "--output", output).refused(t, "token")
	saved, err := os.ReadFile(output)
	require.NoError(t, err)
	assert.Equal(t, c.stdout, string(saved), "a failed check keeps the earlier result")
}

func TestOutputsAreProbedBeforeTheSearch(t *testing.T) {
	file, dir := tempLitmus(t, hugeSearch), t.TempDir()
	invoke("check", file, "--trace", filepath.Join(dir, "no", "t")).refused(t, "cannot write ")
	invoke("check", file, "--output", dir).refused(t, "cannot write ")
	invoke("check", file, "--output", dir+"/a", "--trace", dir+"/./a").refused(t, "need a file each")
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestALongSequentialFileIsDecidedInOneRun(t *testing.T) {
	const long = "stream a; stream b; buffer x pinned; repeat 100000 {; launch x = x + 1 on a; }"
	good := tempLitmus(t, "expect ok; expect executions 1; expect outcomes r=100000; "+long+"; sync; read r = x")
	assert.Equal(t, call{stdout: "verified: nothing found in a complete search of 1 execution\noutcomes: r=100000\n"}, invoke("check", good))
	assert.Zero(t, invoke("test", good).status)

	late := invoke("check", good, "--json", "--timeout", "1ns")
	assert.Equal(t, 3, late.status)
	assert.EqualValues(t, sim.TimeBudget, late.result(t).Bound)

	bad := tempLitmus(t, long+"; launch x = 0 on b")
	r := invoke("check", bad, "--json").result(t)
	require.Equal(t, "race", r.Verdict)
	assert.Equal(t, []int{5, 7}, r.Findings[0].Lines)
	assert.False(t, r.Exhaustive)
}

func TestCheckGoesOnFromItsFile(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "readers.search")
	first := invoke("check", readersFile, "--json", "--resume", saved, "--max-executions", "600").result(t)
	require.Equal(t, "incomplete", first.Verdict)
	assert.InDelta(t, 1024, first.Extent.Estimate, 400)

	invoke("check", needleFile, "--resume", saved).refused(t, "another program")
	invoke("check", readersFile, "--resume", saved, "--strategy", "pct").refused(t, "--resume does not go with")

	second := invoke("check", readersFile, "--json", "--resume", saved, "--max-executions", "600").result(t)
	assert.Equal(t, "ok", second.Verdict)
	assert.EqualValues(t, 1024, second.Executions)
	assert.NoFileExists(t, saved)
}
