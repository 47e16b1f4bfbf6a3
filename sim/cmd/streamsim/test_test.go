package main

import (
	"context"
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim/internal/report"
)

func TestTestWalksDirectories(t *testing.T) {
	dir := t.TempDir()
	saveLitmus(t, filepath.Join(dir, "a.litmus"), "expect race; "+racyProgram)
	saveLitmus(t, filepath.Join(dir, "deep", "B.LITMUS"), "expect ok; sync")
	saveLitmus(t, filepath.Join(dir, "notes.txt"), "not a program")
	saveLitmus(t, filepath.Join(dir, ".hidden", "c.litmus"), "not a program")
	saveLitmus(t, filepath.Join(dir, "._a.litmus"), "not a program")
	assert.Equal(t, call{stdout: "pass: 2 files passed\n"}, invoke("test", dir))

	for _, share := range []string{"0/2", "1/2"} {
		assert.Equal(t, call{stdout: "pass: 1 file passed in shard " + share + "\n"}, invoke("test", dir, "--shard", share))
	}
	assert.NotEqual(t, invoke("test", "-v", dir, "--shard", "0/2"), invoke("test", "-v", dir, "--shard", "1/2"))

	invoke("test", t.TempDir()).refused(t, "there is no .litmus file under")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Equal(t, call{3, "incomplete: 0 files passed, 2 cut short\n", ""}, invokeIn(ctx, "", "test", dir))
}

func TestTestExitsZeroOnlyIfAllHold(t *testing.T) {
	good := tempLitmus(t, "expect ok; sync")
	for _, c := range []struct {
		text, want string
		status     int
	}{
		{"expect ok; " + racyProgram, "t.litmus:1: expect ok: found race", 1},
		{"expect race; sync", "t.litmus:1: expect race: found nothing", 1},
		{"expect ok; lunch", "t.litmus:2:1: expected a statement", 2},
		{"expect ok; " + hugeSearch, "the search was cut short", 3},
		{"sync", "it has no expect line", 0},
	} {
		got := invoke("test", tempLitmus(t, c.text), good, "--max-executions", "20")
		assert.Equal(t, c.status, got.status, c.text)
		assert.Contains(t, got.stdout, c.want)
		assert.Contains(t, got.stdout, "1 file passed", "the other file is still tested")
	}

	nothing := invoke("test", tempLitmus(t, "sync"))
	assert.Equal(t, 2, nothing.status)
	assert.Contains(t, nothing.stderr, "nothing was tested")
}

func TestTestJSON(t *testing.T) {
	c := invoke("test", "--json", tempLitmus(t, "expect ok; "+racyProgram))
	var summary report.Suite
	require.NoError(t, json.Unmarshal([]byte(c.stdout), &summary))
	assert.Equal(t, report.Failed, summary.Status)
	require.Len(t, summary.Files, 1)
	assert.Equal(t, "race", summary.Files[0].Result.Verdict)
}
