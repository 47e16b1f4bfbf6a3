package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheDocsShowWhatTheCommandPrints(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		return strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	docs := read("../../../docs/command.md") + read("../../../docs/debugging.md")
	files := map[string]string{
		"event-on-wrong-stream.bug.litmus": read(corpusDir + "/reports/event-on-wrong-stream.bug.litmus"),
		"buckets.litmus":                   read(corpusDir + "/reports/double-buffer-overwrite.bug.litmus"),
		"slot.litmus":                      read(corpusDir + "/reports/query-sense-inverted.bug.litmus"),
	}
	t.Chdir(t.TempDir())
	for name, text := range files {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o666))
	}
	for _, command := range []string{"check event-on-wrong-stream.bug.litmus", "debug buckets.litmus", "diff slot.litmus", "advise buckets.litmus"} {
		printed := invokeIn(t.Context(), "continue\nwhy\n", strings.Fields(command)...).stdout
		assert.True(t, strings.Contains(docs, "```\n"+printed+"```"), "streamsim %s now prints:\n%s", command, printed)
	}
}
