//go:build linux

package driver

import (
	"cmp"
	"crypto/sha256"
	"os/exec"
	"strconv"
	"strings"

	"github.com/streamsim/streamsim/api"
)

const errInvalidPTX api.Code = 218

// CompileModule has a kit's server make a library of some PTX, and returns the library's path.
// The program cannot start that itself, since a child process changes how it is scheduled.
func (from Caller) CompileModule(server, name, text string) (library string, err error) {
	var instance int
	err = from.serve(func(c call) error {
		if c.loads == nil {
			c.loads = map[[sha256.Size]byte]int{}
		}
		digest := sha256.Sum256([]byte(text))
		c.loads[digest]++
		instance = c.loads[digest]
		return nil
	})
	if err != nil {
		return "", err
	}
	var problem strings.Builder
	compile := exec.Command(server, name, strconv.Itoa(instance))
	compile.Stdin, compile.Stderr = strings.NewReader(text), &problem
	path, err := compile.Output()
	if err != nil {
		return "", from.Reject(int(errInvalidPTX), cmp.Or(strings.TrimSpace(problem.String()), err.Error()))
	}
	return string(path), nil
}
