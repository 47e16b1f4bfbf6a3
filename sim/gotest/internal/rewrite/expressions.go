package rewrite

import (
	"go/ast"
	"go/types"
	"strconv"
	"strings"
)

func (f *file) selector(e *ast.SelectorExpr) string {
	_, needed := f.valueMethod(e)
	if needed {
		f.refuse(e, "this use of reflect.Value."+e.Sel.Name+": call it directly on a reflect.Value, outside a go statement")
	}
	failing := f.failingMethod(e)
	qualifier, isName := e.X.(*ast.Ident)
	switch {
	case failing != "":
		return failing
	case !isName || !is[*types.PkgName](f.info.Uses[qualifier]):
		return ""
	case isCoverage(qualifier.Name):
		return f.original(e)
	}
	return f.standInFor(e.Sel)
}

func (f *file) receive(e *ast.UnaryExpr) string {
	switch {
	case !isReceive(e):
		return ""
	case f.resultsOf(e) == 2:
		return f.lang("ReceiveOK") + "(" + f.moved(e.X) + ")"
	}
	return f.lang("Receive") + "(" + f.moved(e.X) + ")"
}

// callOf returns a call of a function, with some expressions and then some other arguments.
func (f *file) callOf(function string, expressions []ast.Expr, others ...string) string {
	var arguments []string
	for _, e := range expressions {
		arguments = append(arguments, f.moved(e))
	}
	return function + "(" + strings.Join(append(arguments, others...), ", ") + ")"
}

func (f *file) call(call *ast.CallExpr) string {
	method, _ := f.valueMethod(call.Fun)
	if method != nil && types.TypeString(f.info.TypeOf(method.X), nil) == "reflect.Value" && !f.isFixed(method.X) {
		return f.callOf(f.support("reflect", "Value"+method.Sel.Name), append([]ast.Expr{method.X}, call.Args...))
	}
	builtin := f.builtinOf(call)
	switch {
	case f.copiesSliceToArray(call):
		pointer := "(*" + f.moved(call.Fun) + ")(" + f.moved(call.Args[0]) + ")"
		return "(*" + f.lang("Read") + "(" + pointer + ", " + nameOf("the elements of ", call.Args[0]) + "))"
	case builtin == "close":
		return f.callOf(f.lang("Close"), call.Args)
	case builtin == "" || f.isFixed(call):
		return ""
	case f.planned[call]:
		return f.deferredBuiltin(builtin, call)
	case builtin == "recover":
		return f.lang("Recovered") + "(" + f.inside(call) + ")"
	case len(call.Args) == 0:
		return ""
	}
	switch f.shapeOf(call.Args[0]).(type) {
	case *types.Chan:
		return f.channelBuiltin(builtin, call)
	case *types.Slice:
		return f.sliceBuiltin(builtin, call)
	}
	return ""
}

// deferredBuiltin returns a call that reports its accesses when it is made, and not when its arguments are evaluated.
func (f *file) deferredBuiltin(builtin string, call *ast.CallExpr) string {
	if len(call.Args) == 0 {
		return ""
	}
	first := call.Args[0]
	switch isMap, isSlice := is[*types.Map](f.shapeOf(first)), is[*types.Slice](f.shapeOf(first)); {
	case builtin == "delete" && isMap:
		return f.callOf(f.callOf(f.lang("DeleteFrom"), call.Args[:1], nameOf("map ", first)), call.Args[1:])
	case builtin == "clear" && isMap:
		return f.callOf(f.lang("ClearMap"), call.Args, nameOf("map ", first))
	case builtin == "clear" && isSlice:
		return f.callOf(f.lang("ClearElements"), call.Args, nameOf("the elements of ", first))
	case builtin == "copy" && isSlice:
		return f.sliceBuiltin(builtin, call)
	}
	return ""
}

func (f *file) copiesSliceToArray(call *ast.CallExpr) bool {
	array, isArray := f.shapeOf(call.Fun).(*types.Array)
	return isArray && array.Len() > 0 && !is[*types.TypeParam](f.info.TypeOf(call.Fun)) && is[*types.Slice](f.shapeOf(call.Args[0]))
}

func (f *file) channelBuiltin(builtin string, call *ast.CallExpr) string {
	switch builtin {
	case "make":
		return f.lang("Made") + "(" + f.inside(call) + ", " + nameOf("", f.names[call]) + ")"
	case "len":
		return f.callOf(f.lang("Len"), call.Args)
	}
	return ""
}

func (f *file) sliceBuiltin(builtin string, call *ast.CallExpr) string {
	first, last := call.Args[0], call.Args[len(call.Args)-1]
	name := nameOf("the elements of ", first)
	fromSlice := len(call.Args) == 2 && is[*types.Slice](f.shapeOf(last)) && !f.isFixed(last)
	fromText := len(call.Args) == 2 && f.mayBeString(last)
	switch {
	case builtin == "copy" && fromText:
		return f.callOf(f.lang("CopyText"), call.Args, name, nameOf("the elements of ", last))
	case builtin == "append" && call.Ellipsis.IsValid() && fromText:
		return f.callOf(f.lang("AppendText"), call.Args, name, nameOf("the elements of ", last))
	case builtin == "clear":
		return "clear(" + f.callOf(f.lang("WriteElements"), call.Args, name) + ")"
	case builtin == "copy" && fromSlice:
		return f.callOf(f.lang("Copy"), call.Args, name, nameOf("the elements of ", last))
	case builtin == "append" && call.Ellipsis.IsValid() && fromSlice:
		return f.callOf(f.lang("AppendSlice"), call.Args, name, nameOf("the elements of ", last))
	case builtin == "append" && !call.Ellipsis.IsValid():
		return f.lang("Appended") + "(" + f.inside(call) + ", " + strconv.Itoa(len(call.Args)-1) + ", " + name + ")"
	}
	return ""
}
