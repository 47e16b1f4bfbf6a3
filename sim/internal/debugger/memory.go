package debugger

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/report"
)

const cellsShown = 16

// A cellType is a way to read memory.
type cellType struct {
	size   int
	format func(bytes []byte) string
}

func cellOf[T any](verb string) cellType {
	return cellType{binary.Size(*new(T)), func(bytes []byte) string {
		var value T
		_, _ = binary.Decode(bytes, binary.NativeEndian, &value) // It is given a whole cell.
		return fmt.Sprintf(verb, value)
	}}
}

var cellTypes = map[string]cellType{
	"bytes": cellOf[byte]("%02x"), "float32": cellOf[float32]("%v"), "float64": cellOf[float64]("%v"),
	"int8": cellOf[int8]("%d"), "int16": cellOf[int16]("%d"), "int32": cellOf[int32]("%d"), "int64": cellOf[int64]("%d"),
	"uint8": cellOf[uint8]("%d"), "uint16": cellOf[uint16]("%d"), "uint32": cellOf[uint32]("%d"), "uint64": cellOf[uint64]("%d"),
}

// typeIn splits "as TYPE" off the arguments. A trace does not say what a buffer holds.
func (s *Session) typeIn(args string) (cell cellType, rest string, err error) {
	words, name := strings.Fields(args), "bytes"
	if s.program.IsLitmus() {
		name = "int64"
	}
	last := len(words) - 1
	if last > 0 && words[last-1] == "as" {
		name, args = words[last], strings.Join(words[:last-1], " ")
	}
	cell, known := cellTypes[name]
	if !known {
		return cell, "", fmt.Errorf("the types are %s", strings.Join(slices.Sorted(maps.Keys(cellTypes)), ", "))
	}
	return cell, args, nil
}

func (s *Session) memory(args string) error {
	if s.program == nil {
		return errOnlyTrace
	}
	cell, args, err := s.typeIn(args)
	if err != nil {
		return err
	}
	name, start := split(args)
	first := 0
	if start != "" {
		first, err = strconv.Atoi(start)
		if err != nil || first < 0 {
			return errUsage
		}
	}
	wanted, err := s.chosen(trace.Buffer, name)
	if err != nil {
		return err
	}
	memory, err := s.program.Memory(s.run, s.at)
	if err != nil {
		return err
	}
	buffers := slices.DeleteFunc(s.buffers(), func(id trace.ID) bool { return !wanted(id) })
	if len(buffers) == 0 {
		s.out.Line(report.Normal, "nothing is allocated yet")
	}
	table(s, buffers, func(id trace.ID) []string {
		return []string{s.run.Name(id), s.run.Object(id).Memory, s.contentsOf(id, memory, cell, first)}
	})
	return nil
}

func (s *Session) contentsOf(id trace.ID, memory map[trace.ID][]byte, cell cellType, first int) string {
	o := s.run.Object(id)
	contents, kept := memory[id]
	switch {
	case kept:
	case s.program.IsLitmus():
		contents = memory[o.Parent]
	case o.Parent != 0:
		return "is a part of " + s.run.Name(o.Parent)
	default:
		return "is not kept: it is too large, has ended, or is the program's own memory"
	}
	return cell.list(contents, first, int(o.Bytes)/cell.size)
}

// buffers returns those that exist by now. No step marks the making of a loan,
// so one exists once a step has named it or any later object.
func (s *Session) buffers() []trace.ID {
	var newest trace.ID
	for i := range s.run.Steps[:s.at+1] {
		step := &s.run.Steps[i]
		newest = max(newest, step.Agent, step.Stream, step.Event, step.Object)
		for _, a := range step.Accesses {
			newest = max(newest, a.Buffer, a.Block)
		}
	}
	var ids []trace.ID
	for _, o := range s.run.Objects[:newest] {
		if o.Kind == trace.Buffer {
			ids = append(ids, o.ID)
		}
	}
	return ids
}

// list formats some of a buffer's cells. Those past the given contents were never touched.
func (c cellType) list(contents []byte, first, length int) string {
	if first >= length {
		return "has only " + report.Count(length, "cell")
	}
	end := min(first+cellsShown, length)
	var values []string
	for cell := first; cell < end; cell++ {
		bytes := make([]byte, c.size)
		copy(bytes, contents[min(cell*c.size, len(contents)):])
		values = append(values, c.format(bytes))
	}
	text := "[" + strings.Join(values, " ") + "]"
	if end-first < length {
		text += fmt.Sprintf(" (cells %d:%d of %d)", first, end, length)
	}
	return text
}
