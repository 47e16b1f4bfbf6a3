// Package sites keeps the source lines of translated kernels. Each access there is known by the address
// of a record in a table, which leads to the calls that were inlined around it.
package sites

import (
	"bytes"
	"encoding/binary"
)

// Section is where the tables lie in a program.
const Section = "streamsim_sites"

// Alignment is that of a table, and of each record in it.
const Alignment = 4

// A Frame is a line of a function, whose name may be mangled.
type Frame struct {
	Function, File string
	Line           int
}

// A record names other parts of its table by how far before it they lie, so tables can be joined.
type record struct {
	Caller, Function, File uint32 // Caller is 0 in the outermost frame
	Line                   uint32
}

// A Table is being written.
type Table struct {
	Bytes   []byte
	texts   map[string]int
	callers map[callerKey]int
}

type callerKey struct {
	Frame
	caller int
}

const noCaller = -1

// Add returns the offset of a new record for some frames, of which the innermost is first. There must be one.
func (t *Table) Add(frames []Frame) int {
	if t.texts == nil {
		t.texts, t.callers = map[string]int{}, map[callerKey]int{}
	}
	caller := noCaller
	for i := len(frames) - 1; i > 0; i-- {
		key := callerKey{frames[i], caller}
		if _, known := t.callers[key]; !known {
			t.callers[key] = t.addRecord(frames[i], caller)
		}
		caller = t.callers[key]
	}
	return t.addRecord(frames[0], caller)
}

func (t *Table) addRecord(f Frame, caller int) int {
	function, file := t.addText(f.Function), t.addText(f.File)
	at := len(t.Bytes)
	if caller == noCaller {
		caller = at
	}
	for _, field := range []int{at - caller, at - function, at - file, f.Line} {
		t.Bytes = binary.LittleEndian.AppendUint32(t.Bytes, uint32(field))
	}
	return at
}

func (t *Table) addText(text string) int {
	if _, known := t.texts[text]; !known {
		t.texts[text] = len(t.Bytes)
		t.Bytes = append(append(t.Bytes, text...), make([]byte, Alignment-len(text)%Alignment)...)
	}
	return t.texts[text]
}

// Read returns the frames of the record at an offset of a section, as far as that is undamaged.
func Read(section []byte, at int) (frames []Frame) {
	for 0 <= at && at < len(section) {
		var r record
		_, err := binary.Decode(section[at:], binary.LittleEndian, &r)
		if err != nil || int(max(r.Function, r.File)) > at {
			break
		}
		frames = append(frames, Frame{textAt(section, at-int(r.Function)), textAt(section, at-int(r.File)), int(r.Line)})
		if r.Caller == 0 {
			break
		}
		at -= int(r.Caller)
	}
	return frames
}

func textAt(section []byte, at int) string {
	text, _, _ := bytes.Cut(section[at:], []byte{0})
	return string(text)
}
