// Package vclock provides vector clocks that are cheap to copy.
//
// A clock holds its few most recently learnt entries inline and the rest in an
// immutable trie that copies share. Programs with a handful of agents never
// allocate, and a chain of n agents takes O(n log n) memory in all.
//
// The race checker and the search order steps differently, so each keeps
// clocks of its own. They share only this representation.
package vclock

// An Epoch is one tick of one clock. Slots count from 1; every clock covers
// the zero Epoch.
type Epoch struct{ Slot, Tick uint32 }

// A Clock is a set of epochs, closed under "earlier in the same slot".
// Assignment makes an independent copy.
type Clock struct {
	recent [4]Epoch // recent[0] is the owner's
	older  *node
}

// New returns an empty clock that ticks in the given slot.
func New(slot uint32) Clock { return Clock{recent: [4]Epoch{{Slot: slot}}} }

// Claim makes a zero clock what [New] returns, in place, which is several times faster.
func (c *Clock) Claim(slot uint32) { c.recent[0].Slot = slot }

// Tick advances the clock's own slot.
func (c *Clock) Tick() { c.recent[0].Tick++ }

// Now returns the latest epoch of the clock's own slot.
func (c *Clock) Now() Epoch { return c.recent[0] }

// Covers reports whether e is in the clock.
func (c *Clock) Covers(e Epoch) bool {
	r := &c.recent
	return r[0].covers(e) || r[1].covers(e) || r[2].covers(e) || r[3].covers(e) || c.older.get(e.Slot) >= e.Tick
}

func (e *Epoch) covers(other Epoch) bool { return e.Slot == other.Slot && e.Tick >= other.Tick }

// Join adds every epoch of other.
func (c *Clock) Join(other *Clock) {
	// Most agents meet few others, and this loop then makes no call.
	r := &c.recent
	for i := range other.recent {
		e := other.recent[i]
		if e.Slot == 0 && i > 0 {
			break // entries fill from the left
		}
		switch {
		case e.Slot == r[1].Slot:
			r[1].Tick = max(r[1].Tick, e.Tick)
		case e.Slot == r[0].Slot:
			r[0].Tick = max(r[0].Tick, e.Tick)
		case e.Slot == r[2].Slot:
			r[2].Tick = max(r[2].Tick, e.Tick)
		case e.Tick == 0:
		case r[1].Slot == 0 && c.older == nil:
			r[1] = e
		case r[2].Slot == 0 && c.older == nil:
			r[2] = e
		default:
			c.joinAny(other)
			return
		}
	}
	if other.older != c.older && other.older != nil {
		c.joinAny(other)
	}
}

func (c *Clock) joinAny(other *Clock) {
	if other.older != c.older && other.older != nil {
		c.older = join(c.older, other.older)
	}
	for i := range other.recent {
		if e := other.recent[i]; e.Tick != 0 {
			c.add(e)
		}
	}
}

func (c *Clock) add(e Epoch) {
	// Entries fill from the left, so the first empty one ends the search.
	for i := range c.recent {
		known := &c.recent[i]
		if known.Slot == e.Slot {
			known.Tick = max(known.Tick, e.Tick)
			return
		}
		if known.Slot == 0 && i > 0 {
			if c.older.get(e.Slot) < e.Tick {
				*known = e
			}
			return
		}
	}
	if c.older.get(e.Slot) >= e.Tick {
		return
	}
	spill := [4]Epoch{e, c.recent[1], c.recent[2], c.recent[3]}
	c.older = c.older.with(spill[:])
	clear(c.recent[1:])
}
