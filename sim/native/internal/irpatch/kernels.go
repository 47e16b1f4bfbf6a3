package irpatch

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// kernelsSection holds pairs of a stub and its kernel, which runtime/access_hooks.cpp registers.
const kernelsSection = "streamsim_kernels"

// A HostModule is the host's side of a CUDA source. Clang has given it a stub for each kernel,
// a shadow for each device variable, and code that would register those with NVIDIA's runtime.
type HostModule struct {
	lines []string
	// Kernels and Variables are in the order of the source.
	Kernels, Variables []Registered
}

// Registered is a kernel or a variable.
type Registered struct {
	DeviceName string
	Section    string // of a variable, if it has one
	// Symbol is for the caller to set: the one that the translated code defines. Without it, the shadow or the stub stands alone.
	Symbol string

	hostName string // with its @
	operand  string // the address, as a pointer to bytes
}

var (
	globalName         = regexp.MustCompile(`@(?:"[^"]*"|[-\w$.]+)`)
	pointerAttribute   = regexp.MustCompile(` (nonnull|noundef)\b`)
	stringValue        = regexp.MustCompile(` c(".*)\\00"`)
	sectionName        = regexp.MustCompile(`, section "([^"]*)"`)
	shadowType         = regexp.MustCompile(`^[^=]*= .*?\b(?:global|constant) (.*) (?:undef|poison|zeroinitializer)(?:,|$)`)
	registeringDefined = regexp.MustCompile(`^define .*@__cuda_(module_ctor|module_dtor|register_globals)\(`)
)

// ReadHostModule finds what a module registers.
func ReadHostModule(module string) *HostModule {
	m := &HostModule{lines: strings.SplitAfter(module, "\n")}
	globals := map[string]string{}
	for _, line := range m.lines {
		if strings.HasPrefix(line, "@") {
			globals[globalName.FindString(line)] = line
		}
		if !strings.Contains(line, "@__cudaRegister") {
			continue
		}
		c, _ := parseCall(line)
		list := map[string]*[]Registered{"@__cudaRegisterFunction": &m.Kernels, "@__cudaRegisterVar": &m.Variables}[c.callee]
		if list != nil {
			r := Registered{hostName: globalName.FindString(c.arguments[1]), operand: pointerAttribute.ReplaceAllString(c.arguments[1], "")}
			r.DeviceName = unquote(submatch(stringValue, globals[globalName.FindString(c.arguments[2])]))
			r.Section = submatch(sectionName, globals[r.hostName])
			*list = append(*list, r)
		}
	}
	return m
}

// HasGlobal reports whether the module declares or defines a variable.
func (m *HostModule) HasGlobal(name string) bool {
	return slices.ContainsFunc(m.lines, func(line string) bool { return strings.HasPrefix(line, "@"+name+" = ") })
}

func submatch(pattern *regexp.Regexp, text string) string {
	if m := pattern.FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}

// Join returns the module with the shadows that the translated code defines in place of its own, and with a table of its kernels.
func (m *HostModule) Join() string {
	symbols := map[string]string{}
	for _, v := range m.Variables {
		if v.Symbol != "" {
			symbols[v.hostName] = fmt.Sprintf("@%q", v.Symbol)
		}
	}
	lines := slices.Clone(m.lines)
	for i, line := range lines {
		if len(symbols) > 0 && strings.Contains(line, "@") {
			lines[i] = replaceShadows(line, symbols)
		}
	}
	return rewriteFunctions(lines, func(out *strings.Builder, function []string) {
		if registeringDefined.MatchString(function[0]) {
			function = []string{function[0], "  ret void\n"}
		}
		out.WriteString(strings.Join(function, ""))
	}) + m.kernelTable()
}

// globalOrString matches strings too, since one may hold what looks like a name.
var globalOrString = regexp.MustCompile(globalName.String() + `|"[^"]*"`)

func replaceShadows(line string, symbols map[string]string) string {
	if symbol := symbols[globalName.FindString(line)]; symbol != "" && strings.HasPrefix(line, "@") {
		return fmt.Sprintf("%s = external global %s\n", symbol, submatch(shadowType, strings.TrimSpace(line)))
	}
	return globalOrString.ReplaceAllStringFunc(line, func(name string) string {
		if symbol := symbols[name]; symbol != "" {
			return symbol
		}
		return name
	})
}

func (m *HostModule) kernelTable() string {
	pointer := pointerTo("i8", hasTypedPointers(m.lines))
	var out strings.Builder
	var entries []string
	for _, k := range m.Kernels {
		if k.Symbol != "" {
			fmt.Fprintf(&out, "@%q = external hidden constant i8\n", k.Symbol)
			entries = append(entries, k.operand, fmt.Sprintf("%s @%q", pointer, k.Symbol))
		}
	}
	if len(entries) > 0 {
		fmt.Fprintf(&out, "@streamsim.kernels = internal global [%d x %s] [%s], section %q, align 8\n",
			len(entries), pointer, strings.Join(entries, ", "), kernelsSection)
	}
	return out.String()
}

// ExceptStubs applies a patch to all of a module but its kernels' stubs, whose locals are none of the program's.
func ExceptStubs(module string, patch func(string) string) string {
	var stubs strings.Builder
	rest := rewriteFunctions(strings.SplitAfter(module, "\n"), func(out *strings.Builder, function []string) {
		if !strings.Contains(function[0], "__device_stub__") {
			out.WriteString(strings.Join(function, ""))
			return
		}
		stubs.WriteString(strings.Join(function, "") + "}\n")
		out.WriteString("; ") // This hides the closing brace.
	})
	return patch(rest) + stubs.String()
}
