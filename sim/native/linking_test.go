package native_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const reversingLibrary = `__global__ void reverse(int *x) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  x[threadIdx.x] = tile[63 - threadIdx.x];
}
extern "C" int *start() { int *x; cudaMallocManaged(&x, 256); reverse<<<1, 64>>>(x); return x; }
extern "C" bool finish(int *x, bool sync) { if (sync) cudaDeviceSynchronize(); return *x == 63; }`

const libraryClient = `#include <dlfcn.h>
#include <stdlib.h>
#include <thread>
extern "C" int *start();
extern "C" bool finish(int *, bool);
int main(int argc, char **argv) {
#ifdef LOAD
  void *library = dlopen(LOAD, RTLD_NOW);
  auto start = (int *(*)())dlsym(library, "start");
  auto finish = (bool (*)(int *, bool))dlsym(library, "finish");
#endif
  int *x = start();
  bool right;
  auto check = [&] { right = finish(x, argc > 1); };
  getenv("LD_PRELOAD") || argc > 1 ? std::thread(check).join() : check();
  return argc > 1 && !right;
}`

func TestALibraryInAProgramThatCCDidNotLink(t *testing.T) {
	t.Parallel()
	library := build(t, "-shared", "-Xcompiler", "-fPIC", source(t, "reverse.cu", reversingLibrary))
	for how, arg := range map[string]string{"linked": library, "loaded": `-DLOAD="` + library + `"`} {
		program := filepath.Join(t.TempDir(), how)
		log, err := exec.Command(plainCompiler(), source(t, "client.cpp", libraryClient), arg, "-pthread", "-ldl", "-o", program).CombinedOutput()
		require.NoError(t, err, "%s", log)

		for _, env := range [][]string{nil, {"LD_PRELOAD=" + filepath.Join(kit(t).Dir, "lib", "libstreamsim.so")}} {
			out, status := execute(t, env, program, "sync")
			assert.Zero(t, status, "%s %v: %s", how, env, out)
			if env == nil {
				assert.Contains(t, out, "threads and locks are not seen", how)
			} else {
				assert.NotContains(t, out, "streamsim:", how)
			}
			out, status = execute(t, env, program)
			assert.Equal(t, 66, status, "%s %v: %s", how, env, out)
			assert.Regexp(t, `race on(.|\n)*reverse.cu:5(.|\n)*reverse.cu:8`, out, how)
		}
	}
}

const goClient = `package main

// #cgo LDFLAGS: -lstreamsim
// #include <cuda_runtime_api.h>
import "C"

import (
	"os"
	"runtime"
	"unsafe"
)

func main() {
	runtime.LockOSThread()
	var first, second C.cudaStream_t
	var x unsafe.Pointer
	C.cudaStreamCreate(&first)
	C.cudaStreamCreate(&second)
	C.cudaMalloc(&x, 4)
	C.cudaMemsetAsync(x, 1, 4, first)
	if len(os.Args) > 1 {
		C.cudaStreamSynchronize(first)
	}
	C.cudaMemsetAsync(x, 2, 4, second)
}`

func TestAGoProgramsFindingReachesItsExitStatus(t *testing.T) {
	t.Parallel()
	dir, program := kit(t).Dir, filepath.Join(t.TempDir(), "client")
	goBuild := exec.Command("go", "build", "-o", program, source(t, "main.go", strings.Replace(goClient, "// #cgo LDFLAGS:",
		fmt.Sprintf("// #cgo CFLAGS: -I%[1]s/include\n// #cgo LDFLAGS: -L%[1]s/lib -Wl,-rpath,%[1]s/lib", dir), 1)))
	log, err := goBuild.CombinedOutput()
	require.NoError(t, err, "%s", log)

	out, status := execute(t, nil, program)
	assert.Equal(t, 66, status, out)
	assert.Contains(t, out, "race on 4 bytes")
	out, status = execute(t, nil, program, "sync")
	assert.Zero(t, status, out)
}

const countingLibrary = `__device__ int count = FIRST;
static __global__ void addTen() { count += 10; }
extern "C" int next() { int value; addTen<<<1, 1>>>(); cudaMemcpyFromSymbol(&value, count, sizeof value); return value; }`

const loaderOfLibraries = `#include <dlfcn.h>
#include <stdio.h>
int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) printf("%d ", ((int (*)())dlsym(dlopen(argv[i], RTLD_NOW), "next"))());
}`

func TestTwoLibrariesOfKernels(t *testing.T) {
	t.Parallel()
	counter := source(t, "counter.cu", countingLibrary)
	first, second := build(t, "-shared", "-rdc=true", "-DFIRST=1", counter), build(t, "-shared", "-rdc=true", "-DFIRST=2", counter)

	out, _ := execute(t, nil, build(t, source(t, "load.cpp", loaderOfLibraries), "-ldl"), first, second)
	assert.Contains(t, out, "11 12 ", "each keeps its own variable")

	client := source(t, "client.cpp", `extern "C" int next(); int main() { return next() != 11; }`)
	out, status := execute(t, nil, build(t, client, "-Xlinker", "--no-as-needed", "-Xlinker", first, "-Xlinker", second))
	assert.Zero(t, status, out)
}
