// Package tracefile reads and writes trace files: one execution, with its
// findings, their fixes and the source lines that it names, so that a file
// from another machine can be debugged without the program.
//
// docs/trace-format.md describes the bytes.
package tracefile

import (
	"errors"
	"hash/crc32"

	"github.com/streamsim/streamsim/actors/trace"
)

// Version is the format that [Writer] writes, and the newest that [Read] reads.
const Version = 1

// Limits on one file. [Writer] and [Read] both refuse to go past them.
const (
	maxSteps = 10_000_000
	maxBytes = 1 << 30
)

// The reasons why a file cannot be read or written. Test for them with [errors.Is].
var (
	ErrForeign   = errors.New("not a streamsim trace")
	ErrNewer     = errors.New("the trace is from a newer streamsim")
	ErrTruncated = errors.New("the trace is truncated")
	ErrDamaged   = errors.New("the trace is damaged")
	ErrTooLarge  = errors.New("the trace is too large")
)

// A File is the contents of a trace file.
type File struct {
	trace.Trace
	Info
	// Fixes maps the index of a finding to the change that removes it.
	Fixes map[int]string
	// Source has the text of the lines that the trace names, and of those around them.
	Source map[trace.Site]string
}

// Info says which execution a trace shows.
type Info struct {
	Program string // the name of the test, or the path of the litmus file
	Token   string // replays the execution; empty if nothing can
}

// magic starts every file. The version follows in decimal, then a newline.
const magic = "streamsim trace "

// The tags of the records that follow the first line.
const (
	tagText    = 'T'
	tagFrame   = 'K'
	tagName    = 'N'
	tagObject  = 'O'
	tagStep    = 'S'
	tagFinding = 'F'
	tagRepeats = 'R'
	tagFix     = 'X'
	tagLine    = 'L'
	tagInfo    = 'I'
	tagEnd     = 'E'
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)
