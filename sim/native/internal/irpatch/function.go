package irpatch

import (
	"fmt"
	"regexp"
	"strings"
)

// hasTypedPointers reports whether a module is of an LLVM before 15. Every instrumented one lists its constructor.
func hasTypedPointers(lines []string) bool {
	for _, line := range lines {
		if strings.HasPrefix(line, "@llvm.global_ctors") {
			return strings.Contains(line, "i8*")
		}
	}
	return false
}

// rewriteFunctions returns a module in which rewrite has replaced each definition.
// It is given the lines from the one with "define" up to the closing brace.
func rewriteFunctions(lines []string, rewrite func(out *strings.Builder, function []string)) string {
	var out strings.Builder
	start := -1
	for i, line := range lines {
		switch {
		case start < 0 && strings.HasPrefix(line, "define "):
			start = i
		case start < 0:
			out.WriteString(line)
		case strings.HasPrefix(line, "}"):
			rewrite(&out, lines[start:i])
			out.WriteString(line)
			start = -1
		}
	}
	return out.String()
}

// callHook writes the call of a variadic hook, at the source position of the instruction that begins lines.
func callHook(out *strings.Builder, lines []string, hook, number string, pointers ...string) {
	arguments := strings.Join(append([]string{"i64 " + number}, pointers...), ", ")
	fmt.Fprintf(out, "  call void (i64, ...) @%s(%s)%s\n", hook, arguments, location(lines))
}

func declareHooks(hooks ...string) string {
	var out strings.Builder
	for _, hook := range hooks {
		fmt.Fprintf(&out, "\ndeclare void @%s(i64, ...) nounwind\n", hook)
	}
	return out.String()
}

// A call is a call or an invoke instruction.
type call struct {
	callee    string // "@name" or "%name", or empty for inline assembly
	assembly  string // the template
	arguments []string
}

var (
	callStart    = regexp.MustCompile(`^  (?:%\S+ = )?(?:(?:must|no)?tail )?(?:call|invoke) `)
	calleeAtEnd  = regexp.MustCompile(` ([@%](?:"[^"]*"|[-\w$.]+))$`)
	assemblyEnd  = regexp.MustCompile(` asm (?:\w+ )*"([^"]*)", "[^"]*"$`)
	castCallee   = regexp.MustCompile(`\* (@(?:"[^"]*"|[-\w$.]+)) to .*\*\)$`)
	localAtEnd   = regexp.MustCompile(` %[-\w$.]+$`)
	typedBetween = regexp.MustCompile(` (byval|sret|elementtype|inalloca)\(.*`)
)

func parseCall(line string) (c call, ok bool) {
	if !callStart.MatchString(line) {
		return c, false
	}
	open := -1
	outermost(line, func(i int) {
		switch {
		case line[i] == '(':
			open = i
		case line[i] == ')' && open > 0 && !ok:
			ok = c.readCallee(line[:open])
			c.arguments = split(line[open+1 : i])
		}
	})
	return c, ok
}

// readCallee reports whether the text before a parenthesis ends in what is called, and not in a type or an attribute.
func (c *call) readCallee(before string) bool {
	tail := before[max(0, strings.LastIndexAny(before, "@%")-2):]
	if m := calleeAtEnd.FindStringSubmatch(tail); m != nil {
		c.callee = m[1]
		return true
	}
	if !strings.HasSuffix(before, `"`) && !strings.HasSuffix(before, ")") {
		return false
	}
	if m := assemblyEnd.FindStringSubmatch(before); m != nil {
		c.assembly = m[1]
		return true
	}
	for _, pattern := range []*regexp.Regexp{calleeAtEnd, castCallee} {
		if m := pattern.FindStringSubmatch(before); m != nil {
			c.callee = m[1]
			return true
		}
	}
	return false
}

// pointerIn returns an argument without its attributes, if it is a pointer that is no constant.
func pointerIn(argument string) (pointer string, ok bool) {
	name := localAtEnd.FindString(argument)
	kind := typedBetween.ReplaceAllString(strings.TrimSuffix(argument, name), "")
	switch {
	case name == "", strings.Contains(kind, "addrspace("), strings.HasPrefix(kind, "metadata "):
		return "", false
	case kind == "ptr", strings.HasPrefix(kind, "ptr "):
		return "ptr" + name, true
	}
	kind = typeOf(kind)
	return kind + name, strings.HasSuffix(kind, "*")
}

func (c call) pointers() (found []string) {
	for _, argument := range c.arguments {
		if pointer, ok := pointerIn(argument); ok {
			found = append(found, pointer)
		}
	}
	return found
}

// isMustTail reports whether a function has a call that nothing may follow but its return.
func isMustTail(function []string) bool { return anyContains(function, "musttail call ") }

func anyContains(lines []string, text string) bool {
	for _, line := range lines {
		if strings.Contains(line, text) {
			return true
		}
	}
	return false
}
