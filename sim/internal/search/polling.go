package search

import (
	"fmt"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim/internal/source"
)

// A polling loop is followed for so many rounds, to see whether it gives up. One
// that sleeps gets fewer, since its sleeps are real.
const (
	probeRounds     = 100_000
	slowProbeRounds = 2000
)

// A parkedLoop is a polling loop, and the first task that parked it with its answer still unchanged, if any did.
// For a loop that ended within its grace, it is the first task in which it went furthest.
type parkedLoop struct {
	task
	key       uint64
	overtaken bool
	finite    actors.SteppedPolls // see [actors.Loop]
}

func (c *search) noteLoops(t task, parked []actors.Loop) {
	for _, loop := range parked {
		i, known := c.knownLoops[loop.Key]
		if !known {
			i = len(c.loops)
			c.knownLoops[loop.Key] = i
			c.loops = append(c.loops, parkedLoop{task: t, key: loop.Key, overtaken: loop.Overtaken})
		}
		if held := &c.loops[i]; len(loop.Finite) > 0 {
			held.noteFinite(t, loop)
		} else if held.overtaken && !loop.Overtaken {
			held.task, held.overtaken = t, false
		}
	}
}

// allowsWaits reports whether the search may start again to turn polling loops into waits.
func (s *Settings) allowsWaits() bool { return !s.Unreduced && !s.MessageGrain && s.Share.Count <= 1 }

// hasWaitLoop reports whether a task polls in a loop that could wait instead, which
// would spare the search every way in which that loop can fail.
func (c *search) hasWaitLoop(t task) (found bool) {
	if c.WaitLoops || t.branch == nil || !c.allowsWaits() {
		return false
	}
	x := c.newExplorer()
	defer x.release()
	c.reruns++
	x.runWith(t, func(config *actors.Config) {
		config.IsWaitLoop = func(counter uintptr) bool {
			found = found || x.source.IsWaitLoop(counter)
			return false
		}
	})
	return found
}

// confirmLoops keeps a search from being complete while there is doubt about a loop.
func (c *search) confirmLoops() {
	if len(c.loops) == 0 {
		return
	}
	x := c.newExplorer()
	defer x.release()
	r, finder := &c.result, &loopFinder{search: c, explorer: x}
	c.examineLoops(x, finder)
	// Trying each round is dear, so it waits until all else has been tried.
	if r.Exhaustive && !c.needsOtherPlan() {
		c.stepFiniteLoops(x, finder)
	}
	switch {
	case c.ctx.Err() != nil:
		c.needed = c.plan()
		r.Exhaustive, r.Bound, r.Reason = false, whyEnded(c.ctx), ""
	case r.Reason != "" && (r.Exhaustive || r.Bound == LongPolling):
		r.Exhaustive, r.Bound = false, LongPolling
	default:
		r.Reason = ""
	}
}

// examineLoops establishes how each parked loop ends. The search has taken them
// all to wait for ever. For one that gives up it asks for other rules, and for one
// whose end it cannot establish it notes a doubt.
func (c *search) examineLoops(x *explorer, finder *loopFinder) {
	for _, parked := range c.loops {
		if len(parked.finite) > 0 {
			continue
		}
		loop, found := finder.find(parked)
		if !found {
			return
		}
		reading := x.readLoop(loop)
		worthProbing := loop.Timeouts || !reading.Timed && (reading.Doubt != "" || !reading.Slow)
		ended := worthProbing && c.probeLoop(x, parked, loop, reading)
		if loop.Timeouts && !ended && reading.Tally != "" {
			c.doubt("the loop at " + reading.Place + " counts its timeouts in " + reading.Tally)
			c.followTallyFurther()
		}
		if !ended && reading.Doubt != "" {
			c.doubt("the loop at " + reading.Place + " " + reading.Doubt)
		}
	}
}

// A loop that counts its timeouts may go wrong at any count. A search of at most
// smallSearch executions can afford to look for that among talliedTimeouts more.
const (
	talliedTimeouts = 8
	smallSearch     = 200
)

func (c *search) followTallyFurther() {
	if c.result.Executions <= smallSearch && c.Share.Count <= 1 {
		c.needed.ExtraTimeouts = max(c.needed.ExtraTimeouts, talliedTimeouts)
	}
}

// probeLoop lets a loop go on alone. If it ends, it asks for rules under which the search follows it there.
func (c *search) probeLoop(x *explorer, parked parkedLoop, loop actors.Loop, reading source.Reading) (ended bool) {
	probe := actors.Probe{Key: parked.key, Rounds: probeRounds}
	// A loop round a timeout is followed far only if its source says that it may end.
	if reading.Slow && !loop.Timeouts || loop.Timeouts && loop.Polls != nil && reading.Doubt == "" {
		probe.Rounds = slowProbeRounds
	}
	e, _ := x.runWith(parked.task, func(config *actors.Config) { config.Probe = &probe })
	c.reruns++
	ended = probe.Outcome == actors.LoopEnded || len(e.Findings) > 0
	switch {
	case ended && loop.Timeouts:
		c.needed.ExtraTimeouts = max(c.needed.ExtraTimeouts, c.ExtraTimeouts+probe.Polls)
	case probe.Outcome == actors.LoopWorks:
		c.doubt("the loop at " + reading.Place + " does more work at each timeout, without end")
	case ended && loop.Busy:
		c.needed.PlainPollsOnly = true
	case ended:
		c.needed.PollGrace = max(c.needed.PollGrace, c.PollGrace+probe.Polls+1)
	case probe.Outcome == actors.LoopLost:
		c.doubt("the loop at " + reading.Place + " cannot be followed by itself")
	}
	return ended
}

// A loopFinder runs tasks again, to learn where their loops are.
type loopFinder struct {
	search   *search
	explorer *explorer
	latest   *scheduler.Branch // one run serves all the loops of a task
	loops    []actors.Loop
}

// find notes a doubt if the loop does not show again.
func (f *loopFinder) find(held parkedLoop) (actors.Loop, bool) {
	if held.branch != f.latest {
		e, _ := f.explorer.runWith(held.task, func(config *actors.Config) { config.LoopStacks = true })
		f.search.reruns++
		f.latest, f.loops = held.branch, e.Loops
	}
	for _, loop := range f.loops {
		if loop.Key == held.key {
			return loop, true
		}
	}
	f.search.doubt("a polling loop did not show again")
	return actors.Loop{}, false
}

// readLoop says nothing but the place of a front end's loop, which has no Go source.
func (x *explorer) readLoop(loop actors.Loop) source.Reading {
	switch {
	case loop.Polls != nil:
		return x.source.ReadLoop(loop.Polls)
	case loop.Line.Line != 0:
		return source.Reading{Place: fmt.Sprintf("%s:%d", loop.Line.File, loop.Line.Line)}
	}
	return source.Reading{Place: "one of the program's polls"}
}

// doubt notes the first reason why polling keeps the program from being verified.
func (c *search) doubt(reason string) {
	if c.result.Reason == "" {
		c.result.Reason = reason
	}
}
