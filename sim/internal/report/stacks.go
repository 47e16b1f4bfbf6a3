package report

import (
	"regexp"
	"slices"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
)

// TellingLine returns the line of a stack that tells it from the others, or else innermost.
//
// Where two stacks come through one function at different lines, it is that line, since
// both calls can be seen there and a wait can go between them. Stacks that share no
// function, as those of two threads, are told by their innermost frames that differ.
func TellingLine(innermost trace.Site, stack trace.Stack, others ...trace.Stack) trace.Site {
	own := stack.Own()
	fork, differs := len(own), 0
	for _, other := range others {
		theirs := other.Own()
		fork = min(fork, forkOf(own, theirs))
		if shared := sharedInside(own, theirs); shared < len(own) {
			differs = max(differs, shared)
		}
	}
	switch {
	case fork < len(own):
		return own[fork].Site()
	case differs > 0:
		return own[differs].Site()
	}
	return innermost
}

// forkOf returns the place in a of the function in which a and b part, or len(a) if there is none.
func forkOf(a, b []trace.Frame) int {
	i, j := len(a)-1, len(b)-1
	for i >= 0 && j >= 0 && a[i].Site() == b[j].Site() {
		i, j = i-1, j-1
	}
	if i < 0 || j < 0 || a[i].Function != b[j].Function || a[i].File != b[j].File {
		return len(a)
	}
	return i
}

// sharedInside returns how many of their innermost lines two stacks share.
func sharedInside(a, b []trace.Frame) (n int) {
	for n < len(a) && n < len(b) && a[n].Site() == b[n].Site() {
		n++
	}
	return n
}

// PartyLine returns the line that stands for a party of f in its headline.
func PartyLine(f trace.Finding, p trace.Party) trace.Site { return lineAmong(f, p.Site, p.Stack) }

// lineAmong is [TellingLine] against the parties of a finding.
func lineAmong(f trace.Finding, innermost trace.Site, stack trace.Stack) trace.Site {
	if stack.Depth() < 2 {
		return innermost
	}
	var others []trace.Stack
	for _, p := range f.Parties {
		if p.Stack != stack && !slices.Contains(others, p.Stack) {
			others = append(others, p.Stack)
		}
	}
	return TellingLine(innermost, stack, others...)
}

// Deep reports whether a stack says more than its line does.
func Deep(stack trace.Stack) bool {
	own := len(stack.Own())
	return own > 1 || own == 0 && stack.Depth() > 1
}

// shownLibraryFrames is how much is shown of a stack that has no frame of the program's.
const shownLibraryFrames = 4

// Fold returns the frames that a reader should see, innermost first. Library frames between
// the program's become one frame with no file, and those around them are dropped.
func Fold(stack trace.Stack) (shown []trace.Frame) {
	frames, folded := stack.Frames(), 0
	onlyLibraries := len(stack.Own()) == 0
	if onlyLibraries {
		frames = frames[:min(len(frames), shownLibraryFrames)]
	}
	for _, frame := range frames {
		if frame.Library && !onlyLibraries {
			folded++
			continue
		}
		if folded > 0 && len(shown) > 0 {
			shown = append(shown, trace.Frame{Function: "(" + Count(folded, "library frame") + ")"})
		}
		frame.Function = shortName(frame.Function)
		shown, folded = append(shown, frame), 0
	}
	return shown
}

// StackRows returns the function and the place of each frame that [Fold] leaves.
func (p Places) StackRows(stack trace.Stack) (rows [][]string) {
	for _, frame := range Fold(stack) {
		rows = append(rows, []string{frame.Function, strings.TrimSuffix(p.Of(frame.Site()), ":0")})
	}
	return rows
}

// packageDirectories matches what comes before the package in the name of a Go function.
var packageDirectories = regexp.MustCompile(`^[\w.~/-]*/\b`)

// longName is the length from which a C++ function is shown without the arguments of its templates.
const longName = 48

var templateArguments = regexp.MustCompile(`<[^<>]*>`)

func shortName(function string) string {
	function = packageDirectories.ReplaceAllString(function, "")
	if len(function) < longName {
		return function
	}
	for templateArguments.MatchString(function) {
		function = templateArguments.ReplaceAllString(function, "")
	}
	return function
}
