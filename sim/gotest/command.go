// Package gotest is `streamsim go test` and `streamsim go run`. They run the go
// command with this program around its compiler, which is then given rewritten source.
//
// A build overlay could not do that for a dependency, since the go command allows
// none in the module cache. And this way vet and coverage see the original, and
// Go's own build cache holds what has been rewritten.
package gotest

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/tools/go/packages"

	"github.com/streamsim/streamsim/sim/gotest/internal/rewrite"
	"github.com/streamsim/streamsim/sim/internal/child"
)

const (
	module         = "github.com/streamsim/streamsim"
	supportPackage = module + "/sim/gotest/support"
	// cgoRuntime is linked with any package that uses cgo, as net does, though none imports it by name.
	cgoRuntime = "runtime/cgo"
	// marker starts the compiler flag that asks for a package to be rewritten. It goes on with a
	// hash of all that the result depends on, and so keeps that apart in the build cache.
	marker = "-streamsim="
)

// simulatorPackages run between a program's steps, and must not be taken for the program.
var simulatorPackages = []string{
	module + "/scheduler/...", module + "/actors/...", module + "/api/...", module + "/proptest/...", module + "/sim",
	module + "/sim/internal/...", module + "/sim/litmus", module + "/sim/tracefile", "pgregory.net/rapid",
}

// A Command is one run of the go command.
type Command struct {
	// Verb is "test" or "run", and Args are what follows it.
	Verb string
	Args []string
	// Tool is the start of a command line that calls [RunTool] with the rest.
	Tool []string

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Patience, if it is not zero, is how long the simulator may take to build before Stderr is told why nothing happens.
	Patience time.Duration
}

// Run runs the go command, and returns its exit status.
func (c Command) Run(ctx context.Context) (status int, err error) {
	flags, err := parseFlags(c.Verb, c.Args)
	if err != nil {
		return 0, err
	}
	var support *support
	status = child.During(ctx, func(ctx context.Context) {
		defer c.sayIfSlow()()
		support, err = loadSupport(ctx, flags)
	})
	if status != 0 {
		return status, nil
	}
	if err != nil {
		return 0, err
	}
	if support == nil {
		// Nothing can call the simulator, so there is nothing to rewrite.
		return c.runGo(ctx, append([]string{c.Verb}, c.Args...))
	}
	table, err := os.CreateTemp("", "streamsim-importcfg-")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.Remove(table.Name())) }()
	_, err = table.WriteString(support.table)
	err = errors.Join(err, table.Close())
	if err != nil {
		return 0, err
	}
	args := append([]string{c.Verb}, flags.directory...)
	args = append(args, "-toolexec="+quoteWords(append(slices.Clip(c.Tool), table.Name())), "-pgo=off")
	args = append(args, flags.compilerFlags(marker+support.hash, support.patterns)...)
	return c.runGo(ctx, append(args, flags.rest...))
}

// sayIfSlow says that the simulator is being built, unless done is called soon.
func (c Command) sayIfSlow() (done func()) {
	if c.Patience == 0 {
		return func() {}
	}
	said := make(chan struct{})
	timer := time.AfterFunc(c.Patience, func() {
		defer close(said)
		_, _ = fmt.Fprintln(c.Stderr, "streamsim: building the simulator; Go's build cache keeps it for the next run")
	})
	return func() {
		if !timer.Stop() {
			<-said
		}
	}
}

func (c Command) runGo(ctx context.Context, args []string) (status int, err error) {
	command := exec.CommandContext(ctx, "go", args...)
	command.Stdin, command.Stdout, command.Stderr = c.Stdin, c.Stdout, c.Stderr
	status, err = child.Run(command)
	if err != nil {
		return 0, fmt.Errorf("cannot run the go command: %w", err)
	}
	return status, nil
}

// quoteWords joins words as the go command splits them.
func quoteWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + word + "'"
		if strings.Contains(word, "'") {
			quoted[i] = `"` + word + `"`
		}
	}
	return strings.Join(quoted, " ")
}

// support is the compiled packages that rewritten code calls, with all that they import.
type support struct {
	table    string   // where each is, in the form of the compiler's -importcfg
	patterns []string // match those outside the standard library
	hash     string
}

// loadSupport builds them as the user's module and flags say. It returns nil if the module does not use streamsim.
func loadSupport(ctx context.Context, flags *goFlags) (*support, error) {
	config := &packages.Config{
		Context: ctx, Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedExportFile | packages.NeedModule,
		Dir: flags.workingDirectory(), BuildFlags: flags.forSupport(),
	}
	roots, err := packages.Load(config, supportPackage, cgoRuntime)
	roots = slices.DeleteFunc(roots, func(p *packages.Package) bool { return p.PkgPath == cgoRuntime && p.ExportFile == "" })
	loaded := func(p *packages.Package) bool { return p.PkgPath == supportPackage && len(p.Imports) > 0 }
	if err != nil || !slices.ContainsFunc(roots, loaded) {
		return nil, checkUnused(config, err)
	}
	root, err := pathToRoot(config.Dir)
	if err != nil {
		return nil, err
	}
	s := new(support)
	for p := range packages.Postorder(roots) {
		if len(p.Errors) > 0 {
			return nil, fmt.Errorf("cannot build what rewritten code calls: %w", p.Errors[0])
		}
		if p.ExportFile != "" {
			s.table += "packagefile " + p.PkgPath + "=" + p.ExportFile + "\n"
		}
		if p.Module != nil {
			s.patterns = append(s.patterns, patternOf(p, root))
		}
	}
	s.hash, err = hashOf(s.table)
	return s, err
}

// patternOf returns a pattern that matches one package. It is a relative directory if it can be, since
// the go command compiles any other pattern afresh for each package of the build, which takes seconds.
func patternOf(p *packages.Package, root string) string {
	if !strings.HasPrefix(p.Dir, "/") || strings.Contains(p.Dir, "=") || strings.Contains(p.Dir, "...") {
		return p.PkgPath
	}
	return root + p.Dir
}

// pathToRoot returns a relative path from a directory to the root, whether or not the go command resolves its links.
func pathToRoot(dir string) (string, error) {
	given, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(given)
	return ".." + strings.Repeat("/..", strings.Count(given+resolved, "/")), err
}

// checkUnused returns an error if the module has the simulator, though the support did not load.
// Otherwise any trouble is the go command's to report.
func checkUnused(config *packages.Config, cause error) error {
	config.Mode = packages.NeedName | packages.NeedFiles
	found, err := packages.Load(config, module+"/sim")
	if err != nil || len(found) == 0 || len(found[0].GoFiles) == 0 {
		return nil
	}
	return errors.Join(errors.New("this module's streamsim has no package "+supportPackage+": use the version that the command was built from"), cause)
}

// hashOf hashes the rewriter and a table, in which the name of each file is a hash of its contents.
func hashOf(table string) (string, error) {
	hash := sha256.New()
	hash.Write([]byte(table))
	err := fs.WalkDir(rewrite.Sources, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		source, err := rewrite.Sources.ReadFile(path)
		hash.Write(source)
		return err
	})
	return fmt.Sprintf("%x", hash.Sum(nil)[:12]), err
}
