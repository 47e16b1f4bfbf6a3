package translate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/streamsim/streamsim/sim/native/internal/ptx"
	"github.com/streamsim/streamsim/sim/native/internal/sections"
)

// The traits are those of kernel_abi.h.
type traits int

const (
	mayWait traits = 1 << iota
	mayInteract
	mayPublish
	anyTrait = mayWait | mayInteract | mayPublish
)

// A function is being translated. In C it takes the thread, and then the address of each result and parameter.
type function struct {
	*module
	*ptx.Function
	c            string
	scope        *scope
	locals, body strings.Builder
	line         string // the latest #line
	traits       traits
	callees      []*function
	logged       int // how many of its instructions log an access
	referenced   bool
	knownUsage   *usage

	// These are for a kernel.
	shared        map[*ptx.Variable]int
	sharedBytes   int
	parameters    []string
	argumentBytes int
}

// declareFunctions puts the kernels last, since the other functions decide where some shared variables lie.
func (m *module) declareFunctions() {
	var kernels []*function
	for _, source := range m.source.Functions {
		earlier := m.globals.symbols[source.Name]
		switch {
		case earlier == nil:
			f := &function{module: m, Function: source, c: m.newName("f"), shared: map[*ptx.Variable]int{}}
			m.globals.symbols[source.Name] = &symbol{function: f}
			if source.IsKernel {
				kernels = append(kernels, f)
			} else {
				m.functions = append(m.functions, f)
			}
		case source.Body == nil:
		case earlier.function.Body != nil:
			m.fail(source.Position, "%s is defined twice", source.Name)
		default:
			earlier.function.Function = source
		}
	}
	m.functions = append(m.functions, kernels...)
}

// reference returns the function's name in C, for a call or as an address.
func (f *function) reference(at ptx.Position) string {
	if f.IsKernel {
		f.fail(at, "device code refers to the kernel %s, but dynamic parallelism is not simulated", demangle.Filter(f.Name))
	}
	f.referenced = true
	return f.c
}

func (f *function) translate() {
	if f.Body == nil {
		return
	}
	f.scope = newScope(f.globals)
	for i, v := range slices.Concat(f.Results, f.Params) {
		if v.Space != ptx.Param || v.Family > 0 {
			f.fail(f.Position, "the parameter %s of %s is not in the parameter space", v.Name, f.Name)
		}
		address := fmt.Sprint("p", i)
		if f.IsKernel {
			offset := alignUp(f.argumentBytes, v.Align)
			address, f.argumentBytes = fmt.Sprintf("(arguments + %d)", offset), offset+v.Size()
			f.parameters = append(f.parameters, fmt.Sprintf("{%d, %d}", offset, v.Size()))
		}
		f.scope.add(v, address)
	}
	f.block(f.Body)
}

func (f *function) block(b *ptx.Block) {
	f.scope = newScope(f.scope)
	for _, s := range b.Statements {
		if l, ok := s.(*ptx.Label); ok {
			if f.scope.symbols[l.Name] != nil {
				f.fail(l.Position, "the label %s is defined twice", l.Name)
			}
			f.scope.symbols[l.Name] = &symbol{label: l, c: f.newName("L")}
		}
	}
	for _, s := range b.Statements {
		switch s := s.(type) {
		case *ptx.Block:
			f.block(s)
		case *ptx.Variable:
			f.declareLocal(s)
		case *ptx.Instruction:
			f.instruction(s)
		case *ptx.Label:
			fmt.Fprintf(&f.body, "%s:; ", f.scope.symbols[s.Name].c)
		}
	}
	f.scope = f.scope.outer
}

func (f *function) declareLocal(v *ptx.Variable) {
	switch {
	case v.Space == ptx.Register && v.Length == 1, v.Space == ptx.Shared && v.Family == 0:
		f.scope.add(v, "")
	case (v.Space == ptx.Local || v.Space == ptx.Param) && v.Family == 0:
		name := f.newName("m")
		fmt.Fprintf(&f.locals, "char %s[%d] __attribute__((aligned(%d))); ", name, v.Size(), v.Align)
		f.scope.add(v, name)
	default:
		f.fail(v.Position, "a variable such as %s, within a function, is not simulated", v.Name)
	}
}

// spreadTraits gives each function the traits of those that it calls.
func (m *module) spreadTraits() {
	for changed := true; changed; {
		changed = false
		for _, f := range m.functions {
			for _, callee := range f.callees {
				changed = changed || callee.traits&^f.traits != 0
				f.traits |= callee.traits
			}
		}
	}
}

func (f *function) signature() string {
	if f.IsKernel {
		return fmt.Sprintf("void %s(Thread *self, const char *arguments)", f.c)
	}
	parameters := "Thread *self"
	for i := range len(f.Results) + len(f.Params) {
		parameters += fmt.Sprint(", char *p", i)
	}
	return fmt.Sprintf("void %s(%s)", f.c, parameters)
}

// linkedName is the symbol by which other modules call the function.
func (f *function) linkedName() string { return stringLiteral(sections.DevicePrefix + f.Name) }

// maxInlineLogs bounds the code that a function gains for its speed.
const maxInlineLogs = 48

func (f *function) define() {
	if f.Body == nil {
		f.defineOutside()
		return
	}
	prefix, log := "static", "log##kind"
	if f.IsKernel && f.traits&mayWait == 0 {
		prefix = "INLINE"
	}
	if f.logged > maxInlineLogs {
		log += "##ByCall"
	}
	f.declare("%s %s;", prefix, f.signature())
	f.emit("#define LOG(kind) %s\n%s %s {", log, prefix, f.signature())
	f.emit("struct streamsimBlock *const block = self->block; Run *const runs = block->runs; char *const shared = block->shared;")
	// The masks change nothing, but let clang drop checks of alignment.
	f.emit("const u32 staticStart = block->staticStart & -streamsimSharedUnit, dynamicStart = block->dynamicStart & -streamsimSharedUnit;")
	f.emit("u32 carry = 0; %s\n%s\n}\n#undef LOG", &f.locals, &f.body)
	switch {
	case f.IsKernel:
		f.describeKernel()
	case f.Linkage != ptx.Private:
		f.emit(`extern __typeof__(%s) %[1]s_linked __asm__(%s) __attribute__((weak, alias("%[1]s")));`, f.c, f.linkedName())
	}
}

func (f *function) describeKernel() {
	run := f.c
	if f.traits&mayWait == 0 {
		run += "_block"
		f.emit("static void %s(Thread *first, const char *restrict arguments) {\n"+
			"struct streamsimBlock *const block = first->block; FOR_EACH_THREAD(self, block) %s(&self, arguments); }", run, f.c)
	}
	f.emit("static const struct streamsimParameter %s_parameters[] = {%s};", f.c, strings.Join(f.parameters, ", "))
	f.emit(`__attribute__((visibility("hidden"))) const struct streamsimKernel %s_kernel __asm__(%s) = {`, f.c, stringLiteral(f.KernelSymbol(f.Name)))
	f.emit(".name = %s, .run = %s, .traits = %d, .bound = %d,", stringLiteral(kernelName(f.Name)), run, f.traits, f.MaxThreads)
	f.emit(".staticShared = %d, .sharedAlignment = %d,", f.sharedBytes, f.sharedAlignment)
	f.emit(".argumentBytes = %d, .parameterCount = %d, .parameters = %s_parameters};", f.argumentBytes, len(f.parameters), f.c)
}

// kernelName returns what reports call a kernel. Its stack has the arguments of its template, which may be long.
func kernelName(symbol string) string {
	name := demangle.Filter(symbol, demangle.NoParams, demangle.NoTemplateParams, demangle.NoClones)
	return strings.ReplaceAll(name, "(anonymous namespace)::", "")
}
