package source

import (
	"go/ast"
	"go/build"
	"go/types"
	"maps"
	"runtime"
	"slices"
)

// A methodCall is a call in the source, with all that is around it.
type methodCall struct {
	*ast.CallExpr
	receiver ast.Expr
	around   []ast.Node // outermost first: the file, a declaration, and so on
	path     string     // as frames have it
}

func frameOf(counter uintptr) runtime.Frame {
	frame, _ := runtime.CallersFrames([]uintptr{counter}).Next()
	return frame
}

// findCall returns the call of a method that a frame is making, or nil.
// A frame has no column, so its line must name the method only once.
func (r *Reader) findCall(frame runtime.Frame, method string) *methodCall {
	file := r.parse(frame.File)
	if file == nil {
		return nil
	}
	var found *methodCall
	mentions := 0
	ast.PreorderStack(file, nil, func(node ast.Node, around []ast.Node) bool {
		selector, isSelector := node.(*ast.SelectorExpr)
		if isSelector && selector.Sel.Name == method && r.line(selector.End()) == frame.Line {
			mentions++
			parent := len(around) - 1
			call, isCall := around[parent].(*ast.CallExpr)
			if isCall && call.Fun == node {
				found = &methodCall{call, selector.X, slices.Clone(around[:parent]), frame.File}
			}
		}
		return r.line(node.Pos()) <= frame.Line && frame.Line <= r.line(node.End())
	})
	if mentions != 1 {
		return nil
	}
	return found
}

// above returns the node that is so many levels out from the call, or nil.
func (c *methodCall) above(levels int) ast.Node {
	if levels > len(c.around) {
		return nil
	}
	return c.around[len(c.around)-levels]
}

// following returns the statements after the one that the call is directly in, to the end of their block.
func (c *methodCall) following() (rest []ast.Stmt, inBlock bool) {
	var list []ast.Stmt
	switch block := c.above(2).(type) {
	case *ast.BlockStmt:
		list = block.List
	case *ast.CaseClause:
		list = block.Body
	}
	i := slices.IndexFunc(list, func(statement ast.Stmt) bool { return statement == c.above(1) })
	return list[i+1:], i >= 0
}

// typesAround returns the types of a call's package. Imports are not read, so whatever
// depends on another package has no type, but for the handles of [apiOutline].
func (r *Reader) typesAround(c *methodCall) *types.Info {
	dir := r.load(c.path)
	return dir.types.get(c.around[0].(*ast.File).Name.Name, func(name string) *types.Info {
		var files []*ast.File
		for _, base := range slices.Sorted(maps.Keys(dir.files)) {
			built, _ := build.Default.MatchFile(directoryOf(c.path), base) // a file that is left out has no types
			if built && dir.files[base].Name.Name == name {
				files = append(files, dir.files[base])
			}
		}
		info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}}
		config := types.Config{Error: func(error) {}, FakeImportC: true, Importer: outlineImporter{&r.positions}}
		_, _ = config.Check(name, &r.positions, files, info) // most imports are errors
		return info
	})
}
