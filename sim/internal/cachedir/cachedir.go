// Package cachedir fills the directories of a cache that many processes share.
package cachedir

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// FillOnce has fill make a directory's contents in a draft, unless the directory is there. It appears
// whole or not at all. Of several processes that ask at once, as under make -j, one fills it while the others wait.
func FillOnce(ctx context.Context, dir string, fill func(draft string) error) error {
	if exists(dir) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return err
	}
	lock := flock.New(dir + ".lock")
	// On a file system that has no locks each process does the work, and the first to finish serves them all.
	_, _ = lock.TryLockContext(ctx, 100*time.Millisecond)
	defer func() { _ = lock.Unlock() }()
	if exists(dir) {
		return nil
	}
	private, err := os.MkdirTemp(filepath.Dir(dir), ".draft-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(private) }()

	// Unlike a temporary directory, this one can be read by all whom the umask allows.
	draft := filepath.Join(private, filepath.Base(dir))
	if err := os.Mkdir(draft, 0o777); err != nil {
		return err
	}
	if err := fill(draft); err != nil {
		return err
	}
	if err := os.Rename(draft, dir); !exists(dir) {
		return err
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
