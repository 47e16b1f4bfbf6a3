package irpatch

import (
	"regexp"
	"slices"
	"strings"
)

// These are in runtime/volatile_flags.cpp. The first takes the place of ThreadSanitizer's hook.
const (
	polledLoad    = "streamsimPolledLoad"
	volatileStore = "streamsimVolatileStore"
)

var (
	blockLabel    = regexp.MustCompile(`^([-\w$.]+):`)
	branchTarget  = regexp.MustCompile(`label %([-\w$.]+)`)
	storedInteger = regexp.MustCompile(`^store volatile (i\d+) `)
)

// polledLoads returns the lines at which a loop loads a volatile integer from one address again and again.
// The optimiser may put a copy of the first load before the loop, which counts too.
func polledLoads(lines []string) map[int]bool {
	found := map[int]bool{}
	start := 0
	for i, line := range lines {
		if strings.HasPrefix(line, "define ") {
			start = i
		}
		if strings.HasPrefix(line, "}") && anyContains(lines[start:i], " = load volatile i") {
			pointers := polledPointers(lines[start:i])
			for at := start; at < i; at++ {
				found[at] = pointers[volatilePointer(lines[at])] && readHook.MatchString(lines[at-1])
			}
		}
	}
	return found
}

// volatilePointer returns "" unless the line loads a volatile integer.
func volatilePointer(line string) string {
	loads := volatileLoads(strings.TrimSpace(line))
	if loads == nil {
		return ""
	}
	return loads[0].pointer
}

func polledPointers(function []string) map[string]bool {
	pointers, labels := map[string]bool{}, map[string]int{}
	for i, line := range function {
		if m := blockLabel.FindStringSubmatch(line); m != nil {
			labels[m[1]] = i
		}
		for _, m := range branchTarget.FindAllStringSubmatch(line, -1) {
			start, isBack := labels[m[1]]
			if !isBack {
				continue
			}
			for _, inLoop := range function[start:i] {
				if pointer := volatilePointer(inLoop); pointer != "" && isInvariant(pointer, function[start:i]) {
					pointers[pointer] = true
				}
			}
		}
	}
	return pointers
}

// isInvariant reports whether an operand has the same value in each round of a loop, as far as the loop itself goes.
func isInvariant(operand string, loop []string) bool {
	for _, name := range localName.FindAllString(operand, -1) {
		at := slices.IndexFunc(loop, func(line string) bool { return strings.HasPrefix(line, "  "+name+" = ") })
		if at < 0 {
			continue
		}
		opcode, operands, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(loop[at]), name+" = "), " ")
		if opcode == "load" {
			operands = split(operands)[1]
			isStoredTo := func(line string) bool { return strings.HasPrefix(line, "  store ") && split(line)[1] == operands }
			if slices.ContainsFunc(loop, isStoredTo) {
				return false
			}
		}
		if !slices.Contains([]string{"load", "bitcast", "getelementptr", "sext", "zext"}, opcode) || !isInvariant(operands, loop) {
			return false
		}
	}
	return true
}

// volatileStores lets the runtime see a flag that is set after a fence.
func volatileStores(instruction string) []access {
	if !storedInteger.MatchString(instruction) || strings.Contains(instruction, "addrspace(") {
		return nil
	}
	return []access{{volatileStore, "0", split(instruction)[1]}}
}
