package search

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
)

const maxShards = 1 << 16

// NewShare returns share index of count, if there is such a one.
func NewShare(index, count int) (Share, error) {
	switch {
	case count < 1 || count > maxShards:
		return Share{}, fmt.Errorf("the number of shards must be from 1 to %d, not %d", maxShards, count)
	case index < 0 || index >= count:
		return Share{}, fmt.Errorf("the shard's index must be from 0 to %d, not %d", count-1, index)
	}
	return Share{index, count}, nil
}

// ParseShare reads "I/N", "slurm", "slurm/N" or "k8s/N". All but the first look in the environment.
func ParseShare(text string) (Share, error) {
	left, right, split := strings.Cut(strings.ToLower(strings.TrimSpace(text)), "/")
	if left == "slurm" && !split {
		return slurmShare()
	}
	count, countErr := strconv.Atoi(right)
	index, indexErr := strconv.Atoi(left)
	switch {
	case countErr != nil || indexErr != nil && left != "k8s" && left != "slurm":
		return Share{}, fmt.Errorf("expected I/N, slurm, slurm/N or k8s/N, found %.40q", text)
	case left == "k8s":
		index, indexErr = numberFrom("JOB_COMPLETION_INDEX", "a Kubernetes Indexed Job")
	case left == "slurm":
		// The task's own number is its share, whichever other tasks were submitted with it.
		index, indexErr = numberFrom("SLURM_ARRAY_TASK_ID", "a Slurm job array")
	}
	if indexErr != nil {
		return Share{}, indexErr
	}
	return NewShare(index, count)
}

func slurmShare() (Share, error) {
	var err error
	read := func(name string) int {
		n, missing := numberFrom("SLURM_ARRAY_TASK_"+name, "a Slurm job array")
		err = cmp.Or(err, missing)
		return n
	}
	id, first, last, count := read("ID"), read("MIN"), read("MAX"), read("COUNT")
	step := 1
	if count > 1 && os.Getenv("SLURM_ARRAY_TASK_STEP") != "" {
		step = read("STEP")
	}
	if err != nil {
		return Share{}, err
	}
	if step < 1 || last-first != (count-1)*step || (id-first)%step != 0 {
		return Share{}, fmt.Errorf("the %d tasks of the Slurm job array are not evenly spaced from %d to %d: use a range, such as --array=0-7", count, first, last)
	}
	return NewShare((id-first)/step, count)
}

func numberFrom(variable, setter string) (int, error) {
	n, err := strconv.Atoi(os.Getenv(variable))
	if err != nil {
		return 0, fmt.Errorf("%s is not set to a number, as it is in %s", variable, setter)
	}
	return n, nil
}
