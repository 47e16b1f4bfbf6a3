package native_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim/native"
)

var withCMake = flag.Bool("cmake", false, "also build a project with CMake")

// asTool is the argument with which a toolkit's scripts run the tests' own program.
const asTool = "as-tool"

func serveAsTool() {
	if len(os.Args) < 4 || os.Args[1] != asTool {
		return
	}
	toolkit := native.Toolkit{Dir: os.Args[2], Kit: native.Kit{Dir: os.Getenv("STREAMSIM_KIT")}}
	if err := toolkit.Serve(context.Background(), os.Args[3], os.Args[4:], os.Stdin, os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	os.Exit(0)
}

// A project is a copy of testdata/project, and a toolkit to build it with.
type project struct {
	*testing.T
	toolkit native.Toolkit
	dir     string
}

func newProject(t *testing.T, builder string) project {
	t.Parallel()
	needCompiler(t)
	if _, err := exec.LookPath(builder); err != nil {
		t.Skip(builder, "is not installed")
	}
	self, err := os.Executable()
	require.NoError(t, err)
	toolkit, err := kit(t).Toolkit(t.Context(), t.TempDir(), self, asTool)
	require.NoError(t, err)
	p := project{t, toolkit, filepath.Join(t.TempDir(), "a project")}
	require.NoError(t, os.CopyFS(p.dir, os.DirFS("testdata/project")))
	return p
}

func (p project) try(command ...string) (string, error) {
	cmd := p.toolkit.Command(p.Context(), command[0], command[1:]...)
	cmd.Dir = p.dir
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (p project) run(command ...string) string {
	out, err := p.try(command...)
	require.NoError(p, err, out)
	return out
}

func TestAMakefileBuildsUnedited(t *testing.T) {
	p := newProject(t, "make")
	assert.NotContains(t, p.run("make"), "warning")
	assert.FileExists(t, filepath.Join(p.dir, "main.d"))
	assert.Empty(t, p.run("./app", "wait"))
	out, status := execute(t, nil, filepath.Join(p.dir, "app"))
	assert.Equal(t, 66, status)
	assert.Regexp(t, `(?s)race.*main\.cpp:13.*main\.cpp:15`, out)

	assert.Contains(t, p.run("nvcc", "--version"), "release 12.8")
	assert.Contains(t, p.run("nvcc", ".c", "-Xcompiler", "--version"), "clang version")
	assert.Contains(t, p.run("cc", "-dM", "-E", "-x", "c", os.DevNull), "__STREAMSIM__")
	out, err := p.try("g++", "-fsanitize=address", "main.cpp")
	require.Error(t, err)
	assert.Contains(t, out, "would keep loads and stores from the checker")
}

const goBinding = `package main

// #cgo LDFLAGS: -lcuda
// #include <cuda.h>
import "C"
import "runtime"

func main() {
	runtime.LockOSThread()
	var context C.CUcontext
	var stream C.CUstream
	var x C.CUdeviceptr
	C.cuCtxCreate(&context, 0, 0)
	C.cuStreamCreate(&stream, C.CU_STREAM_NON_BLOCKING)
	C.cuMemAlloc(&x, 4)
	C.cuMemsetD32Async(x, 1, 1, stream)
	C.cuMemsetD32(x, 2, 1)
}`

func TestAGoBindingBuildsUnedited(t *testing.T) {
	p := newProject(t, "go")
	out, err := p.try("go", "run", source(t, "binding.go", goBinding))
	require.Error(t, err)
	assert.Regexp(t, `(?s)race on 4 bytes.*binding\.go:16.*binding\.go:17`, out)
}

func TestACMakeProjectBuildsUnedited(t *testing.T) {
	if !*withCMake {
		t.Skip("it needs -cmake")
	}
	p := newProject(t, "cmake")
	assert.Contains(t, p.run("cmake", "-B", "build"), "The CUDA compiler identification is NVIDIA 12.8")
	// The build directory has all that it needs.
	out, status := execute(t, nil, "cmake", "--build", filepath.Join(p.dir, "build"))
	require.Zero(t, status, out)
	out, err := p.try("ctest", "--test-dir", "build", "--output-on-failure")
	require.Error(t, err)
	assert.Regexp(t, `(?s)waits \.+ +Passed.*races \.+\**Failed.*race.*main\.cpp:15`, out)
}
