// Command streamsim checks stream programs for races, deadlocks and misuse,
// with no accelerator. docs/command.md is its manual.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/streamsim/streamsim/sim/internal/report"
)

// An exitStatus is an error that a command returns to end with that status and
// no message. Any other error is printed, and ends it with exitBadInput.
type exitStatus int

const (
	exitFindings   exitStatus = 1 // something is wrong with the program
	exitBadInput   exitStatus = 2 // a bad call, a bad file or a failed write
	exitIncomplete exitStatus = 3 // nothing found, but the search was cut short
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run is the whole command, and returns its exit status. Commands print to
// cmd.OutOrStdout() and need not check each write: run fails if any did.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	out := &output{Writer: stdout}
	root := rootCommand()
	root.SetArgs(append([]string{}, args...)) // cobra takes nil to mean os.Args
	root.SetIn(stdin)
	root.SetOut(out)
	root.SetErr(stderr)
	addBuiltinCommands(root)

	err := root.ExecuteContext(ctx)
	if out.err != nil {
		err = fmt.Errorf("cannot write the output: %w", out.err)
	}
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	printError(stderr, err)
	return int(exitBadInput)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "streamsim",
		Short: "Find missing waits in stream programs, with no accelerator",
		Example: `  streamsim check pipeline.litmus
  streamsim test sim/litmus/testdata`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		// A script that lost its arguments must not pass.
		RunE: func(cmd *cobra.Command, _ []string) error {
			cmd.PrintErrln(cmd.UsageString())
			return errors.New("a command is needed")
		},
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	root.SetVersionTemplate(versionLine())
	root.AddCommand(checkCommand(), testCommand(), mergeCommand(), goCommand(), versionCommand())
	root.AddCommand(traceCommands()...)
	root.AddCommand(nativeCommands()...)
	root.AddCommand(pythonCommand())
	return root
}

// addBuiltinCommands adds cobra's help and completion, with examples, and makes
// them fail on a bad call as the others do. The root must have its output by now.
func addBuiltinCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  streamsim help check"
			cmd.Args = func(_ *cobra.Command, topic []string) error {
				_, _, err := root.Find(topic)
				return err
			}
		case "completion":
			cmd.Example = "  source <(streamsim completion bash)"
			cmd.RunE = func(*cobra.Command, []string) error {
				return errors.New("completion needs a shell: bash, zsh, fish or powershell")
			}
		}
	}
}

// needs words the failure of check in terms of what the arguments are.
func needs(what string, check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if check(cmd, args) != nil {
			return fmt.Errorf("%s needs %s, but got %s; see '%s --help'",
				cmd.Name(), what, report.Total(len(args), "argument"), cmd.CommandPath())
		}
		return nil
	}
}
