package running

import "slices"

const (
	// A map of up to fewEntries is tried in every order.
	fewEntries = 4
	// A larger one is tried from up to mostStarts places, in both directions.
	mostStarts = 16
)

// vary puts sorted entries into the order that the execution is to give them.
func vary[E any](r *Run, entries []E) {
	const what = "range over a map in another order"
	if len(entries) <= fewEntries {
		orders := 1
		for n := range len(entries) {
			orders *= n + 1
		}
		permute(entries, r.Vary(what, orders))
		return
	}
	starts := min(len(entries), mostStarts)
	order := r.Vary(what, 2*starts)
	if order%2 == 1 {
		slices.Reverse(entries)
	}
	start := order / 2 * len(entries) / starts
	copy(entries, slices.Concat(entries[start:], entries[:start]))
}

// permute leaves the entries alone for order 0, and reverses them for order 1.
func permute[E any](entries []E, order int) {
	if order%2 == 1 {
		defer slices.Reverse(entries)
	}
	// The last two keep their order, which leaves half of the orders, and none with its reverse.
	order /= 2
	for n := 3; n <= len(entries); n++ {
		tail, place := entries[len(entries)-n:], order%n
		first := tail[0]
		copy(tail, tail[1:place+1])
		tail[place], order = first, order/n
	}
}
