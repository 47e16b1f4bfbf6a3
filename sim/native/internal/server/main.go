//go:build linux

// Server is the driver of a program that was started directly. The program's runtime starts it,
// with their channel as file 3, and it ends with the program. It is in a kit as streamsim-server.
//
// With a name and a number for arguments, it instead compiles the PTX on its standard input, and prints the library's path.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/streamsim/streamsim/sim/native"
	"github.com/streamsim/streamsim/sim/native/internal/remote"
)

const channelFile = 3

func main() {
	if len(os.Args) == 3 {
		if err := compileModule(os.Args[1], os.Args[2]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	// A closed standard error must not keep the findings from the exit status.
	signal.Ignore(syscall.SIGPIPE)
	if err := remote.ServeDirect(os.NewFile(channelFile, "channel")); err != nil {
		fmt.Fprintln(os.Stderr, "streamsim:", err)
		os.Exit(1)
	}
}

func compileModule(name, instance string) error {
	text, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	kit := native.Kit{Dir: filepath.Dir(filepath.Dir(self))}
	library, err := kit.CompileModule(context.Background(), name, string(text), instance)
	fmt.Print(library)
	return err
}
