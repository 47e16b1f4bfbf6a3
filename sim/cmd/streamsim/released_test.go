package main

import (
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The files in testdata/v1 were written by the release that had version 1 of each
// format. They are never made again. This flag rewrites only today's texts.
var update = flag.Bool("update", false, "rewrite testdata/reports.txt")

// assertHolds asserts that the JSON value got has all that want has. It may have more keys.
func assertHolds(t *testing.T, want, got any, path string) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		require.IsType(t, want, got, path)
		for key, value := range want {
			assertHolds(t, value, got.(map[string]any)[key], path+"."+key)
		}
	case []any:
		require.Len(t, got, len(want), path)
		for i, value := range want {
			assertHolds(t, value, got.([]any)[i], fmt.Sprintf("%s[%d]", path, i))
		}
	default:
		assert.Equal(t, want, got, path)
	}
}

func matching(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

func TestVersion1TracesOpenWhole(t *testing.T) {
	for _, path := range matching(t, "testdata/v1/*.trace") {
		exported, err := os.Open(strings.TrimSuffix(path, ".trace") + ".export.gz")
		require.NoError(t, err)
		unzipped, err := gzip.NewReader(exported)
		require.NoError(t, err)
		var want, got any
		require.NoError(t, json.NewDecoder(unzipped).Decode(&want))
		require.NoError(t, exported.Close())

		require.NoError(t, json.Unmarshal([]byte(invoke("export", path, "--format", "json").stdout), &got))
		assertHolds(t, want, got, path)
	}
}

func TestVersion1ShardsMergeWhole(t *testing.T) {
	for _, path := range matching(t, "testdata/v1/*.merged.json") {
		merged, err := os.ReadFile(path)
		require.NoError(t, err)
		var want, got any
		require.NoError(t, json.Unmarshal(merged, &want))

		name := strings.TrimSuffix(path, "merged.json")
		require.NoError(t, json.Unmarshal([]byte(invoke("merge", name+"0.json", name+"1.json", "--json").stdout), &got))
		assertHolds(t, want, got, path)
	}
}

var tokenText = regexp.MustCompile(`\b\d\.[0-9a-z]{12,}`)

func TestReportTexts(t *testing.T) {
	var text strings.Builder
	show := func(stdin string, args ...string) {
		c := invokeIn(t.Context(), stdin, args...)
		fmt.Fprintf(&text, "$ streamsim %s\n%s%sexit status %d\n\n", filepath.ToSlash(strings.Join(args, " ")), c.stdout, c.stderr, c.status)
	}
	golden, err := filepath.Abs("testdata/reports.txt")
	require.NoError(t, err)
	for _, path := range matching(t, "testdata/v1/*.merged.json") {
		name := strings.TrimSuffix(path, "merged.json")
		show("", "merge", name+"0.json", name+"1.json")
	}
	for _, path := range matching(t, "testdata/v1/*.trace") {
		show("continue\n", "debug", path)
	}
	t.Chdir(filepath.Join(corpusDir, "reports"))
	for _, path := range matching(t, "*.bug.litmus") {
		show("", "check", path)
	}
	show("", "check", "missing-record-stream.bug.litmus", "--json")
	show("", "advise", "missing-record-stream.bug.litmus")
	show("", "advise", "missing-record-stream.fixed.litmus")
	for _, strategy := range []string{"lazy", "random", "pct"} {
		show("", "check", "../search/store-buffering.litmus", "--strategy", strategy)
	}

	got := tokenText.ReplaceAllString(text.String(), "TOKEN")
	if *update {
		require.NoError(t, os.WriteFile(golden, []byte(got), 0o666))
	}
	want, err := os.ReadFile(golden)
	require.NoError(t, err)
	require.Equal(t, string(want), got, "if the change is meant, run this test with -update")
}
