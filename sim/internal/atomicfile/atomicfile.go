// Package atomicfile writes a file so that it appears whole or not at all.
package atomicfile

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A File is a buffered stream of bytes on its way to a path. Nothing at the
// path changes until Commit.
type File struct {
	path   string // as the caller gave it
	target string // with links followed; "" when writing straight to a device or pipe
	file   *os.File
	buffer *bufio.Writer

	temporary string // what the file is called just before it replaces the target
	unnamed   bool   // it has no name until then, so that a process which is killed leaves nothing
}

// Write creates or replaces path with what fill writes, unless fill or any
// write fails.
func Write(path string, fill func(io.Writer) error) error {
	f, err := Create(path)
	if err != nil {
		return err
	}
	defer f.Discard()
	if err := fill(f); err != nil {
		return err
	}
	return f.Commit()
}

// Probe returns the error that [Create] would, and leaves nothing behind. It
// passes a pipe without opening it, since closing it would end its reader.
func Probe(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return nil
	}
	f, err := Create(path)
	if err == nil {
		f.Discard()
	}
	return err
}

// Create starts a file. The caller must defer Discard, and call Commit to keep
// it. An earlier file keeps its permissions, and a symbolic link to it stays a
// link. A device, a pipe or this process's own output cannot be replaced, and is
// written directly.
func Create(path string) (*File, error) {
	f := &File{path: path}
	if err := f.open(); err != nil {
		f.Discard()
		return nil, f.failure(err)
	}
	f.buffer = bufio.NewWriterSize(f.file, 64<<10)
	return f, nil
}

func (f *File) open() error {
	earlier, err := os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && f.path != "":
		f.target = f.path
	case err != nil:
		return err
	default:
		// Renaming would replace even a file that may not be written.
		f.file, err = os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil || !earlier.Mode().IsRegular() || isOpenAs(os.Stdout, earlier) || isOpenAs(os.Stderr, earlier) {
			return err
		}
		f.Discard()
		f.target, err = filepath.EvalSymlinks(f.path)
		if err != nil {
			return err
		}
	}
	err = f.openTemporary()
	if err != nil || earlier == nil {
		return err
	}
	return f.file.Chmod(earlier.Mode().Perm())
}

func (f *File) openTemporary() (err error) {
	dir := filepath.Dir(f.target)
	f.temporary = filepath.Join(dir, ".streamsim-"+rand.Text())
	f.file = openUnnamed(dir)
	f.unnamed = f.file != nil
	if !f.unnamed {
		// os.CreateTemp would ignore the umask and make the file private.
		f.file, err = os.OpenFile(f.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	}
	return err
}

func isOpenAs(file *os.File, info fs.FileInfo) bool {
	opened, err := file.Stat()
	return err == nil && os.SameFile(opened, info)
}

// Write implements [io.Writer]. After one failure, every later Write and the
// Commit fail too.
func (f *File) Write(p []byte) (int, error) {
	if f.file == nil {
		return 0, f.failure(fs.ErrClosed)
	}
	n, err := f.buffer.Write(p)
	return n, f.failure(err)
}

// Commit puts the file in place. If it fails, an earlier file is untouched.
func (f *File) Commit() error {
	defer f.Discard()
	return f.failure(f.commit())
}

func (f *File) commit() error {
	if f.file == nil {
		return fs.ErrClosed
	}
	if err := f.buffer.Flush(); err != nil {
		return err
	}
	if f.target == "" {
		return f.file.Close()
	}
	err := f.file.Sync()
	if err == nil && f.unnamed {
		err = giveName(f.file, f.temporary)
	}
	// Windows cannot rename a file that is open.
	if err := cmp.Or(err, f.file.Close()); err != nil {
		return err
	}
	return os.Rename(f.temporary, f.target)
}

// Discard drops what was written. After Commit it does nothing.
func (f *File) Discard() {
	if f.file == nil {
		return
	}
	_ = f.file.Close()
	if f.temporary != "" {
		_ = os.Remove(f.temporary)
	}
	f.file = nil
}

// failure names the caller's path in place of the temporary one.
func (f *File) failure(err error) error {
	if err == nil {
		return nil
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Errorf("cannot write %s: %w", f.path, err)
}
