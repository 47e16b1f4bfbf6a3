package atomicfile

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// openUnnamed returns a file in dir that has no name, and so vanishes however
// the process ends. It returns nil if such a file could not be named later.
func openUnnamed(dir string) *os.File {
	file, err := os.OpenFile(dir, os.O_WRONLY|unix.O_TMPFILE, 0o666)
	if err != nil {
		return nil
	}
	if _, err := os.Stat(pathOfOpen(file)); err != nil {
		_ = file.Close()
		return nil
	}
	return file
}

// giveName links a file of openUnnamed into its directory.
func giveName(file *os.File, name string) error {
	return unix.Linkat(unix.AT_FDCWD, pathOfOpen(file), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
}

func pathOfOpen(file *os.File) string { return "/proc/self/fd/" + strconv.Itoa(int(file.Fd())) }
