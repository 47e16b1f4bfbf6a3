package irpatch

import (
	"regexp"
	"strings"
)

var (
	plainAccess = regexp.MustCompile(`^  (?:%(?:"[^"]*"|\S+) = (load)|store) (?:volatile )?(.*)`)
	readHook    = regexp.MustCompile(`@__tsan_(unaligned_|vptr_)?read`)
)

// A load is a line that reads a value of some type through a typed pointer.
type load struct {
	line          int
	kind, pointer string
}

// droppedReads returns, by line, the loads that ThreadSanitizer leaves out because their block goes on to store
// to the same address. That is wrong if an atomic lies between, since the store may be ordered and the load not.
func droppedReads(lines []string, typed bool) map[int]access {
	found := map[int]access{}
	var recent, beforeAtomic []load // those of the block that no hook reports
	for i, line := range lines {
		if !strings.HasPrefix(line, " ") {
			recent, beforeAtomic = nil, nil
			continue
		}
		if strings.Contains(line, atomicHook) {
			recent, beforeAtomic = nil, append(beforeAtomic, recent...)
			continue
		}
		m := plainAccess.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		operands := split(m[2])
		switch {
		case len(operands) < 2 || strings.Contains(operands[1], "addrspace("):
		case m[1] == "":
			for _, l := range beforeAtomic {
				if l.pointer == operands[1] {
					found[l.line] = access{droppedRead, allocationSize(l.kind, pointerTo(l.kind, typed)), l.pointer}
				}
			}
		case i == 0 || !readHook.MatchString(lines[i-1]):
			recent = append(recent, load{i, operands[0], operands[1]})
		}
	}
	return found
}
