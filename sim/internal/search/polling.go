package search

import (
	"fmt"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/sim/internal/loops"
)

// probeRounds is how long a polling loop is followed to see whether it gives up.
const probeRounds = 100_000

// A parkedLoop is a polling loop, and the first task that parked it.
type parkedLoop struct {
	task
	key uint64
}

func (c *search) noteLoops(t task, parked []actors.Loop) {
	for _, loop := range parked {
		if !c.knownLoops[loop.Key] {
			c.knownLoops[loop.Key] = true
			c.loops = append(c.loops, parkedLoop{t, loop.Key})
		}
	}
}

// hasWaitLoop reports whether a task polls in a loop that could wait instead, which
// would spare the search every way in which that loop can fail.
func (c *search) hasWaitLoop(t task) (found bool) {
	if c.WaitLoops || t.branch == nil || c.Unreduced || c.MessageGrain || c.Share.Count > 1 {
		return false
	}
	x := c.newExplorer()
	defer x.release()
	c.reruns++
	x.runWith(t, func(config *actors.Config) {
		config.IsWaitLoop = func(counter uintptr) bool {
			found = found || x.waits.Has(counter)
			return false
		}
	})
	return found
}

// examineLoops establishes how each parked loop ends. The search has taken them
// all to wait for ever. For one that gives up it asks for other rules, and for one
// whose end it cannot establish it notes a doubt.
func (c *search) examineLoops(x *explorer) {
	var reader loops.Reader
	for _, parked := range c.loops {
		loop, found := x.findLoop(parked)
		c.reruns++
		if !found {
			c.doubt("a polling loop did not show again")
			return
		}
		// A front end's program has no Go source, so the probe alone decides.
		source, err := loops.Loop{}, error(nil)
		if loop.Stack != nil {
			source, err = reader.Read(loop.Stack)
		}
		switch {
		case source.Timed:
			c.doubt(fmt.Sprintf("the loop at %s looks at a clock, a timer or a context, and real time is not searched", source.Place))
		case source.Sleeps && !source.Counted && err == nil:
			// Nothing but its polls can end it, and a probe would sleep through every round.
		default:
			c.probeLoop(x, parked, loop, source, err)
		}
	}
}

func (c *search) probeLoop(x *explorer, parked parkedLoop, loop actors.Loop, source loops.Loop, unread error) {
	probe := actors.Probe{Key: parked.key, Rounds: probeRounds}
	e, _ := x.runWith(parked.task, func(config *actors.Config) { config.Probe = &probe })
	c.reruns++
	ended := probe.Outcome == actors.LoopEnded || len(e.Findings) > 0
	switch {
	case ended && loop.Busy:
		c.needed.PlainPollsOnly = true
	case ended:
		c.needed.PollGrace = max(c.needed.PollGrace, c.PollGrace+probe.Polls+1)
	case probe.Outcome != actors.LoopWentOn:
		c.doubt(fmt.Sprintf("the loop at %s cannot be followed by itself", source.Place))
	case unread != nil:
		c.doubt(fmt.Sprintf("a loop outlasts %d rounds, and %v", probeRounds, unread))
	case source.Counted:
		c.doubt(fmt.Sprintf("the loop at %s counts its rounds, and outlasts %d of them", source.Place, probeRounds))
	}
}

// findLoop runs a task again, to learn the call stack of its loop.
func (x *explorer) findLoop(parked parkedLoop) (actors.Loop, bool) {
	e, _ := x.runWith(parked.task, func(config *actors.Config) { config.LoopStacks = true })
	for _, loop := range e.Loops {
		if loop.Key == parked.key {
			return loop, true
		}
	}
	return actors.Loop{}, false
}

// doubt notes the first reason why polling keeps the program from being verified.
func (c *search) doubt(reason string) {
	if c.result.Reason == "" {
		c.result.Reason = reason
	}
}
