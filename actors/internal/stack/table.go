package stack

import (
	"runtime"
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// A Table turns program counters into sites, and stores each once.
type Table struct {
	// Roots are the functions that call the program. The frames beyond one
	// belong to some other thread, or to the test that started the run.
	Roots []Function

	frames    map[uintptr]*frame
	sites     map[call]*Site
	lastDepth int // how far Hash last had to look
}

// A frame is what a program counter stands for.
type frame struct {
	trace.Frame
	role role
}

// A role says whose a frame is.
type role uint8

const (
	simulator role = iota
	library
	program
	root
)

// A call is a frame, and the site of its caller.
type call struct {
	caller *Site
	frame  *frame
}

// usualDepth is enough for most stacks. Unwinding is paid by the frame, and goes on past a root.
const usualDepth = 16

// Caller returns the program's call stack, or nil if the program has no frame on it.
func (t *Table) Caller() *Site {
	var counters [trace.MaxDepth]uintptr
	var frames [trace.MaxDepth]*frame
	for depth := usualDepth; ; depth *= 4 {
		n := runtime.Callers(2, counters[:depth])
		found, rooted := t.framesTo(frames[:0], counters[:n])
		if rooted || n < depth || depth == len(counters) {
			return t.siteOf(found)
		}
	}
}

// framesTo appends the frames up to a root that are not the simulator's, and reports whether there was a root.
func (t *Table) framesTo(frames []*frame, counters []uintptr) (_ []*frame, rooted bool) {
	for _, counter := range counters {
		f := t.frameOf(counter)
		if f.role == root {
			return frames, true
		}
		if f.role != simulator {
			frames = append(frames, f)
		}
	}
	return frames, false
}

// siteOf returns the site of some frames, innermost first, or nil if none is the program's.
func (t *Table) siteOf(frames []*frame) (site *Site) {
	if !slices.ContainsFunc(frames, func(f *frame) bool { return f.role == program }) {
		return nil
	}
	for _, f := range slices.Backward(frames) {
		key := call{site, f}
		site = t.sites[key]
		if site == nil {
			stack := key.caller.Stack().Push(f.Frame)
			site = &Site{line: stack.Site(), stack: stack}
			t.sites[key] = site
		}
	}
	return site
}

// Two call stacks are told by their innermost frames of the program. As many again may be the simulator's.
const (
	programDepth = 32
	maxDepth     = 2 * programDepth
)

// Hash identifies the program's part of the call stack. It is the same in every
// execution, but not in another build.
func (t *Table) Hash() uint64 {
	hash, _ := t.HashAndDepth()
	return hash
}

// HashAndDepth is Hash, and how many of the program's frames that covers.
func (t *Table) HashAndDepth() (hash uint64, depth int) {
	// A loop asks again and again at one depth, and unwinding is paid by the frame.
	hash, depth, whole := t.hashTo(t.lastDepth + 1)
	if !whole {
		hash, depth, _ = t.hashTo(maxDepth)
	}
	return hash, depth
}

// hashTo looks at so many frames, and reports whether that was enough.
func (t *Table) hashTo(depth int) (hash uint64, hashed int, whole bool) {
	var counters [maxDepth]uintptr
	for i, counter := range counters[:runtime.Callers(3, counters[:depth])] {
		role := t.frameOf(counter).role
		if role == root || hashed == programDepth {
			t.lastDepth = i
			return hash, hashed, true
		}
		if role == program {
			hash = scheduler.Mix(hash, uint64(counter))
			hashed++
		}
	}
	return hash, hashed, false
}

// A Frame is a call that the program is making.
type Frame struct {
	PC     uintptr
	File   string
	Line   int
	Callee string // the function that it has called
	// Direct means that its caller is the next frame, or for the last frame the simulator, with no library between.
	Direct bool
}

// Frames returns the program's part of the call stack, innermost first.
func (t *Table) Frames() []Frame {
	var counters [maxDepth]uintptr
	var found []Frame
	frames := runtime.CallersFrames(counters[:runtime.Callers(2, counters[:])])
	between := map[role]bool{} // the roles of the frames since the program's latest
	for callee, more := "", true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		isRoot, whose := slices.Contains(t.Roots, Function(frame.Function)), roleOf(frame.Function, frame.File)
		if len(found) > 0 && (isRoot || whose == program) {
			found[len(found)-1].Direct = !between[library] && (isRoot || !between[simulator])
		}
		if isRoot {
			break
		}
		if whose == program {
			found = append(found, Frame{PC: frame.PC, File: frame.File, Line: frame.Line, Callee: callee})
			clear(between)
		}
		between[whose], callee = true, frame.Function
	}
	return found
}

func (t *Table) frameOf(counter uintptr) *frame {
	f := t.frames[counter]
	if f != nil {
		return f
	}
	found, _ := runtime.CallersFrames([]uintptr{counter}).Next()
	f = &frame{role: roleOf(found.Function, found.File)}
	f.Frame = trace.Frame{Function: steadyName(found.Function), File: found.File, Line: found.Line, Library: f.role != program}
	if slices.Contains(t.Roots, Function(found.Function)) {
		f.role = root
	}
	if t.frames == nil {
		t.frames, t.sites = map[uintptr]*frame{}, map[call]*Site{}
	}
	t.frames[counter] = f
	return f
}
