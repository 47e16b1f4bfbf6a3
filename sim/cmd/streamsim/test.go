package main

import (
	"cmp"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/jobs"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/litmus"
)

// A tester runs the test command.
type tester struct {
	cmd     *cobra.Command
	file    *fileFlags
	search  *searchFlags
	out     *reportFlags
	verbose bool
}

func testCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test PATH...",
		Short: "Check the expect lines of litmus files",
		Long: `Check the expect lines of each file, and of every .litmus file under each
directory. Budgets apply to each file by itself.

Exit status: 0 all hold, 1 one does not, 2 bad call or bad file, 3 a search was
cut short before it could tell.`,
		Example: `  streamsim test sim/litmus/testdata
  streamsim test --rules strict pipeline.litmus`,
		Args: needs("a litmus file or a directory", cobra.MinimumNArgs(1)),
	}
	t := &tester{cmd: cmd, file: addFileFlags(cmd), search: addSearchFlags(cmd, "the files"), out: addReportFlags(cmd)}
	cmd.Flags().BoolVarP(&t.verbose, "verbose", "v", false, "also list the files that pass")
	cmd.RunE = func(_ *cobra.Command, paths []string) error { return t.run(paths) }
	return cmd
}

func (t *tester) run(roots []string) error {
	share, shareErr := t.search.share()
	if err := errors.Join(shareErr, t.search.validate(), t.file.apply(&litmus.Options{})); err != nil {
		return err
	}
	paths, err := jobs.FindLitmusFiles(roots)
	if err := cmp.Or(err, t.out.probe(paths...)); err != nil {
		return err
	}
	ctx, stop := interruptible(t.cmd.Context())
	defer stop()

	out := printerOf(t.cmd)
	suite, err := jobs.Test{
		Paths: paths, Share: share, Options: append(t.search.options(), t.out.suppressions()),
		Halt: t.out.environment.Halt, Compile: t.file.compile,
		Watch: func() (sim.Option, func()) { return showProgress(t.cmd.ErrOrStderr()) },
		Done: func(test report.Test) {
			if !t.out.json && (t.verbose || test.Status != report.Passed) {
				out.Test(test)
			}
		},
	}.Run(ctx)
	return cmp.Or(err, t.out.give(suite,
		func(w io.Writer) error { return report.WriteJSON(w, suite) },
		func() { out.Totals(suite, share.Index, share.Count) }))
}
