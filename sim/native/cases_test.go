package native_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A testCase is a BUG or a WORKS of testdata/cases.h.
type testCase struct {
	name, pattern, options string
	places                 []string
	lazyOnly               bool
	incomplete             string // why a search cannot verify its fix
}

var caseStart = regexp.MustCompile(`^(?:WORKS|BUG)\((\w+)(?:, (".*"))?\) \{(?:.*// options: (.*))?`)

func readCases(t *testing.T, path string) (cases []testCase) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	for i, line := range strings.Split(string(text), "\n") {
		if m := caseStart.FindStringSubmatch(line); m != nil {
			c := testCase{name: m[1], options: m[3], lazyOnly: strings.HasSuffix(line, "// lazy only")}
			_, c.incomplete, _ = strings.Cut(line, "// incomplete: ")
			if strings.HasPrefix(line, "BUG") {
				c.pattern, err = strconv.Unquote(m[2])
				require.NoError(t, err, line)
			}
			cases = append(cases, c)
		} else if strings.HasSuffix(line, "// <-") {
			c := &cases[len(cases)-1]
			c.places = append(c.places, fmt.Sprintf(`%s:%d\b`, filepath.Base(path), i+1))
		}
	}
	require.NotEmpty(t, cases, path)
	return cases
}

var failedCheck = regexp.MustCompile(`.*check failed.*\n`)

// run checks the case under several schedules, since a finding must not depend on which.
func (c testCase) run(t *testing.T, program string) {
	t.Parallel()
	schedules := []string{"schedule=lazy", "schedule=eager", "schedule=random,seed=1"}
	if c.lazyOnly || strings.Contains(c.options, "patience") { // the latter take seconds
		schedules = schedules[:1]
	}
	for _, schedule := range schedules {
		env := []string{"STREAMSIM_OPTIONS=" + c.options + "," + schedule}
		out, status := execute(t, env, program, c.name, "fixed")
		require.Zero(t, status, "fixed, %s:\n%s", schedule, out)
		if c.pattern == "" {
			assert.NotContains(t, out, "streamsim:")
			continue
		}
		out, status = execute(t, env, program, c.name, "bug")
		out = failedCheck.ReplaceAllString(out, "") // its line must not stand in for the report's
		if !strings.Contains(out, "signal: ") {
			require.Equal(t, 66, status, "bug, %s:\n%s", schedule, out)
		}
		for _, pattern := range append(c.places, c.pattern) {
			require.Regexp(t, pattern, out, schedule)
		}
	}
}

func runCases(t *testing.T, program string, files ...string) {
	for _, file := range files {
		for _, c := range readCases(t, file) {
			t.Run(c.name, func(t *testing.T) { c.run(t, program) })
		}
	}
}

func TestCUDA(t *testing.T) {
	t.Parallel()
	const perThread = "testdata/cuda/per_thread.cu"
	kernels, err := filepath.Glob("testdata/cuda/*.cu")
	require.NoError(t, err)
	hostOnly, err := filepath.Glob("testdata/cuda/*.cpp")
	require.NoError(t, err)
	files := slices.Concat(kernels, hostOnly)
	flags := []string{"-Itestdata", "-arch=sm_80", "--extended-lambda"}
	object := build(t, append(flags, "-c", "--default-stream", "per-thread", perThread)...)
	require.NoError(t, os.Rename(object, object+".o"))
	others := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return file == perThread })
	runCases(t, build(t, slices.Concat(flags, others, []string{"testdata/cases.cpp", "testdata/cuda/from_c.c", object + ".o", "-latomic"})...), files...)
}

const dropInCases, instrumentedCases = "testdata/openreg/drop_in.cpp", "testdata/openreg/instrumented.cpp"

func TestOpenRegBuiltByCC(t *testing.T) {
	t.Parallel()
	program := build(t, "-Itestdata", "testdata/cases.cpp", dropInCases, instrumentedCases, "-lopenreg")
	runCases(t, program, dropInCases, instrumentedCases)
}

// buildPlainly uses the compiler alone, with the kit's headers.
func buildPlainly(t testing.TB, args ...string) string {
	program := filepath.Join(t.TempDir(), "out")
	out, err := exec.Command(plainCompiler(), append(args, "-std=c++17", "-g", "-pthread", "-I", filepath.Join(kit(t).Dir, "include"), "-o", program)...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return program
}

func TestOpenRegDropIn(t *testing.T) {
	t.Parallel()
	lib := filepath.Join(kit(t).Dir, "lib")
	program := buildPlainly(t, "-Itestdata", "-DBATCHED_TASKS", "testdata/cases.cpp", dropInCases, "-L", lib, "-lopenreg", "-Wl,-rpath,"+lib)
	runCases(t, program, dropInCases)
}

func TestOpenMP(t *testing.T) {
	t.Parallel()
	needCompiler(t)
	if exec.Command("clang++", "-fopenmp", source(t, "a.cpp", "int main() {}"), "-o", os.DevNull).Run() != nil {
		t.Skip("libomp is not installed")
	}
	build(t, "-Xcompiler", "-fopenmp", "-c", source(t, "a.cu", "#include <omp.h>\n__global__ void k() {}"))
	const cases = "testdata/openmp/openmp.cpp"
	runCases(t, build(t, "-fopenmp", "-Itestdata", "testdata/cases.cpp", cases), cases)
}
