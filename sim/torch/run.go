package torch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/streamsim/streamsim/sim/internal/child"
	"github.com/streamsim/streamsim/sim/internal/settings"
)

// These tell python/streamsim/_startup.py where things are.
const (
	librariesVar = "STREAMSIM_TORCH_LIBRARIES"
	torchDirVar  = "STREAMSIM_TORCH_DIR"
	kitVar       = "STREAMSIM_KIT"
	scratchVar   = "STREAMSIM_TORCH_SCRATCH" // a directory that the program's processes share
)

// Libraries that are loaded late share little room for their threads' variables, and ours comes after PyTorch's.
const roomForThreadVariables = "glibc.rtld.optional_static_tls=16384"

// Command returns the command that runs Python with simulated devices. Its processes may write to the scratch directory.
func (in Installation) Command(scratch string, args ...string) (*exec.Cmd, error) {
	preload := filepath.Join(in.libraries, preloadFile)
	if strings.ContainsAny(preload, ": ") {
		return nil, fmt.Errorf("LD_PRELOAD cannot name %q, for its space or colon; set XDG_CACHE_HOME to a directory that has none", preload)
	}
	cmd := exec.Command(in.python.Path, args...)
	// A token could not replay a program that goes through a set of strings in another order each time.
	cmd.Env = append(append([]string{"PYTHONHASHSEED=0"}, os.Environ()...),
		librariesVar+"="+in.libraries, torchDirVar+"="+in.python.TorchDir, kitVar+"="+in.kit.Dir, scratchVar+"="+scratch,
		withEntry("PYTHONPATH", in.modules, os.Getenv("PYTHONPATH")), withEntry("LD_PRELOAD", os.Getenv("LD_PRELOAD"), preload),
		withEntry("GLIBC_TUNABLES", roomForThreadVariables, os.Getenv("GLIBC_TUNABLES")))
	return cmd, nil
}

// withEntry returns a variable that lists two entries. An empty one is left out, since it would mean the current directory.
func withEntry(variable, first, second string) string {
	return variable + "=" + strings.Trim(first+":"+second, ":")
}

// Run runs Python on this process's standard files, and returns the status to exit with.
func (in Installation) Run(args []string) (status int, err error) {
	if _, err := settings.Parse(os.Getenv(settings.OptionsVar)); err != nil {
		return 0, fmt.Errorf("%s: %w", settings.OptionsVar, err)
	}
	// A search may kill this process, and then clears up its own directory.
	runReport := os.Getenv(settings.RunVar)
	parent, _ := filepath.Split(runReport)
	scratch, err := os.MkdirTemp(parent, "streamsim-python-")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	cmd, err := in.Command(scratch, args...)
	if err != nil {
		return 0, err
	}
	reportPath := os.Getenv(settings.ReportVar)
	if reportPath == "" {
		reportPath = filepath.Join(scratch, "report")
	}
	cmd.Env = append(cmd.Env, settings.ReportVar+"="+reportPath)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	status, err = child.Run(cmd)
	if err != nil {
		return 0, err
	}

	report, err := settings.ReadReport(reportPath)
	switch {
	case status != 0 || runReport != "":
	case errors.Is(err, fs.ErrNotExist):
		_, _ = fmt.Fprintln(os.Stderr, "streamsim: warning: nothing was checked, since the program used no CUDA device")
	case err != nil:
		return 0, err
	case report.Findings > 0:
		status = settings.ExitFindings
	}
	return status, nil
}
