package rewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
	"strings"
)

// A loop over a map or a slice needs a variable beside it, so it is put inside a
// switch that declares one. Its label goes with it, and a goto gets a label outside.

func (f *file) labeledStatement(s *ast.LabeledStmt) string {
	label, statement := f.info.Defs[s.Label], s.Stmt
	outer, inner := "", ""
	if f.gotos[label] {
		outer = prefix + s.Label.Name + ": "
	}
	if f.branches[label] {
		inner = s.Label.Name + ": "
	}
	switch loop := statement.(type) {
	case *ast.RangeStmt:
		return outer + f.at(loop.Pos()) + f.rangeStatement(loop, inner)
	case *ast.ForStmt:
		return outer + f.at(loop.Pos()) + f.forStatement(loop, inner)
	}
	if statement.Pos() == statement.End() {
		return outer + inner + ";"
	}
	return outer + inner + f.moved(statement)
}

func (f *file) gotoStatement(s *ast.BranchStmt) string {
	if s.Tok != token.GOTO {
		return ""
	}
	return "goto " + prefix + s.Label.Name
}

// forStatement reports the read with which each round gets its own copy of a variable. That comes just before the post statement.
func (f *file) forStatement(s *ast.ForStmt, label string) string {
	var trackers, notes, reads string
	for i, name := range f.copiedVariables(s) {
		tracker := prefix + "variable" + strconv.Itoa(i)
		trackers += fmt.Sprintf("var %s %s; ", tracker, f.lang("LoopVariable"))
		notes += fmt.Sprintf("%s(&%s, &%s); ", f.lang("InRound"), tracker, name)
		reads += fmt.Sprintf("%s.Copied(%q); ", tracker, name)
	}
	if trackers == "" {
		return label + f.inside(s)
	}
	condition, post := "", ""
	if s.Cond != nil {
		condition = f.moved(s.Cond)
	}
	if s.Post != nil {
		post = f.moved(s.Post)
	}
	return fmt.Sprintf("{ %s%sfor %s; %s; func() {%s %s%s }() { %s%s } }",
		trackers, label, f.moved(s.Init), condition, f.at(s.Pos()), reads, post, notes, f.moved(s.Body))
}

// copiedVariables returns those that a loop declares for each round, and that another thread may reach.
func (f *file) copiedVariables(s *ast.ForStmt) (names []string) {
	declaration, declares := s.Init.(*ast.AssignStmt)
	if !declares || declaration.Tok != token.DEFINE || f.sharesLoopVariables() {
		return nil
	}
	for _, target := range declaration.Lhs {
		if !isBlank(target) && f.isSharedVariable(f.info.Defs[target.(*ast.Ident)].(*types.Var)) {
			names = append(names, f.original(target))
		}
	}
	return names
}

func (f *file) rangeStatement(s *ast.RangeStmt, label string) string {
	switch f.shapeOf(s.X).(type) {
	case *types.Chan:
		return label + f.rangeOverChannel(s)
	case *types.Map:
		return f.rangeOverMap(s, label)
	case *types.Slice, *types.Pointer:
		if !isBlank(s.Value) && !is[*ast.CompositeLit](s.X) {
			return f.rangeOverSlice(s, label)
		}
	}
	f.replacements[s.Body] = f.loopBody(s, "")
	return label + f.inside(s)
}

// loopBody returns the body, with some statements and the reports of its variables' writes before it.
func (f *file) loopBody(s *ast.RangeStmt, first string) string {
	for _, target := range []ast.Expr{s.Key, s.Value} {
		if s.Tok != token.DEFINE || isBlank(target) || !f.sharesLoopVariables() {
			continue
		}
		if f.isSharedVariable(f.info.Defs[target.(*ast.Ident)].(*types.Var)) {
			first += f.at(target.Pos()) + f.report(access{expression: target, use: written}, f.original(target)) + "; "
		}
	}
	if first == "" {
		return f.moved(s.Body)
	}
	return "{" + f.at(s.Pos()) + first + f.moved(s.Body) + "}"
}

// loopVariables returns the names that the new loop declares, and the statement that
// assigns them to the original's targets, if it does not declare those. A blank target has no name.
func (f *file) loopVariables(s *ast.RangeStmt) (key, value, assignment string) {
	var names [2]string
	var targets, values []string
	for i, target := range []ast.Expr{s.Key, s.Value} {
		switch {
		case isBlank(target):
		case s.Tok == token.DEFINE:
			names[i] = f.original(target)
		default:
			names[i] = prefix + [...]string{"key", "value"}[i]
			targets, values = append(targets, f.moved(target)), append(values, names[i])
		}
	}
	if len(targets) > 0 {
		assignment = strings.Join(targets, ", ") + " = " + strings.Join(values, ", ") + "; "
	}
	return names[0], names[1], assignment
}

func (f *file) rangeOverChannel(s *ast.RangeStmt) string {
	name, _, assignment := f.loopVariables(s)
	if name == "" {
		name = prefix + "value"
	}
	stream := prefix + "stream"
	return fmt.Sprintf("for %s, %s := %s(%s);%s %s.Next(&%s, %s); %s",
		stream, name, f.lang("Range"), f.moved(s.X), f.at(s.Pos()), stream, name, nameOf("", s.Key), f.loopBody(s, assignment))
}

func (f *file) rangeOverMap(s *ast.RangeStmt, label string) string {
	key, value, assignment := f.loopVariables(s)
	if key == "" && value == "" {
		return label + "for range " + f.callOf(f.lang("ReadMap"), []ast.Expr{s.X}, nameOf("map ", s.X)) + f.loopBody(s, "")
	}
	declared, pointers := []string{"_", "_"}, []string{"nil", "nil"}
	for i, name := range []string{key, value} {
		if name != "" {
			declared[i], pointers[i] = name, "&"+name
		}
	}
	loop := prefix + "loop"
	next := fmt.Sprintf("if %s.Ordered && !%s.Next(%s) { continue }; ", loop, loop, strings.Join(pointers, ", "))
	return fmt.Sprintf("switch %s := %s; { default: %sfor %s := range %s.Map %s }",
		loop, f.callOf(f.lang("RangeMap"), []ast.Expr{s.X}, nameOf("map ", s.X)), label, strings.Join(declared, ", "), loop,
		f.loopBody(s, next+assignment))
}

func (f *file) rangeOverSlice(s *ast.RangeStmt, label string) string {
	index, value, assignment := f.loopVariables(s)
	if index == "" {
		index = prefix + "index"
	}
	slice := prefix + "slice"
	report := fmt.Sprintf("%s(&%s[%s], %s); ", f.lang("Read"), slice, index, nameOf("the elements of ", s.X))
	return fmt.Sprintf("switch %s := %s; { default: %sfor %s, %s := range %s %s }",
		slice, f.moved(s.X), label, index, value, slice, f.loopBody(s, report+assignment))
}
