package native_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim/native"
)

// compilePlainly makes an object or a library that cc has no part in.
func compilePlainly(t *testing.T, name string, args ...string) string {
	output := filepath.Join(t.TempDir(), name)
	include := filepath.Join(kit(t).Dir, "include")
	out, err := exec.Command(plainCompiler(), append(args, "-std=c++17", "-g", "-O1", "-fPIC", "-I", include, "-o", output)...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return output
}

func TestCodeThatCCDidNotCompile(t *testing.T) {
	t.Parallel()
	const cases = "testdata/unchecked/cases.cpp"
	library := compilePlainly(t, "libplain.so", "-shared", "testdata/unchecked/plain.cpp")
	program := filepath.Join(t.TempDir(), "cases")
	log := mustCC(t, "-Itestdata", "testdata/cases.cpp", cases, library, "-o", program)
	assert.Contains(t, log, "libplain.so: warning: streamsim cc did not compile this library")
	runCases(t, program, cases)
}

const plainMain = `#include <cuda_runtime_api.h>
int *start();
int main(int argc, char **) {
  int *value = start();
  if (argc > 1) cudaDeviceSynchronize();
  return *value > 1;
}`

const startsAKernel = `__global__ void put(int *value) { *value = 1; }
int *start() {
  int *value;
  cudaMallocHost(&value, sizeof *value);
  put<<<1, 1>>>(value);
#ifdef HOST_FUNCTION
  cudaLaunchHostFunc(0, [](void *) {}, 0);
#endif
  return value;
}`

func TestAnObjectThatCCDidNotCompile(t *testing.T) {
	t.Parallel()
	object, kernel := compilePlainly(t, "main.o", "-c", source(t, "main.cpp", plainMain)), source(t, "kernel.cu", startsAKernel)
	program := build(t, object, kernel)
	out, status := execute(t, nil, program)
	assert.Equal(t, 66, status, out)
	assert.Regexp(t, `race on 4 bytes(.|\n)*kernel.cu:5(.|\n)*main.cpp:6`, out)
	out, status = execute(t, nil, program, "sync")
	assert.Zero(t, status, out)

	log, err := cc(t, object, kernel, "-DHOST_FUNCTION", "-o", program)
	require.ErrorIs(t, err, native.ErrCompile)
	assert.Contains(t, log, "main.o: error: streamsim cc did not compile this object")
	assert.NoFileExists(t, program)
}

func TestAFunctionOfTheCLibraryThatIsNotSeenIsNamed(t *testing.T) {
	t.Parallel()
	const wide = `#include <cuda_runtime.h>
#include <wchar.h>
wchar_t name[8];
int main(int count, char **) {
#ifdef HOST_FUNCTION
  cudaLaunchHostFunc(0, [](void *) { name[0] = 1; }, 0);
#endif
  return wcsspn(name, name + count);
}`
	file := source(t, "wide.cpp", wide)
	log, err := cc(t, file, "-DHOST_FUNCTION", "-o", file+".out")
	require.NoError(t, err)
	assert.Contains(t, log, "the accesses of wcsspn are checked only in pinned and managed memory")
	log, err = cc(t, file, "-o", file+".out")
	require.NoError(t, err)
	assert.Empty(t, log)
}
