package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/spf13/cobra"
)

// version is what the go command stamped on this build: a tag, or a commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// build tells this build from any other that might split a search differently.
// The version does, unless it is not that of a commit.
var build = sync.OnceValues(func() (string, error) {
	if v := version(); v != "(devel)" && !strings.HasSuffix(v, "+dirty") {
		return v, nil
	}
	path, pathErr := os.Executable()
	code, readErr := os.ReadFile(path)
	if err := cmp.Or(pathErr, readErr); err != nil {
		return "", fmt.Errorf("cannot identify this build, as merge needs: %w", err)
	}
	return fmt.Sprintf("%x", sha256.Sum256(code)), nil
})

func versionLine() string {
	return fmt.Sprintf("streamsim %s %s %s/%s\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "version",
		Short:             "Print the version",
		Example:           "  streamsim version",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		Run:               func(cmd *cobra.Command, _ []string) { cmd.Print(versionLine()) },
	}
}
