package api

import (
	"time"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/scheduler"
)

// Vary returns one of n alternatives that Go leaves open, which is usually 0; see [actors.Variations].
func (r *Runtime) Vary(what string, n int) int {
	h := r.run.current
	// A layer's own state is changed in one step.
	alternative := r.run.w.Variations.Next(what, n, h.unchecked == 0)
	r.run.current = h
	return alternative
}

// waitLengths are how long a wait may turn out to have taken. They fall between the limits that programs usually set.
var waitLengths = [...]time.Duration{
	0, 1000 * time.Hour, 3 * time.Hour, 20 * time.Minute, 3 * time.Minute,
	20 * time.Second, 3 * time.Second, 300 * time.Millisecond, 30 * time.Millisecond, 3 * time.Millisecond,
}

// ReadClock is [Runtime.Now] for the program's own look at the clock. The wait before it may have taken any time.
func (r *Runtime) ReadClock() time.Duration {
	w := r.run.w
	if !w.InsideWork() && w.Variations.HasWaited() {
		length := waitLengths[r.Vary("let time pass before it read the clock", len(waitLengths))]
		r.slowed = r.slowed || length > 0
		w.Timeouts.Pass(actors.Later(w.Mark().Time, length))
	}
	return r.Now()
}

// Slowed reports whether [Runtime.ReadClock] has made any wait take longer.
func (r *Runtime) Slowed() bool { return r.slowed }

// seeds is how many sequences of random numbers a thread is tried with.
const seeds = 8

// Random returns the caller's next random number. Each thread and stream has a sequence of
// its own, so that a number does not depend on the schedule.
func (r *Runtime) Random() uint64 {
	caller := r.run.w.Caller().ID
	state, seeded := r.random[caller]
	if !seeded {
		state = scheduler.Mix(uint64(caller), uint64(r.Vary("draw other random numbers", seeds)))
	}
	if r.random == nil {
		r.random = map[scheduler.ID]uint64{}
	}
	r.random[caller] = state + 1
	return scheduler.Mix(state, 0)
}
