package check

import (
	"math"
	"slices"
	"sort"

	"github.com/streamsim/streamsim/actors/internal/check/shadow"
	"github.com/streamsim/streamsim/scheduler/vclock"
)

// A Cache is released loans that an allocator hands out in place of one another.
// Which one a new holder gets depends on the cache's history. So the holder's
// writes must be ordered after the uses of all that were on offer when it came (C18).
//
// Either side may run first. A write looks at the uses that have run, and a use
// that runs late looks for a write.
type Cache struct {
	holders int // how many it has had, which numbers them from 0

	offers    []*offer // oldest first; holders share the array, so it is only appended to
	withdrawn int      // how many of those are

	// latest is the write of the newest holder that has written, and unwritten those of all newer ones.
	latest    *firstWrite
	unwritten []*firstWrite

	// cleared has, by the slot of a writer's clock, the newest holder whose offers
	// that writer has been checked against. A clock only grows, so once is enough.
	cleared map[uint32]int

	history []turnover // if it is followed
}

// An offer is a released loan's time in a cache.
type offer struct {
	cache *Cache
	block *Block
	safe  vclock.Clock // what the allocator would order a holder after
	// The holders [from, until) might have been given the block.
	from, until int
	// rivals is set by the withdrawal. One of those holders has written exactly if one of these is done.
	rivals []*firstWrite
}

const stillOnOffer = math.MaxInt

// A holder is a loan's place among those of a cache.
type holder struct {
	cache  *Cache
	number int
	offers []*offer
	write  *firstWrite
	writer uint32 // the slot of the latest to have been checked

	isFollowed bool
	firsts     []vclock.Clock // see noteAccess
}

type firstWrite struct {
	done bool
	use  *use
}

// Admit makes a new loan the next holder.
func (c *Cache) Admit(loan *Block) {
	loan.holder = &holder{cache: c, number: c.holders, offers: c.offers, write: new(firstWrite)}
	c.holders++
	c.unwritten = append(c.unwritten, loan.holder.write)
}

// Offer says that later holders might be given a released loan, and would then be ordered after safe.
func (c *Cache) Offer(loan *Block, safe *vclock.Clock) {
	loan.Withdraw()
	loan.offer = &offer{cache: c, block: loan, safe: *safe, from: c.holders, until: stillOnOffer}
	c.offers = append(c.offers, loan.offer)
}

// Withdraw ends the loan's offer, if it has one, for the holders still to come.
func (b *Block) Withdraw() {
	o := b.offer
	if o == nil || o.until != stillOnOffer {
		return
	}
	c := o.cache
	if !b.retired {
		o.rivals = o.rivalsSoFar()
	}
	o.until = c.holders
	c.withdrawn++
	if 2*c.withdrawn > len(c.offers) {
		c.offers = slices.DeleteFunc(slices.Clone(c.offers), func(o *offer) bool { return o.until != stillOnOffer })
		c.withdrawn = 0
	}
}

// Retire says that the loan will have no more accesses. It need not keep the loans before and after it, each of which keeps others.
func (b *Block) Retire() {
	b.holder, b.retired = nil, true
	if b.offer != nil {
		b.offer.rivals = nil
	}
}

func (o *offer) rivalsSoFar() []*firstWrite {
	c := o.cache
	firstUnwritten := c.holders - len(c.unwritten)
	switch {
	case o.until != stillOnOffer:
		return o.rivals
	case o.from < firstUnwritten:
		return []*firstWrite{c.latest}
	}
	return c.unwritten[o.from-firstUnwritten:]
}

// checkLateUse checks a use that runs after its loan was put on offer.
func (c *Checker) checkLateUse(o *offer, u shadow.Use[*use]) {
	cache := o.cache
	noneHasWritten := cache.holders-len(cache.unwritten) <= o.from
	// Work that was issued after the release is a use after free, and reported as that.
	if noneHasWritten || !o.safe.Covers(u.Issued) {
		return
	}
	for _, write := range o.rivalsSoFar() {
		if write.done {
			c.reportPossibleReuse(u.Detail, write.use)
			return
		}
	}
}

// checkWrite checks a holder's write against the uses of all that it might have been given.
func (c *Checker) checkWrite(h *holder, write *use, now *vclock.Clock) {
	slot := now.Now().Slot
	if h.writer == slot {
		return
	}
	h.writer = slot
	h.noteWrite(write)
	for _, o := range h.uncheckedOffers(slot) {
		if o.until <= h.number {
			continue
		}
		for u := range o.block.uses.All() {
			if !now.Covers(u.At) && !o.safe.Covers(u.At) && o.safe.Covers(u.Issued) {
				c.reportPossibleReuse(u.Detail, write)
			}
		}
	}
}

func (h *holder) noteWrite(write *use) {
	if h.write.done {
		return
	}
	*h.write = firstWrite{true, write}
	c := h.cache
	newer := c.holders - h.number - 1
	if newer < len(c.unwritten) {
		c.latest, c.unwritten = h.write, c.unwritten[len(c.unwritten)-newer:]
	}
}

// uncheckedOffers returns enough of the holder's offers to include all that a writer has yet to be checked against.
func (h *holder) uncheckedOffers(writer uint32) []*offer {
	c := h.cache
	cleared, known := c.cleared[writer]
	if known && cleared > h.number {
		return h.offers
	}
	if c.cleared == nil {
		c.cleared = map[uint32]int{}
	}
	c.cleared[writer] = h.number
	if !known {
		return h.offers
	}
	return h.offers[sort.Search(len(h.offers), func(i int) bool { return h.offers[i].from > cleared }):]
}
