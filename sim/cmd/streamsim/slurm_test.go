package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestShardsOnSlurm(t *testing.T) {
	conf := os.Getenv("STREAMSIM_TEST_SLURM_CONF")
	if conf == "" {
		t.Skip("there is no Slurm to test on: run the tests under .ci/slurm, which starts one")
	}
	self, err := os.Executable()
	require.NoError(t, err)
	file, err := filepath.Abs(readersFile)
	require.NoError(t, err)

	// With slurm/N, the tasks of one search can be submitted again in any groups.
	for _, c := range []struct {
		share  string
		arrays []string
	}{{"slurm", []string{"0-3"}}, {"slurm", []string{"1-4"}}, {"slurm/4", []string{"0,2,3", "1"}}} {
		dir := t.TempDir()
		job := shellescape.QuoteCommand([]string{self, "check", file, "--shard", c.share}) + " --output shard-$SLURM_ARRAY_TASK_ID.json"
		for _, array := range c.arrays {
			ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
			sbatch := exec.CommandContext(ctx, "sbatch", "--wait", "--array", array, "--wrap", job)
			sbatch.Dir = dir
			sbatch.Env = append(os.Environ(), "SLURM_CONF="+conf, asCommand+"=1")
			out, err := sbatch.CombinedOutput()
			cancel()
			require.NoError(t, err, "%s", out)
		}

		paths, err := filepath.Glob(filepath.Join(dir, "shard-*.json"))
		require.NoError(t, err)
		require.Len(t, paths, 4)
		whole := mergeJSON(paths...).result(t)
		assert.Equal(t, "ok", whole.Verdict)
		assert.EqualValues(t, 1024, whole.Executions)
	}
}
