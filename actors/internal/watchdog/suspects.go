package watchdog

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/streamsim/streamsim/actors/internal/stack"
)

// Suspects say how to tell, in a dump of all stacks, the goroutines that run one world's program.
type Suspects struct {
	// World is the receiver of some frame of each of them.
	World any
	// Kernel and Thread are the functions that call the program.
	Kernel, Thread stack.Function
	// HandOver is the function in which a thread waits for its turn, and so is not stuck.
	HandOver stack.Function
}

// findStuck names the kernels and threads that are running the program's own
// code. It reads the goroutines' stacks, since the world is not its to read.
func (s *Suspects) findStuck() []string {
	buffer := make([]byte, 4<<20)
	dump := string(buffer[:runtime.Stack(buffer, true)])
	var stuck []string
	for goroutine := range strings.SplitSeq(dump, "\n\n") {
		who, place := s.identify(goroutine), placeOf(goroutine)
		if who != "" && place != "" {
			stuck = append(stuck, who+" at "+place+" "+stateOf(goroutine))
		}
	}
	return stuck
}

// identify says what a goroutine is running, or returns "" if it is no suspect.
func (s *Suspects) identify(goroutine string) string {
	inside := func(f stack.Function) bool { return strings.Contains(goroutine, string(f)+"(") }
	switch {
	case !strings.Contains(goroutine, fmt.Sprintf("(%p", s.World)), inside(s.HandOver):
		return ""
	case strings.Contains(goroutine, "/sim/native/"): // that front end names its own kernels
		return ""
	case inside(s.Kernel):
		return "a kernel"
	case inside(s.Thread):
		return "a host thread"
	}
	return ""
}

// stateOf words the first line of a stack, such as "goroutine 7 [chan receive]:".
func stateOf(goroutine string) string {
	_, state, _ := strings.Cut(goroutine, "[")
	state, _, _ = strings.Cut(state, "]:\n")
	if strings.HasPrefix(state, "runn") {
		return "has not returned"
	}
	return "is blocked on something real (" + state + "), which the simulator cannot see or schedule"
}

// placeOf returns the innermost line of the program in a stack, whose frames are two lines each.
func placeOf(goroutine string) string {
	lines := strings.Split(goroutine, "\n")
	for i := 1; i+1 < len(lines); i += 2 {
		place, _, _ := strings.Cut(strings.TrimSpace(lines[i+1]), " +0x")
		file := place[:max(strings.LastIndex(place, ":"), 0)]
		if stack.InProgram(lines[i], file) {
			return place
		}
	}
	return ""
}
