package stack

import (
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// A Function is the name that a function has in a stack.
type Function string

// NameOf returns the name of a function. Taking it from the function, and not
// writing it out, means that a rename cannot leave a stale name behind.
func NameOf(function any) Function {
	return Function(runtime.FuncForPC(reflect.ValueOf(function).Pointer()).Name())
}

// Innermost returns the one of the functions that the caller is most deeply
// inside, or "" if it is inside none.
func Innermost(functions ...Function) Function {
	counters := make([]uintptr, 256)
	n := runtime.Callers(2, counters)
	for n == len(counters) {
		counters = make([]uintptr, 4*n)
		n = runtime.Callers(2, counters)
	}
	frames := runtime.CallersFrames(counters[:n])
	for {
		frame, more := frames.Next()
		if slices.Contains(functions, Function(frame.Function)) {
			return Function(frame.Function)
		}
		if !more {
			return ""
		}
	}
}

// closureName matches a closure's package, and the function or method that it is written in.
var closureName = regexp.MustCompile(`^((?:[^[]*/)?[^.]+\.)(?:.*?\.)??((?:\([^)]*\)\.)?[^.]+?(?:\[\.\.\.\])?)(?:\.func\d+|\.\d+|-range\d+)+$`)

// steadyName drops the parts of a closure's name that depend on what the compiler inlined.
func steadyName(function string) string {
	return closureName.ReplaceAllString(function, "${1}${2}.func")
}

const module = "github.com/streamsim/streamsim/"

// apiDirectory is where this build has the sources of api and of its layers.
var apiDirectory = func() string {
	_, file, _, _ := runtime.Caller(0)
	return file[:strings.LastIndex(file, "actors/")] + "api/"
}()

// rewrittenDirectory is where it has those of the packages that rewritten code calls.
var rewrittenDirectory = strings.TrimSuffix(apiDirectory, "api/") + "sim/gotest/internal/"

// standardDirectory is where this build has Go's own sources. It is empty under -trimpath.
var standardDirectory = func() string {
	function := runtime.FuncForPC(reflect.ValueOf(strings.Fields).Pointer())
	file, _ := function.FileLine(function.Entry())
	return strings.TrimSuffix(file, "strings/strings.go")
}()

var (
	ownPackages = []string{
		module + "api.", module + "api/", module + "actors.", module + "actors/", module + "proptest.",
		module + "sim.", module + "sim/internal/", module + "sim/litmus.", module + "sim/gotest.", module + "sim/gotest/internal/",
	}
	libraryPackages = []string{
		"internal/", "testing.", "reflect.", "iter.", "slices.", "sync.", "time.",
		"github.com/stretchr/testify/", "github.com/asynkron/", "pgregory.net/rapid.",
	}
)

// InProgram reports whether a frame belongs to the program under test, and not
// to the simulator or to a library between the two.
func InProgram(function, file string) bool { return roleOf(function, file) == program }

func roleOf(function, file string) role {
	inPackage := func(prefix string) bool { return strings.HasPrefix(function, prefix) }
	// The file counts too, since a closure that is inlined into the program takes its name from there.
	ours := strings.HasPrefix(file, apiDirectory) || strings.HasPrefix(file, rewrittenDirectory) || slices.ContainsFunc(ownPackages, inPackage)
	switch {
	case ours && !strings.HasSuffix(file, "_test.go"), function == "panic", inPackage("runtime."):
		return simulator
	case slices.ContainsFunc(libraryPackages, inPackage), standardDirectory != "" && strings.HasPrefix(file, standardDirectory):
		return library
	}
	return program
}
