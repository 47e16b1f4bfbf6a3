package irpatch

import (
	"regexp"
	"slices"
	"strings"
)

// ignoresResult comes before a barrier's wait whose result is not used. The order of the arrivals then decides nothing.
const ignoresResult = "streamsimIgnoresResult"

var (
	barrierWait = regexp.MustCompile(`^  (%(?:"[^"]*"|\S+)) = (?:tail )?call [^@]*@pthread_barrier_wait\(`)
	localName   = regexp.MustCompile(`%(?:"[^"]*"|[-\w$.]+)`)
)

// isIgnoredBarrierWait reports whether line i waits at a barrier, and no other line of its function names the result.
func isIgnoredBarrierWait(lines []string, i int) bool {
	if !strings.Contains(lines[i], "@pthread_barrier_wait(") {
		return false
	}
	m := barrierWait.FindStringSubmatch(lines[i])
	if m == nil {
		return false
	}
	first := i
	for first > 0 && !strings.HasPrefix(lines[first], "define ") {
		first--
	}
	for at := first; at < len(lines) && !strings.HasPrefix(lines[at], "}"); at++ {
		if at != i && slices.Contains(localName.FindAllString(lines[at], -1), m[1]) {
			return false
		}
	}
	return true
}
