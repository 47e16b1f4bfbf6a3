package native

import (
	"fmt"
	"os"
	"strings"

	"github.com/kballard/go-shellquote"
)

// maxOptionFiles ends a file that names itself.
const maxOptionFiles = 100

// readOptions takes more of the command line from each file of a comma-separated list.
func (b *Build) readOptions(paths string) error {
	for path := range strings.SplitSeq(paths, ",") {
		args, err := b.optionsIn(path)
		if err != nil {
			return err
		}
		if err := b.parse(args); err != nil {
			return err
		}
	}
	return nil
}

func (b *Build) optionsIn(path string) ([]string, error) {
	b.optionFiles++
	if b.optionFiles > maxOptionFiles {
		return nil, fmt.Errorf("more than %d files of options; does %s name itself?", maxOptionFiles, path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	args, err := shellquote.Split(strings.ReplaceAll(string(text), "\r\n", "\n"))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return args, nil
}
