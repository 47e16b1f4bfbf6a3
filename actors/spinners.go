package actors

import (
	"slices"

	"github.com/streamsim/streamsim/scheduler"
)

// Spinners holds those who wait for some memory to change. Anything may change it, so they are asked after every step.
type Spinners struct {
	w       *World
	waiting []*Spinner // oldest first
	turns   int        // since the process began to end
	goFirst bool
}

// A Spinner is one such wait.
type Spinner struct {
	Point   *Point
	Changed func() bool
	Hope    Hope
	retried bool
}

// A Hope says whether a loop might end although its memory does not change, as one does that counts its rounds.
type Hope int

// The hopes. A loop with some hope goes round again when nothing else can move, and one with a last hope to avert a deadlock.
const (
	NoHope Hope = iota
	LastHope
	SomeHope
)

// retriesAtExit bounds how long a process that is ending waits for a loop that is always busy.
const retriesAtExit = 16

// Add has the spinner's point reached when it is to look again.
func (s *Spinners) Add(spinner *Spinner) { s.waiting = append(s.waiting, spinner) }

// Resume is called in the step that follows a spinner's wait.
func (s *Spinners) Resume(spinner *Spinner) {
	if spinner.retried {
		s.w.Journal.Has(scheduler.Idle)
	}
}

func (s *Spinners) wakeChanged() {
	s.waiting = slices.DeleteFunc(s.waiting, func(spinner *Spinner) bool {
		changed := spinner.Changed()
		if changed {
			s.w.Reach(spinner.Point)
		}
		return changed
	})
}

// retryOne is for when nothing can move, and reports whether it has woken a spinner with at least some hope.
func (s *Spinners) retryOne(least Hope) bool {
	i := slices.IndexFunc(s.waiting, func(spinner *Spinner) bool { return spinner.Hope >= least })
	if s.w.exited {
		s.turns++
	}
	if i < 0 || s.turns > retriesAtExit {
		return false
	}
	spinner := s.waiting[i]
	s.waiting = slices.Delete(s.waiting, i, i+1)
	spinner.retried = true
	s.w.Reach(spinner.Point)
	return true
}

// wakeOne gives spinners and threads with a time limit turns about, so that neither starves the other.
func (w *World) wakeOne() bool {
	if len(w.Spinners.waiting) == 0 {
		return w.Timeouts.wakeOne()
	}
	w.Spinners.goFirst = !w.Spinners.goFirst
	return w.Spinners.goFirst && w.Spinners.retryOne(SomeHope) || w.Timeouts.wakeOne() || w.Spinners.retryOne(LastHope)
}
