package core

import (
	"iter"

	"github.com/streamsim/streamsim/actors/internal/agent"
	"github.com/streamsim/streamsim/actors/trace"
)

// legacyOrder orders a device's legacy stream against its blocking streams (A3).
type legacyOrder struct {
	latest *agent.Point   // the end of the latest legacy item
	items  int            // how many legacy items there have been
	since  []*agent.Point // the end of each blocking stream that has had work since the latest
}

// legacyState is what legacyOrder knows of one blocking stream.
type legacyState struct {
	end         *agent.Point // of its latest item
	legacyItems int          // how many came before that
	position    int          // in legacyOrder.since
}

func (o *legacyOrder) reset() { o.latest, o.items, o.since = nil, 0, o.since[:0] }

// order gives an item of the legacy stream, or of a blocking one, its edges.
func (o *legacyOrder) order(it *item) {
	if it.member.kind == Legacy {
		for _, p := range o.since {
			it.dependOn(Dependency{p, trace.EdgeDefault})
		}
		o.latest, o.since = it.done, o.since[:0]
		o.items++
		return
	}
	state := &it.member.legacy
	if state.end == nil || state.legacyItems != o.items {
		if o.latest != nil {
			it.dependOn(Dependency{o.latest, trace.EdgeDefault})
		}
		state.legacyItems, state.position = o.items, len(o.since)
		o.since = append(o.since, nil)
	}
	state.end, o.since[state.position] = it.done, it.done
}

// barrier yields what new work on the legacy stream, or on a blocking one, would wait for.
func (o *legacyOrder) barrier(m *member) iter.Seq[*agent.Point] {
	return func(yield func(*agent.Point) bool) {
		if o.latest != nil && !yield(o.latest) {
			return
		}
		if m.kind != Legacy {
			if m.legacy.end != nil {
				yield(m.legacy.end)
			}
			return
		}
		for _, p := range o.since {
			if !yield(p) {
				return
			}
		}
	}
}
