package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// nameOf returns "b" for b, a.b, *b and b[i], and "" for any other node.
func nameOf(node ast.Node) string {
	switch node := node.(type) {
	case *ast.Ident:
		if node.Name != "_" {
			return node.Name
		}
	case *ast.SelectorExpr:
		return node.Sel.Name
	case *ast.StarExpr:
		return nameOf(node.X)
	case *ast.ParenExpr:
		return nameOf(node.X)
	case *ast.IndexExpr:
		return nameOf(node.X)
	}
	return ""
}

// calledName returns the name of what a call calls, or "" for any other node.
func calledName(node ast.Node) string {
	call, isCall := node.(*ast.CallExpr)
	if !isCall {
		return ""
	}
	return nameOf(call.Fun)
}

func contains(code ast.Node, wanted func(ast.Node) bool) bool {
	return slices.ContainsFunc(slices.Collect(ast.Preorder(code)), wanted)
}

// closuresNamed returns the function literals that some code assigns to a name.
func closuresNamed(name string, code ast.Node) []*ast.FuncLit {
	var found []*ast.FuncLit
	for node := range ast.Preorder(code) {
		assignment, isAssignment := node.(*ast.AssignStmt)
		if !isAssignment || len(assignment.Lhs) != len(assignment.Rhs) {
			continue
		}
		for i, value := range assignment.Rhs {
			closure, isClosure := value.(*ast.FuncLit)
			if isClosure && name != "" && nameOf(assignment.Lhs[i]) == name {
				found = append(found, closure)
			}
		}
	}
	return found
}

// failsQuery reports whether a condition is of the form !x.Query().
func failsQuery(condition ast.Expr) bool {
	not, isUnary := condition.(*ast.UnaryExpr)
	return isUnary && not.Op == token.NOT && calledName(not.X) == "Query"
}

// isPause reports whether a statement only lets time pass.
func isPause(statement ast.Stmt) bool {
	expression, isExpression := statement.(*ast.ExprStmt)
	if !isExpression {
		return false
	}
	switch x := expression.X.(type) {
	case *ast.CallExpr:
		return slices.Contains([]string{"runtime.Gosched", "time.Sleep"}, types.ExprString(x.Fun))
	case *ast.UnaryExpr:
		return x.Op == token.ARROW && (isTicks(x.X) || calledName(x.X) == "After")
	}
	return false
}

// isTicks reports whether an expression looks like the channel of a ticker.
func isTicks(channel ast.Expr) bool {
	_, isField := channel.(*ast.SelectorExpr)
	return isField && nameOf(channel) == "C" || calledName(channel) == "Tick"
}

// leaves reports whether a block ends with a return or a break.
func leaves(block *ast.BlockStmt) bool {
	return endsWith(block, func(node ast.Node) bool {
		branch, isBranch := node.(*ast.BranchStmt)
		_, isReturn := node.(*ast.ReturnStmt)
		return isReturn || isBranch && branch.Tok == token.BREAK
	})
}

func isContinue(node ast.Node) bool {
	branch, isBranch := node.(*ast.BranchStmt)
	return isBranch && branch.Tok == token.CONTINUE
}

func endsWith(block *ast.BlockStmt, wanted func(ast.Node) bool) bool {
	return len(block.List) > 0 && wanted(block.List[len(block.List)-1])
}
