package tracefile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/atomicfile"
)

// maxRemembered bounds the writer's table of texts. Past it the table starts
// afresh, and a text that comes again is written again.
const maxRemembered = 1 << 16

var errFinished = errors.New("the trace is already finished")

// A Writer is a [trace.Sink] that writes an execution as it runs, and keeps no
// steps in memory. It holds on to its first error, which [Writer.Finish] returns.
type Writer struct {
	out  *bufio.Writer
	sum  hash.Hash32
	file *atomicfile.File // nil after NewWriter
	err  error

	enc    encoder
	head   []byte
	texts  map[string]int
	stacks map[trace.Stack]int
	counts struct{ bytes, records, texts, steps, findings int }

	findings map[string][]int // their indices, by signature
	sources  map[string]string
}

// Create starts a trace file. Nothing at path changes until [Writer.Finish]
// succeeds. A Writer that is not finished must be discarded.
func Create(path string) (*Writer, error) {
	file, err := atomicfile.Create(path)
	if err != nil {
		return nil, err
	}
	w := NewWriter(file)
	w.file = file
	return w, nil
}

// NewWriter starts a trace that is written to out.
func NewWriter(out io.Writer) *Writer {
	w := &Writer{
		sum:      crc32.New(castagnoli),
		texts:    map[string]int{},
		stacks:   map[trace.Stack]int{{}: 0},
		findings: map[string][]int{},
		sources:  map[string]string{},
	}
	w.out = bufio.NewWriterSize(io.MultiWriter(w.sum, out), 64<<10)
	w.enc = encoder{number: w.number, stackNumber: w.stackNumber, sites: map[trace.Site]struct{}{}}
	w.write(fmt.Appendf(nil, "%s%d\n", magic, Version))
	return w
}

// AddObject implements [trace.Sink].
func (w *Writer) AddObject(o trace.Object) {
	w.enc.object(&o)
	w.flushRecord(tagObject)
}

// Rename implements [trace.Renamer].
func (w *Writer) Rename(id trace.ID, name string) {
	w.enc.id(id)
	w.enc.text(name)
	w.flushRecord(tagName)
}

// AddStep implements [trace.Sink].
func (w *Writer) AddStep(s trace.Step) {
	w.counts.steps++
	if w.counts.steps > maxSteps {
		w.fail(errTooManySteps)
	}
	w.enc.step(&s)
	w.flushRecord(tagStep)
}

// AddFinding implements [trace.Sink].
func (w *Writer) AddFinding(f trace.Finding) {
	key := signature(f)
	w.findings[key] = append(w.findings[key], w.counts.findings)
	w.counts.findings++
	w.enc.finding(&f)
	w.flushRecord(tagFinding)
	w.addRepeats(w.counts.findings-1, f.Repeats)
}

func (w *Writer) addRepeats(index, repeats int) {
	if repeats > 0 {
		w.enc.int(index)
		w.enc.int(repeats)
		w.flushRecord(tagRepeats)
	}
}

// AddFix attaches a fix to the findings written so far that are f: those of its
// kind, between the same operations. A finding of another execution is ignored.
// They also get its [trace.Finding.Repeats], which are known only once the execution has ended.
func (w *Writer) AddFix(f trace.Finding, fix string) {
	for _, index := range w.findings[signature(f)] {
		if fix != "" {
			w.enc.int(index)
			w.enc.text(fix)
			w.flushRecord(tagFix)
		}
		w.addRepeats(index, f.Repeats)
	}
}

// signature identifies a finding whatever the schedule that showed it.
func signature(f trace.Finding) string {
	var key strings.Builder
	key.WriteString(string(f.Kind))
	for _, p := range f.Parties {
		fmt.Fprintf(&key, " %q %q %q %v", p.Role, p.What, p.Site, p.Stack.Own())
	}
	return key.String()
}

// SetSource gives the text of a source file. [Writer.Finish] looks on disk for
// the others, and leaves out those that it cannot read.
func (w *Writer) SetSource(file, text string) { w.sources[file] = text }

// Finish writes the source lines and the end of the trace, and after [Create]
// puts the file in place. If it fails, an earlier file is left as it was.
func (w *Writer) Finish(info Info) error {
	defer w.Discard()
	for site, text := range excerpts(w.enc.sites, w.sources) {
		w.enc.text(site.File)
		w.enc.int(site.Line)
		w.enc.raw(text)
		w.flushRecord(tagLine)
	}
	w.enc.text(info.Program)
	w.enc.text(info.Token)
	w.flushRecord(tagInfo)
	w.flush()
	w.record(tagEnd, binary.LittleEndian.AppendUint32(nil, w.sum.Sum32()))
	w.flush()
	if w.err == nil && w.file != nil {
		w.fail(w.file.Commit())
	}
	return w.err
}

// Discard abandons the trace. It does nothing after [Writer.Finish], so it can be deferred.
func (w *Writer) Discard() {
	w.fail(errFinished)
	if w.file != nil {
		w.file.Discard()
	}
}

// number returns the place of s in the table of texts, and writes it if it is new.
func (w *Writer) number(s string) int {
	n, known := w.texts[s]
	if known || s == "" {
		return n
	}
	if len(w.texts) == maxRemembered {
		clear(w.texts)
	}
	w.record(tagText, []byte(s))
	w.counts.texts++
	w.texts[s] = w.counts.texts
	return w.counts.texts
}

// stackNumber returns the place of s among the frames, and writes those that are new.
func (w *Writer) stackNumber(s trace.Stack) int {
	n, known := w.stacks[s]
	if known {
		return n
	}
	enc := w.enc
	enc.body = nil // The record that names the stack is still being built.
	enc.frame(s)
	w.record(tagFrame, enc.body)
	n = len(w.stacks)
	w.stacks[s] = n
	return n
}

func (w *Writer) flushRecord(tag byte) {
	w.record(tag, w.enc.body)
	w.enc.body = w.enc.body[:0]
}

func (w *Writer) record(tag byte, body []byte) {
	w.counts.records++
	if w.counts.records > maxRecords {
		w.fail(errTooManyRecords)
	}
	w.head = binary.AppendUvarint(append(w.head[:0], tag), uint64(len(body)))
	w.write(w.head)
	w.write(body)
}

func (w *Writer) write(p []byte) {
	w.counts.bytes += len(p)
	if w.counts.bytes > maxBytes {
		w.fail(errTooManyBytes)
	}
	if w.err == nil {
		_, w.err = w.out.Write(p)
	}
}

func (w *Writer) flush() {
	if w.err == nil {
		w.err = w.out.Flush()
	}
}

func (w *Writer) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}
