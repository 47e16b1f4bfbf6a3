package proptest

import (
	"fmt"
	"hash/crc32"
	"reflect"
	"runtime"
	"strings"

	"pgregory.net/rapid"

	"github.com/streamsim/streamsim/actors/trace"
)

// An earlyEnd is the panic with which rapid ends a case: after t.Fatalf, after
// t.Skip, or when the draws run out. The simulator would take it for a bug in the
// program, so it is kept here until the run is over.
type earlyEnd struct {
	value any    // nil if the property has not ended this way
	stack string // where the panic was raised
}

// earlyEndText is the panic that the simulator sees in place of rapid's. A thread
// that panics is known to have ended early, so nothing that it leaves undone is reported.
const earlyEndText = "proptest: the property has ended its case"

// watch calls prop, and keeps the panic if rapid ends it.
func (e *earlyEnd) watch(prop func()) {
	outer := len(callers())
	defer func() {
		value := recover()
		if value == nil {
			return
		}
		if reflect.TypeOf(value).PkgPath() != reflect.TypeFor[rapid.T]().PkgPath() {
			panic(value)
		}
		e.value, e.stack = value, stackOf(outer)
		panic(earlyEndText)
	}()
	prop()
}

// isFailure reports whether the property has failed, as opposed to being skipped or running to its end.
func (e *earlyEnd) isFailure() bool {
	return e.value != nil && reflect.TypeOf(e.value).Name() != "invalidData"
}

// isEarlyEnd reports whether a finding is only the panic of [earlyEnd.watch].
func isEarlyEnd(f trace.Finding) bool {
	return f.Kind == trace.Panic && strings.Contains(f.Summary, earlyEndText)
}

// callers returns the whole stack, innermost first.
func callers() []uintptr {
	for size := 64; ; size *= 2 {
		pcs := make([]uintptr, size)
		n := runtime.Callers(2, pcs)
		if n < size {
			return pcs[:n]
		}
	}
}

// comparedFrames is how many frames of a traceback rapid compares.
const comparedFrames = 32

// stackOf returns the innermost source lines of the stack. It leaves out so many
// outer frames, and those from which rapid runs a case, which differ as it shrinks.
func stackOf(outer int) string {
	pcs := callers()
	frames := runtime.CallersFrames(pcs[:min(len(pcs)-outer, comparedFrames)])
	var text strings.Builder
	for {
		frame, more := frames.Next()
		if !more || frame.Function == "pgregory.net/rapid.checkOnce" {
			return text.String()
		}
		fmt.Fprintln(&text, frame.File, frame.Line)
	}
}

// failAs calls fail from a stack that only this identity has.
//
// rapid takes two failures for the same if their tracebacks are equal, and shrinks
// a case only to one with the same failure. Ours are all raised from a few lines,
// after the run. So a hash of the identity is spelled out in the stack, a bit for each frame.
func failAs(t *rapid.T, identity string, fail func()) {
	t.Helper()
	const bits = 24 // which leaves rapid enough frames to see those of fail
	spell(t, crc32.ChecksumIEEE([]byte(identity)), bits, fail)
}

func spell(t *rapid.T, hash uint32, bits int, then func()) {
	t.Helper()
	switch {
	case bits == 0:
		then()
	case hash%2 == 0:
		spell(t, hash/2, bits-1, then) // This line stands for a zero.
	default:
		spell(t, hash/2, bits-1, then) // This line stands for a one.
	}
}
