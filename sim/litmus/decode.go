package litmus

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/streamsim/streamsim/sim/internal/textfile"
)

// splitLines decodes a file, however an editor saved it, into UTF-8 lines.
func splitLines(name string, data []byte) ([]string, error) {
	refuse := func(line int, format string, args ...any) ([]string, error) {
		return nil, &Error{name, Pos{line, 1}, fmt.Sprintf(format, args...)}
	}
	if len(data) > maxFileBytes {
		return refuse(1, "the file is larger than the limit of %d MiB", maxFileBytes>>20)
	}
	data, err := io.ReadAll(textfile.Reader(bytes.NewReader(data)))
	if err != nil {
		return refuse(1, "cannot read the file as text: %v", err)
	}
	text := string(data)
	if strings.Contains(text, "\r") {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	text = strings.TrimSuffix(text, "\n")
	if strings.Count(text, "\n") >= maxLines {
		return refuse(maxLines+1, "the file has more lines than the limit of %d", maxLines)
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		switch {
		case strings.IndexByte(line, 0) >= 0:
			return refuse(i+1, "expected text, found a NUL byte: if this is not a binary file, save it as UTF-8")
		case len(line) > maxLineBytes:
			return refuse(i+1, "the line is longer than the limit of %d MiB", maxLineBytes>>20)
		}
	}
	return lines, nil
}
