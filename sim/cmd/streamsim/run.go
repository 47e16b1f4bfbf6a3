package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/native"
)

// A runner runs the run command.
type runner struct {
	cmd    *cobra.Command
	search native.Search
	shared searchFlags
	out    *reportFlags

	noShrink bool
	verified bool
}

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] PROGRAM [ARGUMENT...]",
		Short: "Search every execution of a C or CUDA program",
		Long: `Search the executions of a program that 'streamsim cc' built, and stop after the
first that has a finding or fails. Each gets the same standard input. A program
that links the drop-in libopenreg, or has several processes, is only sampled.

Exit status: 0 nothing found, 1 findings, 2 bad call, and with --verified 3 if
nothing was found but the search was cut short.`,
		Example: `  streamsim run ./a.out
  streamsim run --verified --budget 10m --workers 8 --junit run.xml ./app --size 64
  streamsim run --option strict --trace run.trace ./app`,
		Args: cobra.MinimumNArgs(1),
	}
	r := &runner{cmd: cmd, shared: searchFlags{cmd: cmd}, out: addReportFlags(cmd)}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.DurationVar(&r.search.Budget, "budget", time.Minute,
		fmt.Sprintf("stop the search after this long, once the program has run %d times (0 for no limit)", native.LeastRuns))
	flags.Int64VarP(&r.search.MaxExecutions, "schedules", "n", 0, "stop after `N` executions, in place of the default budget")
	flags.DurationVar(&r.search.Timeout, "timeout", 10*time.Minute, "fail an execution that takes longer (0 for no limit)")
	flags.IntVar(&r.shared.workers, "workers", 1, "run `N` executions at once, which must then share no files or ports (0 for every core)")
	flags.Uint64Var(&r.search.Seed, "seed", 0, "seed of the sampled schedules")
	r.shared.addShardFlag("the search")
	flags.BoolVar(&r.search.All, "all", false, "go on after a finding")
	flags.BoolVar(&r.noShrink, "no-shrink", false, "report a failing schedule as it was found")
	flags.BoolVar(&r.verified, "verified", false, "exit with 3 unless the search is complete")
	flags.StringVar(&r.search.Replay, "replay", "", "run again the one execution that `TOKEN` names")
	flags.StringArrayVar(&r.out.options, "option", nil, "add an `option` to STREAMSIM_OPTIONS, such as strict or devices=4")
	flags.StringVar(&r.search.Trace, "trace", "", "write the trace of the failing execution, or else of one that passes, to `FILE`")
	cmd.RunE = func(_ *cobra.Command, args []string) error { return r.run(args) }
	return cmd
}

func (r *runner) configure(args []string) (err error) {
	s, given := &r.search, r.cmd.Flags().Changed
	switch {
	case given("schedules") && s.MaxExecutions < 1:
		return errors.New("--schedules must be at least 1")
	case s.Budget < 0 || s.Timeout < 0:
		return errors.New("--budget and --timeout cannot be negative")
	case given("replay") && s.Replay == "":
		return errors.New("--replay needs the token that a finding printed")
	case given("schedules") && !given("budget"):
		s.Budget = 0
	}
	s.Command, s.Options, s.Input = args, strings.Join(r.out.options, ","), inputToRepeat(r.cmd.InOrStdin())
	s.Tuning = []sim.Option{r.shared.workersOption()}
	if r.noShrink {
		s.Tuning = append(s.Tuning, sim.NoShrink())
	}
	s.Share, err = r.shared.share()
	if err == nil && s.Share.Count > 0 {
		s.Build, err = build()
	}
	return cmp.Or(r.shared.validateWorkers(), err, r.out.probe(args[0]))
}

// inputToRepeat leaves a terminal alone, since nobody would type for every execution.
func inputToRepeat(input io.Reader) io.Reader {
	if file, isFile := input.(*os.File); isFile {
		info, err := file.Stat()
		if err != nil || info.Mode()&os.ModeCharDevice != 0 {
			return nil
		}
	}
	return input
}

func (r *runner) run(args []string) error {
	if err := r.configure(args); err != nil {
		return err
	}
	ctx, stop := interruptible(r.cmd.Context())
	defer stop()
	progress, erase := showProgress(r.cmd.ErrOrStderr())
	r.search.Tuning = append(r.search.Tuning, progress)
	outcome, err := r.search.Run(ctx)
	erase()
	if outcome.Result == nil {
		return err
	}
	r.showOutput(outcome.Output)
	status := r.out.giveResult(outcome.Result)
	if errors.Is(status, exitIncomplete) && !r.verified && ctx.Err() == nil {
		status = nil
	}
	return cmp.Or(err, status)
}

// showOutput prints what the program wrote, but not into the JSON.
func (r *runner) showOutput(output []byte) {
	to := r.cmd.OutOrStdout()
	if r.out.json {
		to = r.cmd.ErrOrStderr()
	}
	if len(output) > 0 {
		_, _ = fmt.Fprintf(to, "%s\n\n", report.Printable(strings.TrimRight(string(output), "\n")))
	}
}
