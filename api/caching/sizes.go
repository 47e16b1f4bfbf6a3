package caching

import (
	"math"
	"math/bits"
)

// The size classes of C15.
const (
	granule       = 512
	smallLimit    = 1 << 20 // the largest request of the small pool
	smallSegment  = 2 << 20
	mediumLimit   = 10 << 20 // requests below it share a medium segment
	mediumSegment = 20 << 20
	largeGranule  = 2 << 20

	maxRequest = math.MaxInt / 4 // leaves room to round up
)

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// whole reports whether each block is a segment of its own.
func (a *arena) whole() bool { return a.exact || a.isPinned() }

func (a *arena) blockSize(request int) int {
	switch {
	case a.exact:
		return request
	case a.isPinned():
		return 1 << bits.Len(uint(request-1))
	}
	return roundUp(request, granule)
}

func (a *arena) segmentSize(size int) int {
	switch {
	case a.whole():
		return size
	case size <= smallLimit:
		return smallSegment
	case size < mediumLimit:
		return mediumSegment
	}
	return roundUp(size, largeGranule)
}

// suits reports whether a cached span of at least size bytes may serve that size.
func (a *arena) suits(cached, size int) bool {
	switch {
	case a.whole():
		return cached == size
	case size < a.maxSplit:
		return cached < a.maxSplit
	}
	return cached < size+mediumSegment
}

// splits reports whether the rest of a span is worth caching by itself (C17).
func (a *arena) splits(cached, size int) bool {
	if size <= smallLimit {
		return cached-size >= granule
	}
	return size < a.maxSplit && cached-size > smallLimit
}
