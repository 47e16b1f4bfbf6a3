package native

import (
	"context"
	"encoding/json"
	"os/exec"
	"strings"
)

// cgoMark tells a toolkit's compilers that cgo has called them. They then instrument nothing, since Go's own start is C too.
const cgoMark = "-D__STREAMSIM_CGO__"

// goSettings returns the variables under which the go command builds a binding of CUDA for a toolkit.
func goSettings(ctx context.Context) (variables []string) {
	flags := []string{"CGO_CPPFLAGS", "CGO_LDFLAGS"}
	// Some of the user's settings may be in Go's own file, which the variables would hide.
	text, err := exec.CommandContext(ctx, "go", append([]string{"env", "-json", "GOFLAGS"}, flags...)...).Output()
	var current map[string]string
	if err != nil || json.Unmarshal(text, &current) != nil {
		return nil // Most builds need no Go.
	}
	for _, name := range flags {
		variables = append(variables, name+"="+cgoMark+" "+current[name])
	}
	if !strings.Contains(current["GOFLAGS"], "-ldflags") {
		// Tests and go run otherwise leave out the debugging information by which reports find a goroutine's callers.
		variables = append(variables, "GOFLAGS='-ldflags=-s=0 -w=0' "+current["GOFLAGS"])
	}
	return variables
}
