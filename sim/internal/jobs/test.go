package jobs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/internal/search"
	"github.com/streamsim/streamsim/sim/litmus"
)

// A Test is the test of the `expect` lines of litmus files.
type Test struct {
	Paths   []string
	Share   search.Share
	Options []sim.Option
	Halt    bool // the first file that fails is the last
	Compile func(path string) (*litmus.Program, error)
	// Watch is called before each search. It returns an option that follows the
	// search, and a function to call afterwards.
	Watch func() (sim.Option, func())
	Done  func(report.Test) // is called for each file that is tested
}

// ErrNothingTested comes with a suite in which every file was skipped.
var ErrNothingTested = errors.New("no file has an expect line, so nothing was tested; check searches such a file")

// Run tests the files of this share. Once ctx has ended, the rest are undecided.
func (t Test) Run(ctx context.Context) (*report.Suite, error) {
	suite := &report.Suite{Version: report.Version, Status: report.Passed, Files: []report.Test{}}
	for i, path := range t.Paths {
		if t.Share.Count > 0 && i%t.Share.Count != t.Share.Index {
			continue
		}
		test := report.Test{File: path, Status: report.Undecided}
		if ctx.Err() == nil {
			test = t.testFile(ctx, path)
			t.Done(test)
		}
		suite.Files = append(suite.Files, test)
		if t.Halt && test.Status == report.Failed {
			break
		}
	}
	for _, worse := range []report.Status{report.Undecided, report.Failed, report.BadFile} {
		if suite.Count(worse) > 0 {
			suite.Status = worse
		}
	}
	if suite.Count(report.Skipped) == len(t.Paths) {
		suite.Status = report.BadFile
		return suite, ErrNothingTested
	}
	return suite, nil
}

func (t Test) testFile(ctx context.Context, path string) report.Test {
	program, err := t.Compile(path)
	if err != nil {
		return report.Test{File: path, Status: report.BadFile, Problems: []report.Problem{{Text: err.Error()}}}
	}
	if len(program.File().Expect) == 0 {
		return report.Test{File: path, Status: report.Skipped, Problems: []report.Problem{{Text: "it has no expect line"}}}
	}

	result, failures := t.judge(ctx, program)
	test := report.Test{File: path, Status: report.Passed, Result: describe(result, program.File())}
	for _, f := range failures {
		line := f.Expectation.Position().Line
		text := fmt.Sprintf("%s:%d: %v: %s", path, line, f.Expectation, f.Reason)
		test.Problems = append(test.Problems, report.Problem{Text: text, Line: line})
		if !f.Undecided {
			test.Status = report.Failed
		} else if test.Status == report.Passed {
			test.Status = report.Undecided
		}
	}
	if result.Err != nil {
		test.Status = report.BadFile
	}
	return test
}

func (t Test) judge(ctx context.Context, program *litmus.Program) (sim.Result, []litmus.Failure) {
	progress, stop := t.Watch()
	defer stop()
	options := append(slices.Clip(t.Options), sim.Context(ctx), progress)
	if r, ok := program.CheckLong(options...); ok {
		if failures := program.Judge(r); r.Verdict != sim.Failed || len(failures) == 0 || !failures[0].Undecided {
			return r, failures
		}
	}
	return program.Test(options...)
}

// FindLitmusFiles lists the files in a fixed order. Like the go command, it
// passes over hidden files and directories unless they are named.
func FindLitmusFiles(roots []string) ([]string, error) {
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
