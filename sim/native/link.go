package native

import (
	"context"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func (j *job) linkFiles(ctx context.Context, files []string) error {
	library := filepath.Join(j.kit.lib(), "libstreamsim.so")
	wraps, err := wrapOptions(library)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", library, err)
	}
	libraries, err := j.libraryObjects(ctx)
	if err != nil {
		return err
	}
	// The runtime must precede the C library, some of whose functions it replaces.
	err = j.run(ctx, []string{"-o", j.product(), "-pthread"}, keepingSymbols(j.compile, files, libraries, j.link), []string{
		filepath.Join(j.kit.lib(), accessHooks), "-Wl,--no-as-needed", library, "-Xlinker", "-rpath", "-Xlinker", j.kit.lib(),
	}, wraps)
	if err != nil {
		return err
	}
	return j.refuseUncheckedCode(files)
}

// keepingSymbols joins a link's arguments, but for those that strip the program. Its symbols say where its device variables are.
func keepingSymbols(arguments ...[]string) (kept []string) {
	for _, argument := range slices.Concat(arguments...) {
		if !slices.Contains([]string{"-s", "--strip-all"}, strings.TrimPrefix(argument, "-Wl,")) {
			kept = append(kept, argument)
		} else if last := len(kept) - 1; last >= 0 && kept[last] == "-Xlinker" {
			kept = kept[:last]
		}
	}
	return kept
}

// wrapOptions send the program's calls of each function that the library wraps to its wrapper.
func wrapOptions(library string) (options []string, err error) {
	file, err := elf.Open(library)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	symbols, err := file.DynamicSymbols()
	for _, symbol := range symbols {
		if name, ok := strings.CutPrefix(symbol.Name, "__wrap_"); ok {
			options = append(options, "-Wl,--wrap="+name)
		}
	}
	return options, err
}

// linkDevices makes an empty object, since translated kernels are host code and the last link joins them.
func (j *job) linkDevices(ctx context.Context, files []string) error {
	for _, file := range withoutLibraries(files) {
		if _, err := os.Stat(file); err != nil {
			return err
		}
	}
	return j.run(ctx, []string{"-x", "c++", "-c", os.DevNull, "-o", j.product()})
}

func (j *job) archiveFiles(ctx context.Context, files []string) error {
	if err := removeRegularFile(j.product()); err != nil { // ar would add to it
		return err
	}
	return j.runTool(ctx, "ar", j.log, []string{"qcs", j.product()}, withoutLibraries(files))
}

func removeRegularFile(path string) error {
	if old, err := os.Stat(path); err == nil && old.Mode().IsRegular() {
		return os.Remove(path)
	}
	return nil
}

func withoutLibraries(files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return strings.HasPrefix(file, "-l") })
}
