package shadow

import (
	"cmp"
	"iter"
	"slices"
)

// A Repeat is one dimension of a strided view: so many copies, so many bytes from one to the next.
type Repeat struct{ Count, Stride int64 }

// A Pattern is runs of bytes at regular distances. It takes the same room however many runs it has.
type Pattern struct {
	Lo, Hi  int64 // its first byte, and the one after its last
	width   int64
	repeats []Repeat // innermost first; the copies of each neither overlap nor interleave
}

// Patterns yields patterns that together are the width bytes at start plus each sum of multiples of the strides.
// There is one, unless dimensions interleave. Counts are positive, and strides are not negative.
func Patterns(start, width int64, repeats []Repeat) iter.Seq[Pattern] {
	p := Pattern{Lo: start, Hi: start + width, width: width}
	var interleaved []Repeat
	byStride := slices.Clone(repeats)
	slices.SortFunc(byStride, func(a, b Repeat) int { return cmp.Compare(a.Stride, b.Stride) })
	for _, r := range byStride {
		if !p.add(r) {
			interleaved = append(interleaved, r)
		}
	}
	return func(yield func(Pattern) bool) { p.copies(interleaved, yield) }
}

// add repeats p, and reports false if the copies would interleave. No earlier stride is larger.
func (p *Pattern) add(r Repeat) bool {
	growth, outer := (r.Count-1)*r.Stride, len(p.repeats)-1
	switch {
	case growth == 0:
	case outer < 0 && r.Stride <= p.width:
		p.width += growth
	case outer >= 0 && r.Stride%p.repeats[outer].Stride == 0 && r.Stride/p.repeats[outer].Stride <= p.repeats[outer].Count:
		p.repeats[outer].Count += growth / p.repeats[outer].Stride
	case r.Stride >= p.Hi-p.Lo:
		p.repeats = append(p.repeats, r)
	default:
		return false
	}
	p.Hi += growth
	return true
}

func (p Pattern) copies(repeats []Repeat, yield func(Pattern) bool) bool {
	if len(repeats) == 0 {
		return yield(p)
	}
	for range repeats[0].Count {
		if !p.copies(repeats[1:], yield) {
			return false
		}
		p.Lo, p.Hi = p.Lo+repeats[0].Stride, p.Hi+repeats[0].Stride
	}
	return true
}

// oneRun returns the pattern of the bytes [lo, hi).
func oneRun(lo, hi int64) *Pattern { return &Pattern{Lo: lo, Hi: hi, width: hi - lo} }

// IsOneRun reports whether the pattern has no gaps.
func (p *Pattern) IsOneRun() bool { return len(p.repeats) == 0 }

// runAfter returns the first run that ends after a byte, which must be before p.Hi.
func (p *Pattern) runAfter(at int64) (lo, hi int64) {
	lo, extent := p.Lo, p.Hi-p.Lo
	for _, r := range slices.Backward(p.repeats) {
		extent -= (r.Count - 1) * r.Stride
		if at >= lo+extent {
			lo += ((at-lo-extent)/r.Stride + 1) * r.Stride
		}
	}
	return lo, lo + p.width
}

// period returns the distance after which the pattern repeats itself.
func (p *Pattern) period() int64 {
	if p.IsOneRun() {
		return 1
	}
	return p.repeats[len(p.repeats)-1].Stride
}

// shared returns how many bytes of [lo, hi) both patterns have. If there are none, one common period shows that.
func (p *Pattern) shared(q *Pattern, lo, hi int64) int64 {
	lo, hi = max(lo, p.Lo, q.Lo), min(hi, p.Hi, q.Hi)
	if lo >= hi {
		return 0
	}
	periods := p.period() / gcd(p.period(), q.period())
	if periods < (hi-lo)/q.period() && p.count(q, lo, lo+periods*q.period()) == 0 {
		return 0
	}
	return p.count(q, lo, hi)
}

func (p *Pattern) count(q *Pattern, at, end int64) (bytes int64) {
	for at < end {
		ownLo, ownHi := p.runAfter(at)
		otherLo, otherHi := q.runAfter(at)
		lo, hi := max(at, ownLo, otherLo), min(end, ownHi, otherHi)
		bytes += max(hi-lo, 0)
		at = max(lo, hi)
	}
	return bytes
}

// includes reports whether p is q with no smaller width and counts, and so has all its bytes.
func (p *Pattern) includes(q *Pattern) bool {
	return p.Lo == q.Lo && p.width >= q.width && slices.EqualFunc(p.repeats, q.repeats, func(own, other Repeat) bool {
		return own.Stride == other.Stride && own.Count >= other.Count
	})
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
