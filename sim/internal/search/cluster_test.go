package search

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParseShare(t *testing.T) {
	slurm := func(id, first, last, count, step string) map[string]string {
		return map[string]string{
			"SLURM_ARRAY_TASK_ID": id, "SLURM_ARRAY_TASK_MIN": first, "SLURM_ARRAY_TASK_MAX": last,
			"SLURM_ARRAY_TASK_COUNT": count, "SLURM_ARRAY_TASK_STEP": step,
		}
	}
	for _, c := range []struct {
		text, want string
		env        map[string]string
	}{
		{" 3/4\n", "3 of 4", nil},
		{"4/4", "index must be from 0 to 3", nil},
		{"0/0", "number of shards must be", nil},
		{"3", "expected I/N", nil},
		{"k8s/8", "5 of 8", map[string]string{"JOB_COMPLETION_INDEX": "5"}},
		{"k8s/8", "JOB_COMPLETION_INDEX is not set", map[string]string{"JOB_COMPLETION_INDEX": ""}},
		{"slurm", "2 of 4", slurm("3", "1", "4", "4", "1")},
		{"slurm", "1 of 3", slurm("12", "10", "14", "3", "2")},
		{"slurm/4", "3 of 4", slurm("3", "1", "3", "2", "2")},
		{"slurm/4", "index must be from 0 to 3, not 4", slurm("4", "1", "4", "4", "1")},
		{"slurm", "not evenly spaced", slurm("1", "1", "9", "3", "1")},
		{"slurm", "SLURM_ARRAY_TASK_ID is not set", slurm("", "", "", "", "")},
	} {
		t.Run(c.want, func(t *testing.T) {
			for name, value := range c.env {
				t.Setenv(name, value)
			}
			share, err := ParseShare(c.text)
			assert.Contains(t, fmt.Sprintf("%d of %d, %v", share.Index, share.Count, err), c.want)
		})
	}
}
