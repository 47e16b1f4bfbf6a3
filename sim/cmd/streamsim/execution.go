package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/jobs"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/internal/rerun"
	"github.com/streamsim/streamsim/sim/internal/search"
	"github.com/streamsim/streamsim/sim/litmus"
	"github.com/streamsim/streamsim/sim/tracefile"
)

// A subject is the run that a command shows, with its program if that can run again.
type subject struct {
	*inspect.Run
	program *rerun.Program
}

// executionFlags say which execution of a litmus file a command is about.
type executionFlags struct {
	cmd      *cobra.Command
	file     *fileFlags
	tokens   []string
	strategy string
}

const executionHelp = `

FILE is a trace, such as a failing sim.Test leaves, or a litmus file. Of a litmus
file it takes the execution that --replay or --strategy names; with neither, the
first that fails, or the timed one if a short search finds none.`

func addExecutionFlags(cmd *cobra.Command, strategy string) *executionFlags {
	f := &executionFlags{cmd: cmd, file: addFileFlags(cmd)}
	cmd.Flags().StringArrayVar(&f.tokens, "replay", nil, "the execution of a litmus file that `TOKEN` names")
	cmd.Flags().StringVar(&f.strategy, "strategy", strategy, "the execution of a litmus file under this `strategy`: eager, lazy or timed")
	completeWords(cmd, "strategy", "eager", "lazy", "timed")
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"litmus", "trace"}, cobra.ShellCompDirectiveFilterFileExt)
	return f
}

// validate refuses flags that would be ignored, for a command that takes so many tokens.
func (f *executionFlags) validate(tokens int) error {
	chosen, method := f.cmd.Flags().Changed("strategy"), search.Method(f.strategy)
	switch {
	case len(f.tokens) > tokens:
		return fmt.Errorf("%s takes at most %s", f.cmd.Name(), report.Total(tokens, "--replay token"))
	case chosen && (!method.Known() || method.Seeded()):
		return fmt.Errorf("--strategy must be eager, lazy or timed, not %q", f.strategy)
	case len(f.tokens) > 0 && (chosen || len(f.file.settings()) > 0):
		return errors.New("--replay goes with no strategy or option, as its token fixes them")
	}
	for _, token := range f.tokens {
		if _, err := scheduler.ParseToken(token); err != nil {
			return err
		}
	}
	return nil
}

// openOne returns the execution in a file, for a command that shows one.
func (f *executionFlags) openOne(path string) (subject, error) {
	if err := f.validate(1); err != nil {
		return subject{}, err
	}
	x, err := f.read(path)
	switch {
	case err != nil:
		return x, err
	case x.program == nil:
		return x, f.refuseForTrace(path)
	}
	return f.execute(x.program)
}

// read returns a trace's execution, or a litmus file's program, which has not run yet.
func (f *executionFlags) read(path string) (subject, error) {
	if path == "-" || filepath.Ext(path) == ".litmus" {
		program, err := f.file.compile(path)
		if err != nil {
			return subject{}, err
		}
		return subject{program: jobs.Rerun(program)}, nil
	}
	file, err := tracefile.Open(path)
	if errors.Is(err, tracefile.ErrForeign) {
		if program := f.litmusInDisguise(path); program != nil {
			return subject{program: jobs.Rerun(program)}, nil
		}
		err = fmt.Errorf("%w; nor is it a litmus file", err)
	}
	if err != nil {
		return subject{}, err
	}
	return subject{Run: inspect.New(file)}, nil
}

// given reports whether a flag that is not yet used says how to run a litmus file.
func (f *executionFlags) given() bool {
	return len(f.tokens) > 0 || f.cmd.Flags().Changed("strategy") || len(f.file.settings()) > 0
}

func (f *executionFlags) refuseForTrace(path string) error {
	if f.given() {
		return fmt.Errorf("%s is a trace, which holds one execution; tokens, strategies and options are for litmus files", path)
	}
	return nil
}

// litmusInDisguise returns the program in a file of another extension, or nil.
func (f *executionFlags) litmusInDisguise(path string) *litmus.Program {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil // a pipe cannot be read again
	}
	program, err := f.file.compile(path)
	if err != nil {
		return nil
	}
	return program
}

// execute runs a program, and uses up the next token, if there is one.
func (f *executionFlags) execute(program *rerun.Program) (subject, error) {
	var token string
	if len(f.tokens) > 0 {
		token, f.tokens = f.tokens[0], f.tokens[1:]
	}
	run, undecided, err := program.Pick(token, search.Method(f.strategy))
	if err != nil {
		return subject{}, fmt.Errorf("%s: %w", report.Plain(program.Name), err)
	}
	if undecided {
		f.cmd.PrintErrln("streamsim: a short search found nothing, so this is the timed execution; streamsim check searches further")
	}
	return subject{run, program}, nil
}
