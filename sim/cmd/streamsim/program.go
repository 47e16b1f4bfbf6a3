package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/rerun"
	"github.com/streamsim/streamsim/sim/native"
	"github.com/streamsim/streamsim/sim/tracefile"
)

const programHelp = `

After --, a command may stand in for the litmus file: 'go test' with its arguments,
whose calls of sim.Test are run again, or a program that 'streamsim cc' built.`

// splitProgram returns the files among a command's arguments, and the command line after --, if there is one.
func splitProgram(cmd *cobra.Command, args []string) (files, program []string) {
	dash := cmd.ArgsLenAtDash()
	if dash < 0 || dash == len(args) {
		return args, nil
	}
	switch filepath.Ext(args[dash]) {
	case ".litmus", ".trace": // The dashes only let a file's name begin with one.
		return args, nil
	}
	return args[:dash], args[dash:]
}

// orProgram lets a command line, after at most so many traces, stand in for the arguments that check wants.
func orProgram(traces int, check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		files, program := splitProgram(cmd, args)
		switch {
		case program == nil:
			return check(cmd, args)
		case len(files) > traces:
			return fmt.Errorf("%s has too many files before --; see '%s --help'", cmd.Name(), cmd.CommandPath())
		}
		return nil
	}
}

// programsOf yields what a command runs: a C program, or the calls of sim.Test, only those of one
// test if that is named. A program answers until the next is asked for.
func programsOf(ctx context.Context, command []string, test string) iter.Seq2[*rerun.Program, error] {
	if rerun.RunsGoTests(command) {
		return rerun.GoTests(ctx, command, test)
	}
	return func(yield func(*rerun.Program, error) bool) {
		program, cleanUp, err := native.Search{Command: command}.Rerun(ctx)
		if err == nil {
			defer cleanUp()
		}
		yield(program, err)
	}
}

// withExecution calls use with the execution that the flags pick, while its program can run again. Of
// several tests it takes the first that the token fits, or that fails, or with a strategy the first of all.
func (f *executionFlags) withExecution(command []string, use func(subject) error) error {
	if len(f.file.settings()) > 0 {
		return errors.New("--rules, --stalls and --option are for litmus files")
	}
	tokens, refusal := f.tokens, errors.New("no test fails; name an execution with --strategy or --replay")
	for program, err := range programsOf(f.cmd.Context(), command, "") {
		if err != nil {
			return err
		}
		f.tokens = tokens
		x, err := f.execute(program)
		switch {
		case err != nil:
			refusal = err
		case len(x.Findings) > 0 || len(tokens) > 0 || f.strategy != "" || !rerun.RunsGoTests(command):
			return use(x)
		}
	}
	return refusal
}

// withTrace calls use with a trace, and with each program of a command that may have left it, until it is done.
func (f *executionFlags) withTrace(path string, command []string, use func(*inspect.Run, *rerun.Program) (done bool, err error)) error {
	err := f.refuseForTrace(path)
	if err != nil {
		return err
	}
	file, err := tracefile.Open(path)
	if err != nil {
		return err
	}
	if file.Token == "" {
		return fmt.Errorf("%s has no token, so its execution cannot be run again", path)
	}
	var refusal error
	for program, err := range programsOf(f.cmd.Context(), command, file.Program) {
		if err != nil {
			return err
		}
		var done bool
		done, refusal = use(inspect.New(file), program)
		if done {
			break
		}
	}
	return refusal
}
