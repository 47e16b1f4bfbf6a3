package caching

import "github.com/streamsim/streamsim/api"

// A history lists, by address, the releases that a free span is made of. Merging
// does not join their marks, so a new holder is ordered after the releases of
// its own bytes and after no others.
type history struct{ first, last *release }

type release struct {
	start, end int64
	marks      []api.Mark
	loan       *loan
	next       *release
}

func (y *history) append(more history) {
	switch {
	case more.first == nil:
	case y.first == nil:
		*y = more
	default:
		y.last.next, y.last = more.first, more.last
	}
}

// end returns the moment at which all the bytes had been released.
func (y history) end() (all api.Mark) {
	for r := y.first; r != nil; r = r.next {
		all = all.Join(joinMarks(r.marks))
	}
	return all
}

func joinMarks(marks []api.Mark) (all api.Mark) {
	for _, m := range marks {
		all = all.Join(m)
	}
	return all
}

// inherit orders h after the releases of the bytes below end. It returns the
// releases that are wholly below end, and the history of the other bytes.
func (y history) inherit(h *api.Host, end int64) (taken, rest history, gainsOrder bool) {
	for y.first != nil && y.first.start < end {
		r := y.first
		for _, m := range r.marks {
			gainsOrder = gainsOrder || !h.Mark().Follows(m)
			h.After(m)
		}
		if r.end > end {
			break
		}
		y.first, r.next = r.next, nil
		taken.append(history{r, r})
	}
	return taken, y, gainsOrder
}

// withdraw says that no later request can be given the released blocks.
func (y history) withdraw() {
	for r := y.first; r != nil; r = r.next {
		if r.loan.cache != nil {
			r.loan.cache.Withdraw(r.loan.memory)
		}
	}
}
