package sim

import (
	"cmp"

	"github.com/streamsim/streamsim/sim/internal/search"
)

// Shard runs one share, from 0, of a search that is split count ways. The shares
// leave no gap, and each execution is counted in just one. A shard alone
// verifies nothing: every one must be [Result.Exhaustive] with no finding.
func Shard(index, count int) Option {
	return func(s *settings) {
		share, err := search.NewShare(index, count)
		s.Share, s.err = share, cmp.Or(s.err, err)
	}
}

// ParseShard reads "I/N", with I from 0; "slurm", for the task of a Slurm job
// array; or "k8s/N", for the pod of a Kubernetes Indexed Job with N completions.
func ParseShard(text string) (index, count int, err error) {
	share, err := search.ParseShare(text)
	return share.Index, share.Count, err
}
