// Package irpatch adds to clang's output the calls that its ThreadSanitizer pass
// leaves out. It works on LLVM's text form, with typed pointers or opaque ones.
package irpatch

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The hooks take a size and then an address. They are variadic, so a pointer of any type needs no cast.
const (
	read         = "streamsimRead"
	write        = "streamsimWrite"
	endScope     = "streamsimEndScope"
	volatileLoad = "streamsimVolatileLoad"
	droppedRead  = "streamsimDroppedRead"
)

// Patch returns a module in which these call the runtime too: loads and stores of
// unusual sizes, loads before an atomic, arguments that a call copies from memory, and the end of a local's life.
func Patch(module string) string {
	var out strings.Builder
	var current frame
	lines := strings.SplitAfter(module, "\n")
	typed := hasTypedPointers(lines)
	dropped := droppedReads(lines, typed)
	polled := polledLoads(lines)
	for i, line := range lines {
		if polled[i+1] {
			continue // This is ThreadSanitizer's hook.
		}
		if strings.HasPrefix(line, "define ") {
			current = newFrame(lines[i+1:], typed)
		}
		if instruction, ok := strings.CutPrefix(line, "  "); ok {
			found := current.accesses(strings.TrimSpace(instruction))
			if a, ok := dropped[i]; ok && found == nil {
				found = []access{a}
			}
			for _, a := range slices.Concat(found, volatileLoads(strings.TrimSpace(instruction)), volatileStores(instruction)) {
				if polled[i] && a.hook == volatileLoad {
					a.hook = polledLoad
				}
				callHook(&out, lines[i:], a.hook, a.size, a.pointer)
			}
		}
		if isIgnoredBarrierWait(lines, i) {
			callHook(&out, lines[i:], ignoresResult, "0")
		}
		out.WriteString(line)
	}
	return out.String() + declareHooks(read, write, endScope, droppedRead, volatileLoad, polledLoad, volatileStore, ignoresResult)
}

// An access has its size and its typed pointer as LLVM writes them.
type access struct{ hook, size, pointer string }

var (
	loadOrStore = regexp.MustCompile(`^(?:%(?:"[^"]*"|\S+) = load|(store)) (?:volatile )?(i\d+|x86_fp80|<\d+ x \w+\**>)(?:,| [^(])`)
	debugTag    = regexp.MustCompile(`, !dbg !\d+`)
)

func (f frame) accesses(instruction string) (found []access) {
	switch {
	case strings.HasPrefix(instruction, "ret "), strings.HasPrefix(instruction, "resume "):
		return f.unmarked
	case strings.Contains(instruction, " byval("):
		return byValue(instruction)
	case strings.Contains(instruction, "@llvm.lifetime.end"):
		return f.ending(instruction)
	case strings.HasPrefix(instruction, "store "), strings.Contains(instruction, " = load "):
		m := loadOrStore.FindStringSubmatch(instruction)
		if m == nil {
			return nil
		}
		size, operands := sizeOf(m[2]), split(instruction)
		if slices.Contains([]int{0, 1, 2, 4, 8, 16}, size) || len(operands) < 2 || strings.Contains(operands[1], "addrspace(") {
			return nil
		}
		found = []access{{read, strconv.Itoa(size), operands[1]}}
		if m[1] != "" {
			found[0].hook = write
		}
	}
	return found
}

var volatileInteger = regexp.MustCompile(`^%(?:"[^"]*"|\S+) = load volatile (i\d+),`)

// volatileLoads lets the runtime notice a thread that spins on a flag, and so would never let its setter run.
func volatileLoads(instruction string) []access {
	if !strings.Contains(instruction, " = load volatile ") {
		return nil
	}
	m, operands := volatileInteger.FindStringSubmatch(instruction), split(instruction)
	if m == nil || len(operands) < 2 || strings.Contains(operands[1], "addrspace(") {
		return nil
	}
	return []access{{volatileLoad, strconv.Itoa(sizeOf(m[1])), operands[1]}}
}

var floatBits = map[string]int{"half": 16, "bfloat": 16, "float": 32, "double": 64, "x86_fp80": 80, "fp128": 128}

// sizeOf returns how many bytes a store of a scalar or vector type writes, or 0 if it is unknown.
func sizeOf(kind string) int {
	count := 1
	if length, element, ok := strings.Cut(strings.Trim(kind, "<>"), " x "); ok {
		count, _ = strconv.Atoi(length)
		kind = element
	}
	bits, isFloat := floatBits[kind]
	switch {
	case kind == "ptr", strings.HasSuffix(kind, "*"):
		bits = strconv.IntSize
	case !isFloat:
		bits, _ = strconv.Atoi(strings.TrimPrefix(kind, "i"))
	}
	return (count*bits + 7) / 8
}

func pointerTo(kind string, typed bool) string {
	if typed {
		return kind + "*"
	}
	return "ptr"
}

// allocationSize returns a constant for the size of any type, which LLVM works out.
func allocationSize(kind, pointer string) string {
	return fmt.Sprintf("ptrtoint (%s getelementptr (%s, %[1]s null, i32 1) to i64)", pointer, kind)
}

// byValue returns the reads of a call's byval arguments, which the code generator copies.
func byValue(call string) (found []access) {
	for _, group := range groups(call) {
		for _, argument := range split(group) {
			before, after, _ := strings.Cut(argument, " byval(")
			kinds := groups("(" + after)
			if len(kinds) == 0 {
				continue
			}
			kind := kinds[0]
			pointer := pointerTo(kind, !strings.HasPrefix(before, "ptr"))
			found = append(found, access{read, allocationSize(kind, pointer), pointer + attributes.ReplaceAllString(after[len(kind)+1:], "")})
		}
	}
	return found
}

// attributes are those that may follow byval, some of which say things of the callee.
var attributes = regexp.MustCompile(`^( (align \d+|(captures|dereferenceable\w*|initializes)\([^%@]*?\)+))*`)

// location returns the source position of the instruction that begins lines. An invoke has it on its second.
func location(lines []string) string {
	if len(lines) > 1 && strings.HasPrefix(strings.TrimSpace(lines[1]), "to label ") {
		return debugTag.FindString(lines[1])
	}
	return debugTag.FindString(lines[0])
}
