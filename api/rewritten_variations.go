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

// longTime is longer than any limit that a program sets.
const longTime = 1000 * time.Hour

// ReadClock is [Runtime.Now] for the program's own look at the clock. The wait before it may have taken a long time.
func (r *Runtime) ReadClock() time.Duration {
	w := r.run.w
	if !w.InsideWork() && w.Variations.HasWaited() && r.Vary("let a long time pass before it read the clock", 2) == 1 {
		r.leapt = true
		w.Timeouts.Pass(actors.Later(w.Mark().Time, longTime))
	}
	return r.Now()
}

// WithoutLongWaits returns an elapsed time less the long times that [Runtime.ReadClock] has let pass.
func (r *Runtime) WithoutLongWaits(elapsed time.Duration) time.Duration {
	if r.leapt {
		return elapsed % longTime
	}
	return elapsed
}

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
