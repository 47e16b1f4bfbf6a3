// Package ptx reads PTX, the assembly language of NVIDIA's GPUs. It knows the
// grammar and no instruction: package translate gives them their meaning.
package ptx

import (
	"fmt"
	"strconv"
)

// A Module is one text of PTX.
type Module struct {
	Files     map[int]string // the source files, by the numbers that a Position has
	Variables []*Variable
	Functions []*Function
}

// A Linkage says which other modules see a name.
type Linkage int

// The linkages.
const (
	Private Linkage = iota
	Visible
	Weak
	Extern
)

// A Space is where a variable lies. It is spelled as in PTX, without the dot.
type Space string

// The spaces. Generic is that of an address which may lie in any.
const (
	Generic  Space = ""
	Register Space = "reg"
	Global   Space = "global"
	Constant Space = "const"
	Shared   Space = "shared"
	Local    Space = "local"
	Param    Space = "param"
)

// A Variable is a register, a parameter, or a variable in memory.
type Variable struct {
	Position
	Name     string
	Space    Space
	Type     Type
	Linkage  Linkage
	Managed  bool
	Shadowed bool // the host's code knows it too, by another address unless it is managed
	Align    int
	Length   int       // in elements of the type; 0 if an array's length is not given
	Family   int       // N of %r<N>, which declares %r0 and those after it
	Initial  []Operand // the first elements
}

// Size returns the variable's size in bytes.
func (v *Variable) Size() int { return v.Length * v.Type.Size() }

// A Function is a kernel or a device function. If it is only declared, it has no body.
type Function struct {
	Position
	Name            string
	IsKernel        bool
	Linkage         Linkage
	Results, Params []*Variable
	MaxThreads      int // of a block, or 0 if the kernel has no bound
	Body            *Block
}

// A Statement is a *Block, an *Instruction, a *Label or a *Variable.
type Statement interface{ At() Position }

// A Block is statements in braces. Its names and labels are its own.
type Block struct {
	Position
	Statements []Statement
}

// A Label names the next instruction, or else a list of labels for brx to choose from.
type Label struct {
	Position
	Name    string
	Targets []Operand
}

// An Instruction is such as "@!%p1 add.rn.f32 %f1, %f2, %f3".
type Instruction struct {
	Position
	Guard     *Operand
	Opcode    string
	Modifiers []string // without their dots
	Operands  []Operand
}

// An OperandKind says which fields of an [Operand] are set.
type OperandKind int

// The kinds of operand.
const (
	Name    OperandKind = iota // Name, and perhaps Negated or an offset in Bits
	Integer                    // Bits
	Float32                    // Bits
	Float64                    // Bits
	Address                    // [a], with Items
	Vector                     // {a, b}, with Items
	List                       // (a, b), with Items
	Pair                       // a|b, with Items
	Applied                    // name(a), with Name, Items and perhaps an offset in Bits
)

// An Operand is what an instruction works on, or an element of a variable's first value.
type Operand struct {
	Kind    OperandKind
	Name    string
	Bits    uint64
	Negated bool
	Items   []Operand
}

// A Position is a line of the PTX, and the source line that the latest .loc gave.
type Position struct {
	Line             int
	File, SourceLine int
}

// At returns the position.
func (p Position) At() Position { return p }

// An Error is a fault in some PTX, or something in it that we lack.
type Error struct {
	Position
	Problem string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d of the PTX: %s", e.Line, e.Problem) }

// A Type is spelled as in PTX, without the dot.
type Type string

// Size returns the size of a value in bytes. It is 0 if t is no type that we know.
func (t Type) Size() int {
	switch t {
	case "pred", "b8", "u8", "s8":
		return 1
	case "b16", "u16", "s16", "f16", "bf16":
		return 2
	case "b32", "u32", "s32", "f32", "f16x2", "bf16x2":
		return 4
	case "b64", "u64", "s64", "f64":
		return 8
	case "b128":
		return 16
	}
	return 0
}

// Bits returns the size of a value in bits.
func (t Type) Bits() int { return 8 * t.Size() }

// IsSigned reports whether t is a signed integer.
func (t Type) IsSigned() bool { return t.Size() > 0 && t[0] == 's' }

// IsFloat reports whether t is a floating-point number, or a pair of them.
func (t Type) IsFloat() bool { return t.Size() > 0 && (t[0] == 'f' || t[1] == 'f') }

// Unsigned returns the unsigned integer of some bits.
func Unsigned(bits int) Type {
	if bits == 128 {
		return "b128"
	}
	return Type("u" + strconv.Itoa(bits))
}
