package native_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim/internal/settings"
	"github.com/streamsim/streamsim/sim/native"
)

func TestAKitOfAnotherVersionIsRefused(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("STREAMSIM_KIT", dir)
	require.NoError(t, os.Mkdir(filepath.Join(dir, "lib"), 0o777))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "lib", "libstreamsim.so"), nil, 0o666))
	_, err := native.FindKit(t.Context(), io.Discard)
	assert.ErrorContains(t, err, fmt.Sprintf("has version 1 of the C interface, but this streamsim needs version %d", settings.ABIVersion))

	t.Setenv("STREAMSIM_KIT", kit(t).Dir)
	_, err = native.FindKit(t.Context(), io.Discard)
	assert.NoError(t, err)
}

func TestAProgramOfAnotherVersionIsRefused(t *testing.T) {
	t.Parallel()
	program := build(t, source(t, "a.c", "void streamsimBuiltFor(int);\nint main(void) { streamsimBuiltFor(99); }"))
	out, status := execute(t, nil, program)
	assert.Equal(t, settings.ExitTrouble, status)
	assert.Contains(t, out, "built for version 99 of streamsim's C interface")
}

func TestABuildThatNamesGCCGetsClang(t *testing.T) {
	t.Parallel()
	file := source(t, "a.cu", "#ifndef __clang__\n#error\n#endif")
	log := mustCC(t, "-ccbin", "g++", "-Xcompiler", "-Werror,-Wno-maybe-uninitialized", "-c", file, "-odir", t.TempDir())
	assert.Empty(t, log)

	_, err := cc(t, "-ccbin", "clang++-0", "-c", file, "-odir", t.TempDir())
	assert.ErrorContains(t, err, "clang++-0")
}

func TestWithoutClangTheErrorSaysHowToInstallIt(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("STREAMSIM_CXX", "")
	b, err := native.ParseBuild([]string{"-ccbin", "g++", "a.cu"})
	require.NoError(t, err)
	assert.ErrorContains(t, native.Kit{}.Compile(t.Context(), b, io.Discard), "apt install clang")
}

func TestOptionsFileWithWindowsLineEnds(t *testing.T) {
	b, err := native.ParseBuild([]string{"-optf", source(t, "options", strings.ReplaceAll("a.cu \\\n--version\n", "\n", "\r\n"))})
	require.NoError(t, err)
	assert.NotEmpty(t, b.Version())
}
