// Package stack finds the lines of the program under test on Go's call stack.
package stack

import (
	"sync"

	"github.com/streamsim/streamsim/actors/trace"
)

// A Site is a source line. It is safe to share between executions.
type Site struct {
	known trace.Site
	find  func() trace.Site
}

// NewSite returns the site of a line.
func NewSite(file string, line int) *Site { return &Site{known: trace.Site{File: file, Line: line}} }

// LazySite returns a site that is looked up only if a report or a trace needs it.
func LazySite(find func() (file string, line int)) *Site {
	return &Site{find: sync.OnceValue(func() trace.Site {
		file, line := find()
		return trace.Site{File: file, Line: line}
	})}
}

// Position returns the line. It is the zero value for a nil site.
func (s *Site) Position() trace.Site {
	switch {
	case s == nil:
		return trace.Site{}
	case s.find != nil:
		return s.find()
	}
	return s.known
}
