package source

import (
	"go/ast"
	"go/token"
	"maps"
	"slices"
)

// tally returns one of the changing names that outlives the loop: any but a local variable that only the loop uses.
func (r *round) tally(changing names, function, loop ast.Node) string {
	declared, usedOutside := names{}, names{}
	_, fresh := r.assignments()
	ast.Inspect(function, func(node ast.Node) bool {
		for _, name := range declaredBy(node) {
			declared[name] = true
		}
		isElsewhere := node != nil && (node.Pos() > loop.End() || node != function && isClosureBeside(node, loop))
		if isElsewhere {
			for inner := range ast.Preorder(node) {
				usedOutside[nameOf(inner)] = true
			}
		}
		return !isElsewhere
	})
	for _, name := range slices.Sorted(maps.Keys(changing)) {
		if name != "" && !fresh[name] && (!declared[name] || usedOutside[name]) && r.isAssigned(name) {
			return name
		}
	}
	return ""
}

// evolvingNames adds to the changing names those that may take some rounds to settle, as
// the states of a watchdog do: what is assigned from, or under a test of, what an earlier round has stored.
func (r *round) evolvingNames(changing names) names {
	feeds, fresh := r.assignments()
	for _, c := range r.nodes {
		for _, test := range conditionsOf(c.node) {
			for tested := range ast.Preorder(test) {
				if name := nameOf(tested); name != "" {
					feeds[name] = append(feeds[name], storedIn(c.node)...)
				}
			}
		}
	}
	evolving := maps.Clone(changing)
	for name := range feeds {
		if !fresh[name] && r.isAssigned(name) {
			maps.Copy(evolving, reachedFrom(name, feeds))
		}
	}
	return evolving
}

// conditionsOf returns what an if or a switch decides by.
func conditionsOf(node ast.Node) (conditions []ast.Expr) {
	switch node := node.(type) {
	case *ast.IfStmt:
		return []ast.Expr{node.Cond}
	case *ast.SwitchStmt:
		if node.Tag != nil {
			conditions = append(conditions, node.Tag)
		}
		for _, clause := range node.Body.List {
			conditions = append(conditions, clause.(*ast.CaseClause).List...)
		}
	}
	return conditions
}

func storedIn(code ast.Node) (stored []string) {
	for node := range ast.Preorder(code) {
		if isStore(node) {
			for _, target := range targetsOf(node) {
				stored = append(stored, nameOf(target))
			}
		}
	}
	return stored
}

func isClosureBeside(node, loop ast.Node) bool {
	_, isClosure := node.(*ast.FuncLit)
	return isClosure && node.End() < loop.Pos()
}

// declaredBy returns the variables that a node declares, with a function's parameters but not its results.
func declaredBy(node ast.Node) (declared []string) {
	var names []*ast.Ident
	switch node := node.(type) {
	case *ast.ValueSpec:
		names = node.Names
	case *ast.FuncType:
		for _, field := range node.Params.List {
			_, isPointer := field.Type.(*ast.StarExpr)
			if !isPointer {
				names = append(names, field.Names...)
			}
		}
	case *ast.AssignStmt:
		for i := 0; node.Tok == token.DEFINE && i < len(node.Lhs); i++ {
			declared = append(declared, nameOf(node.Lhs[i]))
		}
	}
	for _, name := range names {
		declared = append(declared, name.Name)
	}
	return declared
}

// isAssigned reports whether a statement of the round stores to a name, which is then no mere parameter of a call.
func (r *round) isAssigned(name string) bool {
	isTarget := func(target ast.Expr) bool { return nameOf(target) == name }
	return slices.ContainsFunc(r.nodes, func(c code) bool { return isStore(c.node) && slices.ContainsFunc(targetsOf(c.node), isTarget) })
}

func isStore(node ast.Node) bool {
	switch node.(type) {
	case *ast.IncDecStmt, *ast.AssignStmt, *ast.CallExpr:
		return true
	}
	return false
}
