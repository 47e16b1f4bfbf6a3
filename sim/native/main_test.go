package native_test

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	_ "github.com/streamsim/streamsim/sim" // the kit holds it, so a change to it must spoil cached results
	"github.com/streamsim/streamsim/sim/native"
)

// scratch lasts for all the tests.
var scratch string

func TestMain(m *testing.M) {
	serveAsTool()
	var err error
	if scratch, err = os.MkdirTemp("", "streamsim-native-"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	m.Run()
}

// plainCompiler builds the kit and the programs that are not instrumented. STREAMSIM_CXX=g++ tries them under GCC.
func plainCompiler() string { return cmp.Or(os.Getenv("STREAMSIM_CXX"), "clang++") }

// needCompiler skips the test unless C++ programs can be built here.
func needCompiler(t testing.TB) {
	switch {
	case runtime.GOOS != "linux":
		t.Skip("C and CUDA programs need Linux")
	case os.Getenv("CGO_ENABLED") == "0":
		t.Skip("the runtime needs cgo")
	case testing.Short():
		t.Skip("building the runtime is not short")
	}
	if _, err := exec.LookPath("clang++"); err != nil {
		t.Skip("clang++ is not installed")
	}
}

// givenKit saves building one. It is read before any test can change the variable.
var givenKit = os.Getenv("STREAMSIM_KIT")

var buildKit = sync.OnceValues(func() (native.Kit, error) {
	// Only compilers read the sources. Listing them tells `go test` that its cached result depends on them.
	if err := filepath.WalkDir(".", func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
		return native.Kit{}, err
	}
	if givenKit != "" {
		return native.Kit{Dir: givenKit}, nil
	}
	return native.BuildKit(context.Background(), filepath.Join(scratch, "kit"))
})

func kit(t testing.TB) native.Kit {
	needCompiler(t)
	k, err := buildKit()
	require.NoError(t, err)
	return k
}

// cc is `streamsim cc`, and returns its messages.
func cc(t testing.TB, args ...string) (string, error) {
	build, err := native.ParseBuild(args)
	require.NoError(t, err)
	var log strings.Builder
	err = kit(t).Compile(t.Context(), build, &log)
	return log.String(), err
}

// build returns the path of what cc makes of the arguments.
func build(t testing.TB, args ...string) string {
	output := filepath.Join(t.TempDir(), "out")
	log, err := cc(t, append(args, "-o", output)...)
	require.NoError(t, err, log)
	return output
}

// source writes a file, and returns its path.
func source(t testing.TB, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

// execute returns a program's output, which ends with how the program did, and its exit status.
func execute(t testing.TB, env []string, command ...string) (string, int) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env, cmd.Dir = append(os.Environ(), env...), scratch // where a core file would be removed
	out, err := cmd.CombinedOutput()
	require.NotNil(t, cmd.ProcessState, err)
	require.NoError(t, ctx.Err(), "%s", out)
	return string(out) + cmd.ProcessState.String(), cmd.ProcessState.ExitCode()
}
