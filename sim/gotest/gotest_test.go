package gotest_test

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim/gotest"
)

var builds = flag.Bool("builds", false, "also run the tests that build with other flags or in other modules, and the engine")

// asTool is the first argument when the go command calls this test as its tool.
const asTool = "as-tool"

func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != asTool {
		os.Exit(m.Run())
	}
	status, err := gotest.RunTool(context.Background(), os.Args[2:], os.Stdout, os.Stderr)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

// streamsimGo runs `streamsim go`, and returns its exit status and all that it prints.
func streamsimGo(t testing.TB, verb string, args ...string) (int, string) {
	self, err := os.Executable()
	require.NoError(t, err)
	var output strings.Builder
	command := gotest.Command{Verb: verb, Args: args, Tool: []string{self, asTool}, Stdout: &output, Stderr: &output}
	status, err := command.Run(t.Context())
	require.NoError(t, err)
	return status, output.String()
}

func requirePasses(t testing.TB, verb string, args ...string) string {
	status, output := streamsimGo(t, verb, args...)
	require.Zero(t, status, output)
	return output
}

func TestRewrittenPrograms(t *testing.T) {
	// Only other processes read the sources. Listing them tells go test that its cached result depends on them.
	for _, dir := range []string{"actors", "api", "scheduler", "sim"} {
		require.NoError(t, filepath.WalkDir("../../"+dir, func(_ string, _ fs.DirEntry, err error) error { return err }))
	}
	output := requirePasses(t, "test", "-vet=off", "-v", "./testdata/programs")
	require.Contains(t, output, "--- PASS: TestRacesOnGoMemory")
}

func needsBuilds(t *testing.T) {
	if !*builds {
		t.Skip("this needs -builds")
	}
}

func TestEngineExample(t *testing.T) {
	needsBuilds(t)
	require.Contains(t, requirePasses(t, "test", "-v", "../examples/engine"), "--- PASS: TestEngine")
}

// A dependency is rewritten too, and outside a simulation behaves as it did.
func TestALibrarysOwnTests(t *testing.T) {
	needsBuilds(t)
	requirePasses(t, "test", "-vet=off", "golang.org/x/sync/errgroup", "golang.org/x/sync/syncmap")
}

// newModule makes a module of some files, which uses this checkout, and returns its directory.
func newModule(t testing.TB, files map[string]string) string {
	checkout, err := filepath.Abs("../..")
	require.NoError(t, err)
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(checkout, name))
		require.NoError(t, err)
		files[name] = string(text)
	}
	const module = "github.com/streamsim/streamsim"
	files["go.mod"] = strings.Replace(files["go.mod"], module, "user", 1) + fmt.Sprintf(
		"require (\n%s v0.0.0\nold v0.0.0\n)\nreplace %s => %q\nreplace old => ./old\n", module, module, checkout)
	files["old/go.mod"] = "module old\ngo 1.12\n"
	dir := filepath.Join(t.TempDir(), "a module")
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

const pollSource = `package user

func Poll(c chan int) int {
	select {
	case n := <-c:
		return 1 / n
	default:
		return -1
	}
}
`

const pollTest = `package user

import "testing"

func TestEmpty(t *testing.T) { Poll(nil) }

func TestZero(t *testing.T) {
	c := make(chan int, 1)
	c <- 0
	Poll(c)
}
`

func TestPositionsStayTheUsers(t *testing.T) {
	needsBuilds(t)
	dir := newModule(t, map[string]string{"poll.go": pollSource, "poll_test.go": pollTest})
	status, output := streamsimGo(t, "test", "-C", dir, "-gcflags", "-N -l")
	require.Equal(t, 1, status)
	require.Contains(t, output, filepath.ToSlash(dir)+"/poll.go:6 ")
	require.Contains(t, output, filepath.ToSlash(dir)+"/poll_test.go:10 ")

	cover := []string{"-C", dir, "-run", "Empty", "-covermode=atomic", "-coverprofile=profile"}
	requirePasses(t, "test", cover...)
	rewritten, err := os.ReadFile(filepath.Join(dir, "profile"))
	require.NoError(t, err)
	require.NoError(t, exec.Command("go", append([]string{"test"}, cover...)...).Run())
	original, err := os.ReadFile(filepath.Join(dir, "profile"))
	require.NoError(t, err)
	require.Equal(t, string(original), string(rewritten))
}

func TestCodeThatCannotBeBuiltIsAnErrorWithItsLine(t *testing.T) {
	needsBuilds(t)
	dir := newModule(t, map[string]string{
		"syntax/a_test.go":  "package a\n\nfunc f() { select }\n",
		"types/a_test.go":   "package a\n\nvar n int = \"\"\n",
		"reflect/a_test.go": "package a\n\nimport \"reflect\"\n\nvar receive = reflect.Value{}.Recv\n",
	})
	status, output := streamsimGo(t, "test", "-C", dir, "./...")
	require.Equal(t, 1, status)
	for _, want := range []string{"a_test.go:3:19: ", "a_test.go:3:13: cannot use", "a_test.go:5:15: streamsim cannot rewrite"} {
		require.Contains(t, output, want)
	}
}

func TestRunWithAnOldDependency(t *testing.T) {
	needsBuilds(t)
	dir := newModule(t, map[string]string{
		"old/old.go": `package old

func Spawn(values []int, results chan int) {
	for _, value := range values {
		go func() { results <- value }()
	}
}
`,
		"main.go": `package main

import (
	"fmt"
	"old"
	"os"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

func main() {
	result := sim.Check(func(*api.Host) { old.Spawn([]int{1, 2}, make(chan int, 2)) })
	fmt.Println(result.Findings[0].Summary, os.Args[1:])
}
`})
	output := requirePasses(t, "run", "-C", dir, "-tags", "some", ".", "-race", "-toolexec")
	require.Equal(t, "race on value, in Go memory [-race -toolexec]\n", output)
}

func TestModuleWithoutTheSimulatorIsLeftAlone(t *testing.T) {
	needsBuilds(t)
	dir := t.TempDir()
	for name, text := range map[string]string{"go.mod": "module user\n", "poll.go": pollSource, "poll_test.go": pollTest} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	requirePasses(t, "test", "-C", dir, "-run", "Empty")
}

// The simulator's own packages are told by their directories, which are relative to this one.
func TestDirectoryBehindALink(t *testing.T) {
	needsBuilds(t)
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(newModule(t, map[string]string{"a/b/c/a_test.go": simulatedTest})+"/a/b/c", link))
	requirePasses(t, "test", "-C", link, "-vet=off")
}

const simulatedTest = `package a

import (
	"testing"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

func Test(t *testing.T) { sim.Test(t, func(*api.Host) { go func() { select {} }() }) }
`

func TestAnotherToolexecIsRefused(t *testing.T) {
	_, err := gotest.Command{Verb: "test", Args: []string{"./...", "-toolexec", "time"}}.Run(t.Context())
	require.ErrorContains(t, err, "-toolexec")
}

// BenchmarkSecondRun compares the time to build and start a test whose packages are cached.
func BenchmarkSecondRun(b *testing.B) {
	args := []string{"-count=1", "-run", "^$", "../examples/engine"}
	plain, rewritten := time.Hour, time.Hour
	for b.Loop() {
		start := time.Now()
		require.NoError(b, exec.Command("go", append([]string{"test"}, args...)...).Run())
		plain, start = min(plain, time.Since(start)), time.Now()
		requirePasses(b, "test", args...)
		rewritten = min(rewritten, time.Since(start))
	}
	b.ReportMetric(plain.Seconds(), "s/go-test")
	b.ReportMetric(rewritten.Seconds(), "s/streamsim-go-test")
	b.ReportMetric(float64(rewritten)/float64(plain), "ratio")
}
