package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
)

// visit finds the accesses of an expression. Last is as in [access].
func (f *file) visit(e ast.Expr, u use, last ast.Expr) {
	if e == nil || f.isFixed(e) {
		return
	}
	switch e := e.(type) {
	case *ast.Ident:
		f.visitName(e, u, last)
	case *ast.ParenExpr:
		f.visit(e.X, u, last)
	case *ast.SelectorExpr:
		f.visitSelector(e, u, last)
	case *ast.IndexExpr:
		f.visitIndex(e, u, last)
	case *ast.StarExpr:
		f.note(e, u, last)
		f.visit(e.X, read, last)
	case *ast.UnaryExpr:
		f.visitUnary(e, last)
	case *ast.BinaryExpr:
		if isLogical(e) {
			f.planOperands(nil, e.X)
			f.planOperands(nil, e.Y)
		} else {
			f.visit(e.X, read, last)
			f.visit(e.Y, read, last)
		}
	case *ast.CallExpr:
		f.visitCall(e, last)
	case *ast.SliceExpr:
		f.visitSlice(e)
	case *ast.TypeAssertExpr:
		f.visit(e.X, read, last)
	case *ast.CompositeLit:
		f.visitLiteral(e, last)
	}
}

func (f *file) note(e ast.Expr, u use, last ast.Expr) {
	if u == read || u == written || u == redeclared {
		f.found = append(f.found, access{expression: e, use: u, last: last})
	}
}

func (f *file) noteContents(e ast.Expr, t target, u use, last ast.Expr) {
	if !f.isFixed(e) {
		f.found = append(f.found, access{expression: e, use: u, target: t, last: last})
	}
}

func (f *file) visitName(name *ast.Ident, u use, last ast.Expr) {
	v, isVariable := f.info.Uses[name].(*types.Var)
	if !isVariable {
		return
	}
	known := f.variable(v)
	known.addressed = known.addressed || u == addressed
	known.assigned = known.assigned || u == written || u == partWritten || u == redeclared
	f.note(name, u, last)
}

func (f *file) visitSelector(e *ast.SelectorExpr, u use, last ast.Expr) {
	selection, shape := f.info.Selections[e], f.shapeOf(e.X)
	switch {
	case selection == nil:
		f.note(e, u, last)
	case selection.Kind() == types.FieldVal && is[*types.Pointer](shape):
		f.note(e, u, last)
		f.visit(e.X, read, last)
	case selection.Kind() == types.FieldVal:
		f.note(e, u, last)
		f.visit(e.X, u.ofPart(), last)
	case types.IsInterface(selection.Recv()):
		f.visit(e.X, read, last)
	case is[*types.Pointer](shape):
		f.visit(e.X, read, last)
		if len(selection.Index()) == 1 && !hasPointerReceiver(selection) {
			f.noteContents(e.X, pointee, read, last) // The method gets a copy.
		}
	case hasPointerReceiver(selection):
		f.visit(e.X, addressed, last)
	case len(selection.Index()) > 1:
		f.visit(e.X, partRead, last)
	default:
		f.visit(e.X, read, last)
	}
	if selection != nil && selection.Kind() != types.MethodExpr {
		f.visitEmbedded(e, selection, last)
	}
}

func hasPointerReceiver(method *types.Selection) bool {
	return is[*types.Pointer](method.Obj().(*types.Func).Signature().Recv().Type().Underlying())
}

func (f *file) visitIndex(e *ast.IndexExpr, u use, last ast.Expr) {
	switch shape := f.shapeOf(e.X).(type) {
	case *types.Signature:
		return
	case *types.Map:
		if u == written {
			f.keys[e.Index] = mayHoldAddress(shape.Key()) && !f.isFixed(e.Index)
		} else {
			// Unlike a variable, an element of a map is loaded in its turn among the calls.
			u, last = read, f.lastEvent([]ast.Expr{e.X, e.Index})
		}
		f.visit(e.X, read, last)
		f.noteContents(e.X, entries, u, last)
	case *types.Array, nil:
		f.note(e, u, last)
		f.visit(e.X, u.ofPart(), last)
	default:
		f.note(e, u, last)
		f.visit(e.X, read, last)
	}
	f.visit(e.Index, read, last)
}

func (f *file) visitUnary(e *ast.UnaryExpr, last ast.Expr) {
	switch e.Op {
	case token.AND:
		f.visit(e.X, addressed, last)
	case token.ARROW:
		f.planOperands(nil, e.X)
	default:
		f.visit(e.X, read, last)
	}
}

func (f *file) visitSlice(e *ast.SliceExpr) {
	last, u := f.lastEvent([]ast.Expr{e.X, e.Low, e.High, e.Max}), read
	if is[*types.Array](f.shapeOf(e.X)) {
		u = addressed
	}
	f.visit(e.X, u, last)
	for _, bound := range []ast.Expr{e.Low, e.High, e.Max} {
		f.visit(bound, read, last)
	}
}

func (f *file) visitCall(call *ast.CallExpr, last ast.Expr) {
	builtin := f.builtinOf(call)
	switch {
	case f.isFixed(call.Fun):
		f.visit(call.Args[0], read, last)
		if is[*types.Basic](f.shapeOf(call.Fun)) && is[*types.Slice](f.shapeOf(call.Args[0])) {
			f.noteContents(call.Args[0], elements, read, last) // A string is a copy.
		}
	case builtin == "Sizeof" || builtin == "Alignof" || builtin == "Offsetof":
	case builtin == "":
		f.planOperands(nil, append([]ast.Expr{call.Fun}, call.Args...)...)
		f.visitLibraryCall(call)
	default:
		f.planOperands(nil, call.Args...)
		if len(call.Args) > 0 && !f.isFixed(call.Args[0]) && is[*types.Map](f.shapeOf(call.Args[0])) {
			f.visitMapBuiltin(builtin, call)
		}
		if builtin == "append" && !call.Ellipsis.IsValid() && is[*types.Slice](f.shapeOf(call.Args[0])) {
			f.found = append(f.found, access{expression: call.Args[0], target: outgrown, last: f.lastEvent(call.Args), added: len(call.Args) - 1})
		}
	}
}

func (f *file) visitMapBuiltin(builtin string, call *ast.CallExpr) {
	switch builtin {
	case "len":
		f.noteContents(call.Args[0], entries, read, nil)
	case "delete", "clear":
		f.noteContents(call.Args[0], entries, written, f.lastEvent(call.Args))
	}
}

func (f *file) visitLiteral(literal *ast.CompositeLit, last ast.Expr) {
	m, isMap := f.shapeOf(literal).(*types.Map)
	for _, element := range literal.Elts {
		pair, isPair := element.(*ast.KeyValueExpr)
		if !isPair {
			f.visit(element, read, last)
			continue
		}
		if isMap {
			// A key that is a literal may leave out its type, and so cannot be an argument.
			f.keys[pair.Key] = mayHoldAddress(m.Key()) && !f.isFixed(pair.Key) && !is[*ast.CompositeLit](pair.Key)
			f.visit(pair.Key, read, last)
		}
		f.visit(pair.Value, read, last)
	}
}
