package irpatch

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// These are in runtime/guard_hooks.cpp.
const (
	callsHook   = "streamsimCalls" // takes a count, the callee, and that many pointers
	returnsHook = "streamsimReturns"
	guardFlag   = "streamsimMayGuard"
	// checkedSection holds the code whose accesses are reported, so that the runtime can tell it from the rest.
	checkedSection = "streamsim_text"
)

// These come from -fsanitize-coverage, which is the one way to be told a typed callee. Only the second is wanted.
const (
	coverageEntry    = "@__sanitizer_cov_trace_pc"
	coverageIndirect = "@__sanitizer_cov_trace_pc_indir"
)

var (
	// A function that is declared, or that the linker may take from another object, may be code that reports nothing.
	replaceable     = regexp.MustCompile(`^(?:declare|(define) (?:linkonce|weak))[^@]* (@[-\w$.]+)\(`)
	afterAttributes = regexp.MustCompile(`^(define .*\) (?:\w*unnamed_addr )?#\d+) (comdat|align|personality|!|\{)`)
	// ThreadSanitizer reports none of these.
	unreportedIntrinsic = regexp.MustCompile(`^@llvm\.(masked|vp|x86|aarch64)\.`)
)

// WatchControl returns a module that tells the runtime whenever control may pass to code whose
// accesses are not reported: before a call that may leave the module, and before a return.
func WatchControl(module string) string {
	lines := strings.SplitAfter(module, "\n")
	w := controlWatcher{typed: hasTypedPointers(lines), defined: map[string]bool{}, aliases: map[string]bool{}}
	w.bytePointer = pointerTo("i8", w.typed)
	for _, line := range lines {
		if !strings.HasPrefix(line, "de") {
			continue
		}
		if m := replaceable.FindStringSubmatch(line); m != nil {
			w.defined[m[2]] = m[1] != ""
		}
	}
	var out strings.Builder
	out.WriteString(rewriteFunctions(lines, w.function))
	out.WriteString(declareHooks(callsHook, returnsHook))
	fmt.Fprintf(&out, "@%s = external global i8\n", guardFlag)
	if !strings.Contains(module, "@llvm.returnaddress(") {
		fmt.Fprintf(&out, "declare %s @llvm.returnaddress(i32 immarg)\n", w.bytePointer)
	}
	for _, alias := range slices.Sorted(maps.Keys(w.aliases)) {
		fmt.Fprintf(&out, "%s = external global i8\n", alias)
	}
	return out.String()
}

type controlWatcher struct {
	typed       bool
	bytePointer string
	defined     map[string]bool // has the replaceable functions, and says which have a body here
	aliases     map[string]bool
}

func (w *controlWatcher) function(out *strings.Builder, lines []string) {
	out.WriteString(afterAttributes.ReplaceAllString(lines[0], `$1 section "`+checkedSection+`" $2`))
	// The optimiser gives this convention to a function only if it sees every call of it.
	mayReturnOutside := !strings.HasPrefix(lines[0], "define internal fastcc ") && !isMustTail(lines)
	indirect := "" // the address that the next indirect call goes to
	for i := 1; i < len(lines); i++ {
		c, isCall := parseCall(lines[i])
		switch {
		case mayReturnOutside && strings.HasPrefix(lines[i], "  ret "):
			w.beforeReturn(out, lines[i:], i)
		case !isCall:
		case c.callee == coverageEntry:
			continue
		case c.callee == coverageIndirect:
			indirect = c.arguments[0]
			continue
		default:
			if target := w.targetOf(c, indirect); target != "" {
				pointers := c.pointers()
				callHook(out, lines[i:], callsHook, strconv.Itoa(len(pointers)), append([]string{target}, pointers...)...)
			}
			indirect = ""
		}
		out.WriteString(lines[i])
	}
}

// targetOf returns the operand that says where a call goes, which is null for
// code in line, or nothing if the call is sure to stay in code that reports its accesses.
func (w *controlWatcher) targetOf(c call, indirect string) string {
	defined, isReplaceable := w.defined[c.callee]
	switch {
	case strings.HasPrefix(c.callee, "%"):
		return indirect
	case strings.TrimSpace(c.assembly) != "", unreportedIntrinsic.MatchString(c.callee):
		if len(c.pointers()) > 0 {
			return w.bytePointer + " null"
		}
		return ""
	case !isReplaceable, defined && len(c.pointers()) == 0:
		return ""
	case strings.HasPrefix(c.callee, "@llvm."), strings.HasPrefix(c.callee, "@__tsan_"), strings.HasPrefix(c.callee, "@streamsim"):
		return ""
	case !w.typed:
		return "ptr " + c.callee
	}
	// A name that begins with this byte is the same symbol, and can be given a simpler type.
	alias := `@"\01` + c.callee[1:] + `"`
	w.aliases[alias] = true
	return "i8* " + alias
}

// beforeReturn tests the flag in line, since every thread of a kernel returns. Nothing follows a return, so its block can be split.
func (w *controlWatcher) beforeReturn(out *strings.Builder, lines []string, number int) {
	name := fmt.Sprint("streamsim.", number)
	fmt.Fprintf(out, "  %%%s.flag = load volatile i8, %s @%s\n", name, w.bytePointer, guardFlag)
	fmt.Fprintf(out, "  %%%s.set = icmp ne i8 %%%[1]s.flag, 0\n", name)
	fmt.Fprintf(out, "  br i1 %%%s.set, label %%%[1]s.tell, label %%%[1]s.return\n%[1]s.tell:\n", name)
	fmt.Fprintf(out, "  %%%s.to = call %s @llvm.returnaddress(i32 0)\n", name, w.bytePointer)
	callHook(out, lines, returnsHook, "0", fmt.Sprintf("%s %%%s.to", w.bytePointer, name))
	fmt.Fprintf(out, "  br label %%%s.return\n%[1]s.return:\n", name)
}
