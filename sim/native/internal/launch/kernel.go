package launch

import (
	"fmt"
	"slices"
	"strings"
)

// kernel rewrites the function that has __global__ at token at into a stub, if
// this is its definition. See include/streamsim/launch.h for the result.
func (r *rewriter) kernel(at int) {
	r.edits[at] = ""
	list, open := r.kernelParts(at)
	if open < 0 || at < r.body.end {
		return
	}
	// The runtime tells which kernel is launched by finding its stub on the stack.
	r.edits[at] = "__attribute__((noinline, disable_tail_calls))"
	end := r.partner[open]
	r.body.open, r.body.end = open, end

	var parameters []string
	var arguments strings.Builder
	for _, name := range r.parameterNames(list) {
		pack := ""
		if r.is(name-3, ".", ".", ".") {
			pack = "..."
		}
		parameters = append(parameters, fmt.Sprintf("__attribute__((unused)) decltype(%s)%s %[1]s", r.text(name), pack))
		arguments.WriteString(", " + r.text(name) + pack)
	}
	r.edits[open] = fmt.Sprintf("{ %s::streamsim::submit(__func__, +[](%s) -> void {", r.keepFunctionName(open, end), strings.Join(parameters, ", "))
	r.edits[end] = "}" + arguments.String() + "); }"
}

// keepFunctionName makes __func__ in a kernel's body name the kernel and not the
// lambda, and returns the declaration that it needs for that.
func (r *rewriter) keepFunctionName(open, end int) (declaration string) {
	for i := open; i < end; i++ {
		if r.text(i) == "__func__" || r.text(i) == "__FUNCTION__" {
			r.edits[i], declaration = "streamsim_func", "static const auto &streamsim_func = __func__; "
		}
	}
	return declaration
}

// kernelParts returns the brackets that open a kernel's parameters and its body. Both are -1 if it has no body.
func (r *rewriter) kernelParts(at int) (list, body int) {
	list = -1
	inClause := false // one that follows the parameters
	for i := at + 1; i < len(r.tokens) && i-at < maxLaunchTokens; i++ {
		switch text := r.text(i); {
		case text == ";", closes(text), opens(text) && r.partner[i] < 0:
			return -1, -1
		case text == "{" && list >= 0 && !r.opensRequirements(i):
			return list, i
		case opens(text):
			if text == "(" && !inClause && !slices.Contains(takesParentheses, r.text(i-1)) {
				list = i
			}
			i = r.partner[i]
		case text == "requires", r.is(i, "-", ">"):
			inClause = true
		}
	}
	return -1, -1
}

// opensRequirements reports whether a brace is that of `requires {` or `requires (T a) {` within a clause.
func (r *rewriter) opensRequirements(brace int) bool {
	keyword := brace - 1
	if r.text(keyword) == ")" {
		keyword = r.partner[keyword] - 1
	}
	return r.text(keyword) == "requires" && slices.Contains([]string{"requires", "&", "|"}, r.text(keyword-1))
}

var (
	takesParentheses = []string{"__attribute__", "alignas", "decltype", "__typeof__", "noexcept", "sizeof", "throw"}
	qualifiers       = []string{
		"const", "volatile", "register", "restrict", "__restrict", "__restrict__", "class", "enum", "struct", "typename", "union",
	}
	basicTypes = []string{
		"auto", "bool", "char", "char8_t", "char16_t", "char32_t", "double", "float", "int", "__int128", "long", "short",
		"signed", "unsigned", "void", "wchar_t",
	}
)

// parameterNames returns the tokens that name the parameters in the list that opens at a token.
// One that it misses is not in scope in the body, so the compiler says so.
func (r *rewriter) parameterNames(list int) (names []int) {
	name, angles := -1, 0
	typed, inDefault := false, false
	for i, end := list+1, r.partner[list]; i <= end; i++ {
		switch text := r.text(i); {
		case i == end || text == "," && (angles == 0 || inDefault && !r.closesAngle(i, end)):
			if name >= 0 {
				names = append(names, name)
			}
			name, angles, typed, inDefault = -1, 0, false, false
		case text == "(" && angles == 0 && !inDefault && r.groupsDeclarator(i):
			typed = true
		case opens(text):
			typed = typed || r.text(i-1) == "decltype" || r.text(i-1) == "__typeof__"
			i = r.partner[i]
		case text == "<" && r.isWord(i-1) && r.text(i+1) != "<" && !r.compares(i, end, angles):
			angles++
		case text == ">" && angles > 0 && r.text(i-1) != "-":
			angles--
		case text == "=" && angles == 0:
			inDefault = true
		case angles > 0, inDefault, !r.isWord(i), slices.Contains(qualifiers, text), slices.Contains(takesParentheses, text):
		case typed && r.text(i-1) != ":" && r.text(i-1) != "template" && r.text(i+1) != ":" && !slices.Contains(basicTypes, text):
			name = i
		default:
			typed = true
		}
	}
	return names
}

// groupsDeclarator reports whether the parenthesis at open is as in T (*name)[3] or R (*name)(A).
func (r *rewriter) groupsDeclarator(open int) bool {
	after := r.text(r.partner[open] + 1)
	return (after == "(" || after == "[") && !slices.Contains(takesParentheses, r.text(open-1))
}

// compares reports whether the "<" at a token, within so many angles, is as in A<N < 4>:
// it is separated from its name, and the list has too few ">" for it to open anything.
func (r *rewriter) compares(at, end, angles int) bool {
	if r.text(at+1) == "=" {
		return true
	}
	if angles == 0 || r.tokens[at-1].end() == r.tokens[at].start {
		return false
	}
	for i := at; i < end && i-at < maxLaunchTokens; i++ {
		switch text := r.text(i); {
		case opens(text):
			i = r.partner[i]
		case text == "<":
			angles++
		case text == ">":
			angles--
		}
	}
	return angles > 0
}

// closesAngle reports whether a ">" comes before the next default argument, which tells
// the comma of a template's arguments from the one that follows a comparison.
func (r *rewriter) closesAngle(comma, end int) bool {
	depth := 0
	for i := comma; i < end && i-comma < maxLaunchTokens && r.text(i) != "="; i++ {
		switch r.text(i) {
		case "<":
			depth++
		case ">":
			if depth--; depth < 0 {
				return true
			}
		}
	}
	return false
}
