package source

import (
	"go/ast"
	"go/token"
	"runtime"
	"slices"
)

// IsWaitLoop reports whether a call of Query is all that its loop does, as in
// `for !e.Query() {}`. Such a loop cannot tell how often it went round, so it is a wait.
func (r *Reader) IsWaitLoop(counter uintptr) bool {
	return r.waits.get(counter, func(counter uintptr) bool { return r.isWaitAt(frameOf(counter)) })
}

func (r *Reader) isWaitAt(frame runtime.Frame) bool {
	query := r.findCall(frame, "Query")
	if query == nil {
		return false
	}
	loop, inLoop := query.above(2).(*ast.ForStmt)
	return inLoop && loop.Cond == query.above(1) && isWait(loop)
}

func isWait(loop *ast.ForStmt) bool {
	if !failsQuery(loop.Cond) || loop.Post != nil {
		return false
	}
	query := loop.Cond.(*ast.UnaryExpr).X.(*ast.CallExpr)
	return !hasEffects(query.Fun) && !slices.ContainsFunc(loop.Body.List, doesMoreThanPause)
}

func doesMoreThanPause(statement ast.Stmt) bool {
	if !isPause(statement) {
		return true
	}
	pause := statement.(*ast.ExprStmt).X
	if receive, isReceive := pause.(*ast.UnaryExpr); isReceive {
		pause = receive.X
	}
	if call, isCall := pause.(*ast.CallExpr); isCall {
		return hasEffects(call.Fun) || slices.ContainsFunc(call.Args, hasEffects)
	}
	return hasEffects(pause)
}

// hasEffects reports whether working out an expression calls anything, or receives.
func hasEffects(expression ast.Expr) bool {
	return contains(expression, func(node ast.Node) bool {
		unary, isUnary := node.(*ast.UnaryExpr)
		_, isCall := node.(*ast.CallExpr)
		return isCall || isUnary && unary.Op == token.ARROW
	})
}
