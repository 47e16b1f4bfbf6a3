// Package loops reads the source of a polling loop, to tell whether anything but
// its polls can end it. Running the loop cannot show that: one with a deadline
// looks endless until its time is up.
package loops

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A Loop is what the source says of the loop around a poll.
type Loop struct {
	// Place is the file and line of the loop, or else of the poll.
	Place string
	// Timed means that what it does depends on a clock, a timer, a context or a select.
	Timed bool
	// Counted means that it stops after some number of rounds, or that no loop was found that does not.
	Counted bool
	// Sleeps means that each round may take real time.
	Sleeps bool
}

// A Reader reads loops, and parses each directory once. The zero Reader is ready for use.
type Reader struct {
	positions token.FileSet
	packages  map[string]*source
}

// source is the Go files of one directory.
type source struct {
	files     map[string]*ast.File       // by base name
	functions map[string][]*ast.FuncDecl // by package and name, as in "main.wait"
}

// Read finds the loop around a poll, given the program's frames, innermost first.
// That is the innermost loop which no count bounds, since a bounded one inside
// it, such as a pass over several events, is only part of a round.
func (r *Reader) Read(stack []runtime.Frame) (Loop, error) {
	loop := Loop{Counted: true}
	var round []ast.Node // the code that one round may run
	for i, frame := range stack {
		pkg := r.load(directoryOf(frame.File))
		file := pkg.files[filepath.Base(frame.File)]
		if file == nil {
			return loop, fmt.Errorf("its source, %s, cannot be read", frame.File)
		}
		if i == 0 {
			loop.Place = fmt.Sprintf("%s:%d", frame.File, frame.Line)
		}
		function, around := r.enclosing(file, frame.Line)
		unbounded := slices.IndexFunc(around, func(statement ast.Node) bool { return !isCounted(statement) })
		if unbounded < 0 {
			round = append(round, pkg.withCallees(file, function)...)
			continue
		}
		round = append(round, pkg.withCallees(file, around[unbounded])...)
		loop.Timed = calls(function, "AfterFunc")
		loop.Counted = false
		loop.Place = fmt.Sprintf("%s:%d", frame.File, r.line(around[unbounded].Pos()))
		break
	}
	loop.Timed = loop.Timed || steeredByTime(round)
	loop.Sleeps = slices.ContainsFunc(round, func(code ast.Node) bool { return calls(code, "Sleep") })
	return loop, nil
}

// directoryOf returns where to look for a frame's file. A build with -trimpath
// has no directories, and a test runs in its own.
func directoryOf(file string) string {
	if !filepath.IsAbs(file) {
		return "."
	}
	return filepath.Dir(file)
}

func (r *Reader) load(directory string) *source {
	if pkg := r.packages[directory]; pkg != nil {
		return pkg
	}
	pkg := &source{files: map[string]*ast.File{}, functions: map[string][]*ast.FuncDecl{}}
	if r.packages == nil {
		r.packages = map[string]*source{}
	}
	r.packages[directory] = pkg
	entries, _ := os.ReadDir(directory) // Read names the file that is then missing
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".go") {
			pkg.parse(&r.positions, filepath.Join(directory, entry.Name()))
		}
	}
	return pkg
}

func (s *source) parse(positions *token.FileSet, path string) {
	file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
	if err != nil {
		return
	}
	s.files[filepath.Base(path)] = file
	for _, declaration := range file.Decls {
		function, isFunction := declaration.(*ast.FuncDecl)
		if isFunction {
			name := file.Name.Name + "." + function.Name.Name
			s.functions[name] = append(s.functions[name], function)
		}
	}
}

func (r *Reader) line(position token.Pos) int { return r.positions.Position(position).Line }

// enclosing returns the innermost function at a line, and its loops at that line, innermost first.
func (r *Reader) enclosing(file *ast.File, line int) (function ast.Node, loops []ast.Node) {
	ast.Inspect(file, func(node ast.Node) bool {
		if node == nil || line < r.line(node.Pos()) || line > r.line(node.End()) {
			return false
		}
		switch node.(type) {
		case *ast.FuncDecl, *ast.FuncLit:
			// A literal that starts on the line is more likely an argument of the call than around it.
			if function == nil || len(loops) == 0 || r.line(node.Pos()) < line {
				function, loops = node, nil
			}
		case *ast.ForStmt, *ast.RangeStmt:
			loops = slices.Insert(loops, 0, node)
		}
		return true
	})
	return function, loops
}
