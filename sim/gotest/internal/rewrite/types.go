package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// shapeOf returns the underlying type of an expression. For a type parameter that
// is the one which all of its types share, and nil if they differ.
func (f *file) shapeOf(e ast.Expr) types.Type {
	t := f.info.TypeOf(e)
	if t == nil {
		return nil
	}
	_, isParameter := types.Unalias(t).(*types.TypeParam)
	if !isParameter {
		return t.Underlying()
	}
	terms := termsOf(t)
	differs := func(term types.Type) bool {
		return !types.Identical(term, terms[0]) && (!is[*types.Chan](term) || !is[*types.Chan](terms[0]))
	}
	if len(terms) == 0 || slices.ContainsFunc(terms, differs) {
		return nil
	}
	return terms[0]
}

// termsOf returns the underlying types that a constraint lists.
func termsOf(t types.Type) (terms []types.Type) {
	switch t := t.Underlying().(type) {
	case *types.Interface:
		for embedded := range t.EmbeddedTypes() {
			terms = append(terms, termsOf(embedded)...)
		}
	case *types.Union:
		for term := range t.Terms() {
			terms = append(terms, termsOf(term.Type())...)
		}
	default:
		terms = append(terms, t)
	}
	return terms
}

func (f *file) mayBeString(e ast.Expr) bool {
	return slices.ContainsFunc(termsOf(f.info.TypeOf(e)), func(term types.Type) bool {
		basic, isBasic := term.(*types.Basic)
		return isBasic && basic.Info()&types.IsString != 0
	})
}

func is[T any](value any) bool {
	_, matches := value.(T)
	return matches
}

// mayHoldAddress reports whether a key of some type can differ between executions that do the same.
func mayHoldAddress(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() == types.UnsafePointer
	case *types.Array:
		return mayHoldAddress(t.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(field *types.Var) bool { return mayHoldAddress(field.Type()) })
	}
	return true
}

// builtinOf returns the name of the built-in function that a call calls, or "".
func (f *file) builtinOf(call *ast.CallExpr) string {
	builtin, isBuiltin := f.objectOf(call.Fun).(*types.Builtin)
	if !isBuiltin {
		return ""
	}
	return builtin.Name()
}

// objectOf returns what a name or a qualified name stands for, and nil for any other expression.
func (f *file) objectOf(e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return f.info.Uses[e]
	case *ast.SelectorExpr:
		if f.info.Selections[e] == nil {
			return f.info.Uses[e.Sel]
		}
	}
	return nil
}

// isFixed reports whether an expression is a constant, nil or a type, and so touches no memory.
func (f *file) isFixed(e ast.Expr) bool {
	t := f.info.Types[e]
	return t.Value != nil || t.IsNil() || t.IsType()
}

func isLogical(e ast.Node) bool {
	binary, isBinary := e.(*ast.BinaryExpr)
	return isBinary && (binary.Op == token.LAND || binary.Op == token.LOR)
}

func isReceive(e ast.Node) bool {
	unary, isUnary := e.(*ast.UnaryExpr)
	return isUnary && unary.Op == token.ARROW
}

func isBlank(e ast.Expr) bool {
	name, isName := e.(*ast.Ident)
	return e == nil || isName && name.Name == "_"
}

// resultsOf returns how many values an expression has.
func (f *file) resultsOf(e ast.Expr) int {
	tuple, isTuple := f.info.TypeOf(e).(*types.Tuple)
	if !isTuple {
		return 1
	}
	return tuple.Len()
}
