package native

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// The guard of runtime/guard.h shows what any code does to pinned and managed memory. A host function may
// also use the heap and the stack, and there only the code that cc has compiled is seen.

// queuesHostFunction holds parts of the names of the calls that do so.
var queuesHostFunction = []string{"cudaLaunchHostFunc", "cudaStreamAddCallback", "addTaskToStream"}

// systemLibraries touch only the memory that they are handed.
var systemLibraries = []string{"c", "m", "dl", "rt", "pthread", "stdc++", "stdc++fs", "c++", "gcc_s", "atomic", "omp", "gomp"}

// unseenFunction matches the C library's functions that read or write a caller's buffer, and that the runtime does not wrap.
var unseenFunction = regexp.MustCompile(`^(wcs|wmem|mbs|iconv$|mem(mem|rchr|ccpy|pcpy)$|str(sep|xfrm|tok_r|ndup|ncasecmp|casestr|ftime|lc)|` +
	`explicit_bzero$|getrandom$|get(line|delim)$|qsort_r$|v?(as|d|sw|f?w)printf$|__isoc.._v[fs]?scanf$)`)

// refuseUncheckedCode follows a link. If the program has host functions it refuses
// the objects that cc did not compile, and names such libraries, which may be beyond the user's reach.
func (j *job) refuseUncheckedCode(files []string) error {
	imported := importsOf(j.product())
	call := hostFunctionCall(imported)
	if call == "" {
		return nil
	}
	unseen := slices.DeleteFunc(imported, func(name string) bool { return !unseenFunction.MatchString(name) })
	if len(unseen) > 0 && !slices.Contains(j.compile, "-w") {
		_, _ = fmt.Fprintf(j.log, "%s: warning: the accesses of %s are checked only in pinned and managed memory, so a race between them "+
			"and a host function (%s) would go unseen\n", j.product(), strings.Join(unseen, ", "), call)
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

// importsOf returns the sorted names of the symbols that a program takes from libraries.
func importsOf(program string) (names []string) {
	file, err := elf.Open(program)
	if err != nil {
		return nil // The output may be /dev/null.
	}
	defer func() { _ = file.Close() }()
	symbols, _ := file.DynamicSymbols()
	for _, symbol := range symbols {
		if symbol.Section == elf.SHN_UNDEF {
			names = append(names, symbol.Name)
		}
	}
	slices.Sort(names)
	return names
}

// hostFunctionCall returns a call by which a program queues host functions, if it imports one.
func hostFunctionCall(imported []string) string {
	for _, call := range queuesHostFunction {
		if slices.ContainsFunc(imported, func(name string) bool { return strings.Contains(name, call) }) {
			return call
		}
	}
	return ""
}

// isChecked reports whether an input of the linker's was compiled by cc, or needs no checking.
func (j *job) isChecked(input string) bool {
	name, isSearched := strings.CutPrefix(input, "-l")
	if !isSearched && strings.HasPrefix(input, "-") {
		return true // It is one of the linker's flags.
	}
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
