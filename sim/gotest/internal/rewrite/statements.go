package rewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"strconv"
	"strings"
)

// goStatement evaluates the function and its arguments into variables, and starts a closure over those.
func (f *file) goStatement(s *ast.GoStmt) string {
	var setUp string
	var names, values, arguments []string
	keep := func(value string) string {
		names, values = append(names, prefix+strconv.Itoa(len(names))), append(values, value)
		return names[len(names)-1]
	}
	function := f.moved(s.Call.Fun)
	switch {
	case f.builtinOf(s.Call) == "close":
		function = f.lang("Close")
	case !f.isDeclaredFunction(s.Call.Fun):
		function = keep(function)
	}
	for _, argument := range s.Call.Args {
		switch results := f.resultsOf(argument); {
		case results > 1:
			for i := range results {
				arguments = append(arguments, prefix+"result"+strconv.Itoa(i))
			}
			setUp = strings.Join(arguments, ", ") + " := " + f.moved(argument) + "; "
		case f.isFixed(argument):
			arguments = append(arguments, f.moved(argument))
		default:
			arguments = append(arguments, f.keepTyped(argument, keep))
		}
	}
	if len(names) > 0 {
		setUp = strings.Join(names, ", ") + " := " + strings.Join(values, ", ") + "; " + setUp
	}
	if s.Call.Ellipsis.IsValid() {
		arguments[len(arguments)-1] += "..."
	}
	here, real := f.at(s.Pos()), prefix+"real"
	return fmt.Sprintf("{%s%s %s := %s(%s, func() { %s%s(%s) });%s if %s != nil { go %s() } }",
		setUp, here, real, f.lang("Go"), f.goroutineName(s), function, here, strings.Join(arguments, ", "), here, real, real)
}

// isDeclaredFunction reports whether an expression names a function, which may be generic and so no value.
func (f *file) isDeclaredFunction(e ast.Expr) bool {
	switch instance := ast.Unparen(e).(type) {
	case *ast.IndexExpr:
		e = instance.X
	case *ast.IndexListExpr:
		e = instance.X
	}
	return is[*types.Func](f.objectOf(e)) || is[*types.Builtin](f.objectOf(e))
}

// keepTyped keeps an argument in a variable. One that is untyped would get its default type there.
func (f *file) keepTyped(argument ast.Expr, keep func(value string) string) string {
	if f.isDeclaredFunction(argument) {
		return f.moved(argument)
	}
	if !f.isUntyped(argument) {
		return keep(f.moved(argument))
	}
	qualify := func(p *types.Package) string {
		for _, spec := range f.tree.Imports {
			name := f.info.PkgNameOf(spec)
			if name.Imported().Path() == p.Path() {
				return strings.TrimPrefix(name.Name(), ".")
			}
		}
		return ""
	}
	return keep(types.TypeString(types.Default(f.info.TypeOf(argument)), qualify) + "(" + f.moved(argument) + ")")
}

// isUntyped reports whether an expression takes its type from its place, as a comparison or 1<<n does.
func (f *file) isUntyped(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.BasicLit:
		return true
	case *ast.UnaryExpr:
		return e.Op != token.AND && e.Op != token.ARROW && f.isUntyped(e.X)
	case *ast.BinaryExpr:
		isComparison := e.Op.Precedence() == token.EQL.Precedence()
		return isComparison || f.isUntyped(e.X) && (e.Op == token.SHL || e.Op == token.SHR || f.isUntyped(e.Y))
	}
	constant, isConstant := f.objectOf(e).(*types.Const)
	return isConstant && constant.Type() != types.Default(constant.Type())
}

// goroutineName returns, for example, "worker (pool.go:12)".
func (f *file) goroutineName(s *ast.GoStmt) string {
	name, p := "func", f.positions.Position(s.Pos())
	if !is[*ast.FuncLit](s.Call.Fun) {
		name = types.ExprString(s.Call.Fun)
	}
	return strconv.Quote(fmt.Sprintf("%s (%s:%d)", name, filepath.Base(p.Filename), p.Line))
}

// deferStatement keeps a deferred closure from running in a goroutine that never really ends.
func (f *file) deferStatement(s *ast.DeferStmt) string {
	closure, isClosure := s.Call.Fun.(*ast.FuncLit)
	if isClosure && closure.Type.Results == nil {
		f.replacements[closure.Body] = "{ if " + f.lang("Abandoned") + "() { return }; " + f.inside(closure.Body)[1:]
	}
	return ""
}

// selectStatement keeps the statement, and puts before it the evaluation of its cases and the decision among them.
func (f *file) selectStatement(s *ast.SelectStmt) string {
	var names, values []string
	blocks, decision := true, prefix+"decision"
	for _, statement := range s.Body.List {
		clause := statement.(*ast.CommClause)
		if clause.Comm == nil {
			blocks = false
			continue
		}
		name := prefix + "case" + strconv.Itoa(len(names))
		channel := fmt.Sprintf("%s.Chan(&%s, %d)", name, decision, len(names))
		names, values = append(names, name), append(values, f.selectCase(clause.Comm, name, channel))
		var body []ast.Node
		for _, inner := range clause.Body {
			body = append(body, inner)
		}
		f.replacements[clause] = f.splice(clause.Pos(), clause.Colon, []ast.Node{clause.Comm}) + ": " + name + ".Taken(); " +
			f.splice(clause.Colon+1, clause.End(), body)
	}
	here := f.at(s.Pos())
	if len(names) == 0 {
		return fmt.Sprintf("switch { default: %s(%t); %s }", f.lang("Select"), blocks, f.inside(s))
	}
	return fmt.Sprintf("switch %s := %s; { default:%s %s := %s(%t, %s.Case()); %s }", strings.Join(names, ", "), strings.Join(values, ", "),
		here, decision, f.lang("Select"), blocks, strings.Join(names, ".Case(), "), f.inside(s))
}

// selectCase has a case use another channel, and returns what evaluates its own operands.
func (f *file) selectCase(comm ast.Stmt, name, channel string) string {
	var operation ast.Expr
	switch comm := comm.(type) {
	case *ast.SendStmt:
		f.replacements[comm] = channel + " <- " + name + ".Value"
		return f.lang("To") + "(" + f.moved(comm.Chan) + ").Sending(" + f.moved(comm.Value) + ")"
	case *ast.ExprStmt:
		operation = comm.X
	case *ast.AssignStmt:
		operation = comm.Rhs[0]
	}
	receive := ast.Unparen(operation).(*ast.UnaryExpr)
	f.replacements[receive] = "<-" + channel
	return f.lang("Receiving") + "(" + f.moved(receive.X) + ")"
}

// accumulateIfAdd marks an atomic add whose result is dropped. The search need not try the orders of those.
func (f *file) accumulateIfAdd(s *ast.ExprStmt) {
	call, isCall := s.X.(*ast.CallExpr)
	if !isCall || !is[*ast.SelectorExpr](call.Fun) {
		return
	}
	callee := call.Fun.(*ast.SelectorExpr)
	function, isFunction := f.info.Uses[callee.Sel].(*types.Func)
	if !isFunction || function.Pkg() == nil || function.Pkg().Path() != standInRoot+"atomic" {
		return
	}
	suffix, isAdd := strings.CutPrefix(function.Name(), "Add")
	selection := f.info.Selections[callee]
	switch {
	case !isAdd || isCoverage(f.original(callee.X)):
	case selection == nil:
		f.replacements[callee] = f.support("atomic", "Accumulate"+suffix)
	case len(selection.Index()) == 1:
		f.replacements[callee.Sel] = "Accumulate"
	}
}
