package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/api"
)

// IsRetryLoop reports whether a poll is in a loop that only tries it so many times, as in
// `for range 100 { if e.Query() { break } }`. Such a loop leaves at its first success and keeps
// nothing of its count, so a success at one round is like a success at any other.
// But a program that reads the virtual clock can count the loop's pauses.
func (r *Reader) IsRetryLoop(poll []actors.Frame, readsClock bool) bool {
	if len(poll) == 0 || !isPlainPoll(poll[0]) {
		return false
	}
	for depth, frame := range poll {
		calls := r.callsAt(frame)
		if len(calls) != 1 {
			return false
		}
		call := calls[0]
		if loop, around := call.loopAround(); loop != nil {
			isTimed := readsClock && movesClock(loop)
			return isRetry(loop, call.CallExpr) && r.rangesOnlyOverCount(loop, call) && !isTimed && r.enteredOnce(loop, around, poll[depth:])
		}
		if !frame.Direct || !onlyReturns(call) {
			return false
		}
	}
	return false
}

// isPlainPoll reports whether a frame has called the simulator, and for nothing but one answer.
func isPlainPoll(frame actors.Frame) bool {
	return callsSimulator(frame) && slices.Contains([]string{"Query", "Poll", "Load"}, calleeName(frame))
}

func callsSimulator(frame actors.Frame) bool {
	return strings.HasPrefix(frame.Callee, "github.com/streamsim/streamsim/")
}

// onlyReturns reports whether all that a call's function does is to return what it works out from the call.
func onlyReturns(call *methodCall) bool {
	_, body := call.function()
	if body == nil || len(body.List) != 1 {
		return false
	}
	result, isReturn := body.List[0].(*ast.ReturnStmt)
	return isReturn && !hasOtherEffects(result, call.CallExpr)
}

// hasOtherEffects reports whether some code receives, or makes any call but one.
func hasOtherEffects(code ast.Node, allowed *ast.CallExpr) bool {
	return contains(code, func(node ast.Node) bool {
		unary, isUnary := node.(*ast.UnaryExpr)
		call, isCall := node.(*ast.CallExpr)
		return isCall && call != allowed && calledName(call) != "len" || isUnary && unary.Op == token.ARROW
	})
}

// rangesOnlyOverCount is false for a range over anything but an integer. An iterator or a channel can tell how far the loop came.
func (r *Reader) rangesOnlyOverCount(loop ast.Node, inside *methodCall) bool {
	ranging, isRange := loop.(*ast.RangeStmt)
	if !isRange {
		return true
	}
	return scope{Info: r.typesAround(inside)}.is(ranging.X, types.IsInteger)
}

// movesClock reports whether a loop has a pause that takes virtual time.
func movesClock(loop ast.Node) bool {
	return api.Rewritten() && contains(loop, func(node ast.Node) bool {
		statement, isStatement := node.(*ast.ExprStmt)
		return isStatement && isPause(statement) && calledName(statement.X) != "Gosched"
	})
}

// isRetry reports whether each round of a loop only counts, pauses, and leaves if it likes the answer of a poll.
func isRetry(loop ast.Node, poll *ast.CallExpr) bool {
	counter, tests, body, counts := partsOfCounting(loop)
	if !counts {
		return false
	}
	usesCounter := func(code ast.Node) bool { return counter != "" && (names{counter: true}).firstIn(code) != "" }
	for _, statement := range body.List {
		if !doesMoreThanPause(statement) {
			continue
		}
		exit, isIf := statement.(*ast.IfStmt)
		if !isIf || !isExit(exit) || usesCounter(exit) {
			return false
		}
		tests = append(tests, exit.Cond)
		if exit.Init != nil {
			tests = append(tests, exit.Init.(*ast.AssignStmt).Rhs...)
		}
	}
	polls := false
	for _, test := range tests {
		if usesCounter(test) || hasOtherEffects(test, poll) {
			return false
		}
		polls = polls || contains(test, func(node ast.Node) bool { return node == poll })
	}
	return polls
}

// isExit reports whether a statement does nothing but leave its loop if a condition holds. It may first declare variables.
func isExit(statement *ast.IfStmt) bool {
	declaration, isAssignment := statement.Init.(*ast.AssignStmt)
	if statement.Init != nil && (!isAssignment || declaration.Tok != token.DEFINE) {
		return false
	}
	return statement.Else == nil && leaves(statement.Body) && !contains(statement.Body, isContinue)
}

// partsOfCounting takes apart `for i := range n` or `for i := a; i < n && test; i++`.
// The tests are what else the header works out for each round. The counter is "" if it has no name.
func partsOfCounting(loop ast.Node) (counter string, tests []ast.Expr, body *ast.BlockStmt, counts bool) {
	switch loop := loop.(type) {
	case *ast.RangeStmt:
		return nameOf(loop.Key), nil, loop.Body, loop.Value == nil && loop.Tok != token.ASSIGN
	case *ast.ForStmt:
		step, isStep := loop.Post.(*ast.IncDecStmt)
		if !isStep || loop.Cond == nil || !slices.Equal(declaredBy(loop.Init), []string{types.ExprString(step.X)}) {
			return "", nil, nil, false
		}
		counter = nameOf(step.X)
		tests = slices.DeleteFunc(conjunctsOf(loop.Cond), func(test ast.Expr) bool {
			bound, isBinary := test.(*ast.BinaryExpr)
			return isBinary && nameOf(bound.X) == counter && !hasOtherEffects(bound, nil)
		})
		return counter, tests, loop.Body, true
	}
	return "", nil, nil, false
}

func conjunctsOf(condition ast.Expr) []ast.Expr {
	if both, isBinary := condition.(*ast.BinaryExpr); isBinary && both.Op == token.LAND {
		return append(conjunctsOf(both.X), conjunctsOf(both.Y)...)
	}
	return []ast.Expr{condition}
}
