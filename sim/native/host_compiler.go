package native

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A toolkit's C and C++ compilers take GCC's command line. They pass what they do not know on to clang.

// hostFlags are the flags whose value may be the next argument, and what becomes of that.
var hostFlags = []flag{
	{"-o", true, func(b *Build, v string) error { b.output = v; return nil }},
	{"-x", true, func(b *Build, v string) error { b.language = strings.TrimPrefix(v, "none"); return nil }},
	{"-l", true, (*Build).addLibraries},
	{"-L", true, func(b *Build, v string) error { return add(linking, "-L"+v)(b, "") }},
}

// These lists have the other flags that take the next argument, by the stage that they are for.
var (
	valuedForSources      = strings.Fields("-I -D -U -isystem -iquote -idirafter -include -imacros -include-pch -Xpreprocessor")
	valuedForDependencies = strings.Fields("-MF -MT -MQ")
	valuedForLinker       = strings.Fields("-Xlinker -z -u -T -e -rpath")
	valuedForAll          = strings.Fields("-Xclang -mllvm -Xassembler -target --param -isysroot --sysroot -B")
)

// makesNoCode has the flags with which a compiler only answers, or makes something that is never linked as it is.
var makesNoCode = strings.Fields("-E -M -MM -S -fsyntax-only -### - --version --help -dumpversion -dumpfullversion -dumpmachine")

// parseHostBuild returns nil for a command that builds nothing that could be checked.
func parseHostBuild(kind string, args []string) (*Build, error) {
	b := &Build{}
	for len(args) > 0 {
		if slices.Contains(makesNoCode, args[0]) {
			return nil, nil
		}
		if path, isList := strings.CutPrefix(args[0], "@"); isList {
			more, err := b.optionsIn(path)
			if err != nil {
				return nil, err
			}
			args = append(more, args[1:]...)
			continue
		}
		used, err := b.parseHostArgument(kind, args)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", args[0], err)
		}
		args = args[used:]
	}
	isSource := func(in input) bool { return in.language != "" }
	isFile := func(in input) bool { return !strings.HasPrefix(in.arg, "-") }
	isOther := func(in input) bool { return !slices.Contains([]string{"", "c", "c++"}, in.language) }
	if !slices.ContainsFunc(b.inputs, isFile) || slices.ContainsFunc(b.inputs, isOther) || b.goal == objects && !slices.ContainsFunc(b.inputs, isSource) {
		return nil, nil
	}
	return b, nil
}

func (b *Build) parseHostArgument(kind string, args []string) (used int, err error) {
	arg := args[0]
	if !strings.HasPrefix(arg, "-") {
		b.addHostFile(kind, arg)
		return 1, nil
	}
	known := slices.IndexFunc(hostFlags, func(f flag) bool { return strings.HasPrefix(arg, f.names) })
	if known >= 0 && arg != hostFlags[known].names {
		return 1, hostFlags[known].apply(b, arg[2:])
	}
	takesNext := known >= 0 || slices.Contains(slices.Concat(valuedForSources, valuedForDependencies, valuedForLinker, valuedForAll), arg)
	switch {
	case !takesNext:
		return 1, b.addHostSwitch(arg)
	case len(args) < 2:
		return 0, errors.New("needs a value")
	case known >= 0:
		return 2, hostFlags[known].apply(b, args[1])
	case slices.Contains(valuedForSources, arg):
		b.preprocess = append(b.preprocess, args[:2]...)
	case slices.Contains(valuedForDependencies, arg):
		b.dependencies = append(b.dependencies, args[:2]...)
	case arg == "-Xlinker":
		b.inputs = append(b.inputs, input{arg: "--for-linker=" + args[1]})
	case slices.Contains(valuedForLinker, arg):
		b.link = append(b.link, args[:2]...)
	default:
		b.compile = append(b.compile, args[:2]...)
	}
	return 2, nil
}

func (b *Build) addHostSwitch(arg string) error {
	switch {
	case arg == "-c":
		b.goal = objects
	case strings.HasPrefix(arg, "-std="):
		b.standard = strings.TrimPrefix(arg, "-std=")
	case strings.HasPrefix(arg, "-Wl,"): // Its place among the files can matter.
		b.inputs = append(b.inputs, input{arg: arg})
	case strings.HasPrefix(arg, "-M"):
		b.dependencies = append(b.dependencies, arg)
	case slices.ContainsFunc(valuedForSources, func(name string) bool { return strings.HasPrefix(arg, name) }):
		b.preprocess = append(b.preprocess, arg)
	case strings.HasPrefix(arg, "-flto"): // It only makes a program faster, and would hide accesses.
	default:
		return b.hostOption(arg)
	}
	return nil
}

var hostLanguages = map[string]string{
	".c": "c", ".cpp": "c++", ".cc": "c++", ".cxx": "c++", ".c++": "c++", ".cp": "c++", ".C": "c++", ".CPP": "c++",
}

// addHostFile leaves any other file, such as one in assembly, to clang and the linker.
func (b *Build) addHostFile(kind, path string) {
	language := b.language
	if language == "" {
		language = hostLanguages[filepath.Ext(path)]
		if language == "c" && kind == cxxTool {
			language = "c++"
		}
	}
	if !b.takeLibrary(libraryName(path)) {
		b.inputs = append(b.inputs, input{path, language})
	}
}

func (t Toolkit) serveHostCompiler(ctx context.Context, kind string, args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	if slices.Contains(args, cgoMark) {
		findsTheKit := []string{"-L", t.Kit.lib(), "-Xlinker", "-rpath", "-Xlinker", t.Kit.lib()}
		return t.runPlainCompiler(ctx, kind, append(findsTheKit, args...), stdin, stdout, stderr)
	}
	b, err := parseHostBuild(kind, args)
	if err != nil {
		return err
	}
	if b != nil {
		return t.Kit.Compile(ctx, b, stderr)
	}
	return t.runPlainCompiler(ctx, kind, args, stdin, stdout, stderr)
}

func (t Toolkit) runPlainCompiler(ctx context.Context, kind string, args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	clang, err := findClang("")
	if err != nil {
		return err
	}
	tool := map[string]string{cTool: clang.c, cxxTool: clang.cxx}[kind]
	cmd := exec.CommandContext(ctx, tool, append([]string{"-Qunused-arguments", "-I", t.Kit.include(), "-D__STREAMSIM__"}, args...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	err = cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		return ErrCompile
	}
	return err
}
