package torch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/streamsim/streamsim/sim/internal/cachedir"
	"github.com/streamsim/streamsim/sim/native"
)

// These are the libraries that are built: Python's module, and the one that is preloaded.
const moduleFile, preloadFile = "_native.so", "libstreamsim_preload.so"

// units are the module's directories, slowest first. Each is compiled as one
// file, since nearly all the time goes to reading PyTorch's headers.
var units = []string{"operators", "module", "distributed", "device", "host"}

const frameworkHeader = "streamsim/framework.h"

// findLibraries returns the directory of the libraries for a Python and its PyTorch, which it builds if need be.
func findLibraries(ctx context.Context, python interpreter, kit native.Kit, log io.Writer) (string, error) {
	header, err := os.ReadFile(filepath.Join(kit.Dir, "include", frameworkHeader))
	if err != nil {
		return "", fmt.Errorf("the kit in %s is too old for PyTorch; make a new one with `streamsim kit DIR`: %w", kit.Dir, err)
	}
	dir, err := cacheEntry("torch", cppSources, header, python.Version, python.TorchDir, python.TorchVersion, python.Installed)
	if err != nil {
		return "", err
	}
	return dir, cachedir.FillOnce(ctx, dir, func(draft string) error {
		b := build{python: python, kit: kit, header: header, dir: draft, log: log}
		b.compiler, err = findCompiler()
		if err != nil {
			return err
		}
		b.say("building the library for PyTorch %s, once, in %s", python.TorchVersion, dir)
		return b.run(ctx)
	})
}

// findCompiler prefers GCC, which PyTorch is built with.
func findCompiler() (string, error) {
	candidates := []string{"g++", "c++", "clang++"}
	if name := cmp.Or(os.Getenv("STREAMSIM_CXX"), os.Getenv("CXX")); name != "" {
		candidates = []string{name}
	}
	path, err := firstOnPath(candidates)
	if err != nil {
		return "", fmt.Errorf("the first use of a PyTorch needs a C++20 compiler: %w; "+
			"install one (apt install g++, dnf install gcc-c++, or conda install -c conda-forge cxx-compiler), or name it in STREAMSIM_CXX", err)
	}
	return filepath.Abs(path)
}

type build struct {
	python   interpreter
	kit      native.Kit
	header   []byte
	compiler string
	dir      string
	log      io.Writer
}

func (b build) say(format string, args ...any) {
	_, _ = fmt.Fprintf(b.log, "streamsim: "+format+"\n", args...)
}

func (b build) run(ctx context.Context) error {
	var settings buildSettings
	if err := b.python.ask(ctx, "settings", &settings); err != nil {
		return err
	}
	if !slices.ContainsFunc(settings.Includes, func(dir string) bool { return exists(filepath.Join(dir, "Python.h")) }) {
		return fmt.Errorf("the headers of %s are not installed; add them, with apt install python3-dev or dnf install python3-devel", b.python.Path)
	}
	sources := filepath.Join(b.dir, "cpp")
	if err := errors.Join(os.CopyFS(b.dir, cppSources), os.Mkdir(filepath.Join(sources, "streamsim"), 0o777)); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(sources, frameworkHeader), b.header, 0o666); err != nil {
		return err
	}
	objects, err := b.compileUnits(ctx, settings)
	if err != nil {
		return err
	}
	link := append([]string{"-shared", "-o", "../" + moduleFile, "-L", filepath.Join(b.kit.Dir, "lib")}, objects...)
	for _, dir := range settings.Libraries {
		link = append(link, "-L", dir, "-Xlinker", "-rpath="+dir)
	}
	return errors.Join(
		b.compile(ctx, append(link, "-lc10", "-ltorch_cpu", "-ltorch_python", "-lstreamsim", "-ldl", "-pthread")...),
		// It must not bring in the system's C++ library, which may be older than PyTorch's.
		b.compile(ctx, "-std=c++17", "-O2", "-U_FORTIFY_SOURCE", "-fPIC", "-fno-exceptions", "-shared", "-nodefaultlibs",
			"-o", "../"+preloadFile, "preload/system_calls.cpp", "-ldl", "-lc"),
		os.RemoveAll(sources),
	)
}

func (b build) compileUnits(ctx context.Context, settings buildSettings) (objects []string, err error) {
	abi := 0
	if settings.NewABI {
		abi = 1
	}
	flags := []string{
		"-std=c++20", "-O2", "-DNDEBUG", "-fPIC", "-fvisibility=hidden", "-w", "-I.", "-DAT_PER_OPERATOR_HEADERS",
		fmt.Sprint("-D_GLIBCXX_USE_CXX11_ABI=", abi), fmt.Sprint("-DSTREAMSIM_TORCH_VERSION=", b.python.torchRelease()),
	}
	for _, dir := range settings.Includes {
		flags = append(flags, "-isystem", dir)
	}
	wanted := slices.DeleteFunc(slices.Clone(units), func(unit string) bool { return unit == "distributed" && !settings.Distributed })
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	var progress sync.Mutex
	done := 0
	for _, unit := range wanted {
		objects = append(objects, unit+".o")
		group.Go(func() error {
			if err := b.compileUnit(ctx, unit, flags); err != nil {
				return err
			}
			progress.Lock()
			defer progress.Unlock()
			done++
			b.say("compiled %d of %d", done, len(wanted))
			return nil
		})
	}
	return objects, group.Wait()
}

func (b build) compileUnit(ctx context.Context, unit string, flags []string) error {
	files, err := fs.Glob(cppSources, "cpp/"+unit+"/*.cpp")
	if err != nil {
		return err
	}
	var text []byte
	for _, file := range files {
		text = fmt.Appendf(text, "#include %q\n", strings.TrimPrefix(file, "cpp/"))
	}
	if err := os.WriteFile(filepath.Join(b.dir, "cpp", unit+".cpp"), text, 0o666); err != nil {
		return err
	}
	return b.compile(ctx, append(slices.Clip(flags), "-c", unit+".cpp", "-o", unit+".o")...)
}

// maxComplaint is how much of a compiler's output is shown. The first errors are the ones that matter.
const maxComplaint = 4000

func (b build) compile(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, b.compiler, args...)
	cmd.Dir = filepath.Join(b.dir, "cpp")
	out, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("cannot build the library for PyTorch %s, which needs C++20 and a version from 2.%d to 2.%d; %s: %w\n%s",
			b.python.TorchVersion, oldestMinor, newestMinor, b.compiler, err, bytes.TrimSpace(out[:min(len(out), maxComplaint)]))
	}
	return nil
}
