package stack

import (
	"runtime"
	"slices"

	"github.com/streamsim/streamsim/scheduler"
)

// A Table turns program counters into sites, and stores each site once.
type Table struct {
	// Roots are the functions that call the program. The frames beyond one
	// belong to some other thread, or to the test that started the run.
	Roots []Function

	sites     map[uintptr]*Site
	lastDepth int // how far Hash last had to look
}

// root is the table's entry for a frame of one of the Roots.
var root = new(Site)

// Caller returns the innermost line of the program on the stack, or nil if there is none.
func (t *Table) Caller() *Site {
	// The program is nearly always a few frames up, and unwinding is paid by the frame.
	var counters [8]uintptr
	for skip := 2; ; skip += len(counters) {
		n := runtime.Callers(skip, counters[:])
		for _, counter := range counters[:n] {
			site := t.siteOf(counter)
			if site == root {
				return nil
			}
			if site != nil {
				return site
			}
		}
		if n < len(counters) {
			return nil
		}
	}
}

// Two call stacks are told by their innermost frames of the program. As many again may be the simulator's.
const (
	programDepth = 32
	maxDepth     = 2 * programDepth
)

// Hash identifies the program's part of the call stack. It is the same in every
// execution, but not in another build.
func (t *Table) Hash() uint64 {
	// A loop asks again and again at one depth, and unwinding is paid by the frame.
	hash, whole := t.hashTo(t.lastDepth + 1)
	if !whole {
		hash, _ = t.hashTo(maxDepth)
	}
	return hash
}

// hashTo looks at so many frames, and reports whether that was enough.
func (t *Table) hashTo(depth int) (hash uint64, whole bool) {
	var counters [maxDepth]uintptr
	hashed := 0
	for i, counter := range counters[:runtime.Callers(3, counters[:depth])] {
		site := t.siteOf(counter)
		if site == root || hashed == programDepth {
			t.lastDepth = i
			return hash, true
		}
		if site != nil {
			hash = scheduler.Mix(hash, uint64(counter))
			hashed++
		}
	}
	return hash, false
}

// A Frame is a call that the program is making.
type Frame struct {
	PC     uintptr
	File   string
	Line   int
	Callee string // the function that it has called
}

// Frames returns the program's part of the call stack, innermost first.
func (t *Table) Frames() []Frame {
	var counters [maxDepth]uintptr
	var program []Frame
	frames := runtime.CallersFrames(counters[:runtime.Callers(2, counters[:])])
	for callee, more := "", true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if slices.Contains(t.Roots, Function(frame.Function)) {
			break
		}
		if InProgram(frame.Function, frame.File) {
			program = append(program, Frame{frame.PC, frame.File, frame.Line, callee})
		}
		callee = frame.Function
	}
	return program
}

// siteOf returns nil for a frame that is not the program's.
func (t *Table) siteOf(counter uintptr) *Site {
	site, known := t.sites[counter]
	if known {
		return site
	}
	frame, _ := runtime.CallersFrames([]uintptr{counter}).Next()
	switch {
	case slices.Contains(t.Roots, Function(frame.Function)):
		site = root
	case InProgram(frame.Function, frame.File):
		site = NewSite(frame.File, frame.Line)
	}
	if t.sites == nil {
		t.sites = map[uintptr]*Site{}
	}
	t.sites[counter] = site
	return site
}
