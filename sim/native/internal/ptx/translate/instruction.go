package translate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/streamsim/streamsim/sim/native/internal/ptx"
	"github.com/streamsim/streamsim/sim/native/internal/sites"
)

// An instruction is being translated. Its rule takes the modifiers that it
// knows, and one that is left over is an error, so that none is ignored.
type instruction struct {
	*function
	*ptx.Instruction
	left []string
	used int // how many operands the rule has asked for
}

// rules translate instructions, by their opcodes.
type rules map[string]func(*instruction)

var allRules = joinRules(arithmeticRules, bitRules, floatRules, comparisonRules, moveRules, memoryRules, atomicRules, controlRules, warpRules)

func joinRules(tables ...rules) rules {
	all := rules{}
	for _, table := range tables {
		maps.Copy(all, table)
	}
	return all
}

func (f *function) instruction(source *ptx.Instruction) {
	in := &instruction{function: f, Instruction: source, left: slices.Clone(source.Modifiers)}
	rule := allRules[source.Opcode]
	if rule == nil {
		in.refuse()
		return
	}
	in.markLine()
	if in.Guard != nil {
		in.do("if (%s)", in.read(*in.Guard, "pred"))
	}
	in.do("{")
	rule(in)
	in.do("}")
	if len(in.left) > 0 {
		in.refuse()
	}
	if in.used < len(in.Operands) {
		in.failf("has too many operands")
	}
}

func (in *instruction) failf(format string, args ...any) {
	spelling := strings.Join(append([]string{in.Opcode}, in.Modifiers...), ".")
	in.fail(in.Position, "the PTX instruction %s %s", spelling, fmt.Sprintf(format, args...))
}

func (in *instruction) refuse() { in.failf("is not simulated") }

// do adds some C. The C of one source line stays on one line, for a debugger's sake.
func (in *instruction) do(format string, args ...any) { fmt.Fprintf(&in.body, format+" ", args...) }

func (in *instruction) markLine() {
	frame := in.frames()[0]
	line := fmt.Sprintf("\n#line %d %s\n", frame.Line, stringLiteral(frame.File))
	if line != in.line && frame.Line < 1<<31 {
		in.line = line
		in.body.WriteString(line)
	}
}

func (in *instruction) frames() []sites.Frame {
	at := in.Position
	if in.Frames != nil {
		if frames := in.Frames(at); len(frames) > 0 {
			return frames
		}
	}
	if at.SourceLine == 0 {
		return []sites.Frame{{Function: in.Name, File: cmp.Or(in.TextName, "PTX"), Line: at.Line}}
	}
	return []sites.Frame{{Function: in.Name, File: in.source.Files[at.File], Line: at.SourceLine}}
}

// site returns the address of a new record of the instruction's source lines.
func (in *instruction) site() string { return fmt.Sprintf("sites + %d", in.sites.Add(in.frames())) }

// take returns the first modifier that is one of the choices, or "".
func (in *instruction) take(choices ...string) string {
	return in.takeFunc(func(modifier string) bool { return slices.Contains(choices, modifier) })
}

func (in *instruction) takeFunc(fits func(string) bool) string {
	i := slices.IndexFunc(in.left, fits)
	if i < 0 {
		return ""
	}
	taken := in.left[i]
	in.left = slices.Delete(in.left, i, i+1)
	return taken
}

func (in *instruction) has(modifier string) bool { return in.take(modifier) != "" }

// need is take for a modifier that must be there.
func (in *instruction) need(choices ...string) string {
	taken := in.take(choices...)
	if taken == "" {
		in.refuse()
		return choices[0]
	}
	return taken
}

// The sets of types that instructions have.
var (
	integers    = []string{"u16", "u32", "u64", "s16", "s32", "s64"}
	longInts    = []string{"u32", "u64", "s32", "s64"}
	bitStrings  = []string{"b16", "b32", "b64"}
	floats      = []string{"f32", "f64"}
	halves      = []string{"f16", "bf16"}
	halfPairs   = []string{"f16x2", "bf16x2"}
	anyFloat    = slices.Concat(floats, halves, halfPairs)
	anyScalar   = slices.Concat(integers, bitStrings, floats)
	anyInMemory = slices.Concat(anyScalar, []string{"u8", "s8", "b8", "b128"})
)

// takeType returns the next type, which must be in one of the sets.
func (in *instruction) takeType(sets ...[]string) ptx.Type {
	allowed := slices.Concat(sets...)
	taken := in.takeFunc(func(modifier string) bool { return ptx.Type(modifier).Size() > 0 })
	if !slices.Contains(allowed, taken) {
		in.refuse()
		return ptx.Type(allowed[0])
	}
	return ptx.Type(taken)
}

func (in *instruction) isOfFloats() bool {
	return slices.ContainsFunc(in.left, func(modifier string) bool { return ptx.Type(modifier).IsFloat() })
}
