package tracefile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
)

// maxRecords bounds the memory that a file of tiny records can claim.
const maxRecords = 4 * maxSteps

// Open reads the trace file at path. Its errors name the path.
func Open(path string) (*File, error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = in.Close() }()
	var size int64
	if info, err := in.Stat(); err == nil {
		size = info.Size()
	}
	f, err := read(in, size)
	if pathErr := new(os.PathError); err != nil && !errors.As(err, &pathErr) {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return f, err
}

// Read reads a whole trace file. In the result every id names an object or is
// zero, every step has an agent, and every edge comes from an earlier step.
func Read(r io.Reader) (*File, error) { return read(r, 0) }

func read(r io.Reader, size int64) (*File, error) {
	in := bufio.NewReader(r)
	start, err := in.Peek(len(magic) + 10)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	header, err := checkHeader(string(start))
	if err != nil {
		return nil, err
	}
	if size > maxBytes {
		return nil, errTooManyBytes
	}
	data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(in, maxBytes+1)); err != nil {
		return nil, err
	}
	if data.Len() > maxBytes {
		return nil, errTooManyBytes
	}
	counts, err := survey(data.Bytes(), header)
	if err != nil {
		return nil, err
	}
	return decode(data.Bytes(), header, counts)
}

var (
	errTooManyBytes   = fmt.Errorf("%w: the limit is %d MiB", ErrTooLarge, maxBytes>>20)
	errTooManySteps   = fmt.Errorf("%w: the limit is %d steps", ErrTooLarge, maxSteps)
	errTooManyRecords = fmt.Errorf("%w: the limit is %d records", ErrTooLarge, maxRecords)
)

// checkHeader returns the length of the first line, given the start of a file.
func checkHeader(start string) (int, error) {
	if start == "" {
		return 0, fmt.Errorf("%w: the file is empty", ErrForeign)
	}
	rest, ok := strings.CutPrefix(start, magic)
	if !ok && !strings.HasPrefix(magic, start) {
		return 0, ErrForeign
	}
	digits, _, whole := strings.Cut(rest, "\n")
	version, err := strconv.Atoi(digits)
	switch {
	case !ok, rest == "", !whole && err == nil:
		return 0, fmt.Errorf("%w: it ends in its first line", ErrTruncated)
	case strings.HasSuffix(digits, "\r"):
		return 0, fmt.Errorf("%w: its line endings were converted, but it is a binary file", ErrDamaged)
	case err != nil, version < 1:
		return 0, fmt.Errorf("%w: its first line has no version", ErrDamaged)
	case version > Version:
		return 0, fmt.Errorf("%w: it has format %d, and this one reads up to %d", ErrNewer, version, Version)
	}
	return len(magic) + len(digits) + 1, nil
}

// record splits off the record at data[at:]. next is zero if it is not all there.
func record(data []byte, at int) (tag byte, body []byte, next int) {
	if at >= len(data) {
		return 0, nil, 0
	}
	size, n := binary.Uvarint(data[at+1:])
	start := at + 1 + n
	if n <= 0 || size > uint64(len(data)-start) {
		return 0, nil, 0
	}
	next = start + int(size)
	return data[at], data[start:next], next
}

// survey checks that the file is whole, and counts its records by tag.
func survey(data []byte, at int) (*[256]int, error) {
	var counts [256]int
	// A wrong length in the middle must not pass for a missing end.
	end := len(data) - 6
	sealed := end >= at && data[end] == tagEnd && data[end+1] == 4
	for range maxRecords {
		tag, body, next := record(data, at)
		switch {
		case next == 0 && !sealed:
			return nil, fmt.Errorf("%w: it ends at byte %d, before step %d", ErrTruncated, len(data), counts[tagStep])
		case next == 0:
			return nil, fmt.Errorf("%w: the record at byte %d runs past the end", ErrDamaged, at)
		case counts[tagStep] > maxSteps:
			return nil, errTooManySteps
		case tag != tagEnd:
			counts[tag]++
			at = next
		case len(body) != 4 || binary.LittleEndian.Uint32(body) != crc32.Checksum(data[:at], castagnoli):
			return nil, fmt.Errorf("%w: its checksum does not match", ErrDamaged)
		case next != len(data):
			return nil, fmt.Errorf("%w: %d bytes follow its end", ErrDamaged, len(data)-next)
		default:
			return &counts, nil
		}
	}
	return nil, errTooManyRecords
}

// The fewest bytes that a record of a step and of an object can have.
const minStep, minObject = 22, 13

func decode(data []byte, at int, counts *[256]int) (*File, error) {
	f := &File{Fixes: map[int]string{}, Source: map[trace.Site]string{}}
	f.Objects = make([]trace.Object, 0, min(counts[tagObject], len(data)/minObject))
	f.Steps = make([]trace.Step, 0, min(counts[tagStep], len(data)/minStep))
	d := decoder{texts: []string{""}, stacks: []trace.Stack{{}}, objects: counts[tagObject]}
	for {
		tag, body, next := record(data, at)
		d.body = body
		switch tag {
		case tagText:
			d.texts = append(d.texts, string(body))
		case tagFrame:
			d.frame()
		case tagName:
			d.rename(&f.Trace)
		case tagObject:
			f.Objects = append(f.Objects, d.object(trace.ID(len(f.Objects)+1)))
		case tagStep:
			index := len(f.Steps)
			f.Steps = append(f.Steps, trace.Step{})
			d.step(&f.Steps[index], index)
		case tagFinding:
			f.Findings = append(f.Findings, d.finding())
		case tagRepeats:
			d.repeats(f.Findings)
		case tagFix:
			finding := d.int()
			f.Fixes[finding] = d.text()
		case tagLine:
			site := d.site()
			f.Source[site] = string(d.body)
		case tagInfo:
			f.Info = Info{Program: d.text(), Token: d.text()}
		case tagEnd:
			return f, nil
		}
		if d.err != nil {
			return nil, fmt.Errorf("%w: the record at byte %d: %w", ErrDamaged, at, d.err)
		}
		at = next
	}
}
