//go:build linux

package driver

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
)

// A rank is this process as one of several that run one program, and so mostly have the same findings.
type rank struct {
	number    int
	directory string // that the ranks share
	// leavesStatus means that the launcher sets the exit status. A rank that failed would get the others killed.
	leavesStatus bool

	claimed   map[string]bool // the findings that this rank has been the first to show
	elsewhere int             // how many of its findings another rank has shown
}

func (r request) joinRanks() error {
	return r.serve(func(c call) error {
		c.report.rank = &rank{number: r.number(0), directory: r.Name, leavesStatus: r.flag(1), claimed: map[string]bool{}}
		return nil
	})
}

// shows reports whether this process should print a finding, which it does unless another rank has.
func (k *rank) shows(f trace.Finding) bool {
	if k == nil {
		return true
	}
	var parties []string
	for _, p := range f.Parties { // Work that reads and writes has either role, as its rank's schedule has it.
		parties = append(parties, fmt.Sprint(p.Stack.Frames(), p.InsideStack.Frames()))
	}
	slices.Sort(parties)
	name := fmt.Sprintf("finding-%x", sha256.Sum256(fmt.Append(nil, f.Kind, f.Problem, parties)))
	err := os.Mkdir(filepath.Join(k.directory, name), 0o777)
	if errors.Is(err, fs.ErrExist) && !k.claimed[name] {
		k.elsewhere++
		return false
	}
	k.claimed[name] = true
	return true
}

func (k *rank) setsStatus() bool { return k == nil || !k.leavesStatus }

// prefix begins each message, so that a reader knows whose it is.
func (k *rank) prefix() string {
	if k == nil {
		return ""
	}
	return fmt.Sprintf("rank %d: ", k.number)
}

// summary follows the count of findings.
func (k *rank) summary() string {
	if k == nil || k.elsewhere == 0 {
		return ""
	}
	return fmt.Sprintf(" (%d shown by another rank)", k.elsewhere)
}
