package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A test fails through its testing.T, which a simulation must hear of. It may also guard itself
// against a hang or a slow machine. Work may take any time, so such a guard would always fail.

var (
	testTypes      = strings.Fields("*testing.T *testing.B testing.TB")
	failingMethods = strings.Fields("Error Errorf Fail FailNow Fatal Fatalf")
	// These are testify's.
	failingFunctions = strings.Fields("Fail Failf FailNow FailNowf")
	upperBounds      = strings.Fields("Less Lessf LessOrEqual LessOrEqualf")
)

func (f *file) hasType(e ast.Expr, names ...string) bool {
	t := f.info.TypeOf(e)
	return t != nil && slices.Contains(names, types.Unalias(t).String())
}

// isTest reports whether an expression is a test.
func (f *file) isTest(e ast.Expr) bool { return !f.isFixed(e) && f.hasType(e, testTypes...) }

// mayBeTest reports whether an expression has the interface by which a library of assertions knows a test.
func (f *file) mayBeTest(e ast.Expr) bool {
	named, isNamed := types.Unalias(f.info.TypeOf(e)).(*types.Named)
	return isNamed && !f.isFixed(e) && named.Obj().Name() == "TestingT" && types.IsInterface(named)
}

// failingMethod returns the new text of a method that fails a test, and otherwise "".
func (f *file) failingMethod(e *ast.SelectorExpr) string {
	if f.info.Selections[e] == nil || !slices.Contains(failingMethods, e.Sel.Name) {
		return ""
	}
	function := ""
	switch {
	case f.isTest(e.X):
		function = f.lang("Failing") + "[" + f.lang("TB") + "]"
	case f.mayBeTest(e.X):
		function = f.lang("Failing")
	default:
		return ""
	}
	return function + "(" + f.moved(e.X) + ")." + f.at(e.Sel.Pos()) + e.Sel.Name
}

// callsWithTest reports whether a call is of one of the named functions, with a test as its first argument.
func (f *file) callsWithTest(call *ast.CallExpr, names []string) bool {
	function := f.objectOf(call.Fun)
	return function != nil && slices.Contains(names, function.Name()) && len(call.Args) > 0 && f.isTest(call.Args[0])
}

// failsTest reports whether one of the statements, outside any branch, fails a test.
func (f *file) failsTest(statements []ast.Stmt) bool {
	return slices.ContainsFunc(statements, func(statement ast.Stmt) bool {
		s, isExpression := statement.(*ast.ExprStmt)
		if !isExpression || !is[*ast.CallExpr](s.X) {
			return false
		}
		call := s.X.(*ast.CallExpr)
		method, isSelector := call.Fun.(*ast.SelectorExpr)
		return isSelector && slices.Contains(failingMethods, method.Sel.Name) && f.isTest(method.X) || f.callsWithTest(call, failingFunctions)
	})
}

// guardsOf returns the cases of a select that fail the test at a timeout, while it waits for a channel.
func (f *file) guardsOf(s *ast.SelectStmt) (guards []*ast.CommClause) {
	waitsForChannel := false
	for _, statement := range s.Body.List {
		clause := statement.(*ast.CommClause)
		switch {
		case clause.Comm == nil:
			return nil
		case !f.receivesTime(clause.Comm):
			waitsForChannel = true
		case f.failsTest(clause.Body):
			guards = append(guards, clause)
		}
	}
	if !waitsForChannel {
		return nil
	}
	return guards
}

func (f *file) receivesTime(comm ast.Stmt) bool {
	receive := receiveOf(comm)
	return receive != nil && f.hasType(receive.X, "<-chan time.Time")
}

// noteTimeLimit finds a duration that a test requires to be short, in a statement or a call.
func (f *file) noteTimeLimit(node ast.Node) {
	var elapsed ast.Expr
	switch node := node.(type) {
	case *ast.IfStmt:
		test, isBinary := ast.Unparen(node.Cond).(*ast.BinaryExpr)
		if isBinary && (test.Op == token.GTR || test.Op == token.GEQ) && f.failsTest(node.Body.List) {
			elapsed = test.X
		}
	case *ast.CallExpr:
		if len(node.Args) > 1 && f.callsWithTest(node, upperBounds) {
			elapsed = node.Args[1]
		}
	}
	if elapsed != nil && !f.isFixed(elapsed) && f.hasType(elapsed, "time.Duration") {
		f.limited[elapsed] = true
	}
}
