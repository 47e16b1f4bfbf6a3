// Package stack holds the call stacks of the program under test, and finds them on Go's.
package stack

import (
	"hash/crc32"
	"sync"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// A Site is a source line, with the calls that led to it if they are known.
// It is safe to share between executions.
type Site struct {
	line  trace.Site
	stack trace.Stack
	find  func() (trace.Site, trace.Stack) // if set, it stands for both
	label string
}

// NewSite returns the site of a line.
func NewSite(file string, line int) *Site { return &Site{line: trace.Site{File: file, Line: line}} }

// LazySite returns a site whose frames are looked up only if a report or a trace needs them.
func LazySite(find func() []trace.Frame) *Site {
	return &Site{find: sync.OnceValues(func() (trace.Site, trace.Stack) {
		stack := trace.NewStack(find()...)
		return stack.Site(), stack
	})}
}

// InRange returns the same site inside a range that the program has named.
func (s *Site) InRange(name string) *Site {
	inside := *s
	inside.label = name
	return &inside
}

// Range returns the name that [Site.InRange] was given, or "".
func (s *Site) Range() string {
	if s == nil {
		return ""
	}
	return s.label
}

// Position returns the innermost line of the program's own. It is the zero value for a nil site.
func (s *Site) Position() trace.Site {
	line, _ := s.resolve()
	return line
}

// Stack returns the calls that led to the line. It is empty where only the line is known.
func (s *Site) Stack() trace.Stack {
	_, stack := s.resolve()
	return stack
}

// Hash identifies the line and its callers. It is the same in every execution.
func (s *Site) Hash() uint64 {
	line, stack := s.resolve()
	hash := scheduler.Mix(uint64(crc32.ChecksumIEEE([]byte(line.File))), uint64(line.Line))
	for stack.Depth() > 0 {
		var frame trace.Frame
		frame, stack = stack.Pop()
		hash = scheduler.Mix(hash, uint64(frame.Line))
	}
	return hash
}

func (s *Site) resolve() (trace.Site, trace.Stack) {
	switch {
	case s == nil:
		return trace.Site{}, trace.Stack{}
	case s.find != nil:
		return s.find()
	}
	return s.line, s.stack
}
