// Package native builds and runs C, C++ and CUDA programs against the
// simulator. It is the work behind `streamsim cc`, `streamsim kit` and
// `streamsim run`, which docs/native.md describes. It needs Linux.
package native

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/streamsim/streamsim/sim/internal/cachedir"
	"github.com/streamsim/streamsim/sim/internal/settings"
)

const modulePath = "github.com/streamsim/streamsim"

// A Kit is a directory that holds the headers, in include, and in lib the drop-in
// libopenreg.so, libstreamsim.so for instrumented programs, and the engine that they load.
// It may be copied to a machine that has neither Go nor streamsim's sources.
type Kit struct {
	Dir string
}

func (k Kit) include() string { return filepath.Join(k.Dir, "include") }
func (k Kit) lib() string     { return filepath.Join(k.Dir, "lib") }

func (k Kit) exists() bool {
	_, err := os.Stat(filepath.Join(k.lib(), "libstreamsim.so"))
	return err == nil
}

// versionFile holds the version of the kit's C interface.
func (k Kit) versionFile() string { return filepath.Join(k.lib(), "abi-version") }

// checkVersion refuses a kit whose hooks are not those that our compiler's output calls.
func (k Kit) checkVersion() error {
	text, err := os.ReadFile(k.versionFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	version := cmp.Or(strings.TrimSpace(string(text)), "1")
	if version != strconv.Itoa(settings.ABIVersion) {
		return fmt.Errorf("the kit in %s has version %s of the C interface, but this streamsim needs version %d; "+
			"make a new one with `streamsim kit DIR`", k.Dir, version, settings.ABIVersion)
	}
	return nil
}

// FindKit returns the kit that STREAMSIM_KIT names, or else the one cached for
// the running executable. If there is none yet it builds it, and says so on log.
func FindKit(ctx context.Context, log io.Writer) (Kit, error) {
	if dir := os.Getenv("STREAMSIM_KIT"); dir != "" {
		dir, err := filepath.Abs(dir)
		if err != nil {
			return Kit{}, err
		}
		kit := Kit{dir}
		if !kit.exists() {
			return Kit{}, fmt.Errorf("STREAMSIM_KIT is %s, which has no lib/libstreamsim.so", dir)
		}
		return kit, kit.checkVersion()
	}
	dir, err := cacheDir()
	if err != nil {
		return Kit{}, fmt.Errorf("no place to keep the runtime (set STREAMSIM_KIT): %w", err)
	}
	return Kit{dir}, cachedir.FillOnce(ctx, dir, func(draft string) error {
		_, _ = fmt.Fprintf(log, "streamsim: building the runtime, once, in %s\n", dir)
		_, err := BuildKit(ctx, draft)
		return err
	})
}

func cacheDir() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := os.ReadFile(path)
	sum := sha256.Sum256(program)
	return filepath.Join(cache, "streamsim", fmt.Sprintf("kit-%x", sum[:8])), err
}

// BuildKit builds a kit in dir, which must be empty or not exist. It needs Go, a C++
// compiler, and streamsim's sources: where this executable was built from, in
// Go's module cache, or at STREAMSIM_SOURCE. The kit appears whole or not at all.
func BuildKit(ctx context.Context, dir string) (Kit, error) {
	if runtime.GOOS != "linux" {
		return Kit{}, errors.New("only on Linux can C and CUDA programs be simulated")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Kit{}, err
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return Kit{}, fmt.Errorf("%s is not empty", dir)
	}
	source, err := findSource(ctx)
	if err != nil {
		return Kit{}, err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return Kit{}, err
	}
	work, err := os.MkdirTemp(filepath.Dir(dir), ".kit-")
	if err != nil {
		return Kit{}, err
	}
	defer func() { _ = os.RemoveAll(work) }()

	draft := Kit{filepath.Join(work, "kit")}
	if err := buildKit(ctx, draft, source, work); err != nil {
		return Kit{}, fmt.Errorf("cannot build the runtime: %w", err)
	}
	_ = os.Remove(dir) // only an empty one goes; otherwise Rename says what is in the way
	return Kit{dir}, os.Rename(draft.Dir, dir)
}

// findSource returns this package's directory.
func findSource(ctx context.Context) (string, error) {
	var candidates []string
	if root := os.Getenv("STREAMSIM_SOURCE"); root != "" {
		candidates = []string{filepath.Join(root, "sim", "native")}
	} else if _, file, _, _ := runtime.Caller(0); filepath.IsAbs(file) {
		candidates = []string{filepath.Dir(file)}
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path == modulePath && os.Getenv("STREAMSIM_SOURCE") == "" {
		if cache, err := exec.CommandContext(ctx, "go", "env", "GOMODCACHE").Output(); err == nil {
			candidates = append(candidates, filepath.Join(strings.TrimSpace(string(cache)), modulePath+"@"+info.Main.Version, "sim", "native"))
		}
	}
	for _, dir := range candidates {
		if _, err := os.Stat(filepath.Join(dir, "runtime", "exports.map")); err == nil {
			return filepath.Abs(dir)
		}
	}
	return "", fmt.Errorf("the runtime is built from streamsim's sources, which are not in %s; "+
		"set STREAMSIM_SOURCE to a checkout, or STREAMSIM_KIT to a kit that `streamsim kit` made", strings.Join(candidates, " or "))
}
