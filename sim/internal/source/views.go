package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"runtime"
	"slices"
	"strconv"

	"github.com/streamsim/streamsim/actors"
)

// ViewAt returns what is done with the slice that a call of Write returns.
func (r *Reader) ViewAt(counter uintptr) actors.View {
	return r.views.get(counter, func(counter uintptr) actors.View { return r.viewAt(frameOf(counter)) })
}

func (r *Reader) viewAt(frame runtime.Frame) actors.View {
	write := r.findCall(frame, "Write")
	if write == nil || r.hidesBuiltin(write) {
		return actors.View{}
	}
	switch user := write.above(1).(type) {
	case *ast.ExprStmt:
		return actors.View{OnlyStores: true}
	case *ast.CallExpr:
		if isFirstArgument(write.CallExpr, user, "copy", "clear") {
			return actors.View{OnlyStores: true, Fills: isFirstArgument(write.CallExpr, user, "clear")}
		}
	case *ast.IndexExpr:
		if user.X == write.CallExpr && isStoredTo(user, write.above(2)) {
			return viewOfElement(write, user.Index)
		}
	case *ast.AssignStmt:
		return viewOfVariable(write, user)
	}
	return actors.View{}
}

// viewOfElement reads `b.Write(k)[index] = value`.
func viewOfElement(write *methodCall, index ast.Expr) actors.View {
	view := actors.View{OnlyStores: true}
	if literal, isLiteral := index.(*ast.BasicLit); isLiteral {
		element, err := strconv.ParseInt(literal.Value, 0, 64)
		view.OneElement, view.Element = err == nil, element
	}
	view.Fills = view.OneElement && isLastCall(write, write.above(2))
	return view
}

// viewOfVariable reads `v := b.Write(k)`, and the rest of its block.
func viewOfVariable(write *methodCall, definition *ast.AssignStmt) actors.View {
	rest, inBlock := write.following()
	i := slices.Index(definition.Rhs, ast.Expr(write.CallExpr))
	if !inBlock || i < 0 || definition.Tok != token.DEFINE {
		return actors.View{}
	}
	variable := definition.Lhs[i].(*ast.Ident)
	// If the definition sets a variable that is there already, code before it may read that.
	block := write.above(2)
	if isFunction(write.above(3)) {
		block = write.above(3)
	}
	onlyStores := true
	ast.PreorderStack(block, nil, func(node ast.Node, around []ast.Node) bool {
		if isName(node, variable.Name) && node != variable && !onlyStoresThrough(node.(*ast.Ident), around) {
			onlyStores = false
		}
		return onlyStores
	})
	fills := onlyStores && len(rest) > 0 && fillsAll(rest[0], variable.Name) && isLastCall(write, definition)
	return actors.View{OnlyStores: onlyStores, Fills: fills}
}

// onlyStoresThrough reports whether one use of a slice reads none of its elements.
func onlyStoresThrough(slice *ast.Ident, around []ast.Node) bool {
	switch user := around[len(around)-1].(type) {
	case *ast.IndexExpr:
		return user.X == slice && isStoredTo(user, around[len(around)-2])
	case *ast.CallExpr:
		return isFirstArgument(slice, user, "copy", "clear", "len")
	case *ast.RangeStmt:
		return user.X == slice && user.Value == nil
	}
	return false
}

// fillsAll reports whether a statement stores to every element of a slice, and calls nothing.
func fillsAll(statement ast.Stmt, slice string) bool {
	if expression, isExpression := statement.(*ast.ExprStmt); isExpression {
		call, isCall := expression.X.(*ast.CallExpr)
		return isCall && isName(call.Fun, "clear") && isName(call.Args[0], slice)
	}
	loop, isLoop := statement.(*ast.RangeStmt)
	if !isLoop || !isName(loop.X, slice) || loop.Tok != token.DEFINE || len(loop.Body.List) != 1 || contains(loop, mayRunCode) {
		return false
	}
	c := changeOf(loop.Body.List[0])
	if c == nil {
		return false
	}
	element, isElement := c.target.(*ast.IndexExpr)
	return isElement && isName(element.X, slice) && isName(element.Index, nameOf(loop.Key))
}

func isStoredTo(element ast.Expr, user ast.Node) bool {
	assignment, isAssignment := user.(*ast.AssignStmt)
	return isAssignment && assignment.Tok == token.ASSIGN && slices.Contains(assignment.Lhs, element)
}

// isLastCall reports whether nothing in a statement can take another view after the call.
func isLastCall(call *methodCall, statement ast.Node) bool {
	return !contains(statement, func(node ast.Node) bool { return mayRunCode(node) && node.End() > call.End() })
}

func isFirstArgument(argument ast.Expr, call *ast.CallExpr, functions ...string) bool {
	function, isPlain := call.Fun.(*ast.Ident)
	return isPlain && slices.Contains(functions, function.Name) && len(call.Args) > 0 && call.Args[0] == argument
}

func isName(node ast.Node, name string) bool {
	identifier, isIdentifier := node.(*ast.Ident)
	return isIdentifier && identifier.Name == name
}

// builtins are those that this file knows by name.
var builtins = []string{
	"copy", "clear", "len", "byte", "int", "int8", "int16", "int32", "int64",
	"uint", "uint8", "uint16", "uint32", "uint64", "float32", "float64",
}

func mayRunCode(node ast.Node) bool {
	call, isCall := node.(*ast.CallExpr)
	return isCall && !slices.ContainsFunc(builtins, func(name string) bool { return isName(call.Fun, name) })
}

// hidesBuiltin reports whether code near a call gives one of those names to a function of its own.
func (r *Reader) hidesBuiltin(near *methodCall) bool {
	return contains(near.around[1], func(node ast.Node) bool {
		call, isCall := node.(*ast.CallExpr)
		if !isCall || mayRunCode(call) {
			return false
		}
		called := r.typesAround(near).Uses[call.Fun.(*ast.Ident)]
		return called != nil && called.Parent() != types.Universe
	})
}
