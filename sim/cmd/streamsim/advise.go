package main

import (
	"cmp"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/atomicfile"
	"github.com/streamsim/streamsim/sim/internal/jobs"
)

func adviseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "advise FILE | -- COMMAND...",
		Short: "Fix a litmus file and prove the fix, or list the waits that it does not need",
		Long: `If a litmus file has findings, apply their fixes until the complete search
verifies it. If it has none, list the waits and syncs that can be removed together,
with the virtual time saved. FILE itself is never changed.` + programHelp + `
Of those, it only lists the needless waits.

Exit status: 0 FILE is verified, 1 it has findings, 2 bad call or bad file, 3 a
search was cut short.`,
		Example: `  streamsim advise pipeline.litmus
  streamsim advise pipeline.litmus -o fixed.litmus
  streamsim advise -- go test ./engine`,
		Args: orProgram(0, needs("one litmus file", cobra.ExactArgs(1))),
	}
	a := &adviser{cmd: cmd, file: addFileFlags(cmd)}
	cmd.Flags().StringVarP(&a.output, "output", "o", "", "write the changed program to `FILE`, in UTF-8 with LF, if it is verified")
	cmd.Flags().Int64Var(&a.maxExecutions, "max-executions", 0, "stop each search after `N` executions")
	cmd.RunE = func(_ *cobra.Command, args []string) error { return a.run(args) }
	return cmd
}

// An adviser runs the advise command.
type adviser struct {
	cmd           *cobra.Command
	file          *fileFlags
	output        string
	maxExecutions int64
}

func (a *adviser) run(args []string) error {
	if a.maxExecutions < 0 {
		return errors.New("--max-executions cannot be negative")
	}
	files, command := splitProgram(a.cmd, args)
	if command != nil {
		return a.runCommand(command)
	}
	path := files[0]
	if err := refuseOverwrite([]string{path}, a.output); err != nil {
		return err
	}
	file, err := a.file.load(path)
	if err != nil {
		return err
	}
	ctx, stop := interruptible(a.cmd.Context())
	defer stop()
	advice, err := jobs.Advise(ctx, printerOf(a.cmd), file, sim.MaxExecutions(a.maxExecutions))
	if advice.Patch != nil && a.cmd.Flags().Changed("output") {
		err = atomicfile.Write(a.output, func(w io.Writer) error {
			_, err := io.WriteString(w, advice.Patch.String())
			return err
		})
	}
	return cmp.Or(err, adviceExits[advice.Verdict])
}

func (a *adviser) runCommand(command []string) error {
	if a.cmd.Flags().Changed("output") || len(a.file.settings()) > 0 {
		return errors.New("--output, --rules, --stalls and --option are for litmus files")
	}
	ctx, stop := interruptible(a.cmd.Context())
	defer stop()
	verdict, err := jobs.AdviseEach(ctx, printerOf(a.cmd), programsOf(ctx, command, ""), a.maxExecutions)
	return cmp.Or(err, adviceExits[verdict])
}

var adviceExits = map[sim.Verdict]error{sim.Failed: exitFindings, sim.Incomplete: exitIncomplete}
