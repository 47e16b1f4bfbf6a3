//go:build !linux

package atomicfile

import (
	"errors"
	"os"
)

// Only Linux has files with no name.

func openUnnamed(string) *os.File { return nil }

func giveName(*os.File, string) error { return errors.ErrUnsupported }
