package loops

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// withCallees returns some code of a file, and what it calls in its own package,
// directly or not. It goes by names alone, so it may return too much.
func (s *source) withCallees(file *ast.File, code ast.Node) []ast.Node {
	if code == nil {
		return nil
	}
	followed := map[string]bool{"": true}
	found := []ast.Node{code}
	for i := 0; i < len(found); i++ {
		for node := range ast.Preorder(found[i]) {
			name := calledName(node)
			if followed[name] {
				continue
			}
			followed[name] = true
			for _, function := range s.functions[file.Name.Name+"."+name] {
				found = append(found, function)
			}
			for _, declaration := range file.Decls {
				if declaration.Pos() <= code.Pos() && code.End() <= declaration.End() {
					found = append(found, closuresNamed(name, declaration)...)
				}
			}
		}
	}
	return found
}

func closuresNamed(name string, code ast.Node) []ast.Node {
	var found []ast.Node
	for node := range ast.Preorder(code) {
		assignment, isAssignment := node.(*ast.AssignStmt)
		if !isAssignment || len(assignment.Lhs) != len(assignment.Rhs) {
			continue
		}
		for i, value := range assignment.Rhs {
			_, isClosure := value.(*ast.FuncLit)
			if isClosure && types.ExprString(assignment.Lhs[i]) == name {
				found = append(found, value)
			}
		}
	}
	return found
}

// calledName returns the name of what a call calls, or "" for any other node.
func calledName(node ast.Node) string {
	call, isCall := node.(*ast.CallExpr)
	if !isCall {
		return ""
	}
	return lastName(call.Fun)
}

// lastName returns "b" for both b and a.b, and "" for any other node.
func lastName(node ast.Node) string {
	switch node := node.(type) {
	case *ast.Ident:
		return node.Name
	case *ast.SelectorExpr:
		return node.Sel.Name
	}
	return ""
}

func calls(code ast.Node, name string) bool {
	return contains(code, func(node ast.Node) bool { return calledName(node) == name })
}

func contains(code ast.Node, wanted func(ast.Node) bool) bool {
	return code != nil && slices.ContainsFunc(slices.Collect(ast.Preorder(code)), wanted)
}

// isCounted reports whether a loop is a range, or can be ended by a variable that every round changes.
func isCounted(statement ast.Node) bool {
	loop, isFor := statement.(*ast.ForStmt)
	if !isFor {
		return true
	}
	counters := countersOf(loop)
	isCounter := func(node ast.Node) bool {
		expression, isExpression := node.(ast.Expr)
		return isExpression && slices.Contains(counters, types.ExprString(expression))
	}
	if loop.Cond != nil && contains(loop.Cond, isCounter) {
		return true
	}
	return contains(loop.Body, func(node ast.Node) bool {
		branch, isIf := node.(*ast.IfStmt)
		return isIf && contains(branch.Cond, isCounter) && contains(branch, givesUp)
	})
}

// countersOf returns the variables that a loop adds to or takes from in every round.
func countersOf(loop *ast.ForStmt) []string {
	var counters []string
	for _, statement := range append(slices.Clip(loop.Body.List), loop.Post) {
		if branch, isIf := statement.(*ast.IfStmt); isIf {
			statement = branch.Init
		}
		switch statement := statement.(type) {
		case *ast.IncDecStmt:
			counters = append(counters, types.ExprString(statement.X))
		case *ast.AssignStmt:
			if statement.Tok == token.ADD_ASSIGN || statement.Tok == token.SUB_ASSIGN {
				counters = append(counters, types.ExprString(statement.Lhs[0]))
			}
		}
	}
	return counters
}

// givesUp reports whether a piece of code leaves a loop, or fails the test.
func givesUp(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.ReturnStmt:
		return true
	case *ast.BranchStmt:
		return node.Tok != token.CONTINUE
	}
	return slices.Contains([]string{"panic", "Errorf", "FailNow", "Fatal", "Fatalf"}, calledName(node))
}
