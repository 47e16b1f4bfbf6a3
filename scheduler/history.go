package scheduler

import "slices"

// A history is the moves of an execution that has children. It shares its
// beginning with the executions that it derives from, and never changes.
type history struct {
	earlier *history // has the moves before from
	from    int
	moves   []move
}

// departAt returns the history of moves that are those of h up to a cut. The root's h is nil.
func (h *history) departAt(cut int, moves []move) *history {
	for h != nil && h.from >= cut {
		h = h.earlier
	}
	return &history{earlier: h, from: cut, moves: slices.Clone(moves[cut:])}
}

func (h *history) len() int { return h.from + len(h.moves) }

func (h *history) at(i int) *move {
	for i < h.from {
		h = h.earlier
	}
	return &h.moves[i-h.from]
}

// first returns a copy of the first n moves, in a slice that it uses again if it can.
func (h *history) first(n int, reused []move) []move {
	moves := slices.Grow(reused[:0], n)[:n]
	for ; h != nil; h = h.earlier {
		if h.from < n {
			copy(moves[h.from:n], h.moves)
			n = h.from
		}
	}
	return moves
}
