package irpatch

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A GPU loads a float4 at once, and so needs it aligned. Our PTX loads its parts one by one, and only LLVM's text still says more.

const widestAccess = 16

var (
	alignedAccess = regexp.MustCompile(`^  (?:%\S+ = load|store) (i\d+|half|bfloat|float|double)[ ,].*, align (\d+)`)
	alignment     = regexp.MustCompile(` align (\d+) `)
	derivation    = regexp.MustCompile(`^  (%\S+) = (alloca|getelementptr|bitcast|addrspacecast) `)
)

// StateAlignments returns a device module that has the instruction "aligned", which is our own, before each
// access that claims more alignment than its size needs. A thread's locals and parameters need no check.
func StateAlignments(module string) string {
	return rewriteFunctions(strings.SplitAfter(module, "\n"), func(out *strings.Builder, function []string) {
		private := map[string]bool{}
		for _, parameter := range byValue(function[0]) {
			private[localName.FindString(localAtEnd.FindString(parameter.pointer))] = true
		}
		for _, line := range function {
			if m := derivation.FindStringSubmatch(line); m != nil {
				private[m[1]] = m[2] == "alloca" || namesAny(line[len(m[0]):], private)
			}
			for _, claim := range claimedAlignments(line) {
				if pointer, ok := pointerIn(claim.pointer); ok && !namesAny(pointer, private) {
					fmt.Fprintf(out, "  call void asm sideeffect \"aligned [$0], %d;\", \"l\"(%s)%s\n", claim.bytes, pointer, debugTag.FindString(line))
				}
			}
			out.WriteString(line)
		}
	})
}

func namesAny(text string, names map[string]bool) bool {
	for _, name := range localName.FindAllString(text, -1) {
		if names[name] {
			return true
		}
	}
	return false
}

type claim struct {
	pointer string
	bytes   int
}

func claimedAlignments(line string) (claims []claim) {
	if m := alignedAccess.FindStringSubmatch(line); m != nil {
		if bytes := upToWidest(m[2]); bytes > sizeOf(m[1]) {
			return []claim{{split(line)[1], bytes}}
		}
	}
	if !strings.Contains(line, "call void @llvm.memcpy") {
		return nil
	}
	c, _ := parseCall(line)
	for _, argument := range c.arguments {
		if m := alignment.FindStringSubmatch(argument); m != nil && upToWidest(m[1]) == widestAccess {
			claims = append(claims, claim{argument, widestAccess})
		}
	}
	return claims
}

func upToWidest(digits string) int {
	bytes, _ := strconv.Atoi(digits)
	return min(bytes, widestAccess)
}
