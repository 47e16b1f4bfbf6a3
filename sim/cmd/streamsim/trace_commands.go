package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/streamsim/streamsim/sim/internal/atomicfile"
	"github.com/streamsim/streamsim/sim/internal/debugger"
	"github.com/streamsim/streamsim/sim/internal/export"
	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/internal/rerun"
	"github.com/streamsim/streamsim/sim/internal/timeline"
)

func traceCommands() []*cobra.Command {
	return []*cobra.Command{debugCommand(), viewCommand(), exportCommand(), diffCommand(), timeCommand(), adviseCommand()}
}

var oneExecution = needs("one trace or litmus file", cobra.ExactArgs(1))

func debugCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "debug [FILE] [-- COMMAND...]",
		Short: "Step through an execution, forwards and backwards",
		Long: `Step through an execution, forwards and backwards. Commands come from the
terminal or from a pipe; the command help lists them.` + executionHelp + programHelp + `
With a trace too, the execution is the trace's.`,
		Example: `  streamsim debug TestPipeline.trace
  streamsim debug pipeline.litmus --replay TOKEN
  streamsim debug TestPipeline.trace -- go test ./engine
  streamsim debug -- ./a.out --size 64
  printf 'continue\nwhy\n' | streamsim debug pipeline.litmus`,
		Args: orProgram(1, oneExecution),
	}
	flags := addExecutionFlags(cmd, "")
	cmd.RunE = func(_ *cobra.Command, args []string) error { return debugExecution(flags, args) }
	return cmd
}

func debugExecution(flags *executionFlags, args []string) error {
	converse := func(x subject) error { return runDebugger(flags.cmd, x) }
	files, command := splitProgram(flags.cmd, args)
	err := flags.validate(1)
	switch {
	case err != nil:
		return err
	case len(files) == 0:
		return flags.withExecution(command, converse)
	case files[0] == "-":
		return errors.New("debug reads its commands from standard input, so the program must be in a file")
	case command != nil:
		return flags.withTrace(files[0], command, func(run *inspect.Run, program *rerun.Program) (bool, error) {
			_, err := program.Ask(rerun.Question{Token: run.Token})
			if err != nil {
				return false, fmt.Errorf("%s: %w", files[0], err)
			}
			return true, converse(subject{run, program})
		})
	}
	x, err := flags.openOne(files[0])
	if err != nil {
		return err
	}
	return converse(x)
}

func runDebugger(cmd *cobra.Command, x subject) error {
	var program debugger.Program
	if x.program != nil {
		program = x.program
	}
	session := debugger.New(x.Run, program, printerOf(cmd))
	keyboard, ok := cmd.InOrStdin().(*os.File)
	if !ok || !term.IsTerminal(int(keyboard.Fd())) {
		return session.Script(cmd.InOrStdin())
	}
	screen, ok := unwrap(cmd.OutOrStdout()).(*os.File)
	if ok && isTerminal(screen) {
		return session.Interact(keyboard, screen)
	}
	return session.Prompt(keyboard)
}

func viewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "view FILE",
		Short: "Draw an execution as one self-contained HTML page",
		Long:  "Draw an execution as one HTML page, which needs no network, and print its path." + executionHelp,
		Example: `  streamsim view TestPipeline.trace
  streamsim view pipeline.litmus -o race.html`,
		Args: oneExecution,
	}
	flags := addExecutionFlags(cmd, "")
	output := cmd.Flags().StringP("output", "o", "", "write the page to `FILE`, or - to print it (default: the input's name with .html added, in this directory)")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		path := *output
		if !cmd.Flags().Changed("output") {
			path = filepath.Base(args[0]) + ".html"
			if args[0] == "-" {
				path = "-"
			}
		}
		if err := convert(flags, args[0], path, timeline.Write); err != nil || path == "-" {
			return err
		}
		printerOf(cmd).Line(report.Normal, "%s", path)
		return nil
	}
	return cmd
}

type format func(io.Writer, *inspect.Run) error

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export FILE",
		Short: "Write an execution for Perfetto, Graphviz or a script",
		Long: `Write an execution as Chrome trace JSON with flow events (perfetto), as its
happens-before graph (dot), or with every field of the trace (json).` + executionHelp,
		Example: `  streamsim export TestPipeline.trace -o pipeline.json
  streamsim export pipeline.litmus --format dot | dot -Tsvg > order.svg`,
		Args: oneExecution,
	}
	flags := addExecutionFlags(cmd, "")
	name := cmd.Flags().String("format", "perfetto", "`format`: perfetto, dot or json")
	output := cmd.Flags().StringP("output", "o", "-", "write to `FILE`, whole or not at all")
	completeWords(cmd, "format", "perfetto", "dot", "json")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		write, known := map[string]format{"perfetto": export.Perfetto, "dot": export.DOT, "json": export.JSON}[strings.ToLower(*name)]
		if !known {
			return fmt.Errorf("--format must be perfetto, dot or json, not %q", *name)
		}
		return convert(flags, args[0], *output, write)
	}
	return cmd
}

// convert writes the execution in input to output, which is - for standard output.
func convert(flags *executionFlags, input, output string, write format) error {
	if err := refuseOverwrite([]string{input}, output); err != nil {
		return err
	}
	x, err := flags.openOne(input)
	if err != nil {
		return err
	}
	if output == "-" {
		return write(flags.cmd.OutOrStdout(), x.Run)
	}
	return atomicfile.Write(output, func(w io.Writer) error { return write(w, x.Run) })
}

func timeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "time FILE",
		Short: "Print an execution's makespan, busy shares and critical path",
		Long: `Print the makespan, each stream's busy share and the critical path, in virtual
time. That is a cost model, and does not predict hardware.

FILE is a trace or a litmus file. A litmus file runs under the timed strategy, in
which work competes for a device's engines.`,
		Example: `  streamsim time pipeline.litmus
  streamsim time TestPipeline.trace`,
		Args: oneExecution,
	}
	flags := addExecutionFlags(cmd, "timed")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		x, err := flags.openOne(args[0])
		if err != nil {
			return err
		}
		out := printerOf(cmd)
		x.PrintTiming(out)
		if len(x.Findings) > 0 {
			out.Line(report.Alarm, "this execution has %s", x.Verdict())
		}
		return nil
	}
	return cmd
}
