package native

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/streamsim/streamsim/sim/internal/settings"
)

// dropInSources are the runtime's files that libopenreg.so needs. libstreamsim.so has them all.
var dropInSources = []string{
	"access_log.cpp", "channel.cpp", "code_kinds.cpp", "commands.cpp", "drop_in.cpp", "exits.cpp", "family.cpp", "faults.cpp", "guard.cpp", "instruction.cpp",
	"link.cpp", "live_threads.cpp", "locals.cpp", "openreg.cpp", "own_threads.cpp", "scheduled_life.cpp", "signal_stacks.cpp", "stacks.cpp",
	"testing.cpp", "thread.cpp",
}

// namesOfTheRuntime are those under which a Go binding links or loads CUDA.
var namesOfTheRuntime = []string{"libcuda.so", "libcuda.so.1", "libcudart.so"}

// accessHooks goes into each program, and into neither library.
const accessHooks = "access_hooks.cpp.o"

// engineEntry goes into the engine's library alone.
const engineEntry = "engine_entry.cpp.o"

// A kitBuilder fills a kit from the sources of this package.
type kitBuilder struct {
	Kit
	cxx          compiler
	source, work string
}

func buildKit(ctx context.Context, k Kit, source, work string) error {
	cxx, err := findKitCompiler()
	if err != nil {
		return err
	}
	b := &kitBuilder{k, cxx, source, work}
	if err := errors.Join(os.CopyFS(k.include(), os.DirFS(filepath.Join(source, "include"))), os.MkdirAll(k.lib(), 0o777)); err != nil {
		return err
	}
	if err := os.WriteFile(k.versionFile(), fmt.Appendln(nil, settings.ABIVersion), 0o666); err != nil {
		return err
	}
	if err := b.buildGo(ctx); err != nil {
		return err
	}
	all, dropIn, err := b.compileRuntime(ctx)
	if err != nil {
		return err
	}
	for _, name := range namesOfTheRuntime {
		if err := os.Symlink("libstreamsim.so", filepath.Join(k.lib(), name)); err != nil {
			return err
		}
	}
	engine := []string{filepath.Join(work, engineEntry), "-Wl,--wrap=sigaction,--whole-archive", b.archive(), "-Wl,--no-whole-archive"}
	return inParallel([]*exec.Cmd{
		b.link(ctx, "libstreamsim_engine.so", engine), b.link(ctx, "libopenreg.so", dropIn), b.link(ctx, "libstreamsim.so", all),
	})
}

func (b *kitBuilder) archive() string { return filepath.Join(b.work, "engine.a") }

// buildGo builds the driver twice: as the server of a scheduled program, and as the engine of a live one.
func (b *kitBuilder) buildGo(ctx context.Context) error {
	goBuild := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, "go", append([]string{"build", "-buildvcs=false"}, args...)...)
		cmd.Dir, cmd.Env = b.source, append(os.Environ(), "GOWORK=off", "GOOS=linux", "GOARCH="+runtime.GOARCH)
		return cmd
	}
	server := goBuild("-ldflags=-s -w", "-o", filepath.Join(b.lib(), "streamsim-server"), "./internal/server")
	// The engine runs on the program's threads. Go's preemption signal would end a process that has
	// changed a thread's signal stack, as Python's faulthandler does.
	const unsignalled = "-ldflags=-w -X runtime.godebugDefault=asyncpreemptoff=1"
	engine := goBuild("-buildmode=c-archive", unsignalled, "-o", b.archive(), "./internal/engine")
	engine.Env = append(engine.Env, "CGO_ENABLED=1", "CC="+b.cxx.c)
	if err := inParallel([]*exec.Cmd{engine, server}); err != nil {
		return err
	}
	// Go must not start when the library is loaded; see runtime/engine_entry.cpp.
	return quietly(exec.CommandContext(ctx, "objcopy", "--rename-section", ".init_array=streamsim_engine_init", b.archive()))
}

func (b *kitBuilder) compile(ctx context.Context, args ...string) *exec.Cmd {
	// A fortified longjmp refuses to change stacks. The frames lead from the runtime to its caller.
	return exec.CommandContext(ctx, b.cxx.cxx, append([]string{
		"-std=c++17", "-O2", "-fPIC", "-U_FORTIFY_SOURCE", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls", "-momit-leaf-frame-pointer",
		"-I", b.work, "-I", b.include(), "-I", filepath.Join(b.source, "internal", "engine"),
	}, args...)...)
}

// compileRuntime returns the objects of libstreamsim.so, and those of the drop-in.
func (b *kitBuilder) compileRuntime(ctx context.Context) (all, dropIn []string, err error) {
	// Both compilers take a header from the .gch file of its name.
	headers := filepath.Join(b.work, "standard_headers.h")
	err = quietly(b.compile(ctx, "-x", "c++-header", filepath.Join(b.source, "runtime", filepath.Base(headers)), "-o", headers+".gch"))
	if err != nil {
		return nil, nil, err
	}
	entries, err := os.ReadDir(filepath.Join(b.source, "runtime"))
	if err != nil {
		return nil, nil, err
	}
	var compiles []*exec.Cmd
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".cpp" {
			continue
		}
		object := filepath.Join(b.work, entry.Name()+".o")
		if entry.Name()+".o" == accessHooks {
			object = filepath.Join(b.lib(), accessHooks)
		} else if entry.Name()+".o" != engineEntry {
			all = append(all, object)
		}
		compiles = append(compiles, b.compile(ctx, "-include", headers, "-c", filepath.Join(b.source, "runtime", entry.Name()), "-o", object))
		if slices.Contains(dropInSources, entry.Name()) {
			dropIn = append(dropIn, object)
		}
	}
	return all, dropIn, inParallel(compiles)
}

func (b *kitBuilder) link(ctx context.Context, name string, objects []string) *exec.Cmd {
	return exec.CommandContext(ctx, b.cxx.cxx, slices.Concat([]string{
		"-shared", "-o", filepath.Join(b.lib(), name), "-Wl,-soname," + name, "-Wl,-z,nodelete,-z,defs,-Bsymbolic-functions,--wrap=pthread_create",
		"-Xlinker", "--version-script=" + filepath.Join(b.source, "runtime", "exports.map"),
	}, objects, []string{"-pthread", "-ldl"})...)
}

// quietly runs a command, and shows its output only if it fails.
func quietly(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd.Args[0], err, bytes.TrimSpace(out))
	}
	return nil
}

// inParallel returns the first failure, since the rest nearly always repeat it.
func inParallel(commands []*exec.Cmd) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, cmd := range commands {
		group.Go(func() error { return quietly(cmd) })
	}
	return group.Wait()
}
