// Package translate turns PTX into C, which runs on the processor and logs its accesses. The C needs
// the kit's headers in streamsim/translated, the options in [CompilerOptions], and the runtime.
package translate

import (
	"fmt"
	"strings"

	"github.com/streamsim/streamsim/sim/native/internal/ptx"
	"github.com/streamsim/streamsim/sim/native/internal/sections"
	"github.com/streamsim/streamsim/sim/native/internal/sites"
)

// CompilerOptions keep clang to PTX's meaning.
var CompilerOptions = []string{
	"-std=gnu11", "-fwrapv", "-fno-strict-aliasing", "-fno-delete-null-pointer-checks", "-ffp-contract=off", "-fno-math-errno", "-fno-plt", "-w",
}

// Options say how a module fits into a program.
type Options struct {
	// Suffix ends the symbols that are the module's own. No other module of the program may have the same.
	Suffix string
	// Frames returns the calls that a position is in, innermost first. If it is nil, or
	// returns none, the one frame has the position's own file and line.
	Frames func(ptx.Position) []sites.Frame
	// TextName is the file of a position that has no source line. By default it is "PTX".
	TextName string
	// ListsExports adds the array streamsimModule, by which the runtime finds the kernels and variables of a module that it loads.
	ListsExports bool
}

// KernelSymbol returns the symbol of a kernel's struct streamsimKernel.
func (o Options) KernelSymbol(kernel string) string {
	return "streamsim.kernel." + kernel + "." + o.Suffix
}

// ShadowSymbol returns the symbol by which the host's code knows a variable in the global or the constant space.
func (o Options) ShadowSymbol(v *ptx.Variable) string {
	if v.Linkage == ptx.Private {
		return v.Name + "." + o.Suffix
	}
	return v.Name
}

func (o Options) variableSymbol(v *ptx.Variable) string {
	return sections.DevicePrefix + o.ShadowSymbol(v)
}

// A module is being translated.
type module struct {
	Options
	source          *ptx.Module
	globals         *scope
	functions       []*function
	sites           sites.Table
	accesses        int // the sites that log one
	names           int
	sharedAlignment int // the largest that a shared variable asks for
	// The declarations precede the definitions, in which any name may be used.
	declarations, definitions strings.Builder
	err                       *ptx.Error
}

// Translate returns the C for a module. Its error is a [*ptx.Error].
func Translate(source *ptx.Module, options Options) (string, error) {
	m := &module{Options: options, source: source, globals: newScope(nil)}
	m.declareFunctions()
	m.declareVariables()
	m.defineVariables()
	for _, f := range m.functions {
		f.translate()
	}
	m.spreadTraits()
	for _, f := range m.functions {
		f.define()
	}
	if m.ListsExports {
		m.listExports()
	}
	if m.err != nil {
		return "", m.err
	}
	var c strings.Builder
	for _, header := range []string{"floats", "integers", "threads"} {
		fmt.Fprintf(&c, "#include <streamsim/translated/%s.h>\n", header)
	}
	fmt.Fprintf(&c, "static const char sites[] __attribute__((section(%q), aligned(%d))) = %s;\n",
		sites.Section, sites.Alignment, stringLiteral(string(m.sites.Bytes)))
	return c.String() + m.declarations.String() + m.definitions.String(), nil
}

func (m *module) listExports() {
	m.emit("const struct streamsimExport streamsimModule[] = {")
	for _, f := range m.functions {
		if f.IsKernel && f.Body != nil {
			m.emit("{%s, &%s_kernel},", stringLiteral(f.Name), f.c)
		}
	}
	for _, v := range m.variablesInMemory() {
		m.emit("{%s, 0, %s},", stringLiteral(v.Name), m.globals.symbols[v.Name].c)
	}
	m.emit("{0}};")
}

// fail keeps the first error. The translation goes on, and its result is dropped.
func (m *module) fail(at ptx.Position, format string, args ...any) {
	if m.err == nil {
		m.err = &ptx.Error{Position: at, Problem: fmt.Sprintf(format, args...)}
	}
}

// newName returns a name for C that is like no other.
func (m *module) newName(prefix string) string {
	m.names++
	return fmt.Sprint(prefix, "_", m.names) // Without the underscore, one would be the type f32.
}

func (m *module) declare(format string, args ...any) {
	fmt.Fprintf(&m.declarations, format+"\n", args...)
}
func (m *module) emit(format string, args ...any) { fmt.Fprintf(&m.definitions, format+"\n", args...) }

func stringLiteral(text string) string {
	literal := []byte{'"'}
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' || c == '?' {
			literal = fmt.Appendf(literal, `\%03o`, c)
		} else {
			literal = append(literal, c)
		}
	}
	return string(literal) + `"`
}

func alignUp(offset, alignment int) int { return (offset + alignment - 1) / alignment * alignment }
