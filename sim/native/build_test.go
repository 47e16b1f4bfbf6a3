package native_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim/native"
)

// mustCC is cc for a build that must succeed.
func mustCC(t *testing.T, args ...string) string {
	log, err := cc(t, args...)
	require.NoError(t, err, log)
	return log
}

func TestWhatNVCCBuildsBuilds(t *testing.T) {
	t.Parallel()
	const qualified = "\n__host__ __device__ __forceinline__ int f(void) { return 1; }"
	for name, text := range map[string]string{
		"limits.cu": "__global__ void k(int *p) { *p = INT_MAX; }",
		"api.cpp":   "#include <cuda_runtime_api.h>" + qualified,
		"types.c":   "#include <vector_types.h>" + qualified,
		"assume.cu": "__global__ void k(int *p) { __builtin_assume(p != 0); }",
		"own.cu":    "__device__ int __dp4a(int, int, int c) { return c; }\n__global__ void k(int *p) { *p = __dp4a(1, 2, 3); }",
		"late.cu":   "__host__ __device__ [[nodiscard]] __noinline__ int f() { return 1; }\n#include <memory>",
		"host.cpp":  "#ifdef __NVCC__\n#error\n#endif",
	} {
		log, err := cc(t, "-c", source(t, name, text), "-odir", t.TempDir())
		assert.NoError(t, err, "%s: %s", name, log)
	}
}

func TestAnInstructionThatWeLackIsNamedWithItsLines(t *testing.T) {
	t.Parallel()
	log, err := cc(t, "-c", "-odir", t.TempDir(), "-D__CUDA_ARCH__=800", "-U__CUDA_ARCH__", source(t, "a.cu", `
__device__ void wait() { asm volatile("wgmma.fence.sync.aligned;"); }
__global__ void k() { wait(); }`))
	require.ErrorIs(t, err, native.ErrCompile)
	assert.Contains(t, log, "a.cu:2: error: the PTX instruction wgmma.fence.sync.aligned is not simulated")
}

func TestRelocatableCodeSharesItsVariables(t *testing.T) {
	t.Parallel()
	const own = "namespace own { static __device__ int value; }\n"
	program := build(t, "-rdc=true", source(t, "a.cu", own+`__managed__ int total = 40;
__global__ void add() { total += own::value; }
void first() { int one = 1; cudaMemcpyToSymbol(own::value, &one, 4); add<<<1, 1>>>(); }`), source(t, "b.cu", own+`extern __managed__ int total;
__global__ void addMore() { total += own::value; }
void first();
int main() { int two = 2; cudaMemcpyToSymbol(own::value, &two, 4); first(); addMore<<<1, 1>>>(); cudaDeviceSynchronize(); return total; }`))
	out, status := execute(t, nil, program)
	assert.Equal(t, 43, status, out)
}

func TestEachSideOfRelocatableCodeHasItsOwnTablesAndConstants(t *testing.T) {
	t.Parallel()
	program := build(t, "-rdc=true", source(t, "a.cu", `extern "C" const int one = 1, zero = 0;
struct Base { __host__ __device__ virtual int value() = 0; };
struct Derived : Base { __host__ __device__ int value() override { static int calls; return ++calls * 10; } };
__attribute__((optnone)) __host__ __device__ int ask() { Derived d; Base *base = &d; return base->value(); }
__managed__ int x;
__global__ void k() { x = ask() + one + zero; }
int main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); return x + ask(); }`))
	out, status := execute(t, nil, program)
	assert.Equal(t, 21, status, out)
}

func TestRecursiveForcedInlining(t *testing.T) {
	t.Parallel()
	program := build(t, source(t, "a.cu", `
__device__ __forceinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__managed__ int x = 10;
__global__ void k() { x = fibonacci(x); }
int main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); return x; }`))
	out, status := execute(t, nil, program)
	assert.Equal(t, 55, status, out)
}

func TestOnlyTheProgramIsWarnedOf(t *testing.T) {
	t.Parallel()
	var all strings.Builder
	require.NoError(t, fs.WalkDir(os.DirFS("include"), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(path, "streamsim/") {
			fmt.Fprintf(&all, "#include <%s>\n", path)
		}
		return err
	}))
	strict := []string{"-c", "-odir", t.TempDir(), "-Xcompiler", "-Wall,-Wextra,-Wconversion,-Wsign-conversion,-Wshadow,-Werror"}
	mustCC(t, append(strict, source(t, "all.cu", all.String()+"__global__ void k(int *p) { atomicAdd(p, __shfl_up_sync(1, *p, 1)); }"))...)
	mustCC(t, append(strict, source(t, "all.c", "#include <cuComplex.h>\n#include <nvToolsExtCudaRt.h>\n#include <cuda_runtime.h>"))...)

	log, err := cc(t, append(strict, source(t, "own.cu", "__global__ void k(int *p, long n) { *p = n; }"))...)
	require.ErrorIs(t, err, native.ErrCompile)
	assert.Contains(t, log, "own.cu:1:")
}

func TestSeparateCompilation(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	mustCC(t, "-dc", "-odir", dir, "--keep", "-march=native", source(t, "value.cu", `#ifdef __CUDACC_RDC__
__device__ int value() { return 1; }
#endif`), source(t, "main.cu", `void launch(int *);
int main() { int *x; cudaMallocManaged(&x, 4); launch(x); return *x; }`))
	mustCC(t, "-lib", "-o", in("libset.a"), source(t, "stale.cpp", "void launch(int *) {}"))
	mustCC(t, "-lib", "-o", in("libset.a"), in("value.o"), source(t, "set.cu", `__device__ int value();
__global__ void set(int *x) { *x = value(); }
void launch(int *x) { set<<<1, 1>>>(x); }`))
	mustCC(t, "-dlink", "-odir", dir, in("main.o"), in("libset.a"), "-lcudadevrt")

	out, status := execute(t, nil, build(t, in("main.o"), in("a_dlink.o"), "-L", dir, "-lset", "-lnvToolsExt"))
	assert.Equal(t, 66, status)
	assert.Regexp(t, `set.cu:3 \(at .*set.cu:2\)\n +set .*\n +launch .*\n +main .*\n +read .*main.cu:2`, out)

	_, err := cc(t, "-dlink", "-odir", dir, in("missing.o"))
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestDependencyRules(t *testing.T) {
	t.Parallel()
	header, dir := source(t, "own.h", ""), t.TempDir()
	common := []string{"-I", filepath.Dir(header), "-odir", dir, source(t, "a.cu", `#include "own.h"`)}
	file := filepath.Join(dir, "a.d")
	for flags, system := range map[string]bool{"-M": true, "-MM -dc": false, "-MM -o FILE": false, "-M -MF FILE": true, "-MMD -c": false} {
		require.NoError(t, os.WriteFile(file, nil, 0o666))
		log := mustCC(t, append(strings.Fields(strings.ReplaceAll(flags, "FILE", file)), common...)...)
		written, err := os.ReadFile(file)
		require.NoError(t, err)
		rule := string(written)
		if flags == "-M" || flags == "-MM -dc" {
			rule = log
		}
		assert.True(t, strings.HasPrefix(rule, filepath.Join(dir, "a.o")+":"), "%s: %s", flags, rule)
		assert.Contains(t, rule, header, flags)
		assert.Equal(t, system, strings.Contains(rule, "stdio.h"), flags)
	}
}

func TestPreprocessingWithOptionsFromAFile(t *testing.T) {
	t.Parallel()
	options := source(t, "options", `-DA="1 + 2" '-DB="b"' \`+"\n"+`-DC=\"c\" -optf `+source(t, "more", "-E"))
	b, err := native.ParseBuild([]string{"--options-file", options, source(t, "a.cu", "k<<<A, B, C>>>(CUDART_VERSION)")})
	require.NoError(t, err)
	var out, log strings.Builder
	b.Stdout = &out
	require.NoError(t, kit(t).Compile(t.Context(), b, &log), log.String())
	assert.Contains(t, out.String(), `k<<<1 + 2, "b", "c">>>`)
	assert.Empty(t, log.String())
}

func TestBadOptionsFiles(t *testing.T) {
	path := source(t, "options", "")
	for text, want := range map[string]string{`-D"A`: "Unterminated double-quoted string", "-optf " + path: "name itself", "--ptx": "--ptx: not a flag"} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
		_, err := native.ParseBuild([]string{"a.cu", "-optf", path})
		assert.ErrorContains(t, err, want)
	}
}

func TestVersionIsThatOfTheHeaders(t *testing.T) {
	b, err := native.ParseBuild([]string{"--version"})
	require.NoError(t, err)
	_, release, _ := strings.Cut(b.Version(), "release ")
	var major, minor int
	_, err = fmt.Sscanf(release, "%d.%d,", &major, &minor)
	require.NoError(t, err)
	header, err := os.ReadFile("include/streamsim/types.h")
	require.NoError(t, err)
	assert.Contains(t, string(header), fmt.Sprintf("#define CUDART_VERSION %d\n", 1000*major+10*minor))
}
