package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/search"
)

const maxWorkers = 1024

// searchFlags are the flags that check and test share.
type searchFlags struct {
	cmd           *cobra.Command
	workers       int
	maxExecutions int64
	maxSteps      int64
	timeout       time.Duration
	seed          uint64
	depth         int
	shard         string
}

func addSearchFlags(cmd *cobra.Command, shardOf string) *searchFlags {
	s := &searchFlags{cmd: cmd}
	flags := cmd.Flags()
	flags.IntVar(&s.workers, "workers", 0, "search on `N` cores (default: every core)")
	flags.Int64Var(&s.maxExecutions, "max-executions", 0, "stop after `N` executions")
	flags.Int64Var(&s.maxSteps, "max-steps", 0, "stop after `N` steps, over all executions")
	flags.DurationVar(&s.timeout, "timeout", 0, "stop after this long, such as 90s or 2h")
	flags.Uint64Var(&s.seed, "seed", 0, "seed of the sampled schedules")
	flags.IntVar(&s.depth, "depth", search.DefaultDepth, "the depth of bug that PCT schedules aim for")
	s.addShardFlag(shardOf)
	return s
}

func (s *searchFlags) addShardFlag(shardOf string) {
	s.cmd.Flags().StringVar(&s.shard, "shard", "",
		"take one `share` of "+shardOf+": I/N (I from 0), slurm, slurm/N or k8s/N (default: $STREAMSIM_SHARD)")
	completeWords(s.cmd, "shard", "slurm", "slurm/", "k8s/")
}

func (s *searchFlags) validateWorkers() error {
	if s.workers < 0 || s.workers > maxWorkers {
		return fmt.Errorf("--workers must be from 1 to %d, or 0 for every core", maxWorkers)
	}
	return nil
}

func (s *searchFlags) workersOption() sim.Option {
	return sim.Workers(cmp.Or(s.workers, runtime.GOMAXPROCS(0)))
}

func (s *searchFlags) validate() error {
	switch {
	case s.maxExecutions < 0 || s.maxSteps < 0 || s.timeout < 0:
		return errors.New("--max-executions, --max-steps and --timeout cannot be negative")
	case s.depth < 1 || s.depth > 1000:
		return errors.New("--depth must be from 1 to 1000")
	}
	return s.validateWorkers()
}

func (s *searchFlags) options() []sim.Option {
	return []sim.Option{
		s.workersOption(), sim.Seed(s.seed), sim.Depth(s.depth),
		sim.MaxExecutions(s.maxExecutions), sim.MaxSteps(s.maxSteps), sim.Timeout(s.timeout),
	}
}

func (s *searchFlags) share() (search.Share, error) {
	source, text := "--shard", s.shard
	if !s.cmd.Flags().Changed("shard") {
		source, text = "STREAMSIM_SHARD", os.Getenv("STREAMSIM_SHARD")
		if text == "" {
			return search.Share{}, nil
		}
	}
	share, err := search.ParseShare(text)
	if err != nil {
		return share, fmt.Errorf("%s: %w", source, err)
	}
	return share, nil
}
