package rewrite

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	supportRoot = "github.com/streamsim/streamsim/sim/gotest/internal/"
	apiRoot     = "github.com/streamsim/streamsim/api"
	standInRoot = supportRoot + "std/"
	// prefix starts every name that the rewriter makes up.
	prefix = "_streamsim_"
)

// A standIn is a package that has some of the names of a standard one.
type standIn struct {
	element string // the last of its path
	// use is the rest of a declaration that uses the standard one. A dot stands for the qualifier.
	use string
}

var standIns = map[string]standIn{
	"context":      {"context", ".Context"},
	"maps":         {"maps", "= .Clone[map[int]int]"},
	"math/rand":    {"rand", ".Source"},
	"math/rand/v2": {"randv2", ".Source"},
	"reflect":      {"reflect", ".Value"},
	"runtime":      {"runtime", ".Error"},
	"sync":         {"sync", ".Locker"},
	"sync/atomic":  {"atomic", ".Value"},
	"time":         {"time", ".Duration"},
}

// A standInImporter gives the type checker each such package with its stand-ins in
// place. The original source then agrees with the packages that are rewritten already.
type standInImporter struct {
	real   types.Importer
	merged map[string]*types.Package
}

func (i *standInImporter) Import(importPath string) (*types.Package, error) {
	if i.merged[importPath] != nil {
		return i.merged[importPath], nil
	}
	real, err := i.real.Import(importPath)
	if err != nil || standIns[importPath].element == "" {
		return real, err
	}
	standIn, err := i.real.Import(standInRoot + standIns[importPath].element)
	if err != nil {
		return nil, err
	}
	merged := types.NewPackage(real.Path(), real.Name())
	for _, name := range real.Scope().Names() {
		object := standIn.Scope().Lookup(name)
		if object == nil || !object.Exported() {
			object = real.Scope().Lookup(name)
		}
		merged.Scope().Insert(object)
	}
	merged.MarkComplete()
	if i.merged == nil {
		i.merged = map[string]*types.Package{}
	}
	i.merged[importPath] = merged
	return merged, nil
}

// standInFor returns the new text of a name that has a stand-in, and otherwise "".
func (f *file) standInFor(name *ast.Ident) string {
	object := f.info.Uses[name]
	if object == nil || object.Pkg() == nil || object.Pkg().Scope().Lookup(name.Name) != object {
		return ""
	}
	element, isStandIn := strings.CutPrefix(object.Pkg().Path(), standInRoot)
	if !isStandIn {
		return ""
	}
	return f.support(element, name.Name)
}

// isCoverage reports whether a name is one that go test -cover has added. Its counters are not the program's.
func isCoverage(name string) bool {
	return strings.HasPrefix(name, "goCover_") || strings.HasPrefix(name, "GoCover") || name == "_cover_atomic_"
}

func (f *file) support(element, name string) string {
	f.imports[element] = true
	return prefix + element + "." + name
}

func (f *file) lang(name string) string { return f.support("lang", name) }

func (f *file) importSupport() (text string) {
	for _, element := range slices.Sorted(maps.Keys(f.imports)) {
		importPath := standInRoot + element
		if element == "lang" {
			importPath = supportRoot + element
		}
		text += "; import " + prefix + element + " " + strconv.Quote(importPath)
	}
	return text
}

// keepImportsUsed returns declarations that use the packages whose every use may have gone to a stand-in.
func (f *file) keepImportsUsed() (text string) {
	for _, spec := range f.tree.Imports {
		name := f.info.PkgNameOf(spec)
		if name == nil || name.Name() == "_" || standIns[name.Imported().Path()].use == "" {
			continue
		}
		qualifier := strings.TrimPrefix(name.Name()+".", "..")
		text += "var _ " + strings.Replace(standIns[name.Imported().Path()].use, ".", qualifier, 1) + "\n"
	}
	return text
}

// valueMethods are those of reflect.Value that have stand-ins, and whether each is only for channels.
var valueMethods = map[string]bool{
	"Send": true, "TrySend": true, "Recv": true, "TryRecv": true, "Close": true, "Len": false, "MapKeys": false,
}

// valueMethod reports whether an expression selects one of those methods, and whether it must be rewritten.
func (f *file) valueMethod(e ast.Expr) (selector *ast.SelectorExpr, needed bool) {
	selector, _ = ast.Unparen(e).(*ast.SelectorExpr)
	selection := f.info.Selections[selector]
	if selection == nil {
		return nil, false
	}
	method, isMethod := selection.Obj().(*types.Func)
	needed, listed := valueMethods[selector.Sel.Name]
	if !isMethod || !listed || method.FullName() != "(reflect.Value)."+selector.Sel.Name {
		return nil, false
	}
	return selector, needed
}
