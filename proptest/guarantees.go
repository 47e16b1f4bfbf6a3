package proptest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
)

// Guarantees checks every guarantee that is a property of one trace, which must
// be of an execution that ran to its end. [OneOutcome] and [ExactReplay] need two.
func Guarantees(t *trace.Trace) error {
	h := read(t)
	return errors.Join(h.streamOrder(), h.waitBinds(), h.waitsAreTransitive(), h.syncCovers(),
		h.completionIsMonotonic(), h.defaultStreamBarrier(), h.destroyKeepsWork(), h.runsOnce())
}

// StreamOrder checks that each item is ordered after the call that issued it,
// and after the whole of the item before it in its stream (A1, A20).
func StreamOrder(t *trace.Trace) error { return read(t).streamOrder() }

// WaitBindsAtCall checks that each wait is ordered after the record that was
// current at its call, and waits for no other (A13 to A16).
func WaitBindsAtCall(t *trace.Trace) error { return read(t).waitBinds() }

// WaitsAreTransitive checks that no item starts before the end of one that a
// chain of waits leads from, and that no race is reported along any chain (A13, A15).
func WaitsAreTransitive(t *trace.Trace) error { return read(t).waitsAreTransitive() }

// SyncCoversEarlierWork checks that the return of a sync, and a query that
// succeeds, are ordered after all that they cover (A7, A8, A9, A15).
func SyncCoversEarlierWork(t *trace.Trace) error { return read(t).syncCovers() }

// CompletionIsMonotonic checks that once work has finished, no query says that it has not (A9).
func CompletionIsMonotonic(t *trace.Trace) error { return read(t).completionIsMonotonic() }

// DefaultStreamBarrier checks that a device's legacy stream and its blocking
// streams follow each other's earlier work, and that no other stream does (A3, A4).
func DefaultStreamBarrier(t *trace.Trace) error { return read(t).defaultStreamBarrier() }

// DestroyKeepsWork checks that what is pending on a stream or an event when it
// is destroyed still runs, and that its waits still hold (A10, A17).
func DestroyKeepsWork(t *trace.Trace) error { return read(t).destroyKeepsWork() }

// EveryItemRunsOnce checks that each piece of work that is issued runs once, on
// its own stream, unless a deadlock comes first, and that nothing else runs (A1, A2).
func EveryItemRunsOnce(t *trace.Trace) error { return read(t).runsOnce() }

// each returns the first of the cases that breaks a guarantee, under that name.
func each[T any](guarantee string, cases []T, check func(T) error) error {
	for _, c := range cases {
		if err := check(c); err != nil {
			return fmt.Errorf("%s: %w", guarantee, err)
		}
	}
	return nil
}

func (h *history) streamOrder() error {
	return each("stream order (A1)", h.items, func(it *item) error {
		switch {
		case it.first != nil && !h.precedes(it.call, it.first):
			return fmt.Errorf("%s is not ordered after its call", h.item(it))
		case it.inside != nil && it.last != nil && !h.precedes(it.inside, it.last):
			return fmt.Errorf("%s does not wait for %s", h.item(it), h.step(it.inside))
		}
		return h.follows(it.first, it.previous)
	})
}

func (h *history) waitBinds() error {
	return each("a wait binds at its call (A14)", h.waits, func(w wait) error {
		switch {
		case w.item == nil:
			return fmt.Errorf("%s enqueues nothing to wait for %s", h.step(w.call), h.item(w.record))
		case w.item.first == nil:
			return nil
		}
		for _, edge := range w.item.first.Edges {
			if from := &h.Steps[edge.From]; edge.Kind == trace.EdgeWait && (w.record == nil || from != w.record.last) {
				return fmt.Errorf("%s waits for %s, in place of %s", h.item(w.item), h.step(from), h.item(w.record))
			}
		}
		return h.follows(w.item.first, w.record)
	})
}

func (h *history) waitsAreTransitive() error {
	const name = "waits are transitive (A13)"
	// An item's past is over when the last of it to end has ended.
	lastToEnd := map[*item]*item{}
	end := func(it *item) int {
		if it.last == nil {
			return len(h.Steps)
		}
		return it.last.Index
	}
	early := each(name, h.items, func(it *item) error {
		past := []*item{it.previous, lastToEnd[it.previous], it.record, lastToEnd[it.record]}
		past = slices.DeleteFunc(past, func(p *item) bool { return p == nil })
		if len(past) == 0 {
			return nil
		}
		lastToEnd[it] = slices.MaxFunc(past, func(a, b *item) int { return end(a) - end(b) })
		if it.first != nil && it.first.Index < end(lastToEnd[it]) {
			return fmt.Errorf("%s starts before the end of %s", h.item(it), h.item(lastToEnd[it]))
		}
		return nil
	})
	return cmp.Or(early, each(name, h.Findings, func(f trace.Finding) error {
		if f.Kind != trace.Race || len(f.Parties) != 2 || f.Reuse != nil && f.Reuse.Second == "" {
			return nil
		}
		a, b := &h.Steps[min(f.Parties[0].Step, f.Parties[1].Step)], &h.Steps[max(f.Parties[0].Step, f.Parties[1].Step)]
		// The ranks of a collective share a step, but not their order (A52).
		if a.Op != trace.OpCollective && b.Op != trace.OpCollective && h.precedes(a, b) {
			return fmt.Errorf("a race is reported, though %s is ordered after %s", h.step(b), h.step(a))
		}
		return nil
	}))
}

func (h *history) syncCovers() error {
	return each("a sync or query covers earlier work (A7, A9)", h.questions, func(q question) error {
		if q.answer == nil || q.call.Op == trace.OpQuery && !q.call.Ready {
			return nil
		}
		// Stream.Drain waits, and by design gains no order.
		if slices.ContainsFunc(q.answer.Edges, func(e trace.Edge) bool { return !e.Kind.Orders() }) && q.finished() {
			return nil
		}
		return h.follows(q.answer, q.covers...)
	})
}

func (q question) finished() bool {
	return !slices.ContainsFunc(q.covers, func(it *item) bool { return it.last == nil || it.last.Index > q.answer.Index })
}

func (h *history) completionIsMonotonic() error {
	return each("completion is monotonic (A9)", h.questions, func(q question) error {
		if q.call.Op == trace.OpQuery && !q.call.Ready && q.finished() {
			return fmt.Errorf("%s fails, though all that it covers has finished", h.step(q.call))
		}
		return nil
	})
}

func (h *history) defaultStreamBarrier() error {
	return each("the default-stream barrier (A3)", h.items, func(it *item) error {
		if it.first == nil {
			return nil
		}
		for _, edge := range it.first.Edges {
			if edge.Kind == trace.EdgeDefault && len(it.barrier) == 0 && it.Op != trace.OpCopy && it.Op != trace.OpFence {
				return fmt.Errorf("%s has no barrier, yet waits for %s", h.item(it), h.step(&h.Steps[edge.From]))
			}
		}
		return h.follows(it.first, it.barrier...)
	})
}

func (h *history) destroyKeepsWork() error {
	return each("destroy keeps pending work (A10, A17)", h.destroys, func(d destroy) error {
		for _, it := range d.pending {
			if it.last == nil && !h.deadlocked() {
				return fmt.Errorf("%s never runs after %s", h.item(it), h.step(d.call))
			}
			if err := h.follows(it.first, it.record); err != nil {
				return err
			}
		}
		return nil
	})
}

func (h *history) runsOnce() error {
	const name = "every item runs once (A1)"
	deadlocked := h.deadlocked()
	return cmp.Or(
		each(name, h.lost, func(call *trace.Step) error { return fmt.Errorf("%s succeeds and enqueues nothing", h.step(call)) }),
		each(name, h.strays, func(s *trace.Step) error { return fmt.Errorf("%s runs what its stream was not given", h.step(s)) }),
		each(name, h.items, func(it *item) error {
			if it.runs > 1 || it.runs == 0 && !deadlocked {
				return fmt.Errorf("%s runs %d times", h.item(it), it.runs)
			}
			return nil
		}))
}
