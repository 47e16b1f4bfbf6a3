package torch

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
)

//go:embed probe.py
var probe string

// pythonVar names the interpreter.
const pythonVar = "STREAMSIM_PYTHON"

// These are the minor versions of PyTorch 2 that are tested.
const oldestMinor, newestMinor = 10, 14

const howToInstall = "`pip install torch --index-url https://download.pytorch.org/whl/cpu` or `conda install -c conda-forge pytorch-cpu`"

// An interpreter is a Python, and the PyTorch that it would import.
type interpreter struct {
	Path         string `json:"-"`
	Version      string // with its build and its ABI
	FreeThreaded bool
	TorchDir     string // empty if it has no PyTorch
	TorchVersion string
	Accelerator  string // that PyTorch was built for, if any
	Installed    int64  // when PyTorch was
}

// buildSettings are what a C++ extension of PyTorch is built with.
type buildSettings struct {
	Includes, Libraries []string
	NewABI, Distributed bool
}

func findInterpreter(ctx context.Context) (python interpreter, err error) {
	candidates := []string{"python", "python3"}
	if name := os.Getenv(pythonVar); name != "" {
		candidates = []string{name}
	}
	python.Path, err = firstOnPath(candidates)
	if err != nil {
		return python, fmt.Errorf("no Python: %w; activate the environment that has PyTorch, or name its python in %s", err, pythonVar)
	}
	return python, python.ask(ctx, "identity", &python)
}

// firstOnPath returns the first of some programs that is installed, or else the error of the first.
func firstOnPath(names []string) (string, error) {
	for _, name := range names {
		path, err := exec.LookPath(name)
		if err == nil {
			return path, nil
		}
	}
	return exec.LookPath(names[0])
}

// ask has probe.py answer a question. The answer is its last line, since starting Python may print others.
func (python interpreter) ask(ctx context.Context, question string, answer any) error {
	var complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, python.Path, "-c", probe, question)
	cmd.Stderr, cmd.Env = &complaints, append(os.Environ(), librariesVar+"=")
	out, err := cmd.Output()
	if err == nil {
		out = bytes.TrimSpace(out)
		err = json.Unmarshal(out[bytes.LastIndexByte(out, '\n')+1:], answer)
	}
	if err != nil {
		return fmt.Errorf("cannot ask %s about its PyTorch: %w\n%s", python.Path, err, bytes.TrimSpace(complaints.Bytes()))
	}
	return nil
}

// torchRelease returns 214 for PyTorch 2.14, or 0 if the version cannot be read.
func (python interpreter) torchRelease() int {
	var major, minor int
	if _, err := fmt.Sscanf(python.TorchVersion, "%d.%d", &major, &minor); err != nil {
		return 0
	}
	return 100*major + minor
}

// checkTorch refuses a PyTorch that cannot work, and warns of one that may not.
func (python interpreter) checkTorch(log io.Writer) error {
	switch release := python.torchRelease(); {
	case python.TorchDir == "":
		return fmt.Errorf("%s has no PyTorch; install its CPU-only build, with %s, or name another python in %s",
			python.Path, howToInstall, pythonVar)
	case python.Accelerator != "":
		return fmt.Errorf("PyTorch %s in %s is built for %s, whose place streamsim must take; "+
			"install the CPU-only build in an environment of its own, with %s", python.TorchVersion, python.TorchDir, python.Accelerator, howToInstall)
	case python.FreeThreaded:
		return fmt.Errorf("%s is a free-threaded build, and streamsim needs Python's global lock; use an ordinary build", python.Path)
	case release < 200+oldestMinor:
		return fmt.Errorf("PyTorch %s is too old: streamsim supports 2.%d to 2.%d; install one of those, with %s",
			python.TorchVersion, oldestMinor, newestMinor, howToInstall)
	case release > 200+newestMinor:
		_, _ = fmt.Fprintf(log, "streamsim: warning: PyTorch %s is untested, and its stream rules may differ; "+
			"if anything fails, install a version from 2.%d to 2.%d\n", python.TorchVersion, oldestMinor, newestMinor)
	}
	return nil
}
