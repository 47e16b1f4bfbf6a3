package native_test

import (
	"flag"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim/native"
)

func TestNCCLAndNVML(t *testing.T) {
	t.Parallel()
	const cases = "testdata/libraries/nccl.cpp"
	runCases(t, build(t, "-Itestdata", "testdata/cases.cpp", cases, "-lnccl", "-lnvidia-ml"), cases)
}

func TestCuBLAS(t *testing.T) {
	t.Parallel()
	needCompiler(t)
	if exec.Command("clang++", "-shared", "-l:libblas.so.3", "-o", os.DevNull).Run() != nil {
		t.Skip("no BLAS is installed")
	}
	const cases = "testdata/libraries/cublas.cpp"
	program := build(t, "-Itestdata", "testdata/cases.cpp", cases, "-lcublas", "-lcublasLt")
	runCases(t, program, cases)
	assert.True(t, mustRun(t, searchOf(program, "handle_is_the_first_call", "fixed")).Exhaustive)
	out, _ := execute(t, nil, program, "pointer_is_the_hosts", "bug")
	assert.NotContains(t, out, ".go:")
}

var cccl = flag.String("cccl", "", "the directory that has CCCL's thrust, cub and cuda")

func needCCCL(t testing.TB) {
	if *cccl == "" {
		t.Skip("it needs -cccl")
	}
}

func TestCCCL(t *testing.T) {
	t.Parallel()
	needCCCL(t)
	const cases = "testdata/libraries/cccl.cu"
	runCases(t, build(t, "-Itestdata", "-I", *cccl, "testdata/cases.cpp", cases), cases)
}

func TestAnAbsentCallOfALibraryFailsTheLinkByName(t *testing.T) {
	t.Parallel()
	program := source(t, "a.c", `#include <nccl.h>
int cufftDestroy(int);
int main(void) { return ncclCommAbort(0) + cufftDestroy(0); }`)
	log, err := cc(t, program, "-lnccl", "-lcufft", "-o", program+".out")
	require.ErrorIs(t, err, native.ErrCompile)
	assert.Regexp(t, `(?s)undefined.*ncclCommAbort.*undefined.*cufftDestroy`, log)
}
