package search

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"

	"github.com/streamsim/streamsim/sim/internal/atomicfile"
)

// Resume names the file that a search is saved in, and continued from.
type Resume struct {
	Path string
	// Inputs are what else decides the program's behaviour, beside this executable.
	Inputs []string
}

// A checkpoint is that file, for one search.
type checkpoint struct {
	path   string
	search string // a digest of the program, and of all else that shapes its search
}

// savedSearch is the file's contents. Only the executable that wrote one can go on from it.
type savedSearch struct {
	Search   string          `json:"search"`
	Checksum uint32          `json:"checksum"` // of the progress
	Progress json.RawMessage `json:"progress"`
}

// openCheckpoint returns the checkpoint of a search, and its progress if the file is there.
func openCheckpoint(s *Settings) (*checkpoint, *progress, error) {
	digest, err := digestOf(s)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot save the search, which needs to read this executable: %w", err)
	}
	c := &checkpoint{s.Resume.Path, digest}
	data, err := os.ReadFile(c.path)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil, atomicfile.Probe(c.path)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot resume the search: %w", err)
	}
	var saved savedSearch
	var done progress
	switch {
	case json.Unmarshal(data, &saved) != nil || saved.Search == "":
		err = c.refuse("it is not a saved search")
	case saved.Search != digest:
		err = c.refuse("it is of another program or build, or has other options")
	case saved.Checksum != crc32.ChecksumIEEE(saved.Progress) || json.Unmarshal(saved.Progress, &done) != nil:
		err = c.refuse("it is damaged")
	}
	return c, &done, cmp.Or(err, atomicfile.Probe(c.path))
}

func (c *checkpoint) refuse(why string) error {
	return fmt.Errorf("cannot resume from %s: %s; remove it, or name another file, to start afresh", c.path, why)
}

// digestOf leaves out the budgets, the workers and the seed, which may change between sittings.
func digestOf(s *Settings) (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	executable, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = executable.Close() }() // it was only read
	sum := sha256.New()
	if _, err := io.Copy(sum, executable); err != nil {
		return "", err
	}
	err = json.NewEncoder(sum).Encode([]any{s.plan(), s.Resume.Inputs, s.Share, s.All, s.Unreduced, s.StepLimit, s.Without})
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

func (c *checkpoint) save(done *progress) error {
	data, err := json.Marshal(done)
	if err != nil {
		return err
	}
	return atomicfile.Write(c.path, func(w io.Writer) error {
		return json.NewEncoder(w).Encode(savedSearch{c.search, crc32.ChecksumIEEE(data), data})
	})
}

func (c *checkpoint) remove() error {
	if err := os.Remove(c.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
