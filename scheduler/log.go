package scheduler

import "github.com/streamsim/streamsim/scheduler/spans"

// A Log holds the footprint of each step of one execution. The simulator
// writes it and the search reads it.
//
// The search relies on two promises. An enabled agent stays enabled until it
// moves, and its step lists under After the steps that enabled it. And steps
// of different agents commute unless they touch overlapping ranges of one
// object and one of them writes.
type Log struct {
	steps   []logged
	current *logged // the last of them
	touches []touch
	enabler []int32
	queues  []queue
	calls   []blockingCall
	agents  int   // 1 + the highest index
	order   order // scratch, for [Log.Opposites]
}

type logged struct {
	agent        ID
	label        uint64 // a hash of what the step did
	footprint    uint64 // a hash of its touches, in any order
	index        int32
	firstTouch   int32
	endTouch     int32
	firstEnabler int32
	choice       int32
	traits       Traits
}

type touch struct {
	object uint64
	lo, hi int64
	step   int32
	write  bool
}

// Traits say how a step differs from one with a fixed footprint.
type Traits uint8

// The traits.
const (
	// Varies marks a step whose footprint may depend on what it reads.
	Varies Traits = 1 << iota
	// Global marks a step that conflicts with every other.
	Global
	// Idle marks a step that was enabled only because no other was.
	Idle
	// Unfinished marks a step that begins an item of a queue, which the agent's next step ends.
	Unfinished
	mayBlock
)

// Reset empties the log for another execution.
func (l *Log) Reset() {
	l.steps, l.touches, l.enabler = l.steps[:0], l.touches[:0], l.enabler[:0]
	l.queues, l.calls, l.current, l.agents = l.queues[:0], l.calls[:0], nil, 0
}

// Begin starts a step. Index numbers the agents of this execution from 0, and label is its first [Log.Label].
func (l *Log) Begin(agent ID, index int, label uint64) {
	// A literal would be built on the stack and copied, which stalls the processor.
	l.steps = append(l.steps, logged{})
	step := &l.steps[len(l.steps)-1]
	l.current = step
	step.agent, step.index, step.label = agent, int32(index), label
	step.firstTouch, step.endTouch, step.firstEnabler = int32(len(l.touches)), int32(len(l.touches)), int32(len(l.enabler))
	l.agents = max(l.agents, index+1)
}

// Label adds a fact about the current step that a repeat of it must share.
func (l *Log) Label(fact uint64) { l.current.label = Mix(l.current.label, fact) }

// Touch notes that the current step used the range [lo, hi) of an object.
func (l *Log) Touch(object uint64, lo, hi int64, write bool) {
	l.touches = append(l.touches, touch{})
	t := &l.touches[len(l.touches)-1]
	t.object, t.lo, t.hi, t.step, t.write = object, lo, hi, int32(len(l.steps)-1), write
	if object>>unnamedShift == unnamedTag {
		object %= unnamedParts
	}
	if write {
		object = ^object
	}
	l.current.endTouch++
	l.current.footprint += Mix(object+uint64(lo), uint64(hi))
}

// The ids of [UnnamedObject] have this tag in their upper bits, and their part in the lowest.
const (
	unnamedShift = 36
	unnamedTag   = 0xfffffff
	unnamedParts = 16
)

// UnnamedObject returns the id of the n-th object of an execution among those that
// another execution may number otherwise. The next 15 ids are for its parts. Steps
// conflict through it as through any object, but their signatures leave n out.
func UnnamedObject(n uint64) uint64 { return unnamedTag<<unnamedShift + n*unnamedParts }

// TouchAll notes that the current step used the whole of an object.
func (l *Log) TouchAll(object uint64, write bool) { l.Touch(object, 0, spans.End, write) }

// After notes that the current step could not have run before an earlier one.
func (l *Log) After(step int) { l.enabler = append(l.enabler, int32(step)) }

// Chose notes the alternative that the strategy chose in the current step.
func (l *Log) Chose(choice int) { l.current.choice = int32(choice) }

// Has gives the current step more traits.
func (l *Log) Has(traits Traits) { l.current.traits |= traits }

// Signatures returns a hash of each step. Two executions that make the same
// choices have the same signatures, unless the program is nondeterministic.
func (l *Log) Signatures() []uint64 {
	signatures := make([]uint64, len(l.steps))
	for i := range l.steps {
		signatures[i] = l.steps[i].signature()
	}
	return signatures
}

func (s *logged) signature() uint64 { return (s.label*spread+uint64(s.agent))*spread + s.reach() }

// spread is an odd number whose multiples are far apart: 2^64 over the golden ratio.
const spread = 0x9e3779b97f4a7c15

// reach is a hash of all that decides which steps this one conflicts with.
func (s *logged) reach() uint64 { return s.footprint + uint64(s.traits&Global) }

func (l *Log) touchesOf(i int) []touch { return l.touches[l.steps[i].firstTouch:l.steps[i].endTouch] }

// touchesBefore returns how many touches the first steps have made, so many.
func (l *Log) touchesBefore(steps int) int {
	if steps == 0 {
		return 0
	}
	return int(l.steps[steps-1].endTouch)
}

func (l *Log) enablersOf(i int) []int32 {
	if i+1 == len(l.steps) {
		return l.enabler[l.steps[i].firstEnabler:]
	}
	return l.enabler[l.steps[i].firstEnabler:l.steps[i+1].firstEnabler]
}

// affects reports whether step i writes something that step j touches.
func (l *Log) affects(i, j int) bool {
	if l.steps[i].traits&Global != 0 {
		return true
	}
	global, others := l.steps[j].traits&Global != 0, l.touchesOf(j)
	for at := l.steps[i].firstTouch; at < l.steps[i].endTouch; at++ {
		if t := &l.touches[at]; t.write && (global || t.overlapsAny(others)) {
			return true
		}
	}
	return false
}

func (t *touch) overlapsAny(others []touch) bool {
	for i := range others {
		if other := &others[i]; t.object == other.object && t.lo < other.hi && other.lo < t.hi {
			return true
		}
	}
	return false
}

func (l *Log) conflict(i, j int) bool { return l.affects(i, j) || l.affects(j, i) }
