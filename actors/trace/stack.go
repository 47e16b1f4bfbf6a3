package trace

import (
	"encoding/json"
	"slices"
	"unique"
)

// A Frame is one call of a [Stack].
type Frame struct {
	Function string `json:"function,omitempty"` // as the language's own tools print it
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Module   string `json:"module,omitempty"` // the executable or shared library, if the language has them
	// Library reports that the frame is not the program's own, so that reports fold it away.
	Library bool `json:"library,omitempty"`
}

// Site returns the frame's line.
func (f Frame) Site() Site { return Site{File: f.File, Line: f.Line} }

// MaxDepth is the most frames that a stack has.
const MaxDepth = 256

// A Stack is a call stack. Each is stored once and shares its callers with
// others, so it is cheap to keep, and == compares two. The zero Stack is empty.
type Stack struct{ top unique.Handle[link] }

type link struct {
	frame   Frame
	callers Stack
	depth   int
}

// NewStack returns the stack of some frames, innermost first. It keeps the innermost [MaxDepth].
func NewStack(frames ...Frame) (s Stack) {
	for _, frame := range slices.Backward(frames[:min(len(frames), MaxDepth)]) {
		s = s.Push(frame)
	}
	return s
}

// Push returns s with one more frame, as its innermost.
func (s Stack) Push(frame Frame) Stack { return Stack{unique.Make(link{frame, s, s.Depth() + 1})} }

// Pop returns the innermost frame of a stack that is not empty, and the stack of its callers.
func (s Stack) Pop() (Frame, Stack) {
	top := s.top.Value()
	return top.frame, top.callers
}

// Depth returns the number of frames.
func (s Stack) Depth() int {
	if s == (Stack{}) {
		return 0
	}
	return s.top.Value().depth
}

// Frames returns the frames, innermost first.
func (s Stack) Frames() []Frame {
	frames := make([]Frame, s.Depth())
	for i := range frames {
		frames[i], s = s.Pop()
	}
	return frames
}

// Own returns the frames that are no library's, innermost first.
func (s Stack) Own() []Frame {
	return slices.DeleteFunc(s.Frames(), func(f Frame) bool { return f.Library })
}

// Site returns the innermost line that is the program's own, or else the innermost of all.
func (s Stack) Site() Site {
	frames := s.Frames()
	if len(frames) == 0 {
		return Site{}
	}
	own := slices.IndexFunc(frames, func(f Frame) bool { return !f.Library })
	return frames[max(own, 0)].Site()
}

// MarshalJSON writes the list of frames.
func (s Stack) MarshalJSON() ([]byte, error) { return json.Marshal(s.Frames()) }

// UnmarshalJSON reads a list of frames.
func (s *Stack) UnmarshalJSON(data []byte) error {
	var frames []Frame
	err := json.Unmarshal(data, &frames)
	*s = NewStack(frames...)
	return err
}
