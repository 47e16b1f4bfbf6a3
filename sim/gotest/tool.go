package gotest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"go/version"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/streamsim/streamsim/sim/gotest/internal/rewrite"
	"github.com/streamsim/streamsim/sim/internal/child"
)

// RunTool runs one tool for the go command, and returns its exit status. The arguments
// are the file that lists the support, the tool, and the tool's own.
func RunTool(ctx context.Context, args []string, stdout, stderr io.Writer) (status int, err error) {
	if len(args) < 2 {
		return 0, errors.New("this command is for the go command to call")
	}
	call := &toolCall{table: args[0], args: args[2:]}
	defer func() { err = errors.Join(err, os.RemoveAll(call.directory)) }()
	switch strings.TrimSuffix(filepath.Base(args[1]), ".exe") {
	case "compile":
		err = call.prepareCompile()
	case "link":
		err = call.prepareLink()
	}
	if err != nil {
		_, err = fmt.Fprintln(stderr, err) // as the compiler prints its own, for the go command to shorten
		return 1, err
	}
	tool := exec.CommandContext(ctx, args[1], call.args...)
	tool.Stdin, tool.Stdout, tool.Stderr = os.Stdin, stdout, stderr
	return child.Run(tool)
}

// A toolCall is a call of the compiler or the linker, as it is being changed.
type toolCall struct {
	table     string
	args      []string
	directory string // for the files that it is given instead, once there are any
}

// value returns the argument after a flag, to be read or changed, or nil.
func (c *toolCall) value(flag string) *string {
	i := slices.Index(c.args, flag)
	if i < 0 || i+1 == len(c.args) {
		return nil
	}
	return &c.args[i+1]
}

func (c *toolCall) write(name string, contents []byte) (path string, err error) {
	if c.directory == "" {
		c.directory, err = os.MkdirTemp("", "streamsim-go-")
	}
	if err != nil {
		return "", err
	}
	path = filepath.Join(c.directory, name)
	return path, os.WriteFile(path, contents, 0o600)
}

// readResponseFile expands the file in which the go command passes a long list of arguments.
func (c *toolCall) readResponseFile() error {
	if len(c.args) != 1 || !strings.HasPrefix(c.args[0], "@") {
		return nil
	}
	text, err := os.ReadFile(c.args[0][1:])
	c.args = nil
	for line := range strings.Lines(string(text)) {
		c.args = append(c.args, strings.NewReplacer(`\\`, `\`, `\n`, "\n").Replace(strings.TrimSuffix(line, "\n")))
	}
	return err
}

// addSupport adds the support to the packages that the tool can find.
func (c *toolCall) addSupport() (*imports, error) {
	config := c.value("-importcfg")
	own, err := os.ReadFile(*config)
	if err != nil {
		return nil, err
	}
	more, err := os.ReadFile(c.table)
	if err != nil {
		return nil, err
	}
	// The tool's own come last, since a later line counts.
	both := string(more) + string(own)
	*config, err = c.write("importcfg", []byte(both))
	return parseImports(both), err
}

func (c *toolCall) prepareLink() error {
	err := c.readResponseFile()
	if err == nil && c.value("-importcfg") != nil {
		_, err = c.addSupport()
	}
	return err
}

func (c *toolCall) prepareCompile() error {
	err := c.readResponseFile()
	given := len(c.args)
	c.args = slices.DeleteFunc(c.args, func(arg string) bool { return strings.HasPrefix(arg, marker) })
	if err != nil || len(c.args) == given {
		return err
	}
	known, err := c.addSupport()
	if err != nil {
		return err
	}
	files := c.sourceFiles()
	p := rewrite.Package{
		Path: *c.value("-p"), GoVersion: c.raiseVersion(), Arch: cmp.Or(os.Getenv("GOARCH"), runtime.GOARCH), Positions: token.NewFileSet(),
	}
	known.Importer = importer.ForCompiler(p.Positions, "gc", known.open)
	p.Importer = known
	for _, file := range files {
		path, err := filepath.Abs(file)
		if err != nil {
			return err
		}
		p.Files = append(p.Files, path)
	}
	texts, err := rewrite.Rewrite(p)
	if errors.Is(err, rewrite.ErrSyntax) {
		return nil
	}
	for i := 0; err == nil && i < len(texts); i++ {
		if texts[i] != nil {
			files[i], err = c.write(strconv.Itoa(i)+"_"+filepath.Base(files[i]), texts[i])
		}
	}
	return err
}

// sourceFiles returns the arguments that end the call, to be read or changed.
func (c *toolCall) sourceFiles() []string {
	first := len(c.args)
	for first > 0 && strings.HasSuffix(c.args[first-1], ".go") {
		first--
	}
	return c.args[first:]
}

// raiseVersion asks for a language version that rewritten code compiles under, and returns the package's own.
func (c *toolCall) raiseVersion() (own string) {
	for i, arg := range c.args {
		given, isVersion := strings.CutPrefix(arg, "-lang=")
		if !isVersion {
			continue
		}
		own = given
		if version.Compare(given, rewrite.MinimumVersion) < 0 {
			c.args[i] = "-lang=" + rewrite.MinimumVersion
		}
	}
	return own
}

// imports finds packages as the compiler does.
type imports struct {
	types.Importer
	files, renamed map[string]string
}

func parseImports(config string) *imports {
	known := &imports{files: map[string]string{}, renamed: map[string]string{}}
	for line := range strings.Lines(config) {
		verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		path, value, _ := strings.Cut(rest, "=")
		switch verb {
		case "packagefile":
			known.files[path] = value
		case "importmap":
			known.renamed[path] = value
		}
	}
	return known
}

func (i *imports) Import(path string) (*types.Package, error) {
	return i.Importer.Import(cmp.Or(i.renamed[path], path))
}

func (i *imports) open(path string) (io.ReadCloser, error) { return os.Open(i.files[path]) }
