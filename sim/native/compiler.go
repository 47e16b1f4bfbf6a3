package native

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/streamsim/streamsim/sim/native/internal/irpatch"
)

// A compiler is the C++ and the C command of clang or of GCC.
type compiler struct {
	cxx, c  string
	isClang bool
}

// compilerVar names a compiler, or its directory, where no flag does.
const compilerVar = "STREAMSIM_CXX"

var errNoClang = errors.New("streamsim cc needs clang++, since g++ hides some loads and stores from the checker; " +
	"install it (apt install clang, dnf install clang, or conda install -c conda-forge clangxx), or name it in " + compilerVar)

// findClang returns the clang that -ccbin or STREAMSIM_CXX names, or else the one on the path.
// Build scripts often name g++, which is passed over.
func findClang(ccbin string) (compiler, error) {
	for _, name := range []string{ccbin, os.Getenv(compilerVar)} {
		if name == "" {
			continue
		}
		found, err := firstCompiler(name, filepath.Join(name, "clang++"))
		if found.isClang || err != nil && strings.Contains(filepath.Base(name), "clang") {
			return found, err
		}
	}
	found, err := firstCompiler("clang++")
	if errors.Is(err, exec.ErrNotFound) {
		return found, errNoClang
	}
	return found, err
}

// findKitCompiler returns the compiler for a kit's libraries, which are not instrumented and so build with either.
func findKitCompiler() (compiler, error) {
	if name := os.Getenv(compilerVar); name != "" {
		return firstCompiler(name, filepath.Join(name, "clang++"), filepath.Join(name, "g++"))
	}
	return firstCompiler("clang++", "g++")
}

// firstCompiler returns the first of the candidates that is installed.
func firstCompiler(candidates ...string) (compiler, error) {
	for _, candidate := range candidates {
		path, err := exec.LookPath(candidate)
		if err != nil {
			continue
		}
		version, err := exec.Command(path, "--version").Output()
		if err != nil {
			return compiler{}, fmt.Errorf("%s --version: %w", path, err)
		}
		dir, base := filepath.Split(path)
		cxx := base
		if !strings.Contains(base, "++") {
			cxx = strings.NewReplacer("clang", "clang++", "gcc", "g++").Replace(base)
		}
		c := strings.NewReplacer("clang++", "clang", "g++", "gcc", "c++", "cc").Replace(base)
		return compiler{dir + cxx, dir + c, strings.Contains(string(version), "clang")}, nil
	}
	return compiler{}, fmt.Errorf("no C++ compiler: %s: %w", candidates[0], exec.ErrNotFound)
}

// oneLineEach serves the access log. Each instruction should walk through memory
// in order, which unrolled loops do not, and should belong to one source line.
var oneLineEach = []string{
	"-fno-strict-aliasing", "-fno-unroll-loops", "-fno-vectorize", "-fno-slp-vectorize",
	"-mllvm", "-enable-tail-merge=0", "-mllvm", "-simplifycfg-sink-common=0", "-mllvm", "-simplifycfg-hoist-common=0",
}

// instrumentation makes every load and store call the runtime.
var instrumentation = slices.Concat(oneLineEach, []string{
	"-fsanitize=thread", "-g", "-fno-optimize-sibling-calls", "-mllvm", "-tsan-instrument-func-entry-exit=0",
	// Package irpatch sees to those.
	"-mllvm", "-tsan-instrument-atomics=0",
	// Otherwise a field of a local counts as private unless its own address escapes, though the local's has.
	"-mllvm", "-capture-tracking-max-uses-to-explore=0",
	// The runtime finds call stacks by them.
	"-fno-omit-frame-pointer",
	// The build may have been written for g++.
	"-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument",
	"-Wno-unused-command-line-argument", "-Wno-parentheses-equality", "-Wno-pass-failed",
})

// hostIR returns the host's side of a source, as LLVM's text.
func (j *job) hostIR(ctx context.Context, in input, object, scratch string) (string, error) {
	path := scratch + ".ll"
	err := j.run(ctx, j.hostCommand(in, object), []string{"-fsanitize-coverage=func,trace-pc,indirect-calls", "-S", "-emit-llvm", "-o", path})
	if err != nil {
		return "", err
	}
	module, err := os.ReadFile(path)
	return string(module), err
}

// instrument makes of a module an object in which every access calls the runtime.
func (j *job) instrument(ctx context.Context, module, object, scratch string) error {
	path := scratch + ".ll"
	module = irpatch.ExceptStubs(module, func(rest string) string { return irpatch.WatchLifetimes(irpatch.Patch(irpatch.HookAtomics(rest))) })
	if err := os.WriteFile(path, []byte(irpatch.WatchControl(module)), 0o666); err != nil {
		return err
	}
	return j.run(ctx, j.options(), []string{"-Xclang", "-disable-llvm-passes", "-x", "ir", path, "-c", "-o", object})
}
