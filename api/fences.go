package api

import (
	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// An allocator queries events, its fences, to learn which released blocks it may
// lend again. Each answer would double the search. So under [actors.Rules.PendingFences]
// a fence stays pending unless the thread is already ordered after it, and the
// execution checks that no other block would have made a difference.

// PollFence is [Event.Poll] for an allocator whose answer decides nothing but which
// block a request gets. Such an allocator lends only through a [Cache], at multiples of 512
// bytes, calls [Cache.Expect] at each release, and calls [Device.RevealBlocks] where it must.
func (e *Event) PollFence() error {
	const call = "Event.Query"
	h := e.owner().enter(call)
	defer h.leave()
	w := e.run.w
	h.beforePoll(e.actor.ID)
	points, err := e.bind(h, call, trace.OpQuery)
	if err != nil {
		return err
	}
	if !w.Behind(points) {
		w.Shortcuts.PendingFences.Applies = true
		if w.PendingFences {
			return ErrNotReady
		}
	}
	return h.query(e.actor.ID, points)
}

// RevealBlocks says that the program may now find out which blocks it was given, as
// it does from an address. The search then tries every answer of [Event.PollFence]. It takes no step.
func (d *Device) RevealBlocks() { d.owner().revealBlocks() }

func (r *run) revealBlocks() {
	if r != nil && r.fencesPending && !r.ended {
		r.w.Shortcuts.PendingFences.Unsafe = true
	}
}

// Expect says that a loan which this thread has just released will be put on offer
// once the current records of the events have completed.
func (c *Cache) Expect(loan Buffer[byte], fences ...*Event) {
	const call = "Cache.Expect"
	h := loan.owner().enter(call)
	defer h.leave()
	w := h.run.w
	if !h.run.fencesPending {
		return
	}
	var points []*actors.Point
	for _, e := range fences {
		if e.owner() != h.run || e.life != alive {
			h.run.revealBlocks()
			return
		}
		points = append(points, w.Machine.BindEvent(&e.actor)...)
	}
	c.offers.Expect(loan.memory.block, w.Mark(), points)
	c.hasReleased = true
}

// followLoan starts to follow a new loan, which is from the cache if that is not nil.
func (h *Host) followLoan(loan *memory, cache *Cache) {
	r := h.run
	if loan.lender.lender != nil {
		r.revealBlocks() // its accesses are not seen as those of the outer loan
	}
	if cache == nil {
		return
	}
	// With other blocks, this request could have needed new memory, which a capture or a callback forbids.
	r.readCaptures()
	if len(r.more().captures) > 0 || h.thread.InCallback() {
		r.revealBlocks()
	}
	if !cache.isFollowed {
		cache.isFollowed = true
		r.rare.caches = append(r.rare.caches, cache)
	}
	cache.offers.Follow(loan.block)
	loan.contents = &contents{cache: cache, loan: loan, isNew: !cache.hasReleased}
}

// checkShortcuts makes the checks that need the whole execution.
func (r *run) checkShortcuts() {
	if r.rare == nil {
		return
	}
	if r.rare.visitors > 0 {
		r.breakCommuting()
	}
	for _, c := range r.rare.caches {
		if c.written.overlaps(&c.inherited) || c.offers.CouldRace() {
			r.w.Shortcuts.PendingFences.Unsafe = true
		}
	}
}
