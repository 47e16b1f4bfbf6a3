package api

import (
	"bytes"
	"slices"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/scheduler/spans"
)

// A loan starts with what earlier holders left in its block, or else with zeros. So
// which block it got can matter only where it reads bytes before it has stored to them,
// at an offset that some holder stores to. This file follows both, under [actors.Rules.PendingFences].

// blockAlignment is what the start of every loan is a multiple of.
const blockAlignment = 512

// offsets is a set of offsets into loans. Loans may overlap anywhere, so only their remainders count.
type offsets [blockAlignment / 64]uint64

func (o *offsets) add(lo, hi int64) {
	for at := lo; at < min(hi, lo+blockAlignment); at++ {
		o[at%blockAlignment/64] |= 1 << (at % 64)
	}
}

func (o *offsets) overlaps(other *offsets) bool {
	for i := range o {
		if o[i]&other[i] != 0 {
			return true
		}
	}
	return false
}

// contents is what is known of the bytes of one loan.
type contents struct {
	cache  *Cache
	loan   *memory
	isNew  bool // its cache had no block to give
	stored spans.Map[isStored]

	// A view may store to only some of its elements. Those that it changes are found later, from a copy.
	view         region
	before       []byte
	elementBytes int
}

type isStored bool

func (s isStored) Fork() isStored { return s }

// maxCompared bounds the bytes of a view that are copied.
const maxCompared = 1 << 20

// isFollowed reports whether g's contents are.
func (g region) isFollowed() bool {
	return g.memory != nil && g.memory.contents != nil && !g.memory.run.ended
}

// noteRead notes that g is read.
func (g region) noteRead() {
	if g.isFollowed() {
		g.memory.contents.read(g)
	}
}

// noteFill notes that all of g is stored to.
func (g region) noteFill() {
	if g.isFollowed() {
		g.noteView(actors.View{OnlyStores: true, Fills: true}, 1)
	}
}

// noteView notes that the program is about to use a slice of g, whose contents are followed.
func (g region) noteView(view actors.View, elementBytes int64) {
	c := g.memory.contents
	if !view.OnlyStores {
		c.read(g)
	}
	c.findChanges()
	if view.OneElement && view.Element < g.size()/elementBytes {
		g.lo += view.Element * elementBytes
		g.hi = g.lo + elementBytes
	}
	c.cache.written.add(g.lo-c.loan.start, g.hi-c.loan.start)
	switch {
	case view.Fills:
		c.store(g.lo, g.hi)
	case view.OnlyStores && !c.isNew && g.size() <= maxCompared:
		c.view, c.before, c.elementBytes = g, slices.Clone(g.bytes()), int(elementBytes)
	}
}

func (c *contents) read(g region) {
	if c.isNew || g.size() == 0 {
		return
	}
	c.findChanges()
	for span := c.stored.Cut(g.lo, g.hi); span != nil; span = span.Next(g.hi) {
		if !span.Value {
			c.cache.inherited.add(span.Lo-c.loan.start, span.Hi()-c.loan.start)
		}
	}
}

func (c *contents) store(lo, hi int64) {
	if lo < hi {
		span := c.stored.Cut(lo, hi)
		c.stored.Merge(span, hi)
		span.Value = true
	}
}

// findChanges counts as stored the elements that the latest view has changed.
func (c *contents) findChanges() {
	if c.before == nil {
		return
	}
	now, from := c.view.bytes(), 0
	for at := 0; at < len(now); at += c.elementBytes {
		next := at + c.elementBytes
		if bytes.Equal(now[at:next], c.before[at:next]) {
			c.store(c.view.lo+int64(from), c.view.lo+int64(at))
			from = next
		}
	}
	c.store(c.view.lo+int64(from), c.view.hi)
	c.before = nil
}
