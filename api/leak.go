package api

import (
	"cmp"
	"maps"
	"slices"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A resource is something that the program should give back before it ends.
type resource struct {
	title string
	made  actors.Call
	order int
}

func (r *run) acquire(id uint64, kind string, info *actors.Info) {
	if !r.w.ReportLeaks {
		return
	}
	if r.more().held == nil {
		r.rare.held = map[uint64]*resource{}
	}
	r.rare.acquired++
	held := &resource{order: r.rare.acquired}
	if r.w.Detail {
		held.title, held.made = title(kind, info), r.w.ThisCall("made", r.w.Here())
	}
	r.rare.held[id] = held
}

func (r *run) release(id uint64) {
	if r.rare != nil {
		delete(r.rare.held, id)
	}
}

// ReportUnfinished reports the captures that were never ended, and what is still
// live if the run asks for that. Nothing can be finished on a lost device, so nothing then counts.
func (s *Session) ReportUnfinished() {
	(*run)(s).callAtEnd(true)
	if s.rare == nil || s.w.Fault() != nil {
		return
	}
	(*run)(s).reportOpenCaptures()
	byAge := func(a, b *resource) int { return cmp.Compare(a.order, b.order) }
	for _, held := range slices.SortedFunc(maps.Values(s.rare.held), byAge) {
		s.w.Journal.ReportCalls(trace.Leak, "leak: "+held.title+" is still live at the end", "", held.made)
	}
}
