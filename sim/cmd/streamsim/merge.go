package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/internal/search"
	"github.com/streamsim/streamsim/sim/internal/textfile"
)

func mergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge RESULT...",
		Short: "Join the results of a search that was split into shards",
		Long: `Join the JSON results of 'streamsim check --shard' into the result of the whole
search. Every shard must be given exactly once; a missing, repeated or foreign
one is refused. The exit status is that of check.`,
		Example: `  streamsim check big.litmus --shard 0/2 --output shard-0.json
  streamsim check big.litmus --shard 1/2 --output shard-1.json
  streamsim merge shard-0.json shard-1.json`,
		Args:              needs("the JSON result of each shard", cobra.MinimumNArgs(1)),
		ValidArgsFunction: cobra.FixedCompletions([]string{"json"}, cobra.ShellCompDirectiveFilterFileExt),
	}
	out := addReportFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		if err := out.probe(paths...); err != nil {
			return err
		}
		inputs := make([]search.Saved, len(paths))
		for i, path := range paths {
			result, err := readShard(path)
			if err != nil {
				return err
			}
			inputs[i] = search.Saved{Name: path, Result: result}
		}
		whole, err := search.Merge(inputs)
		if err != nil {
			return err
		}
		return out.giveResult(whole)
	}
	return cmd
}

func readShard(path string) (*report.Result, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	result, err := report.ReadShard(textfile.Reader(f))
	if err != nil {
		return nil, fmt.Errorf("cannot merge %s: %w", path, err)
	}
	return result, nil
}
