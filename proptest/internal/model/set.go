package model

import (
	"iter"
	"math/bits"
)

// The largest program that a state has room for.
const (
	maxNodes   = 128
	maxCells   = 64
	maxObjects = 40
	maxThreads = 12
	maxCalls   = 1000 // of a repeat, once it is unrolled
)

// A set is some nodes.
type set [maxNodes / 64]uint64

func only(id int) (s set) {
	s[id/64] = 1 << (id % 64)
	return s
}

func (s set) has(id int) bool { return s[id/64]>>(id%64)&1 != 0 }
func (s set) union(t set) set { return set{s[0] | t[0], s[1] | t[1]} }
func (s set) minus(t set) set { return set{s[0] &^ t[0], s[1] &^ t[1]} }
func (s set) len() int        { return bits.OnesCount64(s[0]) + bits.OnesCount64(s[1]) }

func (s set) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(64*i + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// cells is a set of memory cells. A place is a run of them.
type cells uint64

func span(first, n int) cells { return (1<<n - 1) << first }
func (c cells) first() int    { return bits.TrailingZeros64(uint64(c)) }
func (c cells) len() int      { return bits.OnesCount64(uint64(c)) }

// at returns the values of a place.
func (s *state) at(place cells) []int64 {
	return s.memory[s.physical(place).first():][:place.len()]
}

// physical returns the cells that hold the values of some cells.
func (s *state) physical(named cells) (held cells) {
	for ; named != 0; named &= named - 1 {
		cell := named.first()
		held |= 1 << (cell + int(s.shift[cell]))
	}
	return held
}

// redirect makes a place stand for another of its length.
func (s *state) redirect(from, to cells) {
	for i := range from.len() {
		s.shift[from.first()+i] = int8(to.first() - from.first())
	}
}
