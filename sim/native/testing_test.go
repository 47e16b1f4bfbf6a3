package native_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// needHeader skips the test unless the system has a library's header.
func needHeader(t *testing.T, name string) {
	needCompiler(t)
	_, err := os.Stat("/usr/include/" + name)
	if err != nil {
		t.Skip(name + " is not installed")
	}
}

func TestAFindingFailsItsOwnGoogleTest(t *testing.T) {
	t.Parallel()
	needHeader(t, "gtest/gtest.h")
	program := build(t, "testdata/testing/gtest.cpp", "-lgtest_main", "-lgtest")
	results := filepath.Join(t.TempDir(), "results.xml")
	out, status := execute(t, nil, program, "--gtest_output=xml:"+results)
	assert.Equal(t, 1, status, out)
	for test, verdict := range map[string]string{
		"Upload.SourceReusedTooEarly": "FAILED", "Upload.Innocent": "OK", "Twice/Repeated.Races/0": "FAILED", "Twice/Repeated.Races/1": "FAILED",
		"Errors.Expected": "OK", "Errors.ExpectedAgain": "OK", "Errors.OfAnotherKind": "FAILED", "Errors.ThatNeverComes": "FAILED",
	} {
		assert.Regexp(t, `\[ +`+verdict+` +\] `+test+`\b`, out)
	}
	xml, err := os.ReadFile(results)
	require.NoError(t, err)
	assert.Contains(t, string(xml), "race on 4 bytes")
	assert.Contains(t, string(xml), "a misuse was expected, and there was none")

	out, status = execute(t, nil, program, "--gtest_filter=Errors.Expected*")
	assert.Zero(t, status, out)
	assert.NotContains(t, out, "streamsim:")
}

func TestSuppressionsTheLogAndHalting(t *testing.T) {
	t.Parallel()
	program := build(t, "testdata/testing/two_races.cu")
	with := func(options string, args ...string) (string, int) {
		return execute(t, []string{"STREAMSIM_OPTIONS=" + options}, append(args, program)...)
	}

	out, status := with("suppressions=" + source(t, "all.supp", "race:^legacy::\nrace:^scale$\n"))
	assert.Zero(t, status, out)
	assert.Contains(t, out, "streamsim: 1 finding suppressed by race:^legacy::\nstreamsim: 1 finding suppressed by race:^scale$\n")

	log := filepath.Join(t.TempDir(), "findings.log")
	out, status = with("log=" + log + ",suppressions=" + source(t, "one.supp", "race:legacy"))
	assert.Equal(t, 66, status, out)
	logged, err := os.ReadFile(log)
	require.NoError(t, err)
	assert.Regexp(t, `(?s)^streamsim: race on .*kernel "scale".*suppressed by race:legacy\nstreamsim: 1 finding;`, string(logged))

	for _, bad := range []string{"suppressions=" + source(t, "bad.supp", "races:x"), "log=" + log + "/under-a-file"} {
		out, status = with(bad)
		assert.Equal(t, 2, status, out)
	}

	out, status = with("halt")
	assert.Equal(t, 66, status, out)
	assert.Contains(t, out, "streamsim: 1 finding;")
	assert.NotContains(t, out, "went on")

	out, status = execute(t, nil, program, "leave a scope open")
	assert.Equal(t, 2, status, out)
	assert.Contains(t, out, "without the streamsimEndExpected")

	t.Run("gdb stops in the program's call", func(t *testing.T) {
		if exec.Command("gdb", "-batch", "-ex", "run", "/bin/true").Run() != nil {
			t.Skip("gdb cannot run programs here")
		}
		out, _ := with("halt", "gdb", "-nx", "-batch", "-ex", "run", "-ex", "backtrace")
		assert.Regexp(t, `(?s)SIGTRAP.*cudaDeviceSynchronize.* main .*two_races.cu:\d+`, out)
	})
}

func TestAHiddenRaceHidesNoOther(t *testing.T) {
	t.Parallel()
	program := build(t, source(t, "masked.cu", `#include <streamsim.h>
__global__ void first(int *x) { *x = 1; }
__global__ void known(int *x) { *x = 2; }
__global__ void third(int *x) { x[1] = *x; }
int main() {
  int *x;
  cudaStream_t a, b;
  cudaMalloc(&x, 8), cudaStreamCreate(&a), cudaStreamCreate(&b);
  first<<<1, 1, 0, a>>>(x);
  streamsimBeginExpected("race");
  known<<<1, 1, 0, b>>>(x);
  streamsimEndExpected();
  third<<<1, 1, 0, b>>>(x);
}`))
	out, status := execute(t, nil, program)
	assert.Equal(t, 66, status, out)
	assert.Regexp(t, `(?s)kernel "first".*kernel "third".*1 finding`, out)
}

func TestOneSuppressionCoversAPrebuiltTBB(t *testing.T) {
	t.Parallel()
	needHeader(t, "tbb/task_arena.h")
	options := "STREAMSIM_OPTIONS=suppressions=" + source(t, "tbb.supp", "race:tbb::")
	out, status := execute(t, []string{options}, build(t, "testdata/testing/tbb.cu", "-ltbb"))
	assert.Zero(t, status, out)
}

func TestAFindingFailsItsOwnGoTest(t *testing.T) {
	t.Parallel()
	dir, program := kit(t).Dir, filepath.Join(t.TempDir(), "client.test")
	goBuild := exec.Command("go", "test", "-c", "-o", program, "./testdata/testing/client")
	goBuild.Env = append(os.Environ(), "CPATH="+dir+"/include", "LIBRARY_PATH="+dir+"/lib")
	env := []string{"LD_LIBRARY_PATH=" + dir + "/lib"}
	log, err := goBuild.CombinedOutput()
	require.NoError(t, err, "%s", log)

	out, status := execute(t, env, program, "-test.v", "-test.run=Checked")
	assert.Equal(t, 1, status, out)
	assert.Regexp(t, `(?s)race on 4 bytes.*--- FAIL: TestCheckedRace.*--- PASS: TestCheckedSync`, out)

	out, _ = execute(t, env, program, "-test.v", "-test.run=Parent")
	assert.Regexp(t, `(?s)--- FAIL: TestParent .*--- PASS: TestParent/child`, out)

	out, status = execute(t, env, program, "-test.run=Unchecked")
	assert.Equal(t, 66, status, out)
	assert.Equal(t, 1, strings.Count(out, "race on 4 bytes"), out)

	out, status = execute(t, env, program, "-test.run=EarlyRead")
	assert.Equal(t, 66, status, out)
	assert.Regexp(t, `write +fill on stream #1 +\S*client_test.go:49\n(.|\n)* read +thread \w+ +\S*client_test.go:50\n`, out)

	out, status = execute(t, env, program, "-test.run=Sync|Workers")
	assert.Zero(t, status, out)
}

// Build systems give whole paths, which lie outside the directory that they build in.
func TestAReportHasTheWholePathOfASource(t *testing.T) {
	t.Parallel()
	file := source(t, "early.cpp", `#include <cuda_runtime.h>
#include <thread>
int main() {
  std::thread([] {}).join();
  int *value;
  cudaMallocHost(&value, sizeof *value);
  cudaMemsetAsync(value, 0, sizeof *value);
  return *value;
}`)
	out, _ := execute(t, nil, build(t, file))
	assert.Contains(t, out, " "+file+":8")
	assert.NotContains(t, out, "a pipe", "one thread makes both calls, and none waits unseen")
}
