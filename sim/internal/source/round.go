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

// A round is the code that a loop may run while its polls keep failing.
type round struct {
	*Reader
	*Reading
	observed map[place][]string
	followed map[ast.Node]bool
	nodes    []code
}

func (r *round) addLoop(at location, loop ast.Node) {
	switch loop := loop.(type) {
	case *ast.ForStmt:
		// The initialisation is no part of a round.
		r.add(at.code, &ast.ForStmt{Cond: loop.Cond, Post: loop.Post, Body: withoutExits(loop.Body)})
	case *ast.RangeStmt:
		if !isTicks(loop.X) {
			r.doubt("counts its rounds")
		}
		r.Slow = r.Slow || isTicks(loop.X)
		r.add(at.code, withoutExits(loop.Body))
	}
}

// withoutExits returns the body of a loop less what it does on its way out, which
// is no part of a round that is followed by another. The conditions stay.
func withoutExits(body *ast.BlockStmt) *ast.BlockStmt {
	kept := &ast.BlockStmt{List: slices.Clone(body.List)}
	for i, statement := range kept.List {
		branch, isIf := statement.(*ast.IfStmt)
		if isIf && leaves(branch.Body) && !contains(branch.Body, isContinue) {
			exit := &ast.BlockStmt{List: []ast.Stmt{&ast.BranchStmt{Tok: token.BREAK}}}
			kept.List[i] = &ast.IfStmt{Init: branch.Init, Cond: branch.Cond, Body: exit, Else: branch.Else}
		}
	}
	return kept
}

// addFrames adds the functions between the loop and its polls. The outer frames are the loop's and its callers'.
func (r *round) addFrames(polls [][]actors.Frame, outer int) {
	for _, stack := range polls {
		for depth, frame := range stack {
			at, found := r.locate(frame)
			inner := depth < len(stack)-outer
			switch {
			case !found && inner:
				r.doubt("calls code whose source cannot be read")
			case !found:
			case !api.Rewritten() && contains(at.function, func(node ast.Node) bool { return calledName(node) == "AfterFunc" }):
				r.Timed = true
				r.doubt("runs beside a timer")
			case inner:
				r.add(at.code, at.function)
			}
		}
	}
}

// add adds a piece of a file, less what runs only once a query has succeeded.
func (r *round) add(where code, piece ast.Node) {
	if r.followed[piece] {
		return
	}
	r.followed[piece] = true
	skipped := map[ast.Node]bool{}
	ast.Inspect(piece, func(node ast.Node) bool {
		if node == nil || skipped[node] {
			return false
		}
		for _, part := range afterSuccess(node) {
			skipped[part] = true
		}
		where.node = node
		r.nodes = append(r.nodes, where)
		return true
	})
}

// afterSuccess returns the parts of a node that a failed query keeps from running.
func afterSuccess(node ast.Node) (parts []ast.Node) {
	switch node := node.(type) {
	case *ast.IfStmt:
		if calledName(node.Cond) == "Query" && !leaves(node.Body) {
			return []ast.Node{node.Body}
		}
	case *ast.SelectStmt:
		return afterReady(node)
	case *ast.BlockStmt:
		failed := slices.IndexFunc(node.List, func(statement ast.Stmt) bool {
			branch, isIf := statement.(*ast.IfStmt)
			return isIf && failsQuery(branch.Cond) && (leaves(branch.Body) || endsWith(branch.Body, isContinue))
		})
		for i := failed + 1; failed >= 0 && i < len(node.List); i++ {
			parts = append(parts, node.List[i])
		}
	}
	return parts
}

// afterReady returns the bodies of a select that do not run while its channels stay as they are.
func afterReady(statement *ast.SelectStmt) (parts []ast.Node) {
	isIdle := func(clause ast.Stmt) bool {
		comm := clause.(*ast.CommClause).Comm
		return comm == nil || isPause(comm)
	}
	known := slices.ContainsFunc(statement.Body.List, isIdle)
	for _, clause := range statement.Body.List {
		body := &ast.BlockStmt{List: clause.(*ast.CommClause).Body}
		if !isIdle(clause) && (known || leaves(body)) {
			for _, part := range body.List {
				parts = append(parts, part)
			}
		}
	}
	return parts
}

// checkCalls doubts each call that is not known to leave the loop alone. It
// follows calls within a package, which adds to the round as it goes.
func (r *round) checkCalls() {
	var unnamed []code
	pauses := map[ast.Node]bool{}
	for i := 0; i < len(r.nodes); i++ {
		c := r.nodes[i]
		switch node := c.node.(type) {
		case *ast.SelectStmt:
			if !api.Rewritten() {
				r.Timed = true
				r.doubt("has a select")
			}
		case *ast.ExprStmt:
			if isPause(node) {
				r.Sleeps = r.Sleeps || calledName(node.X) != "Gosched" && !api.Rewritten()
				r.Slow = r.Slow || r.Sleeps
				pauses[node.X] = true
			}
		case *ast.UnaryExpr:
			if node.Op == token.ARROW && !pauses[node] && !api.Rewritten() {
				r.Timed = true
				r.doubt("receives from a Go channel")
			}
		case *ast.CallExpr:
			if !r.takeObserved(c, calledName(node)) && !r.isHarmless(c, node) && !r.follow(c, calledName(node)) {
				unnamed = append(unnamed, c)
			}
		}
	}
	// A function value has another name than the function that was seen to be called.
	for _, c := range unnamed {
		if !r.takeObserved(c, "") {
			r.Slow = true
			r.doubt("calls %s, which may end it", types.ExprString(c.node.(*ast.CallExpr).Fun))
		}
	}
}

// takeObserved crosses off a call that was seen to lead to a poll. The empty name takes any.
func (r *round) takeObserved(c code, name string) bool {
	at := place{c.path, r.line(c.node.(*ast.CallExpr).Lparen)}
	i := slices.IndexFunc(r.observed[at], func(seen string) bool { return name == "" || seen == name })
	if i >= 0 {
		r.observed[at] = slices.Delete(r.observed[at], i, i+1)
	}
	return i >= 0
}

// follow adds the functions of the package, and the closures around the call, that have a name.
func (r *round) follow(call code, name string) (found bool) {
	for _, function := range call.dir.functions[call.file.Name.Name+"."+name] {
		r.add(function, function.node)
		found = true
	}
	for _, declaration := range call.file.Decls {
		if declaration.Pos() <= call.node.Pos() && call.node.Pos() < declaration.End() {
			for _, closure := range closuresNamed(name, declaration) {
				r.add(call, closure)
				found = true
			}
		}
	}
	return found
}

var (
	// harmlessPackages have no function whose result changes from one round to the next.
	harmlessPackages = []string{"errors", "fmt", "log", "slog", "slices", "maps", "math", "strings", "assert", "require"}
	harmlessNames    = strings.Fields(`len cap min max append copy clear make new panic
		int int32 int64 uint uint32 uint64 float32 float64 Duration Sleep Gosched After Tick
		Lock Unlock Log Logf Errorf FailNow Fatal Fatalf Observe Case ReceiveCase SendCase`)
	// These touch only what the simulator sees, if the program is rewritten.
	harmlessIfRewritten = strings.Fields("Done Err Load RLock RUnlock NewTimer Reset Stop")
	// These are api's, if they take no argument.
	harmlessQuestions = []string{"Query", "Poll", "PeekError", "Len"}
)

func (r *round) isHarmless(c code, call *ast.CallExpr) bool {
	name, receiver := calledName(call), ""
	if selector, isSelector := call.Fun.(*ast.SelectorExpr); isSelector {
		receiver = types.ExprString(selector.X)
	}
	_, isLiteral := call.Fun.(*ast.FuncLit)
	switch {
	case name == "Now" || receiver == "time" && (name == "Since" || name == "Until"):
		r.Timed = r.Timed || !api.Rewritten() && receiver != "api" // a virtual clock repeats itself
		r.doubt("looks at the clock")
		return true
	case receiver == "fmt" && strings.HasPrefix(name, "Fprint"): // The program may look at what a writer of its own has got.
		return len(call.Args) > 0 && strings.HasPrefix(types.ExprString(call.Args[0]), "os.Std")
	case isLiteral || slices.Contains(harmlessPackages, receiver):
		return true
	case c.dir.functions[c.file.Name.Name+"."+name] != nil:
		return false
	case api.Rewritten() && slices.Contains(harmlessIfRewritten, name):
		return true
	case name == "After":
		return receiver == "time"
	case name == "Load": // of a Var, unless it may be of a real atomic
		return len(call.Args) == 0 && !c.dir.atomics[c.file.Name.Name]
	case name == "Read": // of a Buffer
		return len(call.Args) == 1 && r.isIndexed(call)
	}
	return slices.Contains(harmlessNames, name) || len(call.Args) == 0 && slices.Contains(harmlessQuestions, name)
}

func (r *round) isIndexed(call *ast.CallExpr) bool {
	return slices.ContainsFunc(r.nodes, func(c code) bool {
		index, isIndex := c.node.(*ast.IndexExpr)
		return isIndex && index.X == call
	})
}
