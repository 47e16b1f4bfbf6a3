// Package source reads the Go source around a call, for what running the program
// cannot show: whether a loop can give up, or whether some code reads a value.
//
// It accepts only what it recognises. Any other code, and source that cannot be
// read, may do anything.
package source

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/streamsim/streamsim/actors"
)

// A Reader parses each file once, and reads each call once. The zero Reader is ready for use.
type Reader struct {
	positions   token.FileSet
	files       memo[string, *ast.File] // by the path on disk
	directories map[string]*directory

	loops     memo[string, Reading]
	waits     memo[uintptr, bool]
	lockWaits memo[uint64, bool]
	adds      memo[uintptr, bool]
	sections  memo[uintptr, *actors.Section]
	ends      memo[[2]uintptr, bool]
	views     memo[uintptr, actors.View]
}

// A memo remembers the answers of one function.
type memo[K comparable, V any] map[K]V

func (m *memo[K, V]) get(key K, find func(K) V) V {
	value, known := (*m)[key]
	if known {
		return value
	}
	if *m == nil {
		*m = memo[K, V]{}
	}
	value = find(key)
	(*m)[key] = value
	return value
}

type directory struct {
	files     map[string]*ast.File      // by base name
	functions map[string][]code         // by package and name, as in "main.wait"
	atomics   map[string]bool           // by package, whether it imports sync/atomic
	types     memo[string, *types.Info] // by package
}

// code is a piece of a file.
type code struct {
	node ast.Node
	path string // as frames have it
	file *ast.File
	dir  *directory
}

// A location is what is around a frame's line.
type location struct {
	code                // the declaration
	function ast.Node   // the innermost
	loops    []ast.Node // of that function, innermost first
}

// directoryOf returns where to look for a frame's file. A build with -trimpath
// has no directories, and a test runs in its own.
func directoryOf(file string) string {
	if !filepath.IsAbs(file) {
		return "."
	}
	return filepath.Dir(file)
}

// parse returns a frame's file, or nil if it cannot be parsed.
func (r *Reader) parse(path string) *ast.File {
	return r.files.get(filepath.Join(directoryOf(path), filepath.Base(path)), func(onDisk string) *ast.File {
		file, err := parser.ParseFile(&r.positions, onDisk, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil
		}
		return file
	})
}

// load parses the directory of a frame's file.
func (r *Reader) load(path string) *directory {
	if dir := r.directories[filepath.Dir(path)]; dir != nil {
		return dir
	}
	dir := &directory{files: map[string]*ast.File{}, functions: map[string][]code{}, atomics: map[string]bool{}}
	if r.directories == nil {
		r.directories = map[string]*directory{}
	}
	r.directories[filepath.Dir(path)] = dir
	entries, _ := os.ReadDir(directoryOf(path)) // a file that is then missing is a doubt
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".go") {
			continue
		}
		sibling := strings.TrimSuffix(path, filepath.Base(path)) + entry.Name()
		if file := r.parse(sibling); file != nil {
			dir.add(sibling, file)
		}
	}
	return dir
}

func (d *directory) add(path string, file *ast.File) {
	d.files[filepath.Base(path)] = file
	if slices.ContainsFunc(file.Imports, func(i *ast.ImportSpec) bool { return strings.HasSuffix(i.Path.Value, `/atomic"`) }) {
		d.atomics[file.Name.Name] = true
	}
	for _, declaration := range file.Decls {
		function, isFunction := declaration.(*ast.FuncDecl)
		if isFunction && function.Body != nil {
			name := file.Name.Name + "." + function.Name.Name
			d.functions[name] = append(d.functions[name], code{function, path, file, d})
		}
	}
}

func (r *Reader) line(position token.Pos) int { return r.positions.Position(position).Line }

func (r *Reader) locate(frame actors.Frame) (at location, found bool) {
	at.path, at.dir = frame.File, r.load(frame.File)
	at.file = at.dir.files[filepath.Base(frame.File)]
	if at.file == nil {
		return at, false
	}
	ast.Inspect(at.file, func(node ast.Node) bool {
		if node == nil || frame.Line < r.line(node.Pos()) || frame.Line > r.line(node.End()) {
			return false
		}
		if _, isDeclaration := node.(ast.Decl); isDeclaration && at.node == nil {
			at.node = node
		}
		switch node.(type) {
		case *ast.FuncDecl, *ast.FuncLit:
			// Within a loop, a literal that starts on the line is more likely an argument of the call than around it.
			if len(at.loops) == 0 || r.line(node.Pos()) < frame.Line {
				at.function, at.loops = node, nil
			}
		case *ast.ForStmt, *ast.RangeStmt:
			at.loops = slices.Insert(at.loops, 0, node)
		}
		return true
	})
	return at, at.function != nil
}
