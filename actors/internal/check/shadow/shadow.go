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

// unordered calls found with each use that races with an access at the time now.
func (h *history[D]) unordered(mode trace.Mode, scope Scope, now *vclock.Clock, found func(Use[D], kind)) {
	check := func(uses *Set[D], of kind) {
		for old := range uses.All() {
			if !now.Covers(old.At) {
				found(old, of)
			}
		}
	}
	if !now.Covers(h.write.At) {
		found(h.write, kind{scope: noScope})
	}
	if mode != trace.Read {
		check(&h.reads, kind{isRead: true})
	}
	for i := 0; h.atomics != nil && i < len(*h.atomics); i++ {
		if old := &(*h.atomics)[i]; mode != trace.Atomic || !scope.meets(old.scope) {
			check(&old.Set, kind{scope: old.scope})
		}
	}
}

// A kind says what a use races with. One that is not a read is as an atomic of some scope.
type kind struct {
	isRead bool
	scope  Scope
}

// noScope is atomic to nothing, so a use in it races with any access, as a write does.
var noScope = Scope{Device: -1, DeviceOnly: true}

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
	kind    kind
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
		h.unordered(mode, scope, now, func(old Use[D], of kind) {
			found = append(found, Race[D]{Detail: old.Detail, Lo: span.Lo, Hi: span.Hi(), at: old.At, kind: of})
		})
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

// Restore brings back the earlier access of a race, which a write has replaced though it does not follow it.
func (m *Memory[D]) Restore(race Race[D]) {
	if race.strided != nil {
		m.addStrided(*race.strided)
	}
	if race.at.Tick == 0 {
		return
	}
	var nothing vclock.Clock
	for span := m.ranges.Cut(race.Lo, race.Hi); span != nil; span = span.Next(race.Hi) {
		uses := &span.Value.reads
		if !race.kind.isRead {
			uses = span.Value.atomicsOf(race.kind.scope)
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
