package litmus

import "github.com/streamsim/streamsim/api"

// Statements are numbered in the order of their lines. The rules below, on
// what may run before what, compare those numbers.

// A scope is one block of the file.
type scope struct {
	start, end int    // it holds the statements [start, end)
	agent      *scope // the thread, callback or file that runs it
	thread     *scope // that agent, or for a callback the thread that enqueues it
	loop       *scope // the outermost block, itself included, that may run more than once
	times      int64  // how often one execution may run it, capped just past the limit
	inCallback bool

	// For an agent that is certainly joined, the statements from joined up to
	// the end of joiner run after it.
	joined int
	joiner *scope
}

func (s *scope) holds(statement int) bool { return s.start <= statement && statement < s.end }

// An occurrence is a statement that uses or binds a name.
type occurrence struct {
	index int
	scope *scope
}

// lastBefore returns the last statement that may run, in program order, before o
// has run for the last time.
func (o occurrence) lastBefore() int {
	if o.scope.loop != nil {
		return o.scope.loop.end - 1
	}
	return o.index
}

// A namespace holds the names that could stand in the same place.
type namespace uint8

const (
	handles namespace = iota // streams and events
	buffers
	registers
	threads
	comms
	graphs
	flags
	mutexes
	namespaces
)

// A shape is what the file alone says about a binding: a buffer's length, or
// whether a handle is a stream or an event.
type shape int64

const (
	unknownShape shape = 0
	streamShape  shape = 1
	eventShape   shape = 2
)

type declaration struct {
	occurrence
	line  int
	shape shape
}

// A variable is a name. An execution keeps its binding at slot, in the table
// of its namespace.
type variable struct {
	name string
	slot int
	site *api.Site // of the first line that binds it, or that uses a flag or a mutex
	// shared says that one agent may bind it while another uses it, so that the
	// search has to see both.
	shared bool

	declarations []declaration
	largest      shape
	mostBindings int64 // that any one declaration makes in an execution
	manyShapes   bool
	manyAgents   bool
	passed       int // the declarations above the statement being compiled
}

func (v *variable) declare(d declaration) {
	if len(v.declarations) > 0 {
		first := v.declarations[0]
		v.manyShapes = v.manyShapes || d.shape != first.shape
		v.manyAgents = v.manyAgents || d.scope.agent != first.scope.agent
	}
	v.largest, v.mostBindings = max(v.largest, d.shape), max(v.mostBindings, d.scope.times)
	v.declarations = append(v.declarations, d)
	// An agent that starts more than once may overlap itself.
	v.shared = v.manyAgents || d.scope.agent.loop != nil
}

func (v *variable) last() declaration { return v.declarations[len(v.declarations)-1] }

// use marks v as shared unless use is ordered against all of its declarations.
func (v *variable) use(use occurrence) {
	binder := v.last().scope.agent
	switch {
	case use.scope.agent == binder:
	case binder.holds(use.index) && use.index > v.last().lastBefore(): // in an agent that binder starts afterwards
	case binder.joiner != nil && use.index > binder.joined && binder.joiner.holds(use.index):
	case v.unboundAt(use):
	default:
		v.shared = true
	}
}

// unboundAt reports whether every declaration can only run after use.
func (v *variable) unboundAt(use occurrence) bool {
	return v.declarations[0].index > use.lastBefore() && use.scope.agent.holds(v.last().index)
}

// shapeAt returns the shape that v has whenever use runs, if that is certain.
// Uses must be given in order.
func (v *variable) shapeAt(use occurrence) shape {
	if !v.manyShapes {
		return v.largest
	}
	for v.passed < len(v.declarations) && v.declarations[v.passed].index < use.index {
		v.passed++
	}
	if v.manyAgents || v.passed == 0 {
		return unknownShape
	}
	latest := v.declarations[v.passed-1]
	if !latest.scope.holds(use.index) {
		return unknownShape
	}
	// A declaration further down can run in between, from a loop or beside another agent.
	if v.passed < len(v.declarations) && latest.scope != use.scope &&
		(latest.scope.agent != use.scope.agent || v.declarations[v.passed].index <= use.lastBefore()) {
		return unknownShape
	}
	return latest.shape
}
