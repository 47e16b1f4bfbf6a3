package loops

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// steeredByTime reports whether the time can reach a condition or a result of the
// code. A clock that only feeds a log or a metric cannot end a loop.
func steeredByTime(code []ast.Node) bool {
	var nodes []ast.Node
	for _, part := range code {
		nodes = slices.AppendSeq(nodes, ast.Preorder(part))
	}
	timed := timedNames(nodes)
	return slices.ContainsFunc(nodes, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.SelectStmt:
			return true
		case *ast.ReturnStmt:
			return timed.reach(node)
		case *ast.IfStmt:
			return timed.reach(node.Cond)
		case *ast.ForStmt:
			return timed.reach(node.Cond)
		case *ast.SwitchStmt:
			return timed.reach(node.Tag)
		case *ast.CaseClause:
			return slices.ContainsFunc(node.List, timed.reachExpression)
		}
		return false
	})
}

// names are the variables and fields that hold something that depends on the time.
type names map[string]bool

func timedNames(nodes []ast.Node) names {
	timed := names{}
	for known := -1; known != len(timed); {
		known = len(timed)
		for _, node := range nodes {
			switch node := node.(type) {
			case *ast.AssignStmt:
				if slices.ContainsFunc(node.Rhs, timed.reachExpression) {
					for _, target := range node.Lhs {
						timed[lastName(target)] = true
					}
				}
			case *ast.ValueSpec:
				if slices.ContainsFunc(node.Values, timed.reachExpression) {
					for _, target := range node.Names {
						timed[target.Name] = true
					}
				}
			}
		}
	}
	return timed
}

// reach reports whether some code reads the time, or one of the names.
func (timed names) reach(code ast.Node) bool {
	return contains(code, func(node ast.Node) bool {
		name := lastName(node)
		return readsTime(node) || name != "" && timed[name]
	})
}

func (timed names) reachExpression(e ast.Expr) bool { return timed.reach(e) }

func readsTime(node ast.Node) bool {
	selector, isSelector := node.(*ast.SelectorExpr)
	if !isSelector {
		return false
	}
	receiver := strings.ToLower(types.ExprString(selector.X))
	switch selector.Sel.Name {
	case "Now", "Deadline":
		return true
	case "Since", "Until":
		return receiver == "time" || strings.Contains(receiver, "clock")
	case "Err", "Cause":
		return strings.Contains(receiver, "ctx") || strings.Contains(receiver, "context")
	}
	return false
}
