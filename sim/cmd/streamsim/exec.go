package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/streamsim/streamsim/sim/internal/child"
	"github.com/streamsim/streamsim/sim/native"
)

// toolName is the command that a toolkit's scripts run.
const toolName = "exec-tool"

func execCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec COMMAND [ARGUMENT...]",
		Short: "Run a build with our nvcc, compilers and CUDA toolkit",
		Long: `Run a command in an environment where nvcc is 'streamsim cc', the C and C++
compilers instrument what they build, and the CUDA toolkit is the simulated one.
A project's own build files then make programs that check themselves.

The status is the command's.`,
		Example: `  streamsim exec make
  streamsim exec cmake -B build && streamsim exec cmake --build build
  streamsim exec ctest --test-dir build`,
		Args: needs("a command", cobra.MinimumNArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			toolkit, err := findToolkit(cmd)
			if err != nil {
				return err
			}
			command := toolkit.Command(cmd.Context(), args[0], args[1:]...)
			command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
			status, err := child.Run(command)
			if err == nil && status != 0 {
				return exitStatus(status)
			}
			return err
		},
	}
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func findToolkit(cmd *cobra.Command) (native.Toolkit, error) {
	if err := native.LeaveToolkits(); err != nil {
		return native.Toolkit{}, err
	}
	self, err := os.Executable()
	if err != nil {
		return native.Toolkit{}, err
	}
	kit, err := native.FindKit(cmd.Context(), cmd.ErrOrStderr())
	if err != nil {
		return native.Toolkit{}, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return native.Toolkit{}, fmt.Errorf("no place to keep the toolkit: %w", err)
	}
	return kit.Toolkit(cmd.Context(), cache, self, toolName)
}

func toolCommand() *cobra.Command {
	return &cobra.Command{
		Use:                toolName + " TOOLKIT KIND [ARGUMENT...]",
		Short:              "Serve one of the compilers of 'streamsim exec'",
		Example:            "  streamsim " + toolName + " ~/.cache/streamsim/toolkit-0123456789abcdef nvcc --version",
		Hidden:             true,
		DisableFlagParsing: true,
		Args:               needs("a toolkit and a kind of tool", cobra.MinimumNArgs(2)),
		RunE: func(cmd *cobra.Command, args []string) error {
			kit, err := native.FindKit(cmd.Context(), cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			toolkit := native.Toolkit{Dir: args[0], Kit: kit}
			err = toolkit.Serve(cmd.Context(), args[1], args[2:], cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr())
			if errors.Is(err, native.ErrCompile) {
				return exitBadInput
			}
			return err
		},
	}
}
