package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// reporting returns a command that stands for a live program, and reports what it is given.
func reporting(t *testing.T, record string) string {
	path := filepath.Join(t.TempDir(), "program")
	require.NoError(t, os.WriteFile(path, []byte("echo '"+record+"' >>\"$STREAMSIM_RUN\"; cat; exit ${1:-0}\n"), 0o666))
	return path
}

func TestRunExitsWithZeroUnlessItIsToldToVerify(t *testing.T) {
	program := reporting(t, "{}")
	sampled := invoke("run", "-n", "3", "sh", program)
	assert.Zero(t, sampled.status, sampled.stderr)
	assert.Contains(t, sampled.stdout, "incomplete: nothing found in 3 executions")
	assert.Equal(t, 3, invoke("run", "-n", "1", "--verified", "sh", program).status)
}

func TestRunShowsTheOutputOfAFailureButNotInItsJSON(t *testing.T) {
	failed := invokeIn(t.Context(), "what it read", "run", "-n", "2", "--json", "sh", reporting(t, "{}"), "5")
	assert.Equal(t, 1, failed.status)
	assert.Contains(t, failed.stderr, "what it read")
	assert.Contains(t, failed.result(t).Findings[0].Message, "exit status 5")
}

func TestBadCallsOfRun(t *testing.T) {
	invoke("run", "-n", "0", "true").refused(t, "--schedules must be at least 1")
	invoke("run", "--budget", "-1s", "true").refused(t, "cannot be negative")
	invoke("run", "--option", "devices=0", "true").refused(t, "bad option")
	invoke("run", "./no such program").refused(t, "no such program")
	invoke("run", "true").refused(t, "nothing was checked")
}

func TestRunLogsWhereItsOptionSays(t *testing.T) {
	log := filepath.Join(t.TempDir(), "findings.log")
	invokeIn(t.Context(), "", "run", "-n", "1", "--option", "log="+log, "sh", reporting(t, "{}"), "5")
	logged, err := os.ReadFile(log)
	require.NoError(t, err)
	assert.Contains(t, string(logged), "exit status 5")
}
