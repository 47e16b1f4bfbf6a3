package native

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/streamsim/streamsim/sim/internal/cachedir"
)

// A Toolkit is a directory that build systems take for CUDA's. Its bin has our nvcc and
// our C and C++ compilers, which are scripts that lead to [Toolkit.Serve].
type Toolkit struct {
	Dir string
	Kit Kit
}

// toolkitMark is a file that only a toolkit's bin has.
const toolkitMark = ".streamsim"

// headersVar is how a build that expects CCCL in the toolkit is told where it is.
const headersVar = "CPLUS_INCLUDE_PATH"

// The kinds of tool, and the names that a toolkit has each under.
const nvccTool, cTool, cxxTool = "nvcc", "cc", "c++"

var tools = map[string]string{"nvcc": nvccTool, "cc": cTool, "gcc": cTool, "clang": cTool, "c++": cxxTool, "g++": cxxTool, "clang++": cxxTool}

// Toolkit returns the kit's toolkit, which it makes in a cache directory the first time. Its
// scripts run command with the toolkit's directory, the kind of tool, and their own arguments.
func (k Kit) Toolkit(ctx context.Context, cache string, command ...string) (Toolkit, error) {
	// A build directory remembers its compilers, so they must work outside `streamsim exec` too.
	settings := []string{"STREAMSIM_KIT=" + k.Dir, compilerVar + "=" + os.Getenv(compilerVar)}
	if path := os.Getenv(headersVar); path != "" {
		settings = append(settings, headersVar+"="+path)
	}
	start := slices.Concat([]string{"exec", "env"}, settings, command)
	sum := sha256.Sum256(fmt.Append(nil, start, placeholders()))
	t := Toolkit{filepath.Join(cache, "streamsim", fmt.Sprintf("toolkit-%x", sum[:8])), k}
	return t, cachedir.FillOnce(ctx, t.Dir, func(draft string) error { return t.fill(draft, start) })
}

// placeholders are the files by which a build finds CUDA's libraries. Our linkers go by their names alone.
func placeholders() (files []string) {
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(simulated)), partOfTheRuntime, unsimulated) {
		if strings.HasSuffix(name, "_static") || name == "cudadevrt" || name == "culibos" {
			files = append(files, "lib"+name+".a")
		} else {
			files = append(files, "lib"+name+".so")
		}
	}
	return files
}

func (t Toolkit) fill(draft string, start []string) error {
	const emptyArchive = "!<arch>\n"
	var errs []error
	write := func(path, text string, mode os.FileMode) {
		path = filepath.Join(draft, path)
		errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), mode))
	}
	for name, kind := range tools {
		write("bin/"+name, "#!/bin/sh\n"+shellquote.Join(append(slices.Clip(start), t.Dir, kind)...)+` "$@"`+"\n", 0o777)
	}
	for _, file := range placeholders() {
		write("lib64/"+file, emptyArchive, 0o666)
	}
	write("bin/"+toolkitMark, "", 0o666)
	write("version.txt", "CUDA Version "+cudaRelease+"\n", 0o666)
	errs = append(errs, os.MkdirAll(filepath.Join(draft, "nvvm", "libdevice"), 0o777))
	links := map[string]string{"include": t.Kit.include(), "lib": "lib64", "lib64/stubs": ".", "nvvm/lib64": "../lib64"}
	for link, target := range links {
		errs = append(errs, os.Symlink(target, filepath.Join(draft, link)))
	}
	return errors.Join(errs...)
}

func (t Toolkit) bin() string { return filepath.Join(t.Dir, "bin") }

// Command returns a command in whose environment the toolkit is CUDA's, and has the system's compilers.
func (t Toolkit) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	if tools[name] != "" {
		name = filepath.Join(t.bin(), name)
	}
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = append(os.Environ(), "PATH="+t.bin()+string(filepath.ListSeparator)+os.Getenv("PATH"), "STREAMSIM_KIT="+t.Kit.Dir)
	for _, tool := range [][2]string{{"CC", cTool}, {"CXX", cxxTool}, {"CUDACXX", nvccTool}} {
		cmd.Env = append(cmd.Env, tool[0]+"="+filepath.Join(t.bin(), tool[1]))
	}
	for _, variable := range []string{"CUDA_PATH", "CUDA_HOME", "NCCL_HOME"} {
		cmd.Env = append(cmd.Env, variable+"="+t.Dir)
	}
	libraryPath := append([]string{t.Kit.lib()}, filepath.SplitList(os.Getenv("LD_LIBRARY_PATH"))...)
	cmd.Env = append(cmd.Env, "LD_LIBRARY_PATH="+strings.Join(libraryPath, string(filepath.ListSeparator)))
	cmd.Env = append(cmd.Env, goSettings(ctx)...)
	return cmd
}

// isToolkitBin reports whether a directory has our scripts, which must never be taken for the compilers behind them.
func isToolkitBin(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, toolkitMark))
	return err == nil && dir != ""
}

// LeaveToolkits takes every toolkit off this process's path. A process that compiles for one must call it first.
func LeaveToolkits() error {
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), isToolkitBin)
	return os.Setenv("PATH", strings.Join(path, string(filepath.ListSeparator)))
}

// Serve does what one of the toolkit's scripts has been asked to.
func (t Toolkit) Serve(ctx context.Context, kind string, args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	if err := LeaveToolkits(); err != nil {
		return err
	}
	if kind != nvccTool {
		return t.serveHostCompiler(ctx, kind, args, stdin, stdout, stderr)
	}
	b, err := ParseBuild(args)
	if err != nil {
		return err
	}
	if version := b.Version(); version != "" {
		_, err = io.WriteString(stdout, version)
		return err
	}
	if b.verbose {
		t.describe(stderr)
	}
	b.Stdout = stdout
	return t.Kit.Compile(ctx, b, stderr)
}

// describe prints the lines of nvcc -v from which CMake learns the toolkit's directories, its linker and its architecture.
func (t Toolkit) describe(log io.Writer) {
	_, _ = fmt.Fprintf(log, `#$ TOP=%[1]s
#$ INCLUDES="-I%[1]s/include"
#$ LIBRARIES="-L%[1]s/lib64"
#$ translate -arch compute_80
#$ "%[1]s/bin/c++" "-L%[1]s/lib64" -lcudadevrt -lcudart_static
`, t.Dir)
}
