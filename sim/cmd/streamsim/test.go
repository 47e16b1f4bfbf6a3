package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/search"
	"github.com/streamsim/streamsim/sim/internal/shard"
	"github.com/streamsim/streamsim/sim/litmus"
)

// A tester runs the test command.
type tester struct {
	cmd     *cobra.Command
	file    *fileFlags
	search  *searchFlags
	json    bool
	verbose bool
}

// A testStatus is how one file fared.
type testStatus string

const (
	testPassed    testStatus = "pass"
	testFailed    testStatus = "fail"
	testUndecided testStatus = "incomplete"
	testBadFile   testStatus = "error"
	testSkipped   testStatus = "skip" // it has no expect line
)

type fileTest struct {
	File     string        `json:"file"`
	Status   testStatus    `json:"status"`
	Problems []string      `json:"problems,omitempty"`
	Result   *shard.Result `json:"result,omitempty"`
}

type testSummary struct {
	Version int        `json:"version"`
	Status  testStatus `json:"status"`
	Files   []fileTest `json:"files"`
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
	t := &tester{cmd: cmd, file: addFileFlags(cmd), search: addSearchFlags(cmd, "the files")}
	cmd.Flags().BoolVar(&t.json, "json", false, "print the results as one JSON object")
	cmd.Flags().BoolVarP(&t.verbose, "verbose", "v", false, "also list the files that pass")
	cmd.RunE = func(_ *cobra.Command, paths []string) error { return t.run(paths) }
	return cmd
}

func (t *tester) run(roots []string) error {
	share, err := t.search.share()
	if err = errors.Join(err, t.search.validate(), t.file.apply(&litmus.Options{})); err != nil {
		return err
	}
	paths, err := findLitmusFiles(roots)
	if err != nil {
		return err
	}
	ctx, stop := interruptible(t.cmd.Context())
	defer stop()

	out := newPrinter(t.cmd.OutOrStdout())
	summary := testSummary{Version: shard.Version, Files: []fileTest{}}
	counts := map[testStatus]int64{}
	for i, path := range paths {
		if share.Count > 0 && i%share.Count != share.Index {
			continue
		}
		test := fileTest{File: path, Status: testUndecided}
		if ctx.Err() == nil {
			if test = t.testFile(ctx, path); !t.json && (t.verbose || test.Status != testPassed) {
				out.fileTest(test)
			}
		}
		counts[test.Status]++
		if t.json {
			summary.Files = append(summary.Files, test)
		}
	}

	summary.Status, err = overall(counts, int64(len(paths)))
	if !t.json {
		out.testTotals(summary.Status, counts, share)
	} else if err := writeJSON(t.cmd.OutOrStdout(), summary); err != nil {
		return err
	}
	return err
}

func overall(counts map[testStatus]int64, files int64) (testStatus, error) {
	switch {
	case counts[testBadFile] > 0:
		return testBadFile, exitBadInput
	case counts[testFailed] > 0:
		return testFailed, exitFindings
	case counts[testUndecided] > 0:
		return testUndecided, exitIncomplete
	case counts[testSkipped] == files:
		return testBadFile, errors.New("no file has an expect line, so nothing was tested; check searches such a file")
	}
	return testPassed, nil
}

func (t *tester) testFile(ctx context.Context, path string) fileTest {
	program, err := t.file.compile(path)
	if err != nil {
		return fileTest{File: path, Status: testBadFile, Problems: []string{err.Error()}}
	}
	if len(program.File().Expect) == 0 {
		return fileTest{File: path, Status: testSkipped, Problems: []string{"it has no expect line"}}
	}

	result, failures := t.judge(ctx, program)
	test := fileTest{File: path, Status: testPassed, Result: describe(result, program.File())}
	for _, f := range failures {
		test.Problems = append(test.Problems, fmt.Sprintf("%s:%d: %v: %s", path, f.Expectation.Position().Line, f.Expectation, f.Reason))
		if !f.Undecided {
			test.Status = testFailed
		} else if test.Status == testPassed {
			test.Status = testUndecided
		}
	}
	if result.Err != nil {
		test.Status = testBadFile
	}
	return test
}

func (t *tester) judge(ctx context.Context, program *litmus.Program) (sim.Result, []litmus.Failure) {
	progress := startProgress(t.cmd.ErrOrStderr())
	defer progress.stop()
	options := append(t.search.options(), sim.Context(ctx), progress.option())
	if r, ok := program.CheckLong(options...); ok {
		if failures := program.Judge(r); r.Verdict != sim.Failed || len(failures) == 0 || !failures[0].Undecided {
			return r, failures
		}
	}
	return program.Test(options...)
}

// findLitmusFiles lists the files in a fixed order. Like the go command, it
// passes over hidden files and directories unless they are named.
func findLitmusFiles(roots []string) ([]string, error) {
	var paths []string
	for _, root := range roots {
		info, err := os.Stat(root)
		if root == "-" || err == nil && !info.IsDir() {
			paths = append(paths, root)
			continue
		}
		if err != nil {
			return nil, err
		}
		before := len(paths)
		top := root + string(filepath.Separator) // so that a link to a directory is followed
		err = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			hidden := err == nil && path != top && strings.HasPrefix(entry.Name(), ".")
			switch {
			case hidden && entry.IsDir():
				return filepath.SkipDir
			case err == nil && !hidden && !entry.IsDir() && strings.EqualFold(filepath.Ext(path), ".litmus"):
				paths = append(paths, path)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		if len(paths) == before {
			return nil, fmt.Errorf("there is no .litmus file under %s", root)
		}
	}
	return paths, nil
}

var testColors = map[testStatus]color{
	testPassed: green, testFailed: red, testBadFile: red, testUndecided: yellow, testSkipped: yellow,
}

func (p printer) fileTest(t fileTest) {
	p.line(testColors[t.Status], string(t.Status), " "+t.File)
	for _, problem := range t.Problems {
		p.line(plain, "  ", problem)
	}
	if t.Status == testFailed && len(t.Result.Findings) > 0 {
		p.finding(t.File, t.Result.Findings[0])
		p.line(plain, "", "")
	}
}

func (p printer) testTotals(status testStatus, counts map[testStatus]int64, share search.Share) {
	totals := ": " + counted(counts[testPassed], "file") + " passed"
	for _, other := range []struct {
		status testStatus
		text   string
	}{{testFailed, "failed"}, {testBadFile, "could not be run"}, {testUndecided, "cut short"}, {testSkipped, "skipped"}} {
		if n := counts[other.status]; n > 0 {
			totals += ", " + grouped(n) + " " + other.text
		}
	}
	if share.Count > 0 {
		totals += fmt.Sprintf(" in shard %d/%d", share.Index, share.Count)
	}
	p.line(testColors[status], string(status), totals)
}
