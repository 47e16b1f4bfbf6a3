// Package shadow remembers, for each range of bytes, the accesses that a new
// one could race with.
package shadow

import (
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler/spans"
	"github.com/streamsim/streamsim/scheduler/vclock"
)

// Memory is the history of one allocation. The zero Memory is untouched.
type Memory[D any] struct {
	ranges  spans.Map[history[D]]
	strided *[]stridedUse[D] // the accesses with gaps, which would cut the ranges into too many
}

type history[D any] struct {
	write   Use[D]
	reads   Set[D] // since the write
	atomics *[]atomics[D]
}

// A Scope says where an atomic access is made, and how far it is atomic. The zero Scope is the host's.
type Scope struct {
	Device     int32 // 1 more than the index of the kernel's device
	DeviceOnly bool
}

// meets reports whether two atomic accesses are atomic to each other (A70).
func (s Scope) meets(other Scope) bool {
	return s.Device == other.Device || !s.DeviceOnly && !other.DeviceOnly
}

// atomics are the atomic accesses of one scope.
type atomics[D any] struct {
	scope Scope
	Set[D]
}

// checkAtomics calls check with those that an access can race with.
func (h *history[D]) checkAtomics(mode trace.Mode, scope Scope, check func(Use[D]) bool) {
	for i := range *h.atomics {
		if old := &(*h.atomics)[i]; mode != trace.Atomic || !scope.meets(old.scope) {
			old.All()(check)
		}
	}
}

func (h *history[D]) atomicsOf(scope Scope) *Set[D] {
	if h.atomics == nil {
		h.atomics = new([]atomics[D])
	}
	i := slices.IndexFunc(*h.atomics, func(a atomics[D]) bool { return a.scope == scope })
	if i < 0 {
		i, *h.atomics = len(*h.atomics), append(*h.atomics, atomics[D]{scope: scope})
	}
	return &(*h.atomics)[i].Set
}

func (h history[D]) Fork() history[D] {
	h.reads = h.reads.fork()
	if h.atomics != nil {
		forked := slices.Clone(*h.atomics)
		for i := range forked {
			forked[i].Set = forked[i].fork()
		}
		h.atomics = &forked
	}
	return h
}

// A Race is an earlier access to the bytes [Lo, Hi) that is not ordered before a new one.
type Race[D any] struct {
	Detail D
	Lo, Hi int64

	// What a write replaces: the access at an epoch, or part of one with gaps. Both may be zero.
	at      vclock.Epoch
	strided *stridedUse[D]
}

// Access records an access to [lo, hi) at the time now. It appends its races
// to found, and reports whether any of the bytes had never been written.
func (m *Memory[D]) Access(lo, hi int64, mode trace.Mode, now *vclock.Clock, detail D, found []Race[D]) (_ []Race[D], blank bool) {
	return m.AccessIn(Scope{}, lo, hi, mode, now, detail, found)
}

// AccessIn is [Memory.Access] with a scope, which matters if the access is atomic.
func (m *Memory[D]) AccessIn(scope Scope, lo, hi int64, mode trace.Mode, now *vclock.Clock, detail D, found []Race[D]) (_ []Race[D], blank bool) {
	use := Use[D]{At: now.Now(), Detail: detail}
	first := m.ranges.Cut(lo, hi)
	for span := first; span != nil; span = span.Next(hi) {
		h := &span.Value
		check := func(old Use[D]) bool {
			if !now.Covers(old.At) {
				found = append(found, Race[D]{Detail: old.Detail, Lo: span.Lo, Hi: span.Hi(), at: old.At})
			}
			return true
		}
		check(h.write)
		if mode != trace.Read {
			h.reads.All()(check)
		}
		if h.atomics != nil {
			h.checkAtomics(mode, scope, check)
		}
		blank = blank || h.write.At.Tick == 0 && h.atomics == nil
		switch mode {
		case trace.Read:
			h.reads.Add(use, now, now)
		case trace.Atomic:
			h.atomicsOf(scope).Add(use, now, now)
		}
	}
	if m.strided != nil {
		found = m.checkStrided(oneRun(lo, hi), mode, now, found)
		if mode == trace.Write {
			m.forgetStrided(lo, hi)
		}
	}
	if mode == trace.Write {
		m.ranges.Merge(first, hi)
		first.Value = history[D]{write: use}
	}
	return found, blank
}

// noScope is atomic to nothing, so a use in it races with an access of any kind.
var noScope = Scope{Device: -1, DeviceOnly: true}

// Restore brings back the earlier access of a race, which a write has replaced though it does not follow it.
func (m *Memory[D]) Restore(race Race[D], wasRead bool) {
	if race.strided != nil {
		m.addStrided(*race.strided)
	}
	if race.at.Tick == 0 {
		return
	}
	var nothing vclock.Clock
	for span := m.ranges.Cut(race.Lo, race.Hi); span != nil; span = span.Next(race.Hi) {
		uses := &span.Value.reads
		if !wasRead {
			uses = span.Value.atomicsOf(noScope)
		}
		uses.Add(Use[D]{At: race.at, Detail: race.Detail}, &nothing, &nothing)
	}
}

// Forget drops the history of [lo, hi).
func (m *Memory[D]) Forget(lo, hi int64) {
	first := m.ranges.Cut(lo, hi)
	m.ranges.Merge(first, hi)
	first.Value = history[D]{}
	if m.strided != nil {
		m.forgetStrided(lo, hi)
	}
}

// Inherit gives the first size bytes the history that those from offset on have in another memory.
func (m *Memory[D]) Inherit(other *Memory[D], offset, size int64) {
	for from := other.ranges.Cut(offset, offset+size); from != nil; from = from.Next(offset + size) {
		lo, hi := from.Lo-offset, from.Hi()-offset
		to := m.ranges.Cut(lo, hi)
		m.ranges.Merge(to, hi)
		to.Value = from.Value.Fork()
	}
}
