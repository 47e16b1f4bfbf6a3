//go:build linux

package torch

import (
	"encoding/json"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim/internal/settings"
	"github.com/streamsim/streamsim/sim/native"
)

var withTorch = flag.Bool("torch", false, "run the tests that need PyTorch, which take minutes, and fail if it is absent")

// installed returns the PyTorch at hand, or skips the test.
func installed(t *testing.T) Installation {
	if !*withTorch {
		python, err := findInterpreter(t.Context())
		if err == nil {
			err = python.checkTorch(io.Discard)
		}
		if err != nil {
			t.Skip("this needs PyTorch:", err)
		}
		t.Skip("this takes minutes; run it with -torch")
	}
	in, err := Prepare(t.Context(), os.Stderr)
	require.NoError(t, err)
	return in
}

func TestThePythonTests(t *testing.T) {
	in, bin := installed(t), t.TempDir()
	built, err := exec.Command("go", "build", "-o", bin, "../cmd/streamsim").CombinedOutput()
	require.NoError(t, err, "%s", built)
	t.Setenv("PATH", bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
	cmd, err := in.Command(t.TempDir(), "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider")
	require.NoError(t, err)
	out, err := cmd.CombinedOutput()
	assert.NoError(t, err, "%s", out)
}

func TestAFindingOfAChildSetsTheStatus(t *testing.T) {
	const ignoreChild = "import subprocess, sys; subprocess.run([sys.executable, 'tests/cases/missing_wait_stream.py'], capture_output=True)"
	status, err := installed(t).Run([]string{"-c", ignoreChild})
	require.NoError(t, err)
	assert.Equal(t, settings.ExitFindings, status)
}

// pretend makes the only Python one that gives an identity, whatever it is asked.
func pretend(t *testing.T, identity interpreter) {
	answer, err := json.Marshal(identity)
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "python"), []byte("#!/bin/sh\necho a greeting\necho '"+string(answer)+"'\n"), 0o777))
	t.Setenv("PATH", dir)
	t.Setenv(pythonVar, "")
}

func TestAnUnfitPythonGetsItsCauseAndRemedy(t *testing.T) {
	for words, identity := range map[string]interpreter{
		"has no PyTorch; install its CPU-only build": {},
		"is built for CUDA 12.8, .* CPU-only build":  {TorchDir: "/t", TorchVersion: "2.12.0+cu128", Accelerator: "CUDA 12.8"},
		"2.9.1 is too old: .* 2.10 to 2.14":          {TorchDir: "/t", TorchVersion: "2.9.1"},
		"free-threaded build":                        {TorchDir: "/t", TorchVersion: "2.12.0", FreeThreaded: true},
	} {
		pretend(t, identity)
		_, err := Prepare(t.Context(), io.Discard)
		require.Error(t, err)
		assert.Regexp(t, words, err.Error())
	}

	t.Setenv("PATH", t.TempDir())
	_, err := Prepare(t.Context(), io.Discard)
	assert.ErrorContains(t, err, "no Python")
}

func TestOnlyAnUntestedVersionGetsAWarning(t *testing.T) {
	for version, warns := range map[string]bool{"2.10.0+cpu": false, "2.14.1": false, "2.15.0.dev1": true, "3.0.0": true} {
		var log strings.Builder
		require.NoError(t, interpreter{TorchDir: "/t", TorchVersion: version}.checkTorch(&log))
		assert.Equal(t, warns, strings.Contains(log.String(), version+" is untested"), version)
	}
}

func TestAMissingCompilerIsNamed(t *testing.T) {
	for _, variable := range []string{"PATH", "XDG_CACHE_HOME"} {
		t.Setenv(variable, t.TempDir())
	}
	t.Setenv("STREAMSIM_CXX", "")
	t.Setenv("CXX", "")
	_, err := findLibraries(t.Context(), interpreter{}, native.Kit{Dir: "../native"}, io.Discard)
	assert.ErrorContains(t, err, "needs a C++20 compiler")
}
