//go:build linux

// Server is the driver of a program that was started directly. The program's runtime starts it,
// with their channel as file 3, and it ends with the program. It is in a kit as streamsim-server.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/streamsim/streamsim/sim/native/internal/remote"
)

const channelFile = 3

func main() {
	// A closed standard error must not keep the findings from the exit status.
	signal.Ignore(syscall.SIGPIPE)
	if err := remote.ServeDirect(os.NewFile(channelFile, "channel")); err != nil {
		fmt.Fprintln(os.Stderr, "streamsim:", err)
		os.Exit(1)
	}
}
