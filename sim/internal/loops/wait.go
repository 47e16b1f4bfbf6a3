package loops

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"runtime"
	"slices"
)

// Waits knows which calls of Query are all that their loop does, as in
// `for !e.Query() {}`. Such a loop cannot tell how often it went round, so it is a
// wait. The zero Waits is ready for use.
type Waits struct{ byCall map[uintptr]bool }

// Has reports whether the call that returns to a program counter is such a one.
func (w *Waits) Has(counter uintptr) bool {
	waits, known := w.byCall[counter]
	if known {
		return waits
	}
	frame, _ := runtime.CallersFrames([]uintptr{counter}).Next()
	waits = isWaitAt(frame.File, frame.Line)
	if w.byCall == nil {
		w.byCall = map[uintptr]bool{}
	}
	w.byCall[counter] = waits
	return waits
}

func isWaitAt(path string, line int) bool {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, filepath.Join(directoryOf(path), filepath.Base(path)), nil, parser.SkipObjectResolution)
	if err != nil {
		return false
	}
	// A frame has no column, so the line must have no other query.
	waits, queries := 0, 0
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.ForStmt:
			if isWait(node) && positions.Position(node.Cond.End()).Line == line {
				waits++
			}
		case *ast.SelectorExpr:
			if node.Sel.Name == "Query" && positions.Position(node.End()).Line == line {
				queries++
			}
		}
	}
	return waits == 1 && queries == 1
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
	call, isCall := statement.(*ast.ExprStmt).X.(*ast.CallExpr)
	return isCall && slices.ContainsFunc(call.Args, hasEffects)
}

// hasEffects reports whether working out an expression calls anything, or receives.
func hasEffects(expression ast.Expr) bool {
	return contains(expression, func(node ast.Node) bool {
		unary, isUnary := node.(*ast.UnaryExpr)
		_, isCall := node.(*ast.CallExpr)
		return isCall || isUnary && unary.Op == token.ARROW
	})
}
