package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/atomicfile"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/internal/settings"
)

// reportFlags say where and how check, test and merge give their result.
type reportFlags struct {
	cmd  *cobra.Command
	json bool
	// environment is what STREAMSIM_OPTIONS adds. It is set by probe.
	environment settings.Reporting
	options     []string // that a flag adds to those
}

func addReportFlags(cmd *cobra.Command) *reportFlags {
	r := &reportFlags{cmd: cmd}
	cmd.Flags().BoolVar(&r.json, "json", false, "print the result as one JSON object")
	cmd.Flags().StringP("output", "o", "", "also write the JSON result to `FILE`, whole or not at all")
	cmd.Flags().String("junit", "", "also write the result to `FILE` as JUnit XML")
	cmd.Flags().String("sarif", "", "also write the result to `FILE` as SARIF")
	return r
}

// paths returns the files that the command is to write, by flag.
func (r *reportFlags) paths() map[string]string {
	paths := map[string]string{}
	for _, name := range []string{"output", "junit", "sarif", "trace"} {
		if flag := r.cmd.Flags().Lookup(name); flag != nil && flag.Changed {
			paths[name] = flag.Value.String()
		}
	}
	return paths
}

// probe fails before a long search, and not after it, if its results could not be kept.
func (r *reportFlags) probe(inputs ...string) (err error) {
	r.environment, err = settings.ReportingFromEnvironment(r.options...)
	err = cmp.Or(err, refuseOverwrite(inputs, r.environment.Log))
	if err != nil {
		return err
	}
	paths, flagOf := r.paths(), map[string]string{}
	for _, flag := range slices.Sorted(maps.Keys(paths)) {
		path := paths[flag]
		if other, taken := flagOf[filepath.Clean(path)]; taken {
			return fmt.Errorf("--%s and --%s need a file each", other, flag)
		}
		flagOf[filepath.Clean(path)] = flag
		if err := cmp.Or(refuseOverwrite(inputs, path), atomicfile.Probe(path)); err != nil {
			return err
		}
	}
	return nil
}

// suppressions returns the option for those that the environment names.
func (r *reportFlags) suppressions() sim.Option { return sim.Suppressions(r.environment.Suppressions) }

// giveResult saves and prints the result of one search, and returns its exit status.
func (r *reportFlags) giveResult(result *report.Result) error {
	return r.give(result.AsSuite(),
		func(w io.Writer) error { return report.WriteJSON(w, result) },
		func() { printerOf(r.cmd).Result(result) })
}

func (r *reportFlags) give(suite *report.Suite, writeJSON func(io.Writer) error, printText func()) error {
	// The files come first: a closed pipe ends the process.
	err := errors.Join(
		r.save("output", writeJSON),
		r.environment.AddToLog(suite.Log()),
		r.save("junit", func(w io.Writer) error { return report.WriteJUnit(w, suite) }),
		r.save("sarif", func(w io.Writer) error { return report.WriteSARIF(w, suite, version()) }),
	)
	if r.json {
		err = cmp.Or(writeJSON(r.cmd.OutOrStdout()), err)
	} else {
		printText()
	}
	return cmp.Or(err, exits[suite.Status])
}

var exits = map[report.Status]error{report.BadFile: exitBadInput, report.Failed: exitFindings, report.Undecided: exitIncomplete}

func (r *reportFlags) save(flag string, write func(io.Writer) error) error {
	path, wanted := r.paths()[flag]
	if !wanted {
		return nil
	}
	return atomicfile.Write(path, write)
}
