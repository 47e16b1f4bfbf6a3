package irpatch

import (
	"regexp"
	"slices"
	"strings"
)

// These are in runtime/locals.cpp.
const (
	beginScope = "streamsimBeginScope"
	// The next two take the address up to which the stack has been taken, or is given back.
	beginBelow = "streamsimBeginBelow"
	endBelow   = "streamsimEndBelow"
	landed     = "streamsimLanded"
	stackTop   = "streamsimStackTop"
)

// top holds the stack pointer as it was before the function's first allocation of a variable size.
const top = "%streamsim.top"

var setjmps = []string{"@setjmp", "@_setjmp", "@sigsetjmp", "@__sigsetjmp"}

// WatchLifetimes returns a module that tells the runtime when the life of a local begins, and of
// the ends that [Patch] does not see: those of variable-length arrays, and those that longjmp causes.
func WatchLifetimes(module string) string {
	lines := strings.SplitAfter(module, "\n")
	typed := hasTypedPointers(lines)
	return rewriteFunctions(lines, func(out *strings.Builder, function []string) { watchLifetimes(out, function, typed) }) +
		declareHooks(beginScope, beginBelow, endBelow, landed) + "\ndeclare i64 @" + stackTop + "() nounwind\n"
}

func watchLifetimes(out *strings.Builder, lines []string, typed bool) {
	f := newFrame(append(slices.Clip(lines[1:]), "}"), typed)
	growing := growingAllocations(lines)
	out.WriteString(lines[0])
	body := lines[1:]
	if len(body) > 0 && !strings.HasPrefix(body[0], " ") { // the entry block's label
		out.WriteString(body[0])
		body = body[1:]
	}
	if len(growing) > 0 {
		out.WriteString("  " + top + " = call i64 @" + stackTop + "()\n")
	}
	for _, parameter := range byValue(lines[0]) {
		callHook(out, []string{""}, beginScope, parameter.size, parameter.pointer)
	}
	for i, line := range body {
		instruction := strings.TrimSpace(line)
		if len(growing) > 0 && !isMustTail(lines) {
			endGrowth(out, body[i:])
		}
		out.WriteString(line)
		for _, local := range f.beginning(instruction) {
			callHook(out, body[i:], beginScope, local.size, local.pointer)
		}
		if growing[line] {
			callHook(out, body[i:], beginBelow, top)
		}
		if callsSetjmp(line) {
			callHook(out, body[i:], landed, "0")
		}
	}
}

var fixedSize = regexp.MustCompile(`^(align \d+|i\d+ \d+|!.*)$`)

// growingAllocations returns the lines that move the stack pointer: those with a variable size, or outside the entry block.
func growingAllocations(lines []string) map[string]bool {
	growing, inEntry := map[string]bool{}, true
	for _, line := range lines {
		inEntry = inEntry && strings.TrimSpace(line) != ""
		_, allocated, isLocal := strings.Cut(line, " = alloca ")
		if !isLocal {
			continue
		}
		if operands := split(allocated); !inEntry || len(operands) > 1 && !fixedSize.MatchString(operands[1]) {
			growing[line] = true
		}
	}
	return growing
}

// endGrowth precedes the first of lines with a hook, if that gives back what the function has allocated as it ran.
func endGrowth(out *strings.Builder, lines []string) {
	if strings.HasPrefix(lines[0], "  ret ") || strings.HasPrefix(lines[0], "  resume ") {
		callHook(out, lines, endBelow, top)
	}
	if c, ok := parseCall(lines[0]); ok && strings.HasPrefix(c.callee, "@llvm.stackrestore") {
		callHook(out, lines, endBelow, "0", c.pointers()...)
	}
}

func callsSetjmp(line string) bool {
	if !strings.Contains(line, "setjmp(") || !strings.Contains(line, "call ") {
		return false
	}
	c, _ := parseCall(line)
	return slices.Contains(setjmps, c.callee)
}

// beginning returns the local whose life an instruction begins, if any.
func (f frame) beginning(instruction string) []access {
	if strings.Contains(instruction, "@llvm.lifetime.start") {
		return f.ending(strings.Replace(instruction, "@llvm.lifetime.start", "@llvm.lifetime.end", 1))
	}
	name, _, isLocal := strings.Cut(instruction, " = alloca ")
	if !isLocal {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f.unmarked), func(local access) bool { return !strings.HasSuffix(local.pointer, " "+name) })
}
