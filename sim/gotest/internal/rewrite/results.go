package rewrite

import (
	"go/ast"
	"go/types"
	"slices"
	"strconv"
)

// A function touches its named results without naming them. A return with operands
// writes them, and they are read once the last deferred call is done.

// noteResults finds those accesses at a function's body or a return statement.
func (f *file) noteResults(node ast.Node, outer []ast.Node) {
	for _, function := range slices.Backward(outer) {
		signature, body := partsOf(function)
		if signature == nil {
			continue
		}
		statement, isReturn := node.(*ast.ReturnStmt)
		for i, result := range f.namedResults(signature) {
			switch {
			case result.Name() == "_":
			case node == body:
				f.results[node] = append(f.results[node], result)
			case isReturn && f.assignsResult(statement, i, result):
				f.variable(result).assigned = true
				f.results[node] = append(f.results[node], result)
			}
		}
		return
	}
}

func partsOf(function ast.Node) (*ast.FuncType, *ast.BlockStmt) {
	switch function := function.(type) {
	case *ast.FuncDecl:
		return function.Type, function.Body
	case *ast.FuncLit:
		return function.Type, function.Body
	}
	return nil, nil
}

func (f *file) namedResults(signature *ast.FuncType) (results []*types.Var) {
	if signature.Results == nil {
		return nil
	}
	for _, field := range signature.Results.List {
		for _, name := range field.Names {
			results = append(results, f.info.Defs[name].(*types.Var))
		}
	}
	return results
}

// assignsResult is false for a result that is returned as it is, or that another name hides.
func (f *file) assignsResult(s *ast.ReturnStmt, i int, result *types.Var) bool {
	if len(s.Results) == 0 || i < len(s.Results) && f.objectOf(s.Results[i]) == result {
		return false
	}
	_, visible := result.Parent().Innermost(s.Pos()).LookupParent(result.Name(), s.Pos())
	return visible == result
}

// deferredReports returns statements that report accesses to the shared results of a node.
func (f *file) deferredReports(node ast.Node, function string) (reports string) {
	for _, result := range f.results[node] {
		if f.isSharedVariable(result) {
			reports += "defer " + f.lang(function) + "(&" + result.Name() + ", " + strconv.Quote(result.Name()) + "); "
		}
	}
	return reports
}

func (f *file) functionBody(body *ast.BlockStmt) string {
	reports := f.deferredReports(body, "ReadResult")
	if reports == "" {
		return ""
	}
	return "{ " + reports + f.at(body.Pos()+1) + f.inside(body)[1:]
}

func (f *file) returnStatement(s *ast.ReturnStmt) string {
	reports := f.deferredReports(s, "Write")
	if reports == "" {
		return ""
	}
	return "{ " + reports + f.at(s.Pos()) + f.inside(s) + " }"
}
