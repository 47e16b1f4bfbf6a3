package source

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/streamsim/streamsim/actors"
)

// The simulator sees a loop only as polls from one call stack. It cannot tell the next round
// from the first round of the next run of that loop, unless the thread does something else between.

// enteredOnce reports whether a thread that has left a loop can come back to it
// only after it has given the device work or waited for it. The frames are those
// of the function that has the loop and of its callers, and around is what encloses the loop.
func (r *Reader) enteredOnce(loop ast.Node, around []ast.Node, frames []actors.Frame) bool {
	known := scope{Info: r.typesAround(&methodCall{around: around, path: frames[0].File})}
	switch known.approachTo(loop, around) {
	case afterWork:
		return true
	case repeated:
		return false
	}
	if !frames[0].Direct || len(frames) == 1 {
		return frames[0].Direct
	}
	calls := r.callsAt(frames[1])
	for _, call := range calls {
		if !r.enteredOnce(call.CallExpr, call.around, frames[1:]) {
			return false
		}
	}
	return len(calls) > 0
}

// An approach is how a function comes to some of its code.
type approach int

const (
	oncePerCall approach = iota
	afterWork            // each time, it has just called the device
	repeated             // it may come again with no such call between
)

func (s scope) approachTo(code ast.Node, around []ast.Node) approach {
	if start, isGo := around[len(around)-1].(*ast.GoStmt); isGo && start.Call == code {
		return oncePerCall // each call is in a thread of its own
	}
	found := oncePerCall
	for _, outer := range slices.Backward(around) {
		switch outer := outer.(type) {
		case *ast.BlockStmt:
			isEarlierWork := func(earlier ast.Stmt) bool { return earlier.End() <= code.Pos() && s.isWork(earlier) }
			if found == oncePerCall && slices.ContainsFunc(outer.List, isEarlierWork) {
				found = afterWork
			}
		case *ast.ForStmt, *ast.RangeStmt:
			if found == oncePerCall {
				return repeated
			}
		case *ast.FuncDecl, *ast.FuncLit:
			if contains(outer, jumps) {
				return repeated
			}
			return found
		}
	}
	return repeated
}

// jumps reports whether a node can run code again, though that is in no loop when it runs.
func jumps(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.BranchStmt:
		return node.Tok == token.GOTO
	case *ast.ForStmt, *ast.RangeStmt:
		return defers(node)
	}
	return false
}

// defers reports whether some code defers a call to the end of the function that it is in.
func defers(code ast.Node) (found bool) {
	ast.Inspect(code, func(node ast.Node) bool {
		_, isDefer := node.(*ast.DeferStmt)
		_, isFunction := node.(*ast.FuncLit)
		found = found || isDefer
		return !isFunction
	})
	return found
}

// callsAt returns the calls that a frame may be making. It has no column, so those are
// the calls on its line that have its callee's name, or else all of them.
func (r *Reader) callsAt(frame actors.Frame) []*methodCall {
	file := r.parse(frame.File)
	if file == nil {
		return nil
	}
	var all, named []*methodCall
	ast.PreorderStack(file, nil, func(node ast.Node, around []ast.Node) bool {
		if call, isCall := node.(*ast.CallExpr); isCall && r.line(call.Lparen) == frame.Line {
			found := &methodCall{CallExpr: call, around: slices.Clone(around), path: frame.File}
			all = append(all, found)
			if calledName(call) == calleeName(frame) {
				named = append(named, found)
			}
		}
		return r.line(node.Pos()) <= frame.Line && frame.Line <= r.line(node.End())
	})
	if len(named) > 0 {
		return named
	}
	// The callee has another name, so it is not the Go that starts a thread with a literal on this line.
	return slices.DeleteFunc(all, func(call *methodCall) bool { return calledName(call.CallExpr) == "Go" })
}

// calleeName returns the last name of the function that a frame has called.
func calleeName(frame actors.Frame) string {
	name := strings.TrimSuffix(frame.Callee, "[...]")
	return name[strings.LastIndex(name, ".")+1:]
}

// loopAround returns the innermost loop of a call's own function, or nil, and what encloses that loop.
func (c *methodCall) loopAround() (loop ast.Node, around []ast.Node) {
	for i, outer := range slices.Backward(c.around) {
		switch outer.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			return outer, c.around[:i]
		case *ast.FuncLit:
			return nil, nil
		}
	}
	return nil, nil
}

// function returns the innermost function that a call is in, and its body. They are nil if there is none.
func (c *methodCall) function() (ast.Node, *ast.BlockStmt) {
	for _, outer := range slices.Backward(c.around) {
		switch outer := outer.(type) {
		case *ast.FuncDecl:
			return outer, outer.Body
		case *ast.FuncLit:
			return outer, outer.Body
		}
	}
	return nil, nil
}
