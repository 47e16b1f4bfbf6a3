package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/streamsim/streamsim/sim/native"
)

func nativeCommands() []*cobra.Command {
	return []*cobra.Command{ccCommand(), runCommand(), kitCommand(), execCommand(), toolCommand()}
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
			if err := native.LeaveToolkits(); err != nil {
				return err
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
