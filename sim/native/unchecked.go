package native

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The guard of runtime/guard.h shows what any code does to pinned and managed memory. A host function may
// also use the heap and the stack, and there only the code that cc has compiled is seen.

// queuesHostFunction holds parts of the names of the calls that do so.
var queuesHostFunction = []string{"cudaLaunchHostFunc", "cudaStreamAddCallback", "addTaskToStream"}

// systemLibraries touch only the memory that they are handed.
var systemLibraries = []string{"c", "m", "dl", "rt", "pthread", "stdc++", "stdc++fs", "c++", "gcc_s", "atomic", "omp", "gomp"}

// refuseUncheckedCode follows a link. If the program has host functions it refuses
// the objects that cc did not compile, and names such libraries, which may be beyond the user's reach.
func (j *job) refuseUncheckedCode(files []string) error {
	call := hostFunctionCall(j.product())
	if call == "" {
		return nil
	}
	var refused error
	for _, file := range files {
		switch {
		case j.isChecked(file):
		case filepath.Ext(file) == ".o":
			_, _ = fmt.Fprintf(j.log, "%s: error: streamsim cc did not compile this object, so a race between it and a host function (%s) "+
				"would go unseen; compile it with streamsim cc, or link it as a library if it shares no pageable memory with one\n", file, call)
			refused = ErrCompile
		case !slices.Contains(j.compile, "-w"):
			_, _ = fmt.Fprintf(j.log, "%s: warning: streamsim cc did not compile this library, so of the memory that it shares "+
				"with a host function (%s), only pinned and managed memory is checked\n", file, call)
		}
	}
	if refused != nil {
		return errors.Join(refused, removeRegularFile(j.product()))
	}
	return nil
}

// hostFunctionCall returns a call by which a program queues host functions, if it has one.
func hostFunctionCall(program string) string {
	file, err := elf.Open(program)
	if err != nil {
		return "" // The output may be /dev/null.
	}
	defer func() { _ = file.Close() }()
	symbols, _ := file.DynamicSymbols()
	for _, call := range queuesHostFunction {
		if slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return strings.Contains(s.Name, call) }) {
			return call
		}
	}
	return ""
}

// isChecked reports whether an input of the linker's was compiled by cc, or needs no checking.
func (j *job) isChecked(input string) bool {
	name, isSearched := strings.CutPrefix(input, "-l")
	if !isSearched {
		return isInstrumented(input) || hasNoCode(input)
	}
	for _, option := range j.link {
		dir, isDirectory := strings.CutPrefix(option, "-L")
		stem := filepath.Join(dir, "lib"+name)
		if isDirectory && (isInstrumented(stem+".so") || isInstrumented(stem+".a")) {
			return true
		}
	}
	return slices.Contains(systemLibraries, name)
}

// isInstrumented looks for the name of a hook that every compiled source calls, in an object or a library of any kind.
func isInstrumented(path string) bool {
	contents, _ := os.ReadFile(path) // What cannot be read is not known to be.
	return bytes.Contains(contents, []byte("__tsan_init\x00"))
}

// hasNoCode is true of an object that holds only data, and of what -dlink makes.
func hasNoCode(path string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	return !slices.ContainsFunc(file.Sections, func(s *elf.Section) bool { return s.Flags&elf.SHF_EXECINSTR != 0 && s.Size > 0 })
}
