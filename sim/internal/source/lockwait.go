package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/streamsim/streamsim/actors"
)

// IsLockWait reports whether a call of Lock is in a loop that only looks at what the mutex guards, as in
//
//	for { mu.Lock(); ok := done; mu.Unlock(); if ok { break } }
//
// A round of such a loop changes nothing that another thread or a later round can see. The section may
// also be a function of its own. The site identifies the call stack, whose frames are slow to get.
func (r *Reader) IsLockWait(site uint64, frames func() []actors.Frame) bool {
	return r.lockWaits.get(site, func(uint64) bool { return r.isLockWait(frames()) })
}

func (r *Reader) isLockWait(frames []actors.Frame) bool {
	if len(frames) == 0 || !callsSimulator(frames[0]) || calleeName(frames[0]) != "Lock" {
		return false
	}
	locks := r.callsAt(frames[0])
	if len(locks) != 1 || calledName(locks[0].CallExpr) != "Lock" {
		return false
	}
	call := locks[0]
	if loop, _ := call.loopAround(); loop == nil {
		if len(frames) == 1 || !frames[0].Direct || !isGetter(call) {
			return false
		}
		frames = frames[1:]
		calls := r.callsAt(frames[0])
		if len(calls) != 1 {
			return false
		}
		call = calls[0]
	}
	loop, around := call.loopAround()
	waiting, isFor := loop.(*ast.ForStmt)
	return isFor && onlyLooks(waiting, call, call == locks[0]) && r.enteredOnce(loop, around, frames)
}

// A look follows one round of a loop, or one call of a getter, statement by statement.
type look struct {
	call     *ast.CallExpr // the one that it may make: of Lock, or of a getter
	unlock   string        // the call that ends the section, if the call is of Lock
	function ast.Node
	stale    names // the variables that still hold what an earlier round has stored
	locked   bool
	called   bool
}

func newLook(call *methodCall, body *ast.BlockStmt, isLock bool) *look {
	function, _ := call.function()
	l := &look{call: call.CallExpr, function: function, stale: names{}}
	if method, isMethod := call.Fun.(*ast.SelectorExpr); isLock && isMethod {
		l.unlock = types.ExprString(method.X) + ".Unlock()"
	}
	for _, statement := range body.List {
		if store, isStore := statement.(*ast.AssignStmt); isStore && store.Tok == token.ASSIGN {
			for _, target := range store.Lhs {
				l.stale[nameOf(target)] = true
			}
		}
	}
	return l
}

// isGetter reports whether the function around a call of Lock only returns what it has read under that lock.
func isGetter(lock *methodCall) bool {
	_, body := lock.function()
	if body == nil {
		return false
	}
	l, deferred := newLook(lock, body, true), false
	for _, statement := range body.List {
		switch statement := statement.(type) {
		case *ast.DeferStmt:
			if !l.locked || deferred || types.ExprString(statement.Call) != l.unlock {
				return false
			}
			deferred = true
		case *ast.ReturnStmt:
			return l.called && l.locked == deferred && l.onlyReads(statement)
		case *ast.IfStmt:
			return false // what follows its exit would be part of a round
		default:
			if !l.accepts(statement) {
				return false
			}
		}
	}
	return false
}

// onlyLooks reports whether a loop makes a call once in each round, and does the same again if that reads the same.
func onlyLooks(loop *ast.ForStmt, call *methodCall, isLock bool) bool {
	l := newLook(call, loop.Body, isLock)
	if loop.Post != nil || slices.ContainsFunc(loop.Body.List, func(s ast.Stmt) bool { return !l.accepts(s) }) {
		return false
	}
	// A getter in the condition comes before the body, so the body may then store nothing for it to go by.
	calledInBody := l.called
	if loop.Cond != nil && !l.onlyReads(loop.Cond) {
		return false
	}
	return l.called && !l.locked && (calledInBody || !slices.ContainsFunc(loop.Body.List, doesMoreThanPause))
}

func (l *look) accepts(statement ast.Stmt) bool {
	switch statement := statement.(type) {
	case *ast.ExprStmt:
		return l.acceptsCall(statement)
	case *ast.AssignStmt:
		return l.acceptsStore(statement)
	case *ast.IfStmt:
		if !isExit(statement) || statement.Init != nil && !l.onlyReads(statement.Init) {
			return false
		}
		// The way out may do anything, once the section is over.
		return l.onlyReads(statement.Cond) && (!l.locked || l.isUnlock(statement.Body.List[0]))
	}
	return false
}

func (l *look) acceptsCall(statement *ast.ExprStmt) bool {
	switch {
	case statement.X == l.call && l.unlock != "":
		l.locked, l.called = true, true
		return !hasEffects(l.call.Fun) && !l.readsStale(l.call)
	case l.locked:
		l.locked = false
		return l.isUnlock(statement)
	}
	return !doesMoreThanPause(statement)
}

func (l *look) isUnlock(statement ast.Stmt) bool {
	call, isExpression := statement.(*ast.ExprStmt)
	return isExpression && types.ExprString(call.X) == l.unlock
}

// acceptsStore accepts a declaration, or a store to a variable that only this function's thread can see.
func (l *look) acceptsStore(store *ast.AssignStmt) bool {
	if store.Tok != token.DEFINE && store.Tok != token.ASSIGN || slices.ContainsFunc(store.Rhs, func(e ast.Expr) bool { return !l.onlyReads(e) }) {
		return false
	}
	for _, target := range store.Lhs {
		name, isName := target.(*ast.Ident)
		if !isName || store.Tok == token.ASSIGN && name.Name != "_" && !isPrivate(name, l.function) {
			return false
		}
		delete(l.stale, name.Name)
	}
	return true
}

// onlyReads reports whether some code calls nothing but the getter, and reads nothing that an earlier round has stored.
func (l *look) onlyReads(code ast.Node) bool {
	l.called = l.called || contains(code, func(node ast.Node) bool { return node == l.call })
	return !hasOtherEffects(code, l.call) && !l.readsStale(code)
}

func (l *look) readsStale(code ast.Node) bool {
	return slices.ContainsFunc(variablesIn(code), func(name string) bool { return l.stale[name] })
}

// variablesIn returns the names in some code, less those of fields and methods.
func variablesIn(code ast.Node) (found []string) {
	ast.Inspect(code, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			found = append(found, variablesIn(node.X)...)
			return false
		case *ast.Ident:
			found = append(found, node.Name)
		}
		return true
	})
	return found
}

// isPrivate reports whether a name is of a function's own variable, which no closure has and nothing points to.
func isPrivate(name *ast.Ident, function ast.Node) bool {
	declared, escapes := false, false
	isIt := func(code ast.Node) bool { return slices.Contains(variablesIn(code), name.Name) }
	ast.PreorderStack(function, nil, func(node ast.Node, around []ast.Node) bool {
		declared = declared || slices.Contains(declaredBy(node), name.Name) && isInScope(name, node, around)
		switch node := node.(type) {
		case *ast.FuncLit:
			escapes = escapes || node != function && isIt(node)
		case *ast.UnaryExpr:
			escapes = escapes || node.Op == token.AND && isIt(node.X)
		case *ast.SelectorExpr: // A method may take its address, and so may a slice of an array.
			escapes = escapes || isIt(node.X)
		case *ast.SliceExpr:
			escapes = escapes || isIt(node.X)
		}
		return true
	})
	return declared && !escapes
}

// isInScope reports whether a name comes after a statement that declares it, and within what holds that statement.
func isInScope(name *ast.Ident, declaration ast.Node, around []ast.Node) bool {
	if _, isSignature := declaration.(*ast.FuncType); isSignature {
		return len(around) == 1 // of the function itself
	}
	for _, outer := range slices.Backward(around) {
		switch outer.(type) {
		case *ast.GenDecl, *ast.DeclStmt:
		default:
			return declaration.End() <= name.Pos() && name.Pos() < outer.End()
		}
	}
	return false
}
