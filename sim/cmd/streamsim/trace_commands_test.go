package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	forgetful = "stream a; stream b; buffer x; buffer y; launch x = 7 on a; launch y = x + 1 on b; sync b"
	// It fails only if the query finds the kernel done.
	hasty = "stream a; buffer x; launch x = 1 on a; query done = a; assert done == 0; sync a"
)

func saveTrace(t *testing.T, program string, flags ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "t.trace")
	invoke(append([]string{"check", program, "--trace", path}, flags...)...)
	require.FileExists(t, path)
	return path
}

func debugWith(t *testing.T, script string, args ...string) string {
	t.Helper()
	c := invokeIn(t.Context(), strings.ReplaceAll(script, "; ", "\n"), append([]string{"debug"}, args...)...)
	require.Zero(t, c.status, "%+v", c)
	return c.stdout
}

func TestDebugShowsTheSameOfAFileItsTokenAndItsTrace(t *testing.T) {
	const script = "continue; why; queues; blocked; back 2; show"
	file := tempLitmus(t, forgetful)
	want := debugWith(t, script, file)
	assert.Contains(t, want, "fix    before line 6, make b wait for an event recorded on a after line 5")
	assert.Contains(t, want, "nothing orders step")
	assert.Contains(t, want, "launch y = x + 1 on b")

	token := invoke("check", file, "--json").result(t).Findings[0].Replay
	assert.Equal(t, want, debugWith(t, script, file, "--replay", token))
	assert.Equal(t, want, debugWith(t, script, saveTrace(t, file)))
}

func TestDebugShowsMemoryAndTakesAnotherStep(t *testing.T) {
	file := tempLitmus(t, forgetful)
	cell := func(script, buffer string) string {
		out := debugWith(t, script+"; memory "+buffer, file, "--strategy", "lazy")
		return out[strings.LastIndex(out, "["):strings.LastIndex(out, "\n")]
	}
	const atTheSync = "break 7; continue; delete; "
	assert.Equal(t, "[0]", cell(atTheSync, "x"))
	assert.Equal(t, "[7]", cell(atTheSync+"take 1", "x"))
	assert.Equal(t, "[0]", cell(atTheSync+"take 1; back", "x"))
	assert.Equal(t, "[8]", cell(atTheSync+"take 1; goto end", "y"))
	assert.Equal(t, "[1]", cell(atTheSync+"take 2; goto end", "y"), "the consumer went first")
	assert.Equal(t, "[0]", cell(atTheSync+"take 2; undo", "y"))

	c := invokeIn(t.Context(), "memory", "debug", saveTrace(t, file))
	assert.Equal(t, 2, c.status)
	assert.Contains(t, c.stderr, "that needs the program")
}

func TestABranchHasATokenThatReplaysIt(t *testing.T) {
	file := tempLitmus(t, hasty)
	out := debugWith(t, "break 3; continue; enabled; take 2", file, "--strategy", "lazy")
	assert.Contains(t, out, "leads to 1 finding: assert")
	tokens := regexp.MustCompile(`replay (\S+)`).FindAllStringSubmatch(out, -1)
	require.Len(t, tokens, 2)
	assert.Empty(t, invoke("check", file, "--json", "--replay", tokens[0][1]).result(t).Findings)
	assert.Equal(t, 1, invoke("check", file, "--replay", tokens[1][1]).status)
}

func TestEnabledListsEachAlternativeOfAChoice(t *testing.T) {
	out := debugWith(t, "step; enabled", tempLitmus(t, "option faults 1; buffer x"), "--strategy", "lazy")
	assert.Regexp(t, `(?s)choose .*: 0.*choose .*: 1`, out)
}

func TestViewWritesAPageBesideNothingElse(t *testing.T) {
	file, dir := tempLitmus(t, forgetful), t.TempDir()
	t.Chdir(dir)
	assert.Equal(t, call{stdout: "t.litmus.html\n"}, invoke("view", file))
	page, err := os.ReadFile("t.litmus.html")
	require.NoError(t, err)
	assert.Contains(t, string(page), "make b wait for an event")
	assert.Equal(t, string(page), invoke("view", file, "-o", "-").stdout)
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestExportFormats(t *testing.T) {
	path := saveTrace(t, tempLitmus(t, forgetful))
	for format, key := range map[string]string{"perfetto": "traceEvents", "json": "steps"} {
		var parsed map[string]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(invoke("export", path, "--format", format).stdout), &parsed))
		assert.Contains(t, parsed, key)
	}
	assert.Contains(t, invoke("export", path, "--format", "dot").stdout, "digraph")
}

// stepOf returns the number of the first step in the output that does something, as "step 4".
func stepOf(output, action string) string {
	return regexp.MustCompile(`^step \d+`).FindString(regexp.MustCompile(`step \d+ .*` + action).FindString(output))
}

func TestDiff(t *testing.T) {
	file := tempLitmus(t, hasty)
	found := invoke("diff", file)
	assert.Equal(t, 1, found.status)
	assert.Regexp(t, `no findings\):\n +step \d+ +thread main +query a: not ready(?s:.*)assert\):\n +step \d+ +stream a +launch`, found.stdout)
	parting, _, _ := strings.Cut(found.stdout, "\n")
	assert.Equal(t, "the runs part at "+stepOf(found.stdout, "query a: not ready"), parting)

	tokens := regexp.MustCompile(`replay (\S+)`).FindAllStringSubmatch(found.stdout, -1)
	require.Len(t, tokens, 2)
	assert.Equal(t, found, invoke("diff", file, "--replay", tokens[0][1], "--replay", tokens[1][1]))

	passing, failing := saveTrace(t, file, "--strategy", "lazy"), saveTrace(t, file)
	assert.Contains(t, invoke("diff", passing, failing).stdout, parting+"\n")
	assert.Zero(t, invoke("diff", failing, file).status)
	invoke("diff", tempLitmus(t, forgetful)).refused(t, "no execution that was tried passes")
}

func TestDiffSaysWhereAReplayNoLongerFits(t *testing.T) {
	old := saveTrace(t, tempLitmus(t, hasty))
	edited := tempLitmus(t, strings.Replace(hasty, "query", "buffer y; query", 1))
	token := invoke("check", tempLitmus(t, hasty), "--json").result(t).Findings[0].Replay
	invoke("check", edited, "--replay", token).refused(t, "does not fit")

	said := invoke("diff", old, edited).stdout
	parting := "the runs part at " + stepOf(said, "alloc y") + "\n"
	assert.Contains(t, said, parting)
	assert.Equal(t, stepOf(said, "alloc y"), stepOf(said, "query a: ready"), "the trace has the query there")
	assert.Contains(t, invoke("diff", edited, old).stdout, parting)
	assert.Zero(t, invoke("diff", old, tempLitmus(t, "# Lines may move.; "+hasty)).status)
	assert.Zero(t, invoke("diff", old, tempLitmus(t, hasty), "--replay", token).status)
	invoke("diff", old, edited, "--replay", token, "--replay", token).refused(t, "is a trace")
}

func TestTimeFollowsTheLongestChain(t *testing.T) {
	c := invoke("time", tempLitmus(t, "stream a; stream b; buffer x; buffer y; launch x = 1 on a; launch y = 1 on b; launch y = 2 on b; sync"))
	assert.Zero(t, c.status)
	assert.Regexp(t, `(?s)^makespan .*stream a .* 50.0%.*stream b .*100.0%.*critical path.*t.litmus:6.*t.litmus:7`, c.stdout)
	assert.NotContains(t, c.stdout, "t.litmus:5")
	assert.Contains(t, invoke("time", tempLitmus(t, forgetful)).stdout, "this execution has 1 finding: race")
}

func TestAdviseFixesAndThenTrims(t *testing.T) {
	file, out := tempLitmus(t, forgetful+"; sync a"), filepath.Join(t.TempDir(), "fixed.litmus")
	fixed := invoke("advise", file, "-o", out)
	assert.Equal(t, 1, fixed.status)
	assert.Regexp(t, `(?s)\+ +\| wait a_done on b\n +6 \| launch y.*fixed: with these changes`, fixed.stdout)
	assert.Zero(t, invoke("check", out).status)

	trimmed := invoke("advise", out)
	assert.Zero(t, trimmed.status)
	assert.Regexp(t, `verified: 1 wait can be removed.*\n +fixed.litmus:11 +sync of a`, trimmed.stdout)
}

func TestATraceIsNotTakenForALitmusFile(t *testing.T) {
	path := saveTrace(t, tempLitmus(t, forgetful))
	for _, command := range []string{"check", "advise"} {
		assert.Contains(t, invoke(command, path).stderr, "is a trace")
	}
}

func TestAdviseWritesNothingUnproved(t *testing.T) {
	file, out := tempLitmus(t, hasty), filepath.Join(t.TempDir(), "fixed.litmus")
	failed := invoke("advise", file, "-o", out)
	assert.Equal(t, 1, failed.status)
	assert.Contains(t, failed.stdout, "no simple fix")
	assert.Equal(t, 3, invoke("advise", tempLitmus(t, "stream a; event e; record e on a; query q = e"), "-o", out, "--max-executions", "1").status)
	assert.NoFileExists(t, out)
}

func TestBadCallsAboutExecutions(t *testing.T) {
	file := tempLitmus(t, forgetful)
	path := saveTrace(t, file)
	whole, err := os.ReadFile(path)
	require.NoError(t, err)
	save := func(text string) string {
		path := filepath.Join(t.TempDir(), "f")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	files := map[string]string{
		"FILE": file, "TRACE": path, "OTHER": tempLitmus(t, "sync"), "TOKEN": invoke("check", file, "--json").result(t).Findings[0].Replay,
		"CUT": save(string(whole[:len(whole)/2])), "NEWER": save("streamsim trace 2\n"), "FOREIGN": save(`{"a": 1}`), "EMPTY": save(""),
	}
	for args, message := range map[string]string{
		"debug":                        "debug needs one trace or litmus file",
		"debug -":                      "the program must be in a file",
		"debug no-such-file":           "no-such-file",
		"debug CUT":                    "the trace is truncated",
		"view NEWER":                   "from a newer streamsim",
		"time FOREIGN":                 "not a streamsim trace; nor is it a litmus file",
		"export EMPTY":                 "the file is empty",
		"debug TRACE --replay TOKEN":   "is a trace, which holds one execution",
		"debug FILE --replay nonsense": "not a replay token",
		"debug OTHER --replay TOKEN":   "fit",
		"debug FILE --replay TOKEN --replay TOKEN": "at most 1 --replay token",
		"debug FILE --replay TOKEN --stalls":       "its token fixes them",
		"time FILE --strategy pct":                 "--strategy must be eager, lazy or timed",
		"export TRACE --format svg":                "--format must be",
		"view TRACE -o TRACE":                      "will not write over the input",
		"view TRACE -o no-such-dir/a.html":         "cannot write no-such-dir/a.html",
		"diff TRACE":                               "needs another",
		"diff OTHER":                               "has no finding",
		"advise FILE -o FILE":                      "will not write over the input",
	} {
		words := strings.Fields(args)
		for i, word := range words {
			if path, ok := files[word]; ok {
				words[i] = path
			}
		}
		t.Run(args, func(t *testing.T) { invoke(words...).refused(t, message) })
	}
	assert.Contains(t, debugWith(t, "findings", save("stream a\nsync a\n")), "no findings", "a litmus file of any name")
}
