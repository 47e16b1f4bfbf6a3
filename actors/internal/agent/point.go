package agent

import (
	"time"

	"github.com/streamsim/streamsim/scheduler/vclock"
)

// A Mark is a moment of one agent: all that is ordered before it.
// The zero Mark is before everything.
type Mark struct {
	Clock vclock.Clock
	Time  time.Duration
	Steps int // how many steps the execution had by then
}

// Join returns the earliest mark that is after both.
func (m Mark) Join(other Mark) Mark {
	m.Clock.Join(&other.Clock)
	return Mark{m.Clock, max(m.Time, other.Time), max(m.Steps, other.Steps)}
}

// A Point is a moment that may be still to come: the end of an item, an
// unlock, a signal. It is reached once and never changes after. An event's
// record is a point, and a wait holds the point, not the event (A13, A14, A17).
type Point struct {
	// Object stands for the point in footprints. The step that reaches it writes that, and a query reads it.
	Object uint64
	// Owner is the agent that is to reach the point, if that is known.
	Owner *Agent
	// Item is the number, in the trace, of the item that the point is the end of.
	Item int32
	// Holders is 1 more than the number of syncs that hold a point which a stream
	// made for syncs alone, and may use again. It is 0 for any other point.
	Holders uint16

	reached bool
	mark    Mark
	waiter  *Agent
	more    *pointExtras
}

// pointExtras is what most points do without.
type pointExtras struct {
	waiters []*Agent
	firsts  []candidacy
	cause   Cause
}

// A Cause explains, for a deadlock's report, a point that has not been reached.
type Cause interface {
	// Blame returns what is awaited, and the thread that holds it up if there is one.
	Blame() (what string, who *Agent)
}

// ReachedAt returns a point that has been reached at the given moment.
func ReachedAt(m Mark) *Point { return &Point{mark: m, reached: true} }

func (p *Point) extras() *pointExtras {
	if p.more == nil {
		p.more = new(pointExtras)
	}
	return p.more
}

// Reached reports whether the point has been reached.
func (p *Point) Reached() bool { return p.reached }

// Mark returns the moment at which the point was reached.
func (p *Point) Mark() Mark { return p.mark }

// Time returns the virtual time at which the point was reached.
func (p *Point) Time() time.Duration { return p.mark.Time }

// HappensBefore reports whether the point has been reached, and the clock is ordered after that.
func (p *Point) HappensBefore(clock *vclock.Clock) bool {
	return p.reached && clock.Covers(p.mark.Clock.Now())
}

// Explain gives the point a cause.
func (p *Point) Explain(cause Cause) { p.extras().cause = cause }

// Cause returns what [Point.Explain] was given, or nil.
func (p *Point) Cause() Cause {
	if p.more == nil {
		return nil
	}
	return p.more.cause
}
