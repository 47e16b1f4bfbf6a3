// Package torch runs unedited PyTorch programs against the simulator. It is the work
// behind `streamsim python`, which docs/pytorch.md describes. It needs Linux.
//
// The directory python holds what PyTorch's Python sees in place of CUDA, and cpp what its
// C++ sees. Both only convert and forward: the rules are in the driver of package native.
package torch

import (
	"context"
	"embed"
	"errors"
	"io"
	"runtime"

	"github.com/streamsim/streamsim/sim/native"
)

//go:embed cpp
var cppSources embed.FS

//go:embed python/*.py python/streamsim/*.py python/streamsim/*/*.py python/streamsim-0.dist-info
var pythonSources embed.FS

// An Installation is a Python that has PyTorch, and all that gives it simulated devices.
type Installation struct {
	python    interpreter
	kit       native.Kit
	modules   string // the directory for PYTHONPATH
	libraries string // the directory of those that were built for this PyTorch
}

// Prepare finds Python and PyTorch, and builds what is not yet in the user's cache. It tells log of its progress.
func Prepare(ctx context.Context, log io.Writer) (in Installation, err error) {
	if runtime.GOOS != "linux" {
		return in, errors.New("only on Linux can PyTorch programs be simulated")
	}
	in.python, err = findInterpreter(ctx)
	if err != nil {
		return in, err
	}
	if err := in.python.checkTorch(log); err != nil {
		return in, err
	}
	in.modules, err = unpackModules(ctx)
	if err != nil {
		return in, err
	}
	in.kit, err = native.FindKit(ctx, log)
	if err != nil {
		return in, err
	}
	in.libraries, err = findLibraries(ctx, in.python, in.kit, log)
	return in, err
}
