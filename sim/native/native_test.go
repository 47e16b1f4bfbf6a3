package native_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/native"
	"github.com/streamsim/streamsim/sim/tracefile"
)

func TestBadCommandLines(t *testing.T) {
	for line, want := range map[string]string{
		"":                                   "no files",
		"a.cu --ptx":                         "--ptx: not a flag",
		"a.cu -o":                            "needs a value",
		"a.cu -o ./a.cu":                     "would overwrite a.cu",
		"a.cu -Xcompiler -fsanitize=address": "would keep loads and stores from the checker",
		"a.cu --default-stream=mine":         "want legacy or per-thread",
		"-M a.cu b.cu -MF a.d":               "would make several",
		"-lib a.o b.a":                       "b.a: -lib takes sources and .o files",
		"a.cu -rdc=yes":                      "want true or false",
		"a.cu --options-file missing":        "--options-file: open missing",
		"a.f90":                              "a.f90: not a",
		"-c a.cu b.cu -o a.o":                "would make several",
	} {
		_, err := native.ParseBuild(strings.Fields(line))
		assert.ErrorContains(t, err, want, line)
	}
}

func FuzzParseBuild(f *testing.F) {
	f.Add("-O2 -std=c++17 -gencode arch=compute_80,code=sm_80 -Xcompiler -fPIC,-Wall -I. -DA=1 -lm -o app a.cu b.o")
	f.Fuzz(func(t *testing.T, line string) {
		if strings.Contains(line, "-opt") {
			t.Skip("an options file could be any file of this machine")
		}
		build, err := native.ParseBuild(strings.Split(line, " "))
		assert.True(t, err != nil || build != nil)
	})
}

func TestWhatIsLackingFailsByName(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"a.cu", "void f(void **p) { cudaIpcCloseMemHandle(*p); }", "cudaIpcCloseMemHandle"},
		{"a.c", "#include <cuda_runtime.h>\nvoid f(void) { cudaMalloc3D(0); }", "cudaMalloc3D"},
		{"a.cu", "size_t f(cudaFuncAttributes a) { return a.sharedSizeBytes; }", "sharedSizeBytes"},
		{"a.cu", "#include <mma.h>", "mma.h"},
		{"a.cu", "__global__ void k() {\nk<<<1, 1>>>(); }", "dynamic parallelism is not simulated"},
	} {
		log, err := cc(t, "-c", source(t, c[0], c[1]), "-o", filepath.Join(t.TempDir(), "a.o"))
		require.ErrorIs(t, err, native.ErrCompile, c[1])
		assert.Contains(t, log, c[2])
	}
}

// whenReady races only if its query succeeds, which it does not under the default schedule.
const whenReady = `#include <unistd.h>
__global__ void set(int *x) { *x = 1; }
int main(int argc, char **argv) {
  int *x;
  cudaStream_t a, b;
  if (argc > 1 && !strcmp(argv[1], "idle")) return 0;
  cudaMalloc(&x, sizeof *x);
  if (argc == 2) return !strcmp(argv[1], "hang") ? pause() : atoi(argv[1]);
  cudaStreamCreate(&a);
  cudaStreamCreate(&b);
  cudaMemsetAsync(x, 0, sizeof *x, a);
  if (cudaStreamQuery(a) == cudaSuccess) set<<<1, 1, 0, b>>>(x);
  set<<<1, 1, 0, a>>>(x);
  return argc > 2;
}`

func TestRunningAProgram(t *testing.T) {
	t.Parallel()
	program := build(t, source(t, "when ready é.cu", whenReady))
	try := func(t *testing.T, search native.Search, args ...string) (native.Outcome, error) {
		search.Command = append([]string{program}, args...)
		return search.Run(t.Context())
	}

	t.Run("another schedule finds the race, which replays and leaves a trace", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "run.trace")
		found, err := try(t, native.Search{Trace: path})
		require.NoError(t, err)
		require.Len(t, found.Findings, 1)
		assert.Equal(t, []int{12, 13}, found.Findings[0].Lines)

		out, status := execute(t, []string{"STREAMSIM_REPLAY=" + found.Findings[0].Replay}, program)
		assert.Equal(t, 66, status)
		assert.Contains(t, out, "when ready é.cu:12")

		file, err := tracefile.Open(path)
		require.NoError(t, err)
		require.Len(t, file.Findings, 1)
		assert.Equal(t, trace.Race, file.Findings[0].Kind)
		assert.Equal(t, []int{12, 13}, file.Findings[0].Lines())

		out, status = execute(t, []string{"STREAMSIM_REPLAY=" + file.Token}, program, "0")
		assert.Equal(t, 2, status)
		assert.Contains(t, out, "does not fit")
	})

	t.Run("the ways in which a search ends", func(t *testing.T) {
		found, err := try(t, native.Search{}, "0")
		require.NoError(t, err)
		assert.Equal(t, "ok", found.Verdict)

		found, err = try(t, native.Search{}, "5")
		require.NoError(t, err)
		assert.Contains(t, messages(found), "exit status 5")

		found, err = try(t, native.Search{}, "fail", "anyway")
		require.NoError(t, err)
		assert.Equal(t, []trace.Kind{trace.Race}, found.Kinds, "a finding says more than the failure before it")

		found, err = try(t, native.Search{Timeout: 200 * time.Millisecond}, "hang")
		require.NoError(t, err)
		assert.Contains(t, messages(found), "still running")

		_, err = try(t, native.Search{}, "idle")
		assert.ErrorContains(t, err, "nothing was checked")
	})

	t.Run("bad settings do not pass", func(t *testing.T) {
		for _, setting := range []string{"STREAMSIM_OPTIONS=devices=0", "STREAMSIM_REPLAY=1.x", "STREAMSIM_TRACE=" + filepath.Join(program, "t")} {
			out, status := execute(t, []string{setting}, program, "0")
			assert.Equal(t, 2, status, out)
			assert.Contains(t, out, "streamsim: ")
		}
	})
}

func TestMisfitOfThreadsNamesTheirTiming(t *testing.T) {
	t.Parallel()
	program := build(t, source(t, "threads.cu", `#include <thread>
int main(int argc, char **) {
  for (int i = 0; i <= argc; i++) std::thread([] { cudaSetDevice(-1); }).join();
}`))
	const unscheduled = "STREAMSIM_OPTIONS=system-threads"
	out, _ := execute(t, []string{unscheduled}, program)
	out, status := execute(t, []string{unscheduled, regexp.MustCompile(`STREAMSIM_REPLAY=\S+`).FindString(out)}, program, "another")
	assert.Equal(t, 2, status, out)
	assert.Contains(t, out, "does not fit this run: the timing of host threads")
}

func TestTheManualsExample(t *testing.T) {
	t.Parallel()
	out, status := execute(t, nil, build(t, "examples/missing_wait.cu"))
	assert.Equal(t, 66, status)
	dir, err := filepath.Abs("examples")
	require.NoError(t, err)
	manual, err := os.ReadFile("../../docs/native.md")
	require.NoError(t, err)
	report, _, _ := strings.Cut(strings.ReplaceAll(out, dir+"/", ""), "STREAMSIM_REPLAY=")
	assert.Contains(t, string(manual), "```\n"+report+"STREAMSIM_REPLAY=TOKEN")

	example, err := os.ReadFile("examples/missing_wait.cu")
	require.NoError(t, err)
	fix := regexp.MustCompile("(?s)```c\n(.*?)```").FindSubmatch(manual)[1]
	fixed := regexp.MustCompile(`// b should wait.*`).ReplaceAllLiteral(example, fix)
	out, _ = execute(t, nil, build(t, source(t, "fixed.cu", string(fixed))))
	assert.Equal(t, "42\nexit status 0", out)
}

func TestSharedLibraryWithoutOptimisation(t *testing.T) {
	t.Parallel()
	library := filepath.Join(t.TempDir(), "libset.so")
	log, err := cc(t, "-shared", "-Xcompiler", "-fPIC", "-O0", "-o", library, source(t, "set.cu", `
__global__ void set(int *x) { __shared__ int one; one = 1; x[threadIdx.x] = one; }
void launch(int *x) { set<<<1, 1>>>(x); }`))
	require.NoError(t, err, log)
	out, status := execute(t, nil, build(t, "-O0", library, source(t, "main.cpp", `#include <cuda_runtime.h>
void launch(int *);
int main() { int *x; cudaMallocManaged(&x, 4); launch(x); return *x; }`)))
	assert.Equal(t, 66, status)
	assert.Regexp(t, `set.cu:3 \(at .*set.cu:2\)\n +set .*\n +launch .*\n +main .*\n +read .*main.cpp:3`, out)
}

func TestAccessLogIsExact(t *testing.T) {
	t.Parallel()
	program := buildPlainly(t, "-O1", "-Iruntime", "-Iinternal/engine", "testdata/access_log_test.cpp", "runtime/access_log.cpp")
	out, status := execute(t, nil, program)
	assert.Zero(t, status, out)
}

func TestOpenRegBenchmarkRuns(t *testing.T) {
	t.Parallel()
	program := buildPlainly(t, "bench/openreg.cpp", "-ldl")
	out, status := execute(t, nil, program, "-scale", "0.0005", filepath.Join(kit(t).Dir, "lib", "libopenreg.so"))
	assert.Zero(t, status, out)
	assert.Equal(t, 6, strings.Count(out, "us each"), out)
}

func TestASearchSeesFindingsThatNoExitStatusShows(t *testing.T) {
	t.Parallel()
	program := build(t, source(t, "killed.cu", `#include <signal.h>
int main() { cudaSetDevice(-1); raise(SIGKILL); }`))
	for _, options := range []string{"", "system-threads"} {
		found, err := native.Search{Command: []string{"sh", "-c", `"$0"; true`, program}, Options: options}.Run(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []trace.Kind{trace.Misuse}, found.Kinds, options)
	}
}

func TestASearchFindsAFreeThatBlocksBehindAHostFunction(t *testing.T) {
	t.Parallel()
	program := build(t, source(t, "free.cu", `#include <mutex>
std::mutex mutex;
int main() {
  int *x;
  cudaMalloc(&x, 4);
  mutex.lock();
  cudaLaunchHostFunc(0, [](void *) { std::lock_guard<std::mutex> held(mutex); }, nullptr);
  cudaFree(x);
  mutex.unlock();
}`))
	path := filepath.Join(t.TempDir(), "run.trace")
	found, err := native.Search{Command: []string{program}, Trace: path}.Run(t.Context())
	require.NoError(t, err)
	assert.Regexp(t, `deadlock(.|\n)*free.cu:8(.|\n)*a free blocks`, messages(found))

	out, status := execute(t, []string{"STREAMSIM_REPLAY=" + found.Findings[0].Replay}, program)
	assert.Equal(t, 66, status, out)
	file, err := tracefile.Open(path)
	require.NoError(t, err)
	require.Len(t, file.Findings, 1)
	assert.ElementsMatch(t, []int{7, 8}, file.Findings[0].Lines())
}

// messages returns the findings of a search, and why it is incomplete, as a reader sees them.
func messages(found native.Outcome) string {
	text := found.Bound + " " + found.Reason + "\n"
	for _, f := range found.Findings {
		text += f.String() + "\n"
	}
	return text
}
