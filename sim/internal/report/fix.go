package report

import (
	"fmt"
	"strconv"

	"github.com/streamsim/streamsim/actors/trace"
)

// A Remedy is a kind of fix, or a reason why there is none.
type Remedy int

// The remedies.
const (
	NoAdvice Remedy = iota // the finding is not about order

	StreamWait      // Second's stream waits for an event behind First
	StreamSync      // the host synchronises First's stream before Second
	EventSync       // the host synchronises an event behind First before Second
	SyncBeforeWrite // the host synchronizes First's stream before a write that follows Second
	RecordStream    // the allocator is told of First's stream before Second, the release
	DelayFree       // First, the free, moves to after Second
	MoveRecord      // the Faulty record moves to just after First
	MoveWait        // the wait on the line Waited moves to just after the Faulty record

	OrderFails        // Failed would have ordered the two
	ThreadsUnordered  // the two calls come in no fixed order
	AccessesUnordered // one is an access to Go memory, and no call
	OneCall           // one call issues both
	NoRoom            // nothing can come between the two
	WouldDeadlock     // First cannot finish before Second has begun
	FreedTooSoon      // the free cannot simply move to after Second
)

// Simple reports whether the remedy is a change to make.
func (r Remedy) Simple() bool { return r > NoAdvice && r < OrderFails }

// AddsWait reports whether the remedy is a new wait or sync.
func (r Remedy) AddsWait() bool { return r == StreamWait || r == StreamSync || r == EventSync }

// A Cause is how an event failed to order what it was meant to.
type Cause int

// The causes.
const (
	NoCause       Cause = iota
	RecordedEarly       // its record comes before the work
	WaitedEarly         // its record comes after the wait
	RecordedAgain       // a record on another stream replaced the right one
)

// A Fix is one change to a program. It orders two calls.
type Fix struct {
	Remedy
	First, Second Call
	// Event, if set, is one that the program already records behind First.
	Event  *Event
	Block  string // the name of the block, for RecordStream
	Failed Call   // for OrderFails
	File   string // the file that the finding and the fix lie in, if there is just one
	// Cause, if set, is about the Faulty record, and the wait on the line Waited.
	Cause  Cause
	Faulty Event
	Waited trace.Site
	// Unsure means that the threads of the two calls may be in no fixed order.
	Unsure bool
	// PyTorch has it worded with PyTorch's calls.
	PyTorch bool
}

// A Call is a call of the program, with the stream that it names, if any.
type Call struct {
	Site   trace.Site
	Stack  trace.Stack
	Stream trace.Object
	What   string // names it where its line does not
	Step   int
	Thread trace.ID
}

// OnHost reports whether the calling thread does the work itself.
func (c Call) OnHost() bool { return c.Stream.ID == 0 }

// An Event is an event of the program, and the line that records it.
type Event struct {
	Name     string
	Recorded trace.Site
	Stack    trace.Stack // of the record
}

// String is the fix as an instruction, or "" if there is no advice.
func (fix Fix) String() string {
	switch {
	case fix.PyTorch:
		return fix.inPyTorch()
	case fix.Remedy == NoAdvice:
		return ""
	case !fix.Simple():
		return "no simple fix: " + fix.obstacle()
	case fix.Unsure:
		return fix.instruction() + "; different threads make the calls, so a join, a flag or a mutex must order them too"
	}
	return fix.cause() + fix.instruction()
}

func (fix Fix) cause() string {
	event, recorded := named("event", fix.Faulty.Name), fix.line(fix.Faulty.Recorded)
	switch fix.Cause {
	case RecordedEarly:
		return fmt.Sprintf("%s is recorded too early for its wait at %s: ", event, fix.line(fix.Waited))
	case WaitedEarly:
		return fmt.Sprintf("%s is waited for at %s before it is recorded: ", event, fix.line(fix.Waited))
	case RecordedAgain:
		return fmt.Sprintf("%s is recorded again at %s, on another stream, before its wait at %s, so use a second event: ",
			event, recorded, fix.line(fix.Waited))
	}
	return ""
}

func (fix Fix) obstacle() string {
	first, second := fix.First.What, fix.Second.What
	switch fix.Remedy {
	case OrderFails:
		return fix.located(fix.Failed) + " fails, and so orders nothing; stop at its error"
	case ThreadsUnordered:
		return first + " and " + second + " come in no fixed order, as different threads make the calls; " +
			"order the threads first, with a join, a flag or a mutex"
	case AccessesUnordered:
		return "nothing orders the two accesses; put a channel, a lock or a sync between them"
	case OneCall:
		return "one call issues both, and nothing inside it orders them; " +
			"in a graph, make one node depend on the other, as a record and a wait do in a capture"
	case WouldDeadlock:
		return first + " cannot finish before " + second + " has begun, so a wait would deadlock; give them separate memory"
	case FreedTooSoon:
		return "the memory is gone before " + second + " is issued; keep it until its last use"
	}
	return "no wait or sync can come between the two"
}

func (fix Fix) instruction() string {
	second := fix.call(fix.Second)
	switch fix.Remedy {
	case StreamWait:
		return fmt.Sprintf("before %s, make %s wait for %s", second, StreamName(fix.Second.Stream), fix.event())
	case StreamSync:
		return fmt.Sprintf("before %s, synchronize %s", second, StreamName(fix.First.Stream))
	case SyncBeforeWrite:
		return fmt.Sprintf("after %s, synchronize %s before writing through the slice", second, StreamName(fix.First.Stream))
	case EventSync:
		return fmt.Sprintf("before %s, synchronize %s", second, fix.event())
	case MoveRecord:
		return fmt.Sprintf("move the record at %s to just after %s", fix.line(fix.Faulty.Recorded), fix.call(fix.First))
	case MoveWait:
		return "move the wait to just after the record at " + fix.line(fix.Faulty.Recorded)
	case RecordStream:
		return fmt.Sprintf("after %s, and before the release at %s, call RecordStream on %s for %s",
			fix.call(fix.First), second, named("block", fix.Block), StreamName(fix.First.Stream))
	}
	return fmt.Sprintf("move %s to after %s", fix.located(fix.First), second)
}

// located returns, for example, "the free at line 7".
func (fix Fix) located(c Call) string {
	if c.Site.Line == 0 {
		return c.What
	}
	return c.What + " at " + fix.line(c.Site)
}

func (fix Fix) event() string {
	if fix.Event != nil {
		return named("event", fix.Event.Name) + " as recorded at " + fix.line(fix.Event.Recorded)
	}
	after := fix.call(fix.First)
	if first, second := fix.First.Site, fix.Second.Site; first.File == second.File && second.Line <= first.Line && second.Line > 0 {
		after = "the earlier run of " + after
	}
	return "an event recorded on " + StreamName(fix.First.Stream) + " after " + after
}

func (fix Fix) call(c Call) string {
	if c.Site.Line == 0 {
		return c.What
	}
	return fix.line(c.Site)
}

func (fix Fix) line(site trace.Site) string {
	return Places{Short: true, File: fix.File}.inSentence(site)
}

// StreamName returns what advice calls a stream.
func StreamName(s trace.Object) string {
	switch {
	case s.Legacy:
		return "the default stream of device " + strconv.Itoa(s.Device)
	case Unnamed(s.Name):
		return "stream " + s.Name
	}
	return s.Name
}

func named(kind, name string) string {
	if Unnamed(name) {
		return "the " + kind
	}
	return kind + " " + name
}
