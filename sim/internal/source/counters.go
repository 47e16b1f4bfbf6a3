package source

import (
	"cmp"
	"go/ast"
	"go/token"
	"maps"
	"slices"
	"strings"
)

// names are variables and fields, by their last names.
type names map[string]bool

// firstIn returns one of the names that some code uses, or "".
func (n names) firstIn(code ast.Node) string {
	if code == nil {
		return ""
	}
	for node := range ast.Preorder(code) {
		if n[nameOf(node)] {
			return nameOf(node)
		}
	}
	return ""
}

// checkCounters doubts a loop that can tell one round from another: one that keeps
// changing a variable, and lets that steer it or the rest of its function.
func (r *round) checkCounters(function, loop ast.Node) {
	changing := r.changingNames()
	check := func(code ast.Node) {
		if name := changing.firstIn(code); name != "" {
			r.doubt("changes %s in every round, and then tests it", name)
		}
	}
	for _, c := range r.nodes {
		for _, test := range testsOf(c.node, changing) {
			check(test)
		}
		if result, isReturn := c.node.(*ast.ReturnStmt); isReturn {
			check(result)
		}
	}
	r.Tally = r.tally(r.evolvingNames(changing), function, loop)
	if name := r.readElsewhere(changing, function, loop); name != "" {
		r.OnlyWatched = r.Doubt == "" && !r.mayAffectOthers(changing, loop)
		r.doubt("changes %s in every round, and other code reads it", name)
	}
}

// mayAffectOthers reports whether the package branches on one of some names, or returns one, outside a loop.
func (r *round) mayAffectOthers(changing names, loop ast.Node) (found bool) {
	for _, functions := range r.nodes[0].dir.functions {
		for _, function := range functions {
			ast.Inspect(function.node, func(node ast.Node) bool {
				deciding := conditionsOf(node)
				switch node := node.(type) {
				case *ast.ReturnStmt:
					deciding = node.Results
				case *ast.ForStmt:
					if node != loop && node.Cond != nil {
						deciding = []ast.Expr{node.Cond}
					}
				}
				found = found || slices.ContainsFunc(deciding, func(e ast.Expr) bool { return changing.firstIn(e) != "" })
				return node != loop
			})
		}
	}
	return found
}

// readElsewhere returns a name that the rounds change, and that code outside them reads for more than a log, or "".
func (r *round) readElsewhere(changing names, function, loop ast.Node) string {
	outliving := maps.Clone(changing)
	if counting, isFor := loop.(*ast.ForStmt); isFor {
		for _, name := range declaredBy(counting.Init) {
			delete(outliving, name)
		}
	}
	shared := r.sharedAmong(outliving, function)
	for node := range ast.Preorder(function) {
		if signature, isSignature := node.(*ast.FuncType); isSignature && signature.Results != nil {
			if name := shared.firstIn(signature.Results); name != "" {
				return name
			}
		}
	}
	name := outliving.firstReadAfter(function, loop)
	for node := range ast.Preorder(function) {
		if name == "" && isClosureBeside(node, loop) && !r.followed[node] {
			name = outliving.firstReadBeside(node, loop)
		}
	}
	if len(shared) == 0 {
		return name
	}
	others := r.nodes[0].dir.functions
	for _, key := range slices.Sorted(maps.Keys(others)) {
		for _, other := range others[key] {
			if name == "" && other.node != function && !r.followed[other.node] {
				name = shared.firstReadBeside(other.node, loop)
			}
		}
	}
	return name
}

// firstReadBeside returns one of the names that a function reads outside a loop, other than to log it or to add to it, or "".
func (n names) firstReadBeside(function, loop ast.Node) (found string) {
	seen := maps.Clone(n)
	holdsLoop := function.Pos() <= loop.Pos() && loop.End() <= function.End()
	unread := map[ast.Node]bool{loop: true}
	ast.Inspect(function, func(node ast.Node) bool {
		if node == nil || unread[node] || isLog(node) {
			return false
		}
		if !holdsLoop {
			for _, own := range declaredBy(node) {
				delete(seen, own)
			}
		}
		for _, target := range targetsOf(node) {
			unread[withoutIndex(target)] = true
		}
		if _, isElement := node.(*ast.IndexExpr); !isElement && seen[nameOf(node)] {
			found = cmp.Or(found, nameOf(node))
		}
		return true
	})
	return found
}

func withoutIndex(target ast.Expr) ast.Expr {
	if element, isElement := target.(*ast.IndexExpr); isElement {
		return element.X
	}
	return target
}

// targetsOf returns what a node declares or stores to.
func targetsOf(node ast.Node) (targets []ast.Expr) {
	switch node := node.(type) {
	case *ast.IncDecStmt:
		return []ast.Expr{node.X}
	case *ast.AssignStmt:
		return node.Lhs
	case *ast.KeyValueExpr:
		return []ast.Expr{node.Key}
	case *ast.ValueSpec:
		for _, name := range node.Names {
			targets = append(targets, name)
		}
	case *ast.Field:
		for _, name := range node.Names {
			targets = append(targets, name)
		}
	case *ast.CallExpr:
		if calledName(node) == "copy" && len(node.Args) == 2 {
			return node.Args[:1]
		}
	}
	return targets
}

// sharedAmong returns those of some names that a round stores to, and that are no locals: fields, globals and results.
func (r *round) sharedAmong(all names, function ast.Node) names {
	_, fresh := r.assignments()
	shared := maps.Clone(all)
	maps.DeleteFunc(shared, func(name string, _ bool) bool { return fresh[name] || !r.isAssigned(name) })
	for node := range ast.Preorder(function) {
		for _, name := range declaredBy(node) {
			delete(shared, name)
		}
	}
	return shared
}

// firstReadAfter returns one of the names that a function reads after a loop, other than to log it or to add to it, or "".
func (n names) firstReadAfter(function, loop ast.Node) (found string) {
	ast.Inspect(function, func(node ast.Node) bool {
		_, isStep := node.(*ast.IncDecStmt)
		if node == nil || found != "" || isStep || isLog(node) {
			return false
		}
		if n[nameOf(node)] && node.Pos() > loop.End() {
			found = nameOf(node)
		}
		return true
	})
	return found
}

func isLog(node ast.Node) bool {
	call, isCall := node.(*ast.CallExpr)
	if !isCall {
		return false
	}
	selector, isSelector := call.Fun.(*ast.SelectorExpr)
	if !isSelector {
		return false
	}
	receiver, name := nameOf(selector.X), selector.Sel.Name
	return receiver == "log" || receiver == "slog" || receiver == "fmt" && strings.HasPrefix(name, "Print") || name == "Log" || name == "Logf" || name == "Observe"
}

// testsOf returns what a node branches on, unless all that hangs on that is how long to pause.
func testsOf(node ast.Node, changing names) []ast.Node {
	switch node := node.(type) {
	case *ast.IfStmt:
		if !onlyPauses(node, changing) {
			return []ast.Node{node.Cond}
		}
	case *ast.ForStmt:
		return []ast.Node{node.Cond}
	case *ast.IndexExpr: // It panics at some count, unless it wraps round or is capped.
		wrapped, isBinary := node.Index.(*ast.BinaryExpr)
		if calledName(node.Index) != "min" && (!isBinary || wrapped.Op != token.REM && wrapped.Op != token.AND) {
			return []ast.Node{node.Index}
		}
	case *ast.SwitchStmt:
		return []ast.Node{node.Tag}
	case *ast.CaseClause:
		var tests []ast.Node
		for _, test := range node.List {
			tests = append(tests, test)
		}
		return tests
	case *ast.CallExpr:
		selector, isSelector := node.Fun.(*ast.SelectorExpr)
		if isSelector && (nameOf(selector.X) == "assert" || nameOf(selector.X) == "require") {
			return []ast.Node{node}
		}
	}
	return nil
}

// onlyPauses reports whether a statement does nothing but pause, and change what is changing anyway.
func onlyPauses(statement ast.Stmt, changing names) bool {
	switch statement := statement.(type) {
	case nil:
		return true
	case *ast.IfStmt:
		return onlyPauses(statement.Body, changing) && onlyPauses(statement.Else, changing)
	case *ast.BlockStmt:
		return !slices.ContainsFunc(statement.List, func(s ast.Stmt) bool { return !onlyPauses(s, changing) })
	case *ast.AssignStmt:
		return len(statement.Lhs) == 1 && changing[nameOf(statement.Lhs[0])]
	case *ast.IncDecStmt:
		return changing[nameOf(statement.X)]
	}
	return isPause(statement)
}

// changingNames returns what may differ between one failed round and the next:
// whatever is worked out from its own value in an earlier round, or from such a name.
func (r *round) changingNames() names {
	feeds, fresh := r.assignments()
	changing := names{}
	for name := range feeds {
		reached := reachedFrom(name, feeds)
		if reached[name] && !fresh[name] {
			maps.Copy(changing, reached)
		}
	}
	return changing
}

// assignments returns the names that each name is assigned to, and the names that every round declares anew.
func (r *round) assignments() (feeds map[string][]string, fresh names) {
	feeds, fresh = map[string][]string{}, names{}
	fields := names{}
	assign := func(target, value ast.Node) {
		if _, isVariable := target.(*ast.Ident); !isVariable {
			fields[nameOf(target)] = true
		}
		for node := range ast.Preorder(value) {
			if nameOf(node) != "" {
				feeds[nameOf(node)] = append(feeds[nameOf(node)], nameOf(target))
			}
		}
	}
	for _, c := range r.nodes {
		switch node := c.node.(type) {
		case *ast.IncDecStmt:
			assign(node.X, node.X)
		case *ast.AssignStmt:
			for _, target := range node.Lhs {
				fresh[nameOf(target)] = fresh[nameOf(target)] || node.Tok == token.DEFINE
				if node.Tok != token.ASSIGN && node.Tok != token.DEFINE {
					assign(target, target)
				}
				for _, value := range node.Rhs {
					if calledName(value) != "DeleteFunc" { // which changes nothing while its test fails
						assign(target, value)
					}
				}
			}
		case *ast.ValueSpec:
			for _, target := range node.Names {
				fresh[target.Name] = true
				for _, value := range node.Values {
					assign(target, value)
				}
			}
		case *ast.CallExpr:
			r.passArguments(c, node, assign)
			for _, target := range targetsOf(node) {
				assign(target, node.Args[1])
			}
		}
	}
	maps.DeleteFunc(fresh, func(name string, _ bool) bool { return fields[name] })
	return feeds, fresh
}

// passArguments counts a call within the package as assigning each argument to every parameter.
func (r *round) passArguments(c code, call *ast.CallExpr, assign func(target, value ast.Node)) {
	var signatures []*ast.FuncType
	for _, function := range c.dir.functions[c.file.Name.Name+"."+calledName(call)] {
		signatures = append(signatures, function.node.(*ast.FuncDecl).Type)
	}
	for _, closure := range closuresNamed(calledName(call), c.file) {
		signatures = append(signatures, closure.Type)
	}
	for _, signature := range signatures {
		for _, field := range signature.Params.List {
			for _, parameter := range field.Names {
				for _, argument := range call.Args {
					if nameOf(argument) != parameter.Name {
						assign(parameter, argument)
					}
				}
			}
		}
	}
}

func reachedFrom(name string, feeds map[string][]string) names {
	reached := names{}
	pending := slices.Clone(feeds[name])
	for len(pending) > 0 {
		next := pending[0]
		pending = pending[1:]
		if !reached[next] {
			reached[next] = true
			pending = append(pending, feeds[next]...)
		}
	}
	return reached
}
