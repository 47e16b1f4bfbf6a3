package rewrite

import (
	"go/ast"
	"go/types"
)

// An embedding is the last embedded field on the way to a promoted field or method, or else the selector's operand.
type embedding struct {
	path   string // from the operand, such as ".engine.stats"
	kind   types.Type
	behind bool // a pointer is followed on the way to it
}

// embeddings returns those that a selector passes through. They end at a field that this package cannot name.
func (f *file) embeddings(selection *types.Selection) (all []embedding, whole bool) {
	at, index := embedding{kind: selection.Recv()}, selection.Index()
	for _, i := range index[:len(index)-1] {
		outer := at.kind.Underlying()
		if pointer, isPointer := outer.(*types.Pointer); isPointer {
			outer, at.behind = pointer.Elem().Underlying(), true
		}
		fields, isStruct := outer.(*types.Struct)
		if !isStruct || !fields.Field(i).Exported() && fields.Field(i).Pkg() != f.pkg {
			return all, false
		}
		at.path, at.kind = at.path+"."+fields.Field(i).Name(), fields.Field(i).Type()
		all = append(all, at)
	}
	return all, true
}

// visitEmbedded finds what a selector reads on its way: each pointer and interface, and what a method gets a copy of.
func (f *file) visitEmbedded(e *ast.SelectorExpr, selection *types.Selection, last ast.Expr) {
	all, whole := f.embeddings(selection)
	for _, field := range all {
		if is[*types.Pointer](field.kind.Underlying()) || types.IsInterface(field.kind) {
			f.noteEmbedded(e.X, field, itself, read, last)
		}
	}
	if whole && len(all) > 0 && selection.Kind() == types.MethodVal && !hasPointerReceiver(selection) {
		f.noteReceiver(e.X, all[len(all)-1], read, last)
	}
}

// noteReceiver notes a method's use of all of an embedded value, or of what an embedded pointer leads to.
func (f *file) noteReceiver(operand ast.Expr, field embedding, u use, last ast.Expr) {
	switch {
	case is[*types.Pointer](field.kind.Underlying()):
		f.noteEmbedded(operand, field, pointee, u, last)
	case !types.IsInterface(field.kind):
		f.noteEmbedded(operand, field, itself, u, last)
	}
}

func (f *file) noteEmbedded(operand ast.Expr, field embedding, t target, u use, last ast.Expr) {
	f.found = append(f.found, access{expression: operand, use: u, target: t, last: last, field: field})
}
