package stack

import (
	"reflect"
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

const module = "github.com/streamsim/streamsim/"

// apiDirectory is where this build has the sources of api and of its layers.
var apiDirectory = func() string {
	_, file, _, _ := runtime.Caller(0)
	return file[:strings.LastIndex(file, "actors/")] + "api/"
}()

var (
	ownPackages     = []string{module + "api.", module + "api/", module + "actors.", module + "actors/", module + "proptest."}
	libraryPackages = []string{
		"runtime.", "internal/", "iter.", "slices.", "sync.", "time.",
		"github.com/stretchr/testify/", "github.com/asynkron/", "pgregory.net/rapid.",
	}
)

// InProgram reports whether a frame belongs to the program under test, and not
// to the simulator or to a library between the two.
func InProgram(function, file string) bool {
	inPackage := func(prefix string) bool { return strings.HasPrefix(function, prefix) }
	// The file counts too, since a closure that is inlined into the program takes its name from there.
	if strings.HasPrefix(file, apiDirectory) || slices.ContainsFunc(ownPackages, inPackage) {
		return strings.HasSuffix(file, "_test.go")
	}
	return function != "panic" && !slices.ContainsFunc(libraryPackages, inPackage)
}
