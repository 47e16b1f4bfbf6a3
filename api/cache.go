package api

import "github.com/streamsim/streamsim/actors"

// A Cache is for allocators: it is the released loans that one could hand out in
// place of one another. Which of them a request gets depends on earlier requests,
// which differ from run to run. So each write to a loan that was made with [From]
// is checked against every loan that was on offer then, as if it had got that one (C18).
//
// The zero Cache is empty. Its calls take no step, so the allocator must make
// them, and its loans, under its own [Mutex].
type Cache struct {
	offers actors.Cache

	// These are for [Event.PollFence]: where its loans are stored to, and where they are read before that.
	written, inherited      offsets
	isFollowed, hasReleased bool
}

// From says that a loan is one of those that a cache serves. Nil is no cache.
func From(cache *Cache) Option { return Option{optFrom, func(o *options) { o.cache = cache }} }

// Offer puts a released loan on offer. Safe is what the allocator would order a
// new holder after, which includes the release.
func (c *Cache) Offer(loan Buffer[byte], safe Mark) {
	const call = "Cache.Offer"
	h := loan.owner().enter(call)
	defer h.leave()
	m := loan.memory
	if m.lender == nil || !m.gone {
		_ = h.reject(call, "", ErrInvalidValue, "%v is not a loan that has been released", m.block)
		return
	}
	c.offers.Offer(m.block, &safe.at.Clock)
}

// Withdraw ends a loan's offer, once its bytes have a new holder or have been freed.
func (c *Cache) Withdraw(loan Buffer[byte]) {
	h := loan.owner().enter("Cache.Withdraw")
	defer h.leave()
	loan.memory.block.Withdraw()
}

// Retire says that a released loan will have no more accesses, since all the work that uses it has run.
// That lets a long live run forget the loans that were on offer before it.
func (b Buffer[T]) Retire() {
	if !b.IsNil() {
		b.memory.block.Retire()
	}
}
