package rewrite

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// The standard library is not rewritten. So where it is known to touch what it is
// given, with no lock of its own, the caller reports that.

// unlockedTypes are those whose methods write their receiver, but for readingMethods.
var (
	unlockedTypes = strings.Fields(`*bytes.Buffer *strings.Builder *container/list.List *bufio.Reader *bufio.Writer
		*bufio.Scanner *math/rand.Rand *math/rand/v2.Rand`)
	readingMethods = strings.Fields("Len Cap String Bytes Front Back Size Buffered Available AvailableBuffer Text Err")
	bytesUses      = map[string]use{"Write": read, "Read": written} // of the method's argument
)

// firstArgumentUses says what functions do with the slice or map that is their first argument. They read any other.
var firstArgumentUses = func() map[string]use {
	uses := map[string]use{}
	for _, name := range strings.Fields(`slices.Sort slices.SortFunc slices.SortStableFunc slices.Reverse sort.Ints
		sort.Strings sort.Float64s sort.Slice sort.SliceStable slices.Delete slices.DeleteFunc slices.Compact
		slices.CompactFunc maps.Copy maps.DeleteFunc maps.Insert`) {
		uses[name] = written
	}
	for _, name := range strings.Fields(`slices.Clone slices.Contains slices.ContainsFunc slices.Index slices.IndexFunc
		slices.Equal slices.Max slices.Min maps.Clone maps.Equal bytes.Clone bytes.Equal strings.Join
		slices.All slices.Values slices.Backward slices.BinarySearch slices.BinarySearchFunc slices.Compare slices.Concat
		slices.EqualFunc slices.IsSorted slices.IsSortedFunc slices.MaxFunc slices.MinFunc slices.Repeat slices.Insert
		slices.Replace sort.SearchInts sort.SearchStrings sort.SearchFloat64s maps.EqualFunc`) {
		uses[name] = read
	}
	return uses
}()

// streamFunctions call the methods of the readers and writers that they are given.
var streamFunctions = strings.Fields(`fmt.Fprint fmt.Fprintf fmt.Fprintln io.Copy io.CopyN io.ReadAll io.ReadAtLeast
	io.ReadFull io.WriteString encoding/binary.Read encoding/binary.Write`)

// visitLibraryCall finds what a call of the standard library touches.
func (f *file) visitLibraryCall(call *ast.CallExpr) {
	last := f.lastEvent(call.Args)
	method, _ := call.Fun.(*ast.SelectorExpr)
	selection := f.info.Selections[method]
	if selection != nil && selection.Kind() == types.MethodVal {
		f.visitLibraryMethod(method, selection, call.Args, last)
	}
	function, isFunction := f.objectOf(call.Fun).(*types.Func)
	if !isFunction {
		return
	}
	if slices.Contains(streamFunctions, function.FullName()) {
		f.visitStreams(function, call.Args, last)
	}
	u, known := firstArgumentUses[function.FullName()]
	for i := 0; known && i < len(call.Args); i++ {
		argument := call.Args[i]
		switch f.shapeOf(argument).(type) {
		case *types.Slice:
			f.noteContents(argument, elements, u, last)
		case *types.Map:
			f.noteContents(argument, entries, u, last)
		}
		u = read
	}
}

func (f *file) visitStreams(function *types.Func, arguments []ast.Expr, last ast.Expr) {
	parameters := function.Signature().Params()
	for i, argument := range arguments[:min(len(arguments), parameters.Len())] {
		switch parameters.At(i).Type().String() {
		case "io.Reader", "io.Writer":
			if slices.Contains(unlockedTypes, f.info.TypeOf(argument).String()) {
				f.noteContents(argument, pointee, written, last)
			}
		case "[]byte":
			f.noteContents(argument, elements, written, last)
		}
	}
}

func (f *file) visitLibraryMethod(e *ast.SelectorExpr, selection *types.Selection, arguments []ast.Expr, last ast.Expr) {
	method := selection.Obj().(*types.Func)
	if !slices.Contains(unlockedTypes, method.Signature().Recv().Type().String()) {
		return
	}
	if u, known := bytesUses[method.Name()]; known && is[*types.Slice](f.shapeOf(arguments[0])) {
		f.noteContents(arguments[0], elements, u, last)
	}
	u := written
	if slices.Contains(readingMethods, method.Name()) {
		u = read
	}
	switch embedded, whole := f.embeddings(selection); {
	case !whole:
	case len(embedded) > 0:
		f.noteReceiver(e.X, embedded[len(embedded)-1], u, last)
	case is[*types.Pointer](f.shapeOf(e.X)):
		f.noteContents(e.X, pointee, u, last)
	default:
		f.note(ast.Unparen(e.X), u, last)
	}
}
