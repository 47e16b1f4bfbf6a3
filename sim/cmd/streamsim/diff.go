package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/rerun"
)

func diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [FILE [FILE]] [-- COMMAND...]",
		Short: "Show the first step at which two executions part",
		Long: `Show the first step at which two executions part. They are those of two files,
or of one litmus file with two tokens. Given only a failing execution of a litmus
file, diff looks for the passing one that stays with it longest. Given a trace and
a litmus file, it replays the trace's schedule on the file, which shows at which
step a replay no longer fits.` + executionHelp + programHelp + `

Exit status: 0 they are the same, 1 they differ, 2 bad call or bad file.`,
		Example: `  streamsim diff passing.trace failing.trace
  streamsim diff pipeline.litmus
  streamsim diff old.trace pipeline.litmus
  streamsim diff -- go test ./engine -run TestPipeline
  streamsim diff pipeline.litmus --replay TOKEN --replay TOKEN`,
		Args: orProgram(1, needs("one or two trace or litmus files", cobra.RangeArgs(1, 2))),
	}
	flags := addExecutionFlags(cmd, "")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		sides, err := sidesOf(flags, args)
		if err != nil {
			return err
		}
		if inspect.PrintDiff(printerOf(cmd), sides) {
			return exitFindings
		}
		return nil
	}
	return cmd
}

func sidesOf(flags *executionFlags, args []string) (sides [2]inspect.Side, err error) {
	if err := flags.validate(2); err != nil {
		return sides, err
	}
	paths, command := splitProgram(flags.cmd, args)
	if command != nil && len(paths) == 1 {
		err = flags.withTrace(paths[0], command, func(old *inspect.Run, program *rerun.Program) (bool, error) {
			now, err := program.Retrace(old)
			sides = [2]inspect.Side{{Name: paths[0], Run: old}, {Name: "the program now", Run: now}}
			return err == nil && now.Token == old.Token, err
		})
		return sides, err
	}
	var runs [2]*inspect.Run
	if len(paths) == 2 {
		runs, err = ofTwoFiles(flags, paths)
		return [2]inspect.Side{{Name: paths[0], Run: runs[0]}, {Name: paths[1], Run: runs[1]}}, err
	}
	if command == nil {
		runs, err = ofOneFile(flags, paths[0])
	} else {
		err = flags.withExecution(command, func(x subject) (err error) {
			runs, err = withAnother(flags, x)
			return err
		})
	}
	if err != nil {
		return sides, err
	}
	return [2]inspect.Side{{Name: "replay " + runs[0].Token, Run: runs[0]}, {Name: "replay " + runs[1].Token, Run: runs[1]}}, nil
}

func ofTwoFiles(flags *executionFlags, paths []string) (runs [2]*inspect.Run, err error) {
	if paths[0] == "-" && paths[1] == "-" {
		return runs, errors.New("standard input can be only one of the two files")
	}
	var files [2]subject
	for i, path := range paths {
		files[i], err = flags.read(path)
		if err != nil {
			return runs, err
		}
	}
	for i, x := range files {
		switch other := files[1-i]; {
		case x.program == nil && other.program == nil:
			err = flags.refuseForTrace(paths[i])
		case x.program == nil:
		case other.program == nil && other.Token != "" && !flags.given():
			x.Run, err = x.program.Retrace(other.Run)
		case other.program == nil && len(flags.tokens) > 1:
			err = flags.refuseForTrace(paths[1-i])
		default:
			x, err = flags.execute(x.program)
		}
		runs[i] = x.Run
		if err != nil {
			return runs, err
		}
	}
	return runs, nil
}

func ofOneFile(flags *executionFlags, path string) (runs [2]*inspect.Run, err error) {
	x, err := flags.read(path)
	if err != nil {
		return runs, err
	}
	if x.program == nil {
		return runs, fmt.Errorf("%s is a trace, so diff needs another to compare it with", path)
	}
	x, err = flags.execute(x.program)
	if err != nil {
		return runs, err
	}
	return withAnother(flags, x)
}

// withAnother returns an execution and that of the next token, or else the nearest that passes.
func withAnother(flags *executionFlags, x subject) (runs [2]*inspect.Run, err error) {
	switch {
	case len(flags.tokens) > 0:
		second, err := flags.execute(x.program)
		return [2]*inspect.Run{x.Run, second.Run}, err
	case len(x.Findings) == 0:
		return runs, errors.New("that execution has no finding; name two to compare, each with --replay")
	}
	passing, err := x.program.NearestPassing(x.Run)
	return [2]*inspect.Run{passing, x.Run}, err
}
