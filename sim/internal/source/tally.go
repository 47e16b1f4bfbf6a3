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
	return slices.ContainsFunc(r.nodes, func(c code) bool {
		step, isStep := c.node.(*ast.IncDecStmt)
		assignment, isAssignment := c.node.(*ast.AssignStmt)
		return isStep && isTarget(step.X) || isAssignment && slices.ContainsFunc(assignment.Lhs, isTarget)
	})
}
