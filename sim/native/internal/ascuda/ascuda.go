// Package ascuda prints generated litmus programs as CUDA, so that a test can
// demand the same answer of both front ends.
package ascuda

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/streamsim/streamsim/sim/litmus"
)

//go:embed prelude.cuh
var prelude string

// ErrNoCounterpart means that a program uses something that CUDA cannot say.
var ErrNoCounterpart = errors.New("CUDA has no counterpart")

// A Source is one file of many programs, so that one compilation serves them
// all. Its first argument is the number of the program to run. The zero Source is empty.
type Source struct {
	kernels  []string // their parameters and bodies, which launches of one shape share
	programs []string
}

// Add prints a program, and returns its number. Each name must be an
// identifier, and be declared by one statement. Options are the runner's to pass on.
func (s *Source) Add(f *litmus.File) (int, error) {
	p := &printer{source: s, buffers: map[string]litmus.Buffer{}, events: map[string]bool{}, freed: map[string]bool{}}
	p.survey(f.Body)
	main := p.block(f.Body)
	if p.err != nil {
		return 0, p.err
	}
	number, devices := len(s.programs), cmp.Or(f.Devices, 2)
	if p.hasCallbacks { // A litmus program lasts until those end too, and so may deadlock after its last statement.
		p.end = append(p.end, line("awaitDevices(%d);", devices))
	}
	s.programs = append(s.programs, fmt.Sprintf("namespace program%d {\n%s\nvoid run() {\nconnectDevices(%d);\n%s%s%s}\n}\n",
		number, strings.Join(p.globals, ""), devices, strings.Join(p.start, ""), main, strings.Join(p.end, "")))
	return number, nil
}

// String returns the text of the file.
func (s *Source) String() string {
	var text strings.Builder
	text.WriteString(prelude)
	for i, kernel := range s.kernels {
		fmt.Fprintf(&text, "\n__global__ void kernel%d%s", i, kernel)
	}
	var entries strings.Builder
	for i, program := range s.programs {
		text.WriteString("\n" + program)
		fmt.Fprintf(&entries, "program%d::run,\n", i)
	}
	fmt.Fprintf(&text, "\nvoid (*const programs[])() = {\n%s};\n", &entries)
	text.WriteString("\nint main(int, char **arguments) { programs[atoi(arguments[1])](); }\n")
	return text.String()
}
