package lang

import (
	"unsafe"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/gotest/internal/running"
)

// addressOf returns where a map is. Its first byte stands for all of it.
func addressOf[M ~map[K]V, K comparable, V any](m M) unsafe.Pointer {
	return *(*unsafe.Pointer)(unsafe.Pointer(&m))
}

// ReadMap reports a read of a map, and returns it.
func ReadMap[M ~map[K]V, K comparable, V any](m M, name string) M {
	if api.Simulating() {
		access(addressOf(m), 1, trace.Read, name)
	}
	return m
}

// WriteMap reports a write to a map, and returns it.
func WriteMap[M ~map[K]V, K comparable, V any](m M, name string) M {
	if api.Simulating() {
		access(addressOf(m), 1, trace.Write, name)
		setTarget(addressOf(m))
	}
	return m
}

// setTarget says which map the next [Key] is for. Maps on a stack have no lasting address, and share one order.
func setTarget(m unsafe.Pointer) {
	r := running.Current()
	if r != nil {
		r.Keys.Target = lastingAddress(m)
	}
}

func lastingAddress(m unsafe.Pointer) unsafe.Pointer {
	if onStack(m) {
		return nil
	}
	return conceal(m)
}

// Key notes the insertion of a key that may hold an address, and returns it.
func Key[K any](key K) K {
	r := running.Current()
	if r != nil {
		r.Keys.Inserted(key)
	}
	return key
}

// A MapLoop gives a range statement over a map the same order in every execution.
// The statement ranges over Map. In a simulation that only counts its rounds, and Next gives their entries.
type MapLoop[M ~map[K]V, K comparable, V any] struct {
	Map     M
	Ordered bool

	original M
	name     string
	entries  []entry[K, V]
}

type entry[K comparable, V any] struct {
	key   K
	value V
}

// RangeMap starts a loop over a map.
func RangeMap[M ~map[K]V, K comparable, V any](m M, name string) MapLoop[M, K, V] {
	r := running.Current()
	if r == nil {
		return MapLoop[M, K, V]{Map: m}
	}
	rounds, entries := make(M, len(m)), make([]entry[K, V], 0, len(m))
	for key, value := range ReadMap(m, name) {
		rounds[key], entries = value, append(entries, entry[K, V]{key, value})
	}
	running.Arrange(r, lastingAddress(addressOf(m)), entries, func(e entry[K, V]) any { return e.key })
	return MapLoop[M, K, V]{rounds, true, m, name, entries}
}

// Next stores this round's entry through the pointers that are not nil. It reports false if the entry has been deleted.
func (l *MapLoop[M, K, V]) Next(key *K, value *V) bool {
	next := l.entries[0]
	l.entries = l.entries[1:]
	if next.key == next.key { //nolint:staticcheck // A NaN can be neither looked up nor deleted.
		var present bool
		next.value, present = ReadMap(l.original, l.name)[next.key]
		if !present {
			return false
		}
	}
	if key != nil {
		*key = next.key
	}
	if value != nil {
		*value = next.value
	}
	return true
}
