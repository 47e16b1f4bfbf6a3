//go:build unix

package child

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// terminalHasSent reports whether a signal is one that a key sends, and this process is in the
// terminal's foreground. The command has then had it too, and must not take it for a second press.
func terminalHasSent(received os.Signal) bool {
	if received != os.Interrupt && received != syscall.SIGQUIT {
		return false
	}
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = terminal.Close() }()
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0)
	return err == nil && foreground == own
}
