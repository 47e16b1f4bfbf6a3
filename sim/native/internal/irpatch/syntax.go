package irpatch

import "strings"

// outermost calls visit with each byte of text that is in no string and no brackets, those brackets included.
func outermost(text string, visit func(i int)) {
	depth, quoted := 0, false
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
		case strings.IndexByte("([{<", c) >= 0:
			if depth++; depth == 1 {
				visit(i)
			}
		case strings.IndexByte(")]}>", c) >= 0:
			if depth--; depth == 0 {
				visit(i)
			}
		case depth == 0:
			visit(i)
		}
	}
}

// split cuts text at its outermost commas.
func split(text string) (parts []string) {
	start := 0
	outermost(text, func(i int) {
		if text[i] == ',' {
			parts, start = append(parts, strings.TrimSpace(text[start:i])), i+1
		}
	})
	return append(parts, strings.TrimSpace(text[start:]))
}

// groups returns what the outermost parentheses of text hold.
func groups(text string) (inner []string) {
	start := 0
	outermost(text, func(i int) {
		switch text[i] {
		case '(':
			start = i + 1
		case ')':
			inner = append(inner, text[start:i])
		}
	})
	return inner
}

// typeOf returns the type with which an operand begins.
func typeOf(operand string) string {
	kind, _, _ := strings.Cut(operand, " ")
	outermost(operand, func(i int) {
		if operand[i] == '*' {
			kind = operand[:i+1]
		}
	})
	return kind
}
