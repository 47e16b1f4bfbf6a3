// Package rewrite turns the source of a package into source that a simulation can
// schedule and check. It edits the text, and every line keeps its position.
//
// Channel operations, select, go and the accesses to shared memory become calls of
// package lang. Names from sync, time and a few other packages become their stand-ins.
package rewrite

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"go/version"
	"os"
	"path/filepath"
	"strings"
)

// Sources are the rewriter's own, so that a cache can tell one version from another.
//
//go:embed *.go
var Sources embed.FS

// A Package is what the compiler has been asked to build.
type Package struct {
	Path      string
	Files     []string
	GoVersion string // such as "go1.22", or empty for the latest
	Arch      string
	Positions *token.FileSet
	// Importer must also know the packages that rewritten code calls.
	Importer types.Importer
}

// MinimumVersion is the language version that rewritten code needs. It means the same as every older one.
const MinimumVersion = "go1.21"

// ErrSyntax says that the source does not parse, which the compiler words better.
var ErrSyntax = errors.New("syntax error")

// Rewrite returns the new text of each file, or nil for one that stays as it is. Each line of an error has a position.
func Rewrite(p Package) ([][]byte, error) {
	sources, trees, err := parse(p)
	if err != nil {
		return nil, err
	}
	pkg, info, err := check(p, trees)
	if err != nil {
		return nil, err
	}
	var problems []error
	texts, started := make([][]byte, len(trees)), false
	for i, tree := range trees {
		if strings.HasPrefix(filepath.Base(p.Files[i]), "_cgo_") {
			continue
		}
		f := newFile(p.Positions, pkg, info, tree, sources[i])
		texts[i] = []byte(f.rewrite(p.Files[i], !started))
		problems, started = append(problems, f.problems...), true
	}
	return texts, errors.Join(problems...)
}

func parse(p Package) (sources [][]byte, trees []*ast.File, err error) {
	for _, path := range p.Files {
		source, err := os.ReadFile(path)
		if err != nil {
			return nil, nil, err
		}
		source = bytes.TrimPrefix(source, []byte("\uFEFF"))
		tree, err := parser.ParseFile(p.Positions, path, source, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, nil, fmt.Errorf("%w: %w", ErrSyntax, err)
		}
		sources, trees = append(sources, source), append(trees, tree)
	}
	return sources, trees, nil
}

func check(p Package, trees []*ast.File) (*types.Package, *types.Info, error) {
	info := &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Selections: map[*ast.SelectorExpr]*types.Selection{}, FileVersions: map[*ast.File]string{},
	}
	var problems []error
	config := types.Config{
		GoVersion: p.GoVersion, Sizes: types.SizesFor("gc", p.Arch), Importer: &standInImporter{real: p.Importer},
		Error: func(err error) { problems = append(problems, err) },
	}
	checked, _ := config.Check(p.Path, p.Positions, trees, info)
	return checked, info, errors.Join(problems...)
}

// A file is one file as it is being rewritten.
type file struct {
	positions *token.FileSet
	pkg       *types.Package
	info      *types.Info
	tree      *ast.File
	source    []byte
	base      int // the position of the source's first byte

	plan
	// replacements hold the text of nodes that the rule for an outer one has decided.
	replacements map[ast.Node]string
	imports      map[string]bool // the support packages that the new text names, by their last element
	problems     []error
}

func newFile(positions *token.FileSet, pkg *types.Package, info *types.Info, tree *ast.File, source []byte) *file {
	return &file{
		positions: positions, pkg: pkg, info: info, tree: tree, source: source, base: positions.File(tree.Pos()).Base(),
		plan: newPlan(), replacements: map[ast.Node]string{}, imports: map[string]bool{},
	}
}

func (f *file) rewrite(path string, first bool) string {
	f.makePlan()
	var declarations []ast.Node
	for _, declaration := range f.tree.Decls {
		declarations = append(declarations, declaration)
	}
	body := f.splice(f.tree.Name.End(), f.tree.FileEnd, declarations) + "\n" + f.keepImportsUsed()
	if first {
		body += "var _ = " + f.lang("Start") + "()\n"
	}
	return "//line " + path + ":1:1\n" + f.between(f.tree.FileStart, f.tree.Name.End()) + f.importSupport() + body
}

// sharesLoopVariables reports whether a loop of this file has one variable for all its rounds.
func (f *file) sharesLoopVariables() bool {
	v := f.info.FileVersions[f.tree]
	return v != "" && version.Compare(v, "go1.22") < 0
}

func (f *file) refuse(node ast.Node, why string) {
	f.problems = append(f.problems, fmt.Errorf("%v: streamsim cannot rewrite %s", f.positions.Position(node.Pos()), why))
}
