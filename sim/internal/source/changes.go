package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"runtime"
	"slices"

	"github.com/streamsim/streamsim/actors"
)

// OnlyAdds reports whether a call of Update is given a function literal that only adds to integers.
func (r *Reader) OnlyAdds(counter uintptr) bool {
	return r.adds.get(counter, func(counter uintptr) bool { return r.onlyAddsAt(frameOf(counter)) })
}

func (r *Reader) onlyAddsAt(frame runtime.Frame) bool {
	update := r.findCall(frame, "Update")
	if update == nil || len(update.Args) != 1 {
		return false
	}
	function, isLiteral := update.Args[0].(*ast.FuncLit)
	if !isLiteral {
		return false
	}
	changes := r.readChanges(update, function.Body.List)
	return changes != nil && len(changes.Stores) == 0
}

// SectionAt returns what is done between a call of Lock and its Unlock, or nil
// unless that is only to add to variables and store to them.
func (r *Reader) SectionAt(counter uintptr) *actors.Section {
	return r.sections.get(counter, func(counter uintptr) *actors.Section { return r.sectionAt(frameOf(counter)) })
}

func (r *Reader) sectionAt(frame runtime.Frame) *actors.Section {
	lock := r.findCall(frame, "Lock")
	if lock == nil || hasEffects(lock.receiver) {
		return nil
	}
	_, isStatement := lock.above(1).(*ast.ExprStmt)
	rest, _ := lock.following()
	if !isStatement || len(rest) == 0 {
		return nil
	}
	isUnlock := func(call ast.Expr) bool { return types.ExprString(call) == types.ExprString(lock.receiver)+".Unlock()" }
	deferred, isDeferred := rest[0].(*ast.DeferStmt)
	if isDeferred && isUnlock(deferred.Call) && isFunction(lock.above(3)) {
		return r.readChanges(lock, rest[1:])
	}
	end := slices.IndexFunc(rest, func(statement ast.Stmt) bool {
		expression, isExpression := statement.(*ast.ExprStmt)
		return isExpression && isUnlock(expression.X)
	})
	if end < 0 {
		return nil
	}
	return r.readChanges(lock, rest[:end])
}

func isFunction(node ast.Node) bool {
	_, isDeclared := node.(*ast.FuncDecl)
	_, isLiteral := node.(*ast.FuncLit)
	return isDeclared || isLiteral
}

// SameFunction reports whether two calls are made by one function.
func (r *Reader) SameFunction(first, second uintptr) bool {
	return r.ends.get([2]uintptr{first, second}, func(calls [2]uintptr) bool {
		return frameOf(calls[0]).Function == frameOf(calls[1]).Function
	})
}

// readChanges returns what some statements near a call change, or nil if they may
// do more, or read a variable that such statements can change.
func (r *Reader) readChanges(near *methodCall, statements []ast.Stmt) *actors.Section {
	// Working out types is slow, and the syntax rules most code out.
	if slices.ContainsFunc(statements, func(statement ast.Stmt) bool { return changeOf(statement) == nil }) {
		return nil
	}
	section := new(actors.Section)
	for _, statement := range statements {
		c, within := changeOf(statement), scope{r.typesAround(near), near.around[1]}
		switch {
		case !within.isPlace(c.target) || c.operand != nil && !within.isSteady(c.operand):
			return nil
		case c.adds && within.is(c.target, types.IsInteger): // a sum of floats or of strings depends on its order
			section.Adds = append(section.Adds, variableOf(c.target))
		case !c.adds && within.is(c.target, types.IsConstType):
			section.Stores = append(section.Stores, variableOf(c.target))
		default:
			return nil
		}
	}
	return section
}

// A change is a statement that adds to one place, or stores to it.
type change struct {
	target, operand ast.Expr
	adds            bool
}

func changeOf(statement ast.Stmt) *change {
	switch s := statement.(type) {
	case *ast.IncDecStmt:
		return &change{target: s.X, adds: true}
	case *ast.AssignStmt:
		adds := s.Tok == token.ADD_ASSIGN || s.Tok == token.SUB_ASSIGN
		if len(s.Lhs) == 1 && (adds || s.Tok == token.ASSIGN) {
			return &change{s.Lhs[0], s.Rhs[0], adds}
		}
	}
	return nil
}

// variableOf returns the name of a variable or a field. Places with different
// names are different, and one without a name may be any.
func variableOf(place ast.Expr) string {
	switch place := ast.Unparen(place).(type) {
	case *ast.Ident:
		return place.Name
	case *ast.SelectorExpr:
		return place.Sel.Name
	}
	return ""
}

// A scope is a declaration at the top of a file, with the types of its package.
type scope struct {
	*types.Info
	declaration ast.Node
}

func (s scope) is(expression ast.Expr, kind types.BasicInfo) bool {
	known := s.TypeOf(expression)
	if known == nil {
		return false
	}
	basic, isBasic := known.Underlying().(*types.Basic)
	return isBasic && basic.Info()&kind != 0
}

// isPlace reports whether no change can move the place that an expression names.
// Changes are to numbers, strings and booleans, so only an index could be affected.
func (s scope) isPlace(expression ast.Expr) bool {
	switch e := ast.Unparen(expression).(type) {
	case *ast.Ident:
		return true
	case *ast.SelectorExpr:
		return s.isPlace(e.X)
	case *ast.StarExpr:
		return s.isPlace(e.X)
	case *ast.IndexExpr:
		return s.isPlace(e.X) && s.isSteady(e.Index)
	}
	return false
}

// isSteady reports whether no change can affect the value of an expression.
func (s scope) isSteady(expression ast.Expr) bool {
	if s.Types[expression].Value != nil {
		return true
	}
	switch e := ast.Unparen(expression).(type) {
	case *ast.Ident:
		return s.isSteadyLocal(e)
	case *ast.UnaryExpr:
		return e.Op == token.SUB && s.isSteady(e.X)
	case *ast.BinaryExpr:
		return s.isSteady(e.X) && s.isSteady(e.Y)
	case *ast.CallExpr:
		isConversion := s.Types[e.Fun].IsType() && s.is(e, types.IsNumeric)
		isLength := s.Types[e.Fun].IsBuiltin() && calledName(e) == "len"
		return len(e.Args) == 1 && (isConversion || isLength) && s.isSteady(e.Args[0])
	}
	return false
}

// isSteadyLocal reports whether a name is of a local variable which only its
// declaration, or the head of its loop, sets.
func (s scope) isSteadyLocal(name *ast.Ident) bool {
	variable, isVariable := s.Uses[name].(*types.Var)
	if !isVariable || variable.Kind() == types.PackageVar {
		return false
	}
	// Other types have methods, which may take the address, or are maps, which an add can grow.
	switch variable.Type().(type) {
	case *types.Basic, *types.Slice:
	default:
		return false
	}
	isIt := func(expression ast.Expr) bool {
		other, isName := ast.Unparen(expression).(*ast.Ident)
		return isName && s.Uses[other] == variable
	}
	var heads []ast.Node
	return !contains(s.declaration, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ForStmt:
			heads = append(heads, node.Post)
		case *ast.UnaryExpr:
			return node.Op == token.AND && isIt(node.X)
		case *ast.IncDecStmt:
			return isIt(node.X) && !slices.Contains(heads, ast.Node(node))
		case *ast.AssignStmt:
			return slices.ContainsFunc(node.Lhs, isIt) && !slices.Contains(heads, ast.Node(node))
		}
		return false
	})
}
