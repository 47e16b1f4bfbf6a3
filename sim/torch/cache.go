package torch

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/streamsim/streamsim/sim/internal/cachedir"
)

// cacheEntry returns the directory in the user's cache for what is made from some sources and settings.
func cacheEntry(kind string, sources fs.FS, settings ...any) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no place to keep what is built for PyTorch (set XDG_CACHE_HOME): %w", err)
	}
	sum := sha256.New()
	_, _ = fmt.Fprintln(sum, settings...)
	err = fs.WalkDir(sources, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(sources, path)
		_, _ = fmt.Fprintf(sum, "%s %d %s", path, len(text), text)
		return err
	})
	return filepath.Join(cache, "streamsim", fmt.Sprintf("%s-%x", kind, sum.Sum(nil)[:8])), err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// unpackModules returns a directory that holds our Python modules.
func unpackModules(ctx context.Context) (string, error) {
	dir, err := cacheEntry("python", pythonSources)
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "python"), cachedir.FillOnce(ctx, dir, func(draft string) error { return os.CopyFS(draft, pythonSources) })
}
