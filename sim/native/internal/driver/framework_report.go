//go:build linux

package driver

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
)

const defaultStreamName = "default"

// uniqueStreamName numbers the streams that have no name, and those that one line makes again.
func (f *framework) uniqueStreamName(name string) string {
	f.streamNames[name]++
	count := f.streamNames[name]
	if count == 1 && name != "" && name != defaultStreamName {
		return name
	}
	return fmt.Sprint(name, "#", count)
}

func memoryInPyTorch(m trace.Memory) trace.Memory {
	m.Title = "a pinned tensor"
	if m.Kind == "device" {
		m.Title = fmt.Sprint("a tensor on cuda:", m.Device)
	}
	return m
}

// partiesInPyTorch has each row lead to the program's own call. The line inside it is
// the one that a graph captured, or else that of the library which launched the work.
func partiesInPyTorch(parties []trace.Party) []trace.Party {
	parties = slices.Clone(parties)
	for i := range parties {
		p := &parties[i]
		switch {
		case p.Launch.Stream != 0 && p.Inside == (trace.Site{}):
			p.Inside, p.InsideStack, p.Site, p.Stack = p.Site, p.Stack, p.Launch.Site, p.Launch.Stack
			p.On = p.Launch.On + ", in a graph"
		case p.Launch.Stream == 0 && p.Stack.Depth() > 0:
			p.Inside = libraryLine(p.Stack)
		}
	}
	return parties
}

// plumbing matches the files of PyTorch that only pass a call on.
var plumbing = regexp.MustCompile(`/torch/(_ops|_tensor|functional|overrides|autograd/\w+|cuda/\w+|utils/_\w+|nn/functional|distributed/(distributed_c10d|c10d_logger))\.py$`)

// libraryLine returns the line of a library that the program's own call has led to, if there is one that says more.
func libraryLine(stack trace.Stack) trace.Site {
	for _, frame := range stack.Frames() {
		if !frame.Library {
			break
		}
		if !plumbing.MatchString(frame.File) {
			return frame.Site()
		}
	}
	return trace.Site{}
}

// remarksInPyTorch explains the deadlock of a thread that waits for a condition, which Python makes of a lock that is taken twice.
func remarksInPyTorch(f trace.Finding) []trace.Phrase {
	waitsForCondition := func(p trace.Party) bool {
		frames := p.Stack.Frames()
		return len(frames) > 0 && frames[0].Function == "wait" && filepath.Base(frames[0].File) == "threading.py"
	}
	if f.Kind != trace.Deadlock || !slices.ContainsFunc(f.Parties, waitsForCondition) {
		return nil
	}
	return []trace.Phrase{{Text: "a thread that waits for a mutex of its own is waiting for a condition, an event, a queue or a future"}}
}
