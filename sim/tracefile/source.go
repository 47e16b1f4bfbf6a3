package tracefile

import (
	"io"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/textfile"
)

const (
	contextLines   = 2        // kept on each side of a line that the trace names
	maxSourceBytes = 64 << 20 // a larger file is left out
	maxLineBytes   = 1000     // a longer line is cut
)

// excerpts yields the given lines and those around them, by file and line.
func excerpts(sites map[trace.Site]struct{}, given map[string]string) iter.Seq2[trace.Site, string] {
	wanted := map[string][]int{}
	for site := range sites {
		wanted[site.File] = append(wanted[site.File], site.Line)
	}
	return func(yield func(trace.Site, string) bool) {
		for _, file := range slices.Sorted(maps.Keys(wanted)) {
			text, ok := given[file]
			if !ok {
				text = readSource(file)
			}
			lines := slices.Sorted(slices.Values(wanted[file]))
			number := 0
			for line := range strings.Lines(text) {
				number++
				for len(lines) > 0 && lines[0] < number-contextLines {
					lines = lines[1:]
				}
				if len(lines) == 0 {
					break
				}
				if lines[0] <= number+contextLines && !yield(trace.Site{File: file, Line: number}, tidy(line)) {
					return
				}
			}
		}
	}
}

func tidy(line string) string {
	line = strings.TrimRight(line, "\r\n")
	if len(line) > maxLineBytes {
		return strings.ToValidUTF8(line[:maxLineBytes], "") + "…"
	}
	return line
}

// readSource returns "" unless path is a readable, regular file: a pipe could block for ever.
func readSource(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSourceBytes {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(textfile.Reader(file))
	if err != nil {
		return ""
	}
	return string(text)
}
