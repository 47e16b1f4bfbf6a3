package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/jobs"
	"github.com/streamsim/streamsim/sim/internal/search"
	"github.com/streamsim/streamsim/sim/litmus"
)

const exhaustive = "exhaustive"

var strategyNames = []string{exhaustive, "eager", "lazy", "timed", "random", "pct", "pos"}

// A checker runs the check command.
type checker struct {
	cmd    *cobra.Command
	file   *fileFlags
	search *searchFlags
	out    *reportFlags

	all       bool
	replay    string
	strategy  string
	runs      int64
	unreduced bool
	noShrink  bool
	trace     string
	resume    string
}

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Search every execution of a litmus file for races, deadlocks and misuse",
		Long: `Search every execution of a litmus file, and stop after the first that has a
finding. The file's expect lines are ignored. FILE may be - for standard input.

Exit status: 0 nothing found, 1 findings, 2 bad call or bad file, 3 nothing
found but the search was cut short.`,
		Example: `  streamsim check pipeline.litmus
  streamsim check pipeline.litmus --all --json
  streamsim check pipeline.litmus --strategy pct --runs 10000 --seed 7
  streamsim check pipeline.litmus --timeout 1h --resume pipeline.search
  streamsim check pipeline.litmus --shard 0/4 --output shard-0.json`,
		Args: needs("one litmus file", cobra.ExactArgs(1)),
	}
	c := &checker{cmd: cmd, file: addFileFlags(cmd), search: addSearchFlags(cmd, "the search"), out: addReportFlags(cmd)}
	flags := cmd.Flags()
	flags.BoolVar(&c.all, "all", false, "go on after a finding")
	flags.StringVar(&c.replay, "replay", "", "run again the one execution that `TOKEN` names")
	flags.StringVar(&c.strategy, "strategy", exhaustive, "how to pick executions: "+strings.Join(strategyNames, ", "))
	flags.Int64Var(&c.runs, "runs", 1000, "the random, pct and pos strategies sample `N` executions")
	flags.BoolVar(&c.unreduced, "unreduced", false, "also search the interleavings that cannot differ")
	flags.BoolVar(&c.noShrink, "no-shrink", false, "report a failing schedule as it was found")
	flags.StringVar(&c.trace, "trace", "", "write the failing or replayed execution to `FILE`")
	flags.StringVar(&c.resume, "resume", "", "save the search in `FILE`, and go on from there if it exists")
	completeWords(cmd, "strategy", strategyNames...)
	cmd.RunE = func(_ *cobra.Command, args []string) error { return c.run(args[0]) }
	return cmd
}

func (c *checker) given(flag string) bool { return c.cmd.Flags().Changed(flag) }

// validate refuses flags that would otherwise be ignored in silence.
func (c *checker) validate() error {
	var mode string
	var useless []string
	switch {
	case !slices.Contains(strategyNames, c.strategy):
		return fmt.Errorf("--strategy must be one of %s, not %q", strings.Join(strategyNames, ", "), c.strategy)
	case c.runs < 1:
		return errors.New("--runs must be at least 1")
	case c.given("replay") && c.replay == "":
		return errors.New("--replay needs the token that a finding printed")
	case c.given("resume") && c.resume == "":
		return errors.New("--resume needs the name of a file")
	case c.given("replay"):
		mode = "--replay, whose token fixes the schedule and the options"
		useless = []string{"strategy", "runs", "unreduced", "shard", "resume"}
	case c.strategy == exhaustive:
		mode, useless = "the complete search; see --strategy and --max-executions", []string{"runs"}
	case search.Method(c.strategy).Seeded():
		mode, useless = "--strategy "+c.strategy, []string{"unreduced", "shard", "resume"}
	default:
		mode, useless = "--strategy "+c.strategy+", which has one execution", []string{"runs", "unreduced", "shard", "resume"}
	}
	if i := slices.IndexFunc(useless, c.given); i >= 0 {
		return fmt.Errorf("--%s does not go with %s", useless[i], mode)
	}
	return c.search.validate()
}

func (c *checker) run(path string) error {
	if err := cmp.Or(c.validate(), c.out.probe(path)); err != nil {
		return err
	}
	job, err := c.job(path)
	if err != nil {
		return err
	}
	ctx, stop := interruptible(c.cmd.Context())
	defer stop()
	progress, erase := showProgress(c.cmd.ErrOrStderr())
	job.Options = append(job.Options, progress)
	result, token, err := job.Run(ctx)
	erase()
	if err != nil {
		return err
	}
	// The trace comes first: a closed pipe ends the process.
	traceErr := c.writeTrace(ctx, job.Program, token)
	return cmp.Or(traceErr, c.out.giveResult(result))
}

// job returns the check that the flags ask for.
func (c *checker) job(path string) (job jobs.Check, err error) {
	job = jobs.Check{
		Options: append(c.search.options(), c.out.suppressions()),
		Replay:  c.replay, Runs: c.runs, All: c.all && !c.out.environment.Halt, Unreduced: c.unreduced, Resume: c.resume,
	}
	if c.noShrink {
		job.Options = append(job.Options, sim.NoShrink())
	}
	if c.strategy != exhaustive {
		job.Method = search.Method(c.strategy)
	} else if c.replay == "" {
		job.Share, err = c.search.share()
	}
	if err == nil && job.Share.Count > 0 {
		job.Build, err = build()
	}
	if err == nil {
		job.Program, err = c.file.compile(path)
	}
	return job, err
}

func (c *checker) writeTrace(ctx context.Context, program *litmus.Program, token string) error {
	if !c.given("trace") {
		return nil
	}
	if token == "" && ctx.Err() == nil {
		c.cmd.PrintErrln("streamsim: no execution failed, so no trace was written; --strategy lazy traces one that passes")
		return nil
	}
	err := ctx.Err()
	if err == nil {
		err = jobs.WriteTrace(ctx, program, token, c.trace, c.out.suppressions())
	}
	if errors.Is(err, context.Canceled) {
		c.cmd.PrintErrln("streamsim: interrupted, so no trace was written")
		return nil
	}
	return err
}
