package source

import (
	"fmt"
	"go/ast"
	"slices"

	"github.com/streamsim/streamsim/actors"
)

// A Reading is what the source says of the loop around a poll.
type Reading struct {
	// Place is the file and line of the loop, or else of the poll.
	Place string
	// Doubt says what else may end the loop. It is empty if only its polls can.
	Doubt string
	// OnlyWatched means that the one doubt is of code that reads the loop's count, and cannot end the loop for that.
	OnlyWatched bool
	// Tally names something that every round changes, and that code outside the loop may see. It is empty if there is none.
	Tally string
	// Timed means that it looks at a clock, so that no two runs of it are alike.
	Timed bool
	// Slow means that a round may take real time.
	Slow bool
	// Sleeps means that a round is seen to do so.
	Sleeps bool
}

func (r *Reading) doubt(format string, args ...any) {
	if r.Doubt == "" {
		r.Doubt = fmt.Sprintf(format, args...)
	}
}

// ReadLoop tells whether anything but its polls can end a loop. Running the loop
// cannot show that: one with a deadline looks endless until its time is up.
//
// The polls are those of one round. Each is the program's frames, innermost first,
// and the first is the poll that the loop waits on.
func (r *Reader) ReadLoop(polls [][]actors.Frame) Reading {
	return r.loops.get(fmt.Sprint(polls), func(string) Reading { return r.readLoop(polls) })
}

func (r *Reader) readLoop(polls [][]actors.Frame) Reading {
	stack := polls[0]
	if len(stack) == 0 {
		return Reading{Doubt: "is not in the program's own code"}
	}
	reading := Reading{Place: fmt.Sprintf("%s:%d", stack[0].File, stack[0].Line)}
	for depth, frame := range stack {
		at, found := r.locate(frame)
		if !found {
			reading.doubt("has source that cannot be read")
			return reading
		}
		i := slices.IndexFunc(at.loops, func(loop ast.Node) bool { return !r.isPass(loop, frame.Line) })
		if i < 0 {
			continue
		}
		reading.Place = fmt.Sprintf("%s:%d", frame.File, r.line(at.loops[i].Pos()))
		round := &round{Reader: r, Reading: &reading, observed: observedCalls(polls), followed: map[ast.Node]bool{}}
		round.addLoop(at, at.loops[i])
		round.addFrames(polls, len(stack)-depth)
		round.checkCalls()
		round.checkCounters(at.function, at.loops[i])
		return reading
	}
	reading.doubt("is in no loop that goes on without end")
	return reading
}

// isPass reports whether a loop goes over several handles, as part of one round.
// Its variable is then in a call on the line of the poll.
func (r *Reader) isPass(loop ast.Node, line int) bool {
	var variables []string
	switch loop := loop.(type) {
	case *ast.RangeStmt:
		variables = []string{nameOf(loop.Key), nameOf(loop.Value)}
	case *ast.ForStmt:
		if step, isStep := loop.Post.(*ast.IncDecStmt); isStep && loop.Cond != nil && !contains(loop.Cond, r.isCallOn(line)) {
			variables = []string{nameOf(step.X)}
		}
	}
	isVariable := func(node ast.Node) bool { return nameOf(node) != "" && slices.Contains(variables, nameOf(node)) }
	return contains(loop, func(node ast.Node) bool { return r.isCallOn(line)(node) && contains(node, isVariable) })
}

func (r *Reader) isCallOn(line int) func(ast.Node) bool {
	return func(node ast.Node) bool {
		call, isCall := node.(*ast.CallExpr)
		return isCall && calledName(call) != "len" && r.line(call.Lparen) == line
	}
}

// A place is a line of a file.
type place struct {
	file string
	line int
}

// observedCalls returns, by line, the names of the calls that were seen to lead to a poll.
func observedCalls(polls [][]actors.Frame) map[place][]string {
	observed, seen := map[place][]string{}, map[uintptr]bool{}
	for _, frame := range slices.Concat(polls...) {
		if !seen[frame.PC] {
			seen[frame.PC] = true
			at := place{frame.File, frame.Line}
			observed[at] = append(observed[at], calleeName(frame))
		}
	}
	return observed
}
