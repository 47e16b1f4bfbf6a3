package gotest

import (
	"errors"
	"slices"
	"strings"
)

// goFlags are the arguments of a go command, as far as they concern its build.
type goFlags struct {
	directory []string // -C, which must come first
	compiler  []string // the values of -gcflags
	build     []string // the flags that change how the support is built
	cover     []string // and those that do so together with -coverpkg
	coversAny bool
	rest      []string // all but directory and compiler
}

var (
	supportFlags = strings.Fields("race msan asan trimpath tags mod modfile overlay asmflags buildmode installsuffix linkshared pgo")
	coverFlags   = strings.Fields("cover covermode coverpkg")
	// valueFlags are those of go run and go test whose value may be the next argument.
	valueFlags = strings.Fields(`C p asmflags buildmode compiler gccgoflags gcflags installsuffix ldflags mod modfile overlay pgo
		pkgdir tags toolexec covermode coverpkg exec o vet bench benchtime blockprofile blockprofilerate count coverprofile cpu
		cpuprofile fuzz fuzztime fuzzminimizetime list memprofile memprofilerate mutexprofile mutexprofilefraction outputdir
		parallel run shuffle skip timeout trace`)
)

func parseFlags(verb string, args []string) (*goFlags, error) {
	flags := new(goFlags)
	for len(args) > 0 {
		isFlag := strings.HasPrefix(args[0], "-")
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
		if isFlag && (name == "args" || name == "") || !isFlag && verb == "run" {
			break // the rest is the program's
		}
		taken := args[:1]
		if isFlag && !hasValue && len(args) > 1 && slices.Contains(valueFlags, name) {
			value, taken = args[1], args[:2]
		}
		args = args[len(taken):]
		if !isFlag {
			name = ""
		}
		if name == "toolexec" {
			return nil, errors.New("streamsim go uses -toolexec itself, and cannot take another")
		}
		flags.add(name, value, taken)
	}
	flags.rest = append(flags.rest, args...)
	return flags, nil
}

func (f *goFlags) add(name, value string, words []string) {
	switch {
	case name == "C":
		f.directory = []string{"-C", value}
		return
	case name == "gcflags":
		f.compiler = append(f.compiler, strings.TrimSpace(value))
		return
	case slices.Contains(supportFlags, name):
		f.build = append(f.build, words...)
	case slices.Contains(coverFlags, name):
		f.cover, f.coversAny = append(f.cover, words...), f.coversAny || name == "coverpkg"
	}
	f.rest = append(f.rest, words...)
}

func (f *goFlags) workingDirectory() string {
	if f.directory == nil {
		return ""
	}
	return f.directory[1]
}

// forAll returns the compiler flags that the user has given to every package.
func (f *goFlags) forAll() (flags string) {
	for _, value := range f.compiler {
		given, isForAll := strings.CutPrefix(value, "all=")
		if isForAll {
			flags = given
		}
	}
	return flags
}

func (f *goFlags) forSupport() []string {
	flags := append(slices.Clone(f.build), "-gcflags=all="+f.forAll())
	if f.coversAny {
		flags = append(flags, f.cover...)
	}
	return flags
}

// compilerFlags returns the user's -gcflags with a mark on every package but the standard
// library's, the simulator's and the given ones. For each package the last match counts.
func (f *goFlags) compilerFlags(mark string, unmarked []string) []string {
	flags := []string{"-gcflags=all=" + mark}
	for _, value := range f.compiler {
		flags = append(flags, "-gcflags="+strings.TrimSpace(value+" "+mark))
	}
	for _, pattern := range slices.Concat([]string{"std"}, simulatorPackages, unmarked) {
		flags = append(flags, "-gcflags="+pattern+"="+f.forAll())
	}
	return flags
}
