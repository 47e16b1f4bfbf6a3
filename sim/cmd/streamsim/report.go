package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/streamsim/streamsim/sim/internal/atomicfile"
	"github.com/streamsim/streamsim/sim/internal/report"
)

// reportFlags say where and how check and merge give their result.
type reportFlags struct {
	cmd  *cobra.Command
	json bool
	path string
}

func addReportFlags(cmd *cobra.Command) *reportFlags {
	r := &reportFlags{cmd: cmd}
	cmd.Flags().BoolVar(&r.json, "json", false, "print the result as one JSON object")
	cmd.Flags().StringVarP(&r.path, "output", "o", "", "also write the JSON result to `FILE`, whole or not at all")
	return r
}

// give prints and saves the result, and returns its exit status.
func (r *reportFlags) give(result *report.Result) error {
	// The file comes first: a closed pipe ends the process.
	var saveErr error
	if r.cmd.Flags().Changed("output") {
		saveErr = atomicfile.Write(r.path, func(w io.Writer) error { return report.WriteJSON(w, result) })
	}
	if !r.json {
		printerOf(r.cmd).Result(result)
	} else if err := report.WriteJSON(r.cmd.OutOrStdout(), result); err != nil {
		return err
	}
	switch {
	case saveErr != nil:
		return saveErr
	case len(result.Findings) > 0:
		return exitFindings
	case result.Finished():
		return nil
	}
	return exitIncomplete
}
