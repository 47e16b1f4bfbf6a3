//go:build !linux && !darwin

package check

import "fmt"

// maxUnmapped bounds a buffer where the whole of it has to be committed.
const maxUnmapped = 8 << 30

func mapMemory(s *storage) []byte {
	if s.size > maxUnmapped {
		panic(Unavailable{fmt.Errorf("on this system a buffer that is accessed may have %d bytes at most, not %d", int64(maxUnmapped), s.size)})
	}
	return AlignedBytes(s.size)
}

// residentParts yields all of [lo, hi), since nothing is mapped on this system.
func residentParts(_ []byte, lo, hi int64, yield func(lo, hi int64) bool) { yield(lo, hi) }
