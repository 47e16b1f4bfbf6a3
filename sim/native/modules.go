package native

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/streamsim/streamsim/sim/internal/cachedir"
	"github.com/streamsim/streamsim/sim/native/internal/ptx"
	"github.com/streamsim/streamsim/sim/native/internal/ptx/translate"
)

// binaryMagics begin a cubin and a fat binary.
var binaryMagics = []string{"\x7fELF", "\x50\xed\x55\xba", "\xb1\x43\x62\x46"}

const moduleLibrary = "module.so"

// CompileModule makes a library of the PTX that a program gives cuModuleLoad, and returns its path in the user's cache.
// Reports call the PTX by name. Each instance of a module has variables of its own.
func (k Kit) CompileModule(ctx context.Context, name, text, instance string) (string, error) {
	if slices.ContainsFunc(binaryMagics, func(magic string) bool { return strings.HasPrefix(text, magic) }) {
		return "", errors.New("the image is a GPU's own code, and only PTX can be loaded")
	}
	module, err := ptx.Parse(strings.TrimRight(text, "\x00"))
	if err != nil {
		return "", err
	}
	dir, err := k.moduleDir(name, text)
	if err != nil {
		return "", err
	}
	if err := cachedir.FillOnce(ctx, dir, func(draft string) error { return k.buildModule(ctx, name, module, draft) }); err != nil {
		return "", err
	}
	if !slices.ContainsFunc(module.Variables, func(v *ptx.Variable) bool { return v.Space != ptx.Shared }) {
		return filepath.Join(dir, moduleLibrary), nil
	}
	// The loader would give the first instance again for the same file.
	copied := dir + "-" + instance
	return filepath.Join(copied, moduleLibrary), cachedir.FillOnce(ctx, copied, func(draft string) error { return os.CopyFS(draft, os.DirFS(dir)) })
}

func (k Kit) moduleDir(name, text string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no place to keep the module: %w", err)
	}
	// A kit may be made again in the same place.
	library, err := os.Stat(filepath.Join(k.lib(), "libstreamsim.so"))
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(fmt.Appendln(nil, k.Dir, library.ModTime().UnixNano(), name, text))
	return filepath.Join(cache, "streamsim", fmt.Sprintf("module-%x", sum[:12])), nil
}

func (k Kit) buildModule(ctx context.Context, name string, module *ptx.Module, dir string) error {
	for _, v := range module.Variables {
		if v.Linkage != ptx.Extern {
			v.Linkage = ptx.Private
		}
	}
	c, err := translate.Translate(module, translate.Options{Suffix: "module", ListsExports: true, TextName: name})
	if err != nil {
		return err
	}
	if err := LeaveToolkits(); err != nil {
		return err
	}
	cxx, err := findClang("")
	if err != nil {
		return err
	}
	var log strings.Builder
	build := &Build{output: filepath.Join(dir, moduleLibrary), link: []string{"-shared", "-Wl,-z,defs,-Bsymbolic"}}
	j := &job{Build: build, kit: k, cxx: cxx, log: &log}
	scratch := filepath.Join(dir, "module")
	if err = j.compileTranslation(ctx, c, scratch+".o", scratch); err == nil {
		err = j.linkFiles(ctx, []string{scratch + ".o"})
	}
	if err != nil {
		return fmt.Errorf("%w\n%s", err, log.String())
	}
	return errors.Join(os.Remove(scratch+".c"), os.Remove(scratch+".o"))
}
