package repair

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/litmus"
)

// A Patch is a set of changes to a parsed file. It goes by that file's lines,
// and so do the findings of the patched program.
type Patch struct {
	original      *litmus.File
	before, after map[int]litmus.Block
	gone          map[int]bool  // deleted or moved
	arrivals      map[int][]int // the lines that have moved to after a line
	events        map[int]string
	closing       litmus.Block // destroys the events that were added
	passes        int          // the line that becomes `expect ok`
}

func newPatch(f *litmus.File) *Patch {
	return &Patch{
		original: f, before: map[int]litmus.Block{}, after: map[int]litmus.Block{},
		gone: map[int]bool{}, arrivals: map[int][]int{}, events: map[int]string{},
	}
}

// apply makes the change that a fix describes, and reports whether it describes one.
func (p *Patch) apply(fix report.Fix) bool {
	first, second := fix.First.Site.Line, fix.Second.Site.Line
	if p.original.At(first) == nil || p.original.At(second) == nil {
		return false
	}
	switch fix.Remedy {
	case report.StreamWait:
		wait := litmus.Wait{Event: p.event(fix), Stream: nameOf(fix.Second.Stream)}
		p.before[second] = append(p.before[second], wait)
	case report.StreamSync, report.EventSync:
		target := nameOf(fix.First.Stream)
		// With several devices, "default" may be another stream at the second line.
		if fix.Remedy == report.EventSync || fix.First.Stream.Legacy && p.switchesDevice() {
			target = p.event(fix)
		}
		p.before[second] = append(p.before[second], litmus.Sync{Target: target})
	case report.RecordStream:
		p.after[first] = append(p.after[first], litmus.RecordStream{Buffer: fix.Block, Stream: nameOf(fix.First.Stream)})
	case report.DelayFree:
		second = p.outermostIf(second, first)
		if first == second || p.gone[second] {
			return false
		}
		p.move(first, second)
	case report.MoveRecord:
		record := fix.Faulty.Recorded.Line
		if p.original.At(record) == nil || p.gone[first] {
			return false
		}
		p.move(record, first)
	case report.MoveWait:
		record := fix.Faulty.Recorded.Line
		if p.original.At(record) == nil || p.original.At(fix.Waited.Line) == nil || p.gone[record] {
			return false
		}
		p.move(fix.Waited.Line, record)
	default:
		return false
	}
	return true
}

// move puts a line just after another.
func (p *Patch) move(line, after int) {
	for place, moved := range p.arrivals { // another execution may have asked for an earlier place
		p.arrivals[place] = slices.DeleteFunc(moved, func(l int) bool { return l == line })
	}
	p.gone[line], p.arrivals[after] = true, append(p.arrivals[after], line)
}

// outermostIf returns the line of the outermost `if` that holds one line and not
// the other, or else the first. A free that moved into it would not always run.
func (p *Patch) outermostIf(inside, outside int) int {
	holds := func(s litmus.Statement, line int) bool { return (&litmus.File{Body: litmus.Block{s}}).At(line) != nil }
	for s := range p.original.Body.All() {
		if _, ok := s.(litmus.If); ok && holds(s, inside) && !holds(s, outside) {
			return s.Position().Line
		}
	}
	return inside
}

// expectOK replaces what the file expects, which was of the program with its findings.
func (p *Patch) expectOK() {
	for _, e := range p.original.Expect {
		if _, ok := e.(litmus.ExpectOK); !ok {
			p.gone[e.Position().Line], p.passes = true, e.Position().Line
		}
	}
	if slices.ContainsFunc(p.original.Expect, func(e litmus.Expectation) bool { return !p.gone[e.Position().Line] }) {
		p.passes = 0
	}
}

func nameOf(stream trace.Object) string {
	if stream.Legacy {
		return litmus.Default
	}
	return stream.Name
}

func (p *Patch) switchesDevice() bool {
	for s := range p.original.Body.All() {
		if _, ok := s.(litmus.Device); ok {
			return true
		}
	}
	return false
}

// event returns the event behind a fix's first call, and adds it if need be.
func (p *Patch) event(fix report.Fix) string {
	line, stream := fix.First.Site.Line, fix.First.Stream
	if fix.Event != nil {
		return fix.Event.Name
	}
	if name, added := p.events[line]; added {
		return name
	}
	name := nameOf(stream) + "_done"
	for n, text := 2, p.File().String(); strings.Contains(text, name); n++ {
		name = nameOf(stream) + "_done" + strconv.Itoa(n)
	}
	p.events[line] = name
	if p.original.Options.Leaks {
		p.closing = append(p.closing, litmus.Destroy{Target: name})
	}
	p.after[line] = append(p.after[line], litmus.Record{Event: name, Stream: nameOf(stream)})

	// An event belongs to the device that is current where it is declared.
	declaration := litmus.Block{litmus.Event{Name: name}}
	declares := func(s litmus.Statement) bool { return s.Position().Line == stream.Site.Line }
	if at := stream.Site.Line; at < fix.Second.Site.Line && slices.ContainsFunc(p.original.Body, declares) {
		p.after[at] = append(p.after[at], declaration...)
		return name
	}
	if stream.Device != 0 {
		declaration = litmus.Block{litmus.Device{Index: stream.Device}, declaration[0], litmus.Device{}}
	}
	top := p.original.Body[0].Position().Line
	p.before[top] = append(declaration, p.before[top]...)
	return name
}

// ending returns what is added at the end. It joins the threads first, since they may still use the events.
func (p *Patch) ending() (joins litmus.Block) {
	if len(p.closing) == 0 {
		return nil
	}
	for _, s := range p.original.Body {
		switch s := s.(type) {
		case litmus.Thread:
			joins = append(joins, litmus.Join{Thread: s.Name})
		case litmus.Join:
			joins = slices.DeleteFunc(joins, func(j litmus.Statement) bool { return j.(litmus.Join).Thread == s.Thread })
		}
	}
	return append(joins, p.closing...)
}

// File returns the patched program. What was added to it has no position.
func (p *Patch) File() *litmus.File {
	var surround func(litmus.Statement) litmus.Block
	surround = func(s litmus.Statement) litmus.Block {
		line := s.Position().Line
		block := slices.Concat(p.before[line], litmus.Block{s}, p.after[line])
		for _, moved := range p.arrivals[line] {
			block = append(block, surround(p.original.At(moved))...)
		}
		return block
	}
	f := p.original.Rewrite(func(s litmus.Statement) litmus.Block {
		if p.gone[s.Position().Line] {
			return nil
		}
		return surround(s)
	})
	f.Body = append(f.Body, p.ending()...)
	return f
}

// A Line is a line of the original text or of the patched one.
type Line struct {
	Number  int // in the original; 0 if it was added
	Text    string
	Removed bool
}

// Changed reports whether the line is in only one of the two texts.
func (l Line) Changed() bool { return l.Number == 0 || l.Removed }

// Lines returns the original text, comments and all, with the changes in their places.
func (p *Patch) Lines() []Line {
	var lines []Line
	add := func(beside int, block litmus.Block) {
		text := p.original.Source(beside)
		indent := text[:len(text)-len(strings.TrimLeft(text, " \t"))]
		for _, s := range block {
			lines = append(lines, Line{Text: indent + s.String()})
		}
	}
	follow := func(line int) {
		add(line, p.after[line])
		for _, moved := range p.arrivals[line] {
			add(line, slices.Concat(p.before[moved], litmus.Block{p.original.At(moved)}, p.after[moved]))
		}
	}
	var open []int // the lines of the blocks that are open
	number := 0
	for text := range strings.Lines(strings.TrimRight(p.original.Text(), "\n")) {
		number++
		text = strings.TrimRight(text, "\r\n")
		if p.gone[number] {
			lines = append(lines, Line{number, text, true})
			if number == p.passes {
				lines = append(lines, Line{Text: litmus.ExpectOK{}.String()})
			}
			continue
		}
		add(number, p.before[number])
		lines = append(lines, Line{Number: number, Text: text})
		code, _, _ := strings.Cut(text, "#")
		switch closes, opens := strings.Contains(code, "}"), strings.Contains(code, "{"); {
		case opens && !closes:
			open = append(open, number)
		case closes && !opens:
			follow(open[len(open)-1])
			open = open[:len(open)-1]
		default:
			follow(number)
		}
	}
	add(0, p.ending())
	return lines
}

// String returns the patched text.
func (p *Patch) String() string {
	var text strings.Builder
	for _, line := range p.Lines() {
		if !line.Removed {
			fmt.Fprintln(&text, line.Text)
		}
	}
	return text.String()
}
