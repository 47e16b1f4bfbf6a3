package api

// A slab makes handles, many to one allocation. None is ever used again, so that a stale one is caught.
type slab[T any] struct {
	unused []T
}

// The first slab is small, since many runs make few handles.
const firstSlab, laterSlabs = 2, 16

func (s *slab[T]) take() *T {
	switch {
	case s.unused == nil:
		s.unused = make([]T, firstSlab)
	case len(s.unused) == 0:
		s.unused = make([]T, laterSlabs)
	}
	handle := &s.unused[0]
	s.unused = s.unused[1:]
	return handle
}
