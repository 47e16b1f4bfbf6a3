package lang

import (
	"unsafe"

	"github.com/streamsim/streamsim/actors/trace"
)

// Grows reports that an append of n values reads a slice, if it has to copy it. It returns the slice.
func Grows[S ~[]E, E any](s S, n int, name string) S {
	if len(s)+n > cap(s) {
		accessElements(s, trace.Read, name)
	}
	return s
}

// Appended reports the writes of an append of n values, and returns its result.
func Appended[S ~[]E, E any](result S, n int, name string) S {
	accessElements(result[len(result)-n:], trace.Write, name)
	return result
}

// AppendSlice is the built-in append of one slice to another.
func AppendSlice[S ~[]E, E any](s S, more []E, name, moreName string) S {
	return Appended(append(Grows(s, len(more), name), ReadElements(more, moreName)...), len(more), name)
}

// Copy is the built-in copy between slices.
func Copy[E any](dst, src []E, dstName, srcName string) int {
	n := copy(dst, src)
	accessElements(src[:n], trace.Read, srcName)
	accessElements(dst[:n], trace.Write, dstName)
	return n
}

// text is a string, or what a type parameter allows in its place.
type text interface{ ~string | ~[]byte }

// changeableBytes returns nil for a string.
func changeableBytes[T text](t T) []byte {
	if unsafe.Sizeof(t) != unsafe.Sizeof([]byte{}) {
		return nil
	}
	return *(*[]byte)(unsafe.Pointer(&t))
}

// AppendText is the built-in append of a string.
func AppendText[S ~[]byte, T text](s S, more T, name, moreName string) S {
	ReadElements(changeableBytes(more), moreName)
	return Appended(append(Grows(s, len(more), name), more...), len(more), name)
}

// CopyText is the built-in copy from a string.
func CopyText[T text](dst []byte, src T, dstName, srcName string) int {
	n := copy(dst, src)
	ReadElements(changeableBytes(src[:n]), srcName)
	WriteElements(dst[:n], dstName)
	return n
}

// The rest are for a built-in function that is deferred.

// ClearElements is the built-in clear of a slice.
func ClearElements[S ~[]E, E any](s S, name string) { clear(WriteElements(s, name)) }

// ClearMap is the built-in clear of a map.
func ClearMap[M ~map[K]V, K comparable, V any](m M, name string) { clear(WriteMap(m, name)) }

// DeleteFrom returns the built-in delete for one map.
func DeleteFrom[M ~map[K]V, K comparable, V any](m M, name string) func(K) {
	return func(key K) { delete(WriteMap(m, name), key) }
}
