package rewrite

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
)

// between returns the source as it is.
func (f *file) between(from, to token.Pos) string {
	return string(f.source[int(from)-f.base : int(to)-f.base])
}

func (f *file) original(node ast.Node) string { return f.between(node.Pos(), node.End()) }

// at returns a directive that gives what follows it a position of the source.
func (f *file) at(position token.Pos) string {
	p := f.positions.Position(position)
	return fmt.Sprintf(" /*line :%d:%d*/", p.Line, max(p.Column, 1))
}

// moved returns the new text of a node, for a place that is not its own.
func (f *file) moved(node ast.Node) string { return f.at(node.Pos()) + f.text(node) }

// splice returns a stretch of the source with the new text of some nodes, which are in order.
func (f *file) splice(from, to token.Pos, nodes []ast.Node) string {
	var text strings.Builder
	for _, node := range nodes {
		text.WriteString(f.between(from, node.Pos()))
		text.WriteString(f.text(node))
		from = node.End()
	}
	text.WriteString(f.between(from, to))
	return text.String()
}

func childrenOf(parent ast.Node) (children []ast.Node) {
	ast.Inspect(parent, func(node ast.Node) bool {
		switch {
		case node == parent:
			return true
		case node == nil || is[*ast.CommentGroup](node):
		case is[*ast.FuncDecl](parent) && is[*ast.FuncType](node):
			// A declaration's type starts at "func", and so holds its name and its receiver.
			children = append(children, childrenOf(node)...)
		case node.Pos() < node.End():
			children = append(children, node)
		}
		return false
	})
	slices.SortFunc(children, func(a, b ast.Node) int { return cmp.Compare(a.Pos(), b.Pos()) })
	return children
}

// inside returns a node with only its parts rewritten.
func (f *file) inside(node ast.Node) string {
	return f.splice(node.Pos(), node.End(), childrenOf(node))
}

// text returns the new text of a node. What follows it is on its own line again.
func (f *file) text(node ast.Node) string {
	text := f.replacements[node]
	if text == "" {
		text = f.translate(node)
	}
	if text == "" {
		text = f.inside(node)
	} else {
		text += f.at(node.End())
	}
	e, isExpression := node.(ast.Expr)
	if isExpression {
		return f.withAccesses(e, text)
	}
	return text
}

// translate returns the new text of a node that has a rule of its own, and otherwise "".
func (f *file) translate(node ast.Node) string {
	switch node := node.(type) {
	case *ast.Ident:
		return f.standInFor(node)
	case *ast.SelectorExpr:
		return f.selector(node)
	case *ast.UnaryExpr:
		return f.receive(node)
	case *ast.CallExpr:
		return f.call(node)
	case *ast.SendStmt:
		return f.sendStatement(node)
	case *ast.ExprStmt:
		f.accumulateIfAdd(node)
	case *ast.BlockStmt:
		return f.functionBody(node)
	case *ast.ReturnStmt:
		return f.returnStatement(node)
	case *ast.GoStmt:
		return f.goStatement(node)
	case *ast.DeferStmt:
		return f.deferStatement(node)
	case *ast.SelectStmt:
		return f.selectStatement(node)
	case *ast.ForStmt:
		return f.forStatement(node, "")
	case *ast.RangeStmt:
		return f.rangeStatement(node, "")
	case *ast.LabeledStmt:
		return f.labeledStatement(node)
	case *ast.BranchStmt:
		return f.gotoStatement(node)
	case *ast.FuncDecl:
		f.spareIfLowLevel(node)
	}
	return ""
}

// spareIfLowLevel drops the reports from a function that may not grow its stack, or asks not to be checked.
func (f *file) spareIfLowLevel(function *ast.FuncDecl) {
	isLowLevel := func(c *ast.Comment) bool { return c.Text == "//go:nosplit" || c.Text == "//go:norace" }
	if function.Doc == nil || !slices.ContainsFunc(function.Doc.List, isLowLevel) {
		return
	}
	for node := range ast.Preorder(function) {
		e, _ := node.(ast.Expr)
		delete(f.inPlace, e)
		delete(f.after, e)
		delete(f.results, node)
	}
}

// withAccesses adds the reports that the plan has for an expression.
func (f *file) withAccesses(e ast.Expr, text string) string {
	passed := "" // The report of an embedded field stands for that field, from which the selector then goes on.
	for _, a := range f.inPlace[e] {
		text = f.report(a, text+strings.TrimPrefix(a.field.path, passed))
		passed = a.field.path
		if a.target == itself {
			text = "(*" + text + ")"
		}
	}
	if len(f.after[e]) > 0 {
		var reports string
		for _, a := range f.after[e] {
			reports += f.at(a.expression.Pos()) + f.reportAfterwards(a) + ";"
		}
		text = f.lang("Hold"+strconv.Itoa(f.resultsOf(e))) + "(" + text + ").Then(func() {" + reports + "})" + f.at(e.End())
	}
	if f.limited[e] {
		text = f.lang("Elapsed") + "(" + text + ")"
	}
	if f.keys[e] {
		text = f.lang("Key") + "(" + text + ")"
	}
	return text
}

func (f *file) reportAfterwards(a access) string {
	if a.isPostponed {
		return f.lang("Due") + "(" + a.name("") + ")"
	}
	return f.report(a, f.original(a.expression)+a.field.path)
}

func (f *file) report(a access, text string) string {
	function := "Write"
	if a.use == read {
		function = "Read"
	}
	switch a.target {
	case entries:
		return f.lang(function+"Map") + "(" + text + ", " + a.name("map ") + ")"
	case elements:
		return f.lang(function+"Elements") + "(" + text + ", " + a.name("the elements of ") + ")"
	case outgrown:
		return f.lang("Grows") + "(" + text + ", " + strconv.Itoa(a.added) + ", " + a.name("the elements of ") + ")"
	case pointee:
		return f.lang(function) + "(" + text + ", " + a.name("*") + ")"
	}
	if a.isPostponed {
		function += "Later"
	}
	return f.lang(function) + "(&" + text + ", " + a.name("") + ")"
}

func (a access) name(kind string) string {
	return strings.TrimSuffix(nameOf(kind, a.expression), `"`) + a.field.path + `"`
}

// maxName bounds the text of an expression in a report.
const maxName = 60

// nameOf returns a string literal that names an expression in reports.
func nameOf(kind string, e ast.Expr) string {
	if e == nil {
		return `""`
	}
	name := []rune(types.ExprString(e))
	if len(name) > maxName {
		name = append(name[:maxName], '…')
	}
	return strconv.Quote(kind + string(name))
}
