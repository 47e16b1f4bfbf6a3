package irpatch

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/streamsim/streamsim/sim/native/internal/sites"
)

// PTX has one source line for each instruction, and nothing of the calls that were inlined. So
// each location of a device module gets a line of its own, which is this plus the number of its node.
const firstLocation = 1 << 24

// Locations are the metadata of a device module, by the numbers of their nodes.
type Locations map[int]string

var locationLine = regexp.MustCompile(`!DILocation\(line: [1-9]\d*`)

// NumberLocations returns a device module whose source lines only the locations can explain.
func NumberLocations(module string) (string, Locations) {
	var out strings.Builder
	nodes := Locations{}
	for line := range strings.Lines(module) {
		name, node, _ := strings.Cut(line, " = ")
		number, err := strconv.Atoi(strings.TrimPrefix(name, "!"))
		if err == nil {
			nodes[number] = node
			line = locationLine.ReplaceAllLiteralString(line, "!DILocation(line: "+strconv.Itoa(firstLocation+number))
		}
		out.WriteString(line)
	}
	return out.String(), nodes
}

// Frames returns the calls that a line of the numbered module stands for, innermost first.
func (l Locations) Frames(line int) (frames []sites.Frame) {
	for location := l[line-firstLocation]; strings.Contains(location, "!DILocation("); location = l.follow(location, "inlinedAt") {
		scope := l.follow(location, "scope")
		file := l.follow(scope, "file")
		for strings.Contains(scope, "!DILexicalBlock") {
			scope = l.follow(scope, "scope")
		}
		frame := sites.Frame{Function: field(scope, "linkageName"), File: field(file, "filename")}
		if frame.Function == "" {
			frame.Function = field(scope, "name")
		}
		if !filepath.IsAbs(frame.File) {
			frame.File = filepath.Join(field(file, "directory"), frame.File)
		}
		frame.Line, _ = strconv.Atoi(field(location, "line"))
		frames = append(frames, frame)
	}
	return frames
}

// follow returns the node that a field of another names, or "".
func (l Locations) follow(node, name string) string {
	number, err := strconv.Atoi(strings.TrimPrefix(field(node, name), "!"))
	if err != nil {
		return ""
	}
	return l[number]
}

func field(node, name string) string {
	for _, fields := range groups(node) {
		for _, pair := range split(fields) {
			if value, ok := strings.CutPrefix(pair, name+": "); ok {
				return unquote(value)
			}
		}
	}
	return ""
}

var escapedByte = regexp.MustCompile(`\\([0-9A-F]{2}|\\)`)

// unquote returns the bytes of one of LLVM's strings. Other text stays as it is.
func unquote(text string) string {
	return escapedByte.ReplaceAllStringFunc(strings.Trim(text, `"`), func(escape string) string {
		code, err := strconv.ParseUint(escape[1:], 16, 8)
		if err != nil {
			return `\`
		}
		return string([]byte{byte(code)})
	})
}
