package shadow

import (
	"iter"
	"slices"

	"github.com/streamsim/streamsim/scheduler/vclock"
)

// A Use is one access. D is what a report needs to know about it.
type Use[D any] struct {
	At     vclock.Epoch // when it happened
	Issued vclock.Epoch // when the call that led to it was made
	Detail D
}

// A Set holds uses, less those that a later one stands for: whatever is
// ordered after the later one, or after its call, is so for them too.
type Set[D any] struct {
	last   Use[D]
	others *others[D]
}

type others[D any] struct {
	uses    []Use[D]
	pruneAt int
	first   [4]Use[D] // where uses start
}

// Add adds a use, given the clocks of the access and of its call.
func (s *Set[D]) Add(use Use[D], now, issued *vclock.Clock) {
	if !superseded(s.last, now, issued) {
		if s.others == nil {
			s.others = &others[D]{pruneAt: 16}
			s.others.uses = s.others.first[:0]
		}
		s.others.add(s.last, now, issued)
	}
	s.last = use
}

func superseded[D any](old Use[D], now, issued *vclock.Clock) bool {
	return now.Covers(old.At) && issued.Covers(old.Issued)
}

// add prunes each time the set doubles, which keeps the cost per use constant.
func (o *others[D]) add(use Use[D], now, issued *vclock.Clock) {
	if n := len(o.uses); n == cap(o.uses) && n < 16 {
		o.uses = slices.Grow(o.uses, 16-n) // in one step, where append would take two
	}
	o.uses = append(o.uses, use)
	if len(o.uses) < o.pruneAt {
		return
	}
	var kept []Use[D]
	seen := map[[2]uint32]bool{}
	for _, old := range slices.Backward(o.uses) {
		who := [2]uint32{old.At.Slot, old.Issued.Slot}
		if !seen[who] && !superseded(old, now, issued) {
			kept = append(kept, old)
		}
		seen[who] = true
	}
	slices.Reverse(kept)
	o.uses, o.pruneAt = kept, 2*len(kept)+16
}

// All yields the uses, oldest first.
func (s *Set[D]) All() iter.Seq[Use[D]] {
	return func(yield func(Use[D]) bool) {
		if s.others != nil {
			for _, use := range s.others.uses {
				if !yield(use) {
					return
				}
			}
		}
		if s.last.At.Tick != 0 {
			yield(s.last)
		}
	}
}

func (s Set[D]) fork() Set[D] {
	if s.others != nil {
		s.others = &others[D]{uses: slices.Clip(s.others.uses), pruneAt: s.others.pruneAt}
	}
	return s
}
