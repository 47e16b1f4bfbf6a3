package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
)

// A plan says which accesses to memory are reported, and where.
//
// Go makes the calls and receives among some operands first, and only then loads and
// stores their variables. A call may synchronise, so an access that comes before one
// in the text is reported after the last of them. Any other is reported in place.
type plan struct {
	inPlace map[ast.Expr][]access     // a map that is loaded from a variable has two
	after   map[ast.Expr][]access     // by call or receive
	keys    map[ast.Expr]bool         // that are inserted into maps and may hold addresses
	names   map[ast.Expr]ast.Expr     // what a value is assigned to
	planned map[ast.Node]bool         // statements and calls that an outer statement has seen to
	results map[ast.Node][]*types.Var // that a function's body or a return statement touches

	limited map[ast.Expr]bool // durations that a test requires to be short
	offers  map[ast.Node]bool // sends in loops without end

	found     []access
	variables map[*types.Var]*variable
	gotos     map[types.Object]bool // the labels that a goto names
	branches  map[types.Object]bool // and those that a break or a continue does
}

func newPlan() plan {
	return plan{
		inPlace: map[ast.Expr][]access{}, after: map[ast.Expr][]access{}, keys: map[ast.Expr]bool{},
		names: map[ast.Expr]ast.Expr{}, planned: map[ast.Node]bool{}, variables: map[*types.Var]*variable{},
		gotos: map[types.Object]bool{}, branches: map[types.Object]bool{}, results: map[ast.Node][]*types.Var{},
		limited: map[ast.Expr]bool{}, offers: map[ast.Node]bool{},
	}
}

// A use is what is done with an expression.
type use uint8

const (
	read        use = iota
	written         // and perhaps read too
	partRead        // a field or an element of it is read
	partWritten     // or written
	addressed
	redeclared // written by :=, whose left side must stay a name
)

// ofPart returns the use of a struct or an array, given that of a part of it.
func (u use) ofPart() use {
	switch u {
	case read:
		return partRead
	case written:
		return partWritten
	}
	return u
}

// A target is what an access touches, given its expression.
type target uint8

const (
	itself   target = iota
	entries         // of a map
	elements        // of a slice
	pointee
	outgrown // the elements of a slice, if an append has to copy them
)

// An access is a use of some memory.
type access struct {
	expression ast.Expr
	use        use
	target     target
	last       ast.Expr // the last call or receive among the operands, if any

	field       embedding // If it has a path, the access is to that part of the expression.
	added       int       // how many values an append has
	isPostponed bool      // its address is taken in place, and it is reported after the last call
}

// A variable is what is known of a local one.
type variable struct{ captured, assigned, addressed bool }

func (f *file) variable(v *types.Var) *variable {
	if f.variables[v] == nil {
		f.variables[v] = new(variable)
	}
	return f.variables[v]
}

func (f *file) makePlan() {
	ast.PreorderStack(f.tree, nil, func(node ast.Node, outer []ast.Node) bool {
		f.noteNames(node)
		f.noteTimeLimit(node)
		f.noteOffer(node, outer)
		switch node := node.(type) {
		case *ast.Ident:
			f.noteCapture(node, outer)
		case *ast.ValueSpec:
			if len(outer) > 2 { // or else it initialises the package
				f.planOperands(nil, node.Values...)
			}
		case ast.Stmt:
			if is[*ast.BlockStmt](node) || is[*ast.ReturnStmt](node) {
				f.noteResults(node, outer)
			}
			if !f.planned[node] {
				f.planStatement(node)
			}
		}
		return true
	})
	for _, a := range f.found {
		f.place(a)
	}
}

func (f *file) noteCapture(name *ast.Ident, outer []ast.Node) {
	v, isVariable := f.info.Uses[name].(*types.Var)
	for i := 0; isVariable && i < len(outer); i++ {
		if is[*ast.FuncLit](outer[i]) && v.Pos() < outer[i].Pos() {
			f.variable(v).captured = true
		}
	}
}

func (f *file) noteNames(node ast.Node) {
	switch node := node.(type) {
	case *ast.AssignStmt:
		for i, value := range node.Rhs {
			f.names[value] = node.Lhs[i]
		}
	case *ast.ValueSpec:
		for i, value := range node.Values {
			f.names[value] = node.Names[i]
		}
	case *ast.KeyValueExpr:
		f.names[node.Value] = node.Key
	}
}

func (f *file) planStatement(statement ast.Stmt) {
	switch s := statement.(type) {
	case *ast.AssignStmt:
		f.planAssignment(s, s.Rhs)
	case *ast.IncDecStmt:
		f.planOperands([]ast.Expr{s.X})
	case *ast.ExprStmt:
		f.planOperands(nil, s.X)
	case *ast.SendStmt:
		f.planOperands(nil, s.Chan, s.Value)
	case *ast.ReturnStmt:
		f.planOperands(nil, s.Results...)
	case *ast.IfStmt:
		f.planOperands(nil, s.Cond)
	case *ast.ForStmt:
		f.planOperands(nil, s.Cond)
	case *ast.SwitchStmt:
		f.planOperands(nil, s.Tag)
	case *ast.CaseClause:
		for _, e := range s.List {
			f.planOperands(nil, e)
		}
	case *ast.GoStmt:
		f.planLaterCall(s.Call)
	case *ast.DeferStmt:
		f.planLaterCall(s.Call)
	case *ast.RangeStmt:
		f.planRange(s)
	case *ast.CommClause:
		f.planCase(s)
	case *ast.BranchStmt:
		label := f.info.Uses[s.Label]
		f.gotos[label] = f.gotos[label] || s.Tok == token.GOTO
		f.branches[label] = f.branches[label] || s.Tok != token.GOTO
	}
}

func (f *file) planAssignment(s *ast.AssignStmt, values []ast.Expr) {
	if s.Tok != token.DEFINE {
		f.planOperands(s.Lhs, values...)
		return
	}
	f.planOperands(nil, values...)
	for _, name := range s.Lhs {
		f.visit(name, redeclared, f.lastEvent(values))
	}
}

// planLaterCall plans the operands of a go or a defer. What the call itself touches, it touches later.
func (f *file) planLaterCall(call *ast.CallExpr) {
	f.planned[call] = true
	f.planOperands(nil, append([]ast.Expr{call.Fun}, call.Args...)...)
}

func (f *file) planRange(s *ast.RangeStmt) {
	shape := f.shapeOf(s.X)
	pointer, isPointer := shape.(*types.Pointer)
	onlyLength := isBlank(s.Value) && (is[*types.Array](shape) || isPointer && is[*types.Array](pointer.Elem().Underlying()))
	if !onlyLength || f.lastEvent([]ast.Expr{s.X}) != nil {
		f.planOperands(nil, s.X)
	}
	for _, target := range []ast.Expr{s.Key, s.Value} {
		switch {
		case isBlank(target):
		case s.Tok == token.ASSIGN:
			f.planOperands([]ast.Expr{target})
		case f.sharesLoopVariables():
			f.variable(f.info.Defs[target.(*ast.Ident)].(*types.Var)).assigned = true
		}
	}
}

func (f *file) planCase(clause *ast.CommClause) {
	f.planned[clause.Comm] = true
	switch s := clause.Comm.(type) {
	case *ast.SendStmt:
		f.planOperands(nil, s.Chan, s.Value)
	case *ast.ExprStmt:
		f.planOperands(nil, s.X)
	case *ast.AssignStmt:
		f.planOperands(nil, s.Rhs...)
		f.planAssignment(s, nil)
	}
}

// planOperands plans expressions that Go evaluates together. Nil ones are skipped.
func (f *file) planOperands(targets []ast.Expr, values ...ast.Expr) {
	last := f.lastEvent(values)
	if last == nil {
		last = f.lastEvent(targets)
	}
	for _, target := range targets {
		f.visit(target, written, last)
	}
	for _, value := range values {
		f.visit(value, read, last)
	}
}

// lastEvent returns the call or receive that is made last among some operands, or nil.
// One that may not be made at all is stood for by the && or || around it.
func (f *file) lastEvent(operands []ast.Expr) (last ast.Expr) {
	for _, operand := range operands {
		if operand == nil {
			continue
		}
		ast.Inspect(operand, func(node ast.Node) bool {
			e, isExpression := node.(ast.Expr)
			if !isExpression || is[*ast.FuncLit](e) || f.isFixed(e) {
				return false
			}
			call, isCall := e.(*ast.CallExpr)
			isEvent := isReceive(e) || isCall && f.builtinOf(call) == "" && !f.isFixed(call.Fun)
			if isLogical(e) {
				isEvent = f.lastEvent([]ast.Expr{e.(*ast.BinaryExpr).X, e.(*ast.BinaryExpr).Y}) != nil
			}
			if isEvent {
				last = e
			}
			return !isEvent && !isLogical(e)
		})
	}
	return last
}

// place decides where an access is reported, if it may be to shared memory.
func (f *file) place(a access) {
	isEarly := a.last != nil && a.expression.End() <= a.last.Pos() && f.canHold(a.last)
	switch {
	case a.target == itself && !a.field.behind && !f.isShared(a.expression):
	case isEarly && f.isRepeatable(a.expression):
		f.after[a.last] = append(f.after[a.last], a)
	case isEarly && a.target == itself:
		a.isPostponed = true
		f.inPlace[a.expression] = append(f.inPlace[a.expression], a)
		f.after[a.last] = append(f.after[a.last], a)
	case a.use != redeclared:
		f.inPlace[a.expression] = append(f.inPlace[a.expression], a)
	}
}

// maxHeld is the most results that lang can hold.
const maxHeld = 6

func (f *file) canHold(event ast.Expr) bool {
	return f.resultsOf(event) <= maxHeld && (!isLogical(event) || is[*types.Basic](f.info.TypeOf(event)))
}

// isShared reports whether an expression is a variable that another thread may reach.
func (f *file) isShared(e ast.Expr) bool {
	v, isVariable := f.objectOf(e).(*types.Var)
	if isVariable {
		return f.isSharedVariable(v)
	}
	if !f.info.Types[e].Addressable() {
		return false
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		return f.info.Selections[e].Indirect() || f.isShared(e.X)
	case *ast.IndexExpr:
		return !is[*types.Array](f.shapeOf(e.X)) && f.shapeOf(e.X) != nil || f.isShared(e.X)
	}
	return is[*ast.StarExpr](ast.Unparen(e))
}

func (f *file) isSharedVariable(v *types.Var) bool {
	if v.IsField() || isCoverage(v.Name()) {
		return false
	}
	known := f.variable(v)
	return v.Pkg().Scope().Lookup(v.Name()) == v || known.addressed || known.captured && known.assigned
}

// isRepeatable reports whether an expression can be evaluated a second time, just as it is written.
func (f *file) isRepeatable(e ast.Expr) bool {
	repeatable := true
	for node := range ast.Preorder(e) {
		switch node := node.(type) {
		case *ast.Ident, *ast.BasicLit, *ast.SelectorExpr, *ast.IndexExpr, *ast.StarExpr, *ast.ParenExpr, *ast.BinaryExpr:
		case *ast.CallExpr:
			isConversion := is[*ast.Ident](node.Fun) && f.isFixed(node.Fun)
			repeatable = repeatable && (isConversion || f.builtinOf(node) == "len" && !is[*types.Chan](f.shapeOf(node.Args[0])))
		default:
			repeatable = false
		}
	}
	return repeatable
}
