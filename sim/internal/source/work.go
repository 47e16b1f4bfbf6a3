package source

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
)

const apiPath = "github.com/streamsim/streamsim/api"

// apiOutline is enough of package api to tell its handles from a program's own types with methods of the same names.
const apiOutline = `package api

type (
	Host   struct{}
	Device struct{}
	Stream struct{}
	Event  struct{}
	Graph  struct{}
)

func (*Host) Device(any) *Device
func (*Host) CurrentDevice() *Device
func (*Device) NewStream(...any) *Stream
func (*Device) CreateStream(...any) (*Stream, error)
func (*Device) DefaultStream() *Stream
func (*Device) LegacyStream() *Stream
func (*Device) PerThreadStream() *Stream
func (*Device) NewEvent(...any) *Event
func (*Device) CreateEvent(...any) (*Event, error)
func (*Device) Synchronize() error
func (*Stream) Launch(...any) error
func (*Stream) Record(...any) *Event
func (*Stream) Synchronize() error
func (*Stream) EndCapture(...any) (*Graph, error)
func (*Event) Record(any) error
func (*Event) Synchronize() error
func (*Graph) Launch(any) error
`

// An outlineImporter imports that outline, and nothing else.
type outlineImporter struct{ positions *token.FileSet }

func (i outlineImporter) Import(path string) (*types.Package, error) {
	if path != apiPath {
		return nil, errors.ErrUnsupported
	}
	file, err := parser.ParseFile(i.positions, "outline.go", apiOutline, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	return new(types.Config).Check(apiPath, i.positions, []*ast.File{file}, nil)
}

// isWork reports whether a statement is a call of the simulator's that no streak of polls outlasts.
func (s scope) isWork(statement ast.Stmt) bool {
	var value ast.Expr
	switch statement := statement.(type) {
	case *ast.ExprStmt:
		value = statement.X
	case *ast.AssignStmt:
		value = statement.Rhs[0]
	}
	if !slices.Contains([]string{"Launch", "Record", "Synchronize"}, calledName(value)) {
		return false
	}
	method, isMethod := value.(*ast.CallExpr).Fun.(*ast.SelectorExpr)
	if !isMethod {
		return false
	}
	callee := s.Uses[method.Sel]
	return callee != nil && callee.Pkg() != nil && callee.Pkg().Path() == apiPath
}
