package native

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/streamsim/streamsim/sim/internal/cachedir"
)

// librarySources has a directory for each simulated library. None is part of a kit: each is compiled when a program first links it.
//
//go:embed libs
var librarySources embed.FS

// simulated gives, for each name that -l takes, the directory that serves it.
var simulated = map[string]string{
	"cublas": "cublas", "cublas_static": "cublas", "cublasLt": "cublas", "cublasLt_static": "cublas",
	"nccl": "nccl", "nccl_static": "nccl", "nvidia-ml": "nvml",
}

// partOfTheRuntime are the libraries whose calls every program has.
var partOfTheRuntime = []string{"cuda", "cudart", "cudart_static", "cudadevrt", "culibos", "nvToolsExt", "openreg"}

// The real libraries of these would not find their runtime. Builds often name one that they
// do not use, so each is left out of the link, which a call of it then fails by name.
var unsimulated = strings.Fields(`cudnn cufft cufftw cufft_static curand curand_static cusolver cusparse cusparse_static
	nppc nppial nppicc nppidei nppif nppig nppim nppist nppisu nppitc npps nvJitLink nvjpeg nvrtc nvvm`)

// takeLibrary serves a library of CUDA's, and reports whether the name is one.
func (b *Build) takeLibrary(name string) bool {
	directory := simulated[name]
	if directory != "" && !slices.Contains(b.libraries, directory) {
		b.libraries = append(b.libraries, directory)
	}
	return directory != "" || slices.Contains(partOfTheRuntime, name) || slices.Contains(unsimulated, name)
}

// libraryName returns what -l would call a library's file, or "" for another file.
func libraryName(path string) string {
	name, isLibrary := strings.CutPrefix(filepath.Base(path), "lib")
	name, extension, _ := strings.Cut(name, ".")
	if !isLibrary || extension != "a" && extension != "so" && !strings.HasPrefix(extension, "so.") {
		return ""
	}
	return name
}

// libraryObjects returns the objects of the simulated libraries that the build links.
func (j *job) libraryObjects(ctx context.Context) (objects []string, err error) {
	if len(j.libraries) == 0 {
		return nil, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("no place to keep the library %s: %w", j.libraries[0], err)
	}
	version, err := digestOf(librarySources, os.DirFS(j.kit.include()))
	if err != nil {
		return nil, err
	}
	for _, name := range j.libraries {
		dir := filepath.Join(cache, "streamsim", name+"-"+version)
		err := cachedir.FillOnce(ctx, dir, func(draft string) error { return j.compileLibrary(ctx, name, draft) })
		if err != nil {
			return nil, fmt.Errorf("cannot build the library %s: %w", name, err)
		}
		objects = append(objects, filepath.Join(dir, name+".o"))
	}
	return objects, nil
}

// digestOf returns a name for the contents of some trees of files.
func digestOf(trees ...fs.FS) (string, error) {
	sum := sha256.New()
	for _, tree := range trees {
		err := fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			text, err := fs.ReadFile(tree, path)
			_, _ = fmt.Fprintln(sum, path, len(text))
			sum.Write(text)
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:8]), nil
}

// compileLibrary compiles a library's sources as one, which reads their headers only once.
func (j *job) compileLibrary(ctx context.Context, name, dir string) error {
	if err := os.CopyFS(dir, librarySources); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(filepath.Join(dir, "libs")) }()
	sources, err := fs.Glob(librarySources, "libs/"+name+"/*.cpp")
	if err != nil {
		return err
	}
	// The runtime finds the program's call by the frame pointers.
	options := []string{"-std=c++17", "-O1", "-fPIC", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls", "-I", j.kit.include()}
	for _, source := range sources {
		options = append(options, "-include", filepath.Join(dir, source))
	}
	return j.run(ctx, options, []string{"-x", "c++", "-c", os.DevNull, "-o", filepath.Join(dir, name+".o")})
}
