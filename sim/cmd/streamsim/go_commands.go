package main

import (
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/streamsim/streamsim/sim/gotest"
)

const (
	toolCommandName = "toolexec"
	buildPatience   = 5 * time.Second // which a run with a warm cache does not need
)

func goCommand() *cobra.Command {
	parent := &cobra.Command{
		Use:   "go test|run [go's flags and arguments]",
		Short: "Run Go code with its goroutines, channels and locks under the simulator",
		Long: `Run go test or go run on a rewritten copy of the code. Inside sim.Test, sim.Check,
sim.Run and proptest.Check, ordinary goroutines, channels, locks and timers are
then scheduled by the simulator, and ordinary memory is checked for races.
The flags, the output and the exit status are the go command's.`,
		Example: "  streamsim go test ./...",
		RunE: func(*cobra.Command, []string) error {
			return errors.New("go needs test or run; see 'streamsim go --help'")
		},
	}
	parent.AddCommand(
		goVerbCommand("test", "Run go test on rewritten code", "-run Pipeline ./..."),
		goVerbCommand("run", "Run go run on rewritten code, whose live runs tell goroutines apart", "./cmd/server"),
		&cobra.Command{
			Use: toolCommandName, Hidden: true, DisableFlagParsing: true,
			RunE: func(cmd *cobra.Command, args []string) error {
				return statusOf(gotest.RunTool(cmd.Context(), args, cmd.OutOrStdout(), cmd.ErrOrStderr()))
			},
		},
	)
	return parent
}

func goVerbCommand(verb, short, example string) *cobra.Command {
	return &cobra.Command{
		Use: verb + " [go's flags and arguments]", Short: short, Example: "  streamsim go " + verb + " " + example,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && (args[0] == "--help" || args[0] == "-h") {
				return cmd.Help()
			}
			self, err := os.Executable()
			if err != nil {
				return err
			}
			// The go command gets the real output, since it and the program may ask whether that is a terminal.
			stdout := cmd.OutOrStdout()
			wrapped, isWrapped := stdout.(*output)
			if isWrapped {
				stdout = wrapped.Writer
			}
			return statusOf(gotest.Command{
				Verb: verb, Args: args, Tool: []string{self, "go", toolCommandName},
				Stdin: cmd.InOrStdin(), Stdout: stdout, Stderr: cmd.ErrOrStderr(), Patience: buildPatience,
			}.Run(cmd.Context()))
		},
	}
}

func statusOf(status int, err error) error {
	if err != nil || status == 0 {
		return err
	}
	return exitStatus(status)
}
