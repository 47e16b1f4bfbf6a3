package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/native"
)

func nativeCommands() []*cobra.Command {
	return []*cobra.Command{ccCommand(), runCommand(), kitCommand()}
}

func ccCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cc [nvcc flags] FILE...",
		Short: "Build a CUDA or OpenReg program that checks itself as it runs",
		Long: `Build .cu, .cpp and .c files for the simulator, with clang++ and nvcc's
common flags. The program runs its kernels on the CPU, prints each finding with
its source lines, and then exits with status 66.

The first use builds the runtime, which needs Go and streamsim's sources.`,
		Example: `  streamsim cc app.cu && ./a.out
  streamsim cc -O2 -I include --default-stream per-thread -o app main.cpp kernels.cu`,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if slices.Contains(args, "--help") || slices.Contains(args, "-h") {
				return cmd.Help()
			}
			build, err := native.ParseBuild(args)
			if err != nil {
				return err
			}
			if version := build.Version(); version != "" {
				_, err = fmt.Fprint(cmd.OutOrStdout(), version)
				return err
			}
			build.Stdout = cmd.OutOrStdout()
			kit, err := native.FindKit(cmd.Context(), cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			err = kit.Compile(cmd.Context(), build, cmd.ErrOrStderr())
			if errors.Is(err, native.ErrCompile) {
				return exitBadInput
			}
			return err
		},
	}
}

func runCommand() *cobra.Command {
	var trial native.Trial
	var options []string
	cmd := &cobra.Command{
		Use:   "run [flags] PROGRAM [ARGUMENT...]",
		Short: "Run a C or CUDA program under many schedules",
		Long: `Run a program that 'streamsim cc' built, or that links the drop-in libopenreg,
under one schedule after another. The first run that has a finding is shown, or
else the first that fails, and the status is 1.

The schedules are a sample, not a proof.`,
		Example: `  streamsim run ./a.out
  streamsim run -n 100 --option strict --trace run.trace ./app --size 64`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			trial.Command, trial.Options = args, strings.Join(options, ",")
			last, err := trial.Run(cmd.Context())
			if err != nil {
				return err
			}
			return printRun(cmd, trial, last)
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.IntVarP(&trial.Schedules, "schedules", "n", 20, "how many schedules to try")
	flags.Uint64Var(&trial.Seed, "seed", 0, "where the random schedules start")
	flags.StringArrayVar(&options, "option", nil, "add an `option` to STREAMSIM_OPTIONS, such as strict or devices=4")
	flags.StringVar(&trial.Trace, "trace", "", "write the trace of the run that is shown, or of the last, to `FILE`")
	flags.DurationVar(&trial.Timeout, "timeout", 10*time.Minute, "fail a run that takes longer (0 for no limit)")
	return cmd
}

func printRun(cmd *cobra.Command, trial native.Trial, last native.Run) error {
	out := cmd.OutOrStdout()
	if last.Failure == "" {
		_, err := fmt.Fprintf(out, "no findings in %d sampled schedule(s)\n", last.Number)
		return err
	}
	_, _ = fmt.Fprintf(out, "%s\nfailed under schedule %d: %s\n  repeat STREAMSIM_OPTIONS=%s %s\n",
		report.Printable(string(last.Output)), last.Number, last.Failure, last.Options, report.Printable(shellescape.QuoteCommand(trial.Command)))
	return exitFindings
}

func kitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "kit [DIR]",
		Short: "Get the headers and the drop-in libopenreg.so",
		Long: `Print the directory that holds the C headers, in include, and libopenreg.so, in
lib, building it first if need be. With DIR, build a kit there instead. Where
STREAMSIM_KIT names a kit, 'streamsim cc' needs neither Go nor the sources.`,
		Example: `  LD_LIBRARY_PATH=$(streamsim kit)/lib ./openreg_program
  streamsim kit /opt/streamsim`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var kit native.Kit
			if len(args) == 1 {
				kit, err = native.BuildKit(cmd.Context(), args[0])
			} else {
				kit, err = native.FindKit(cmd.Context(), cmd.ErrOrStderr())
			}
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), kit.Dir)
			}
			return err
		},
	}
}
