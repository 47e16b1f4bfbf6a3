package running

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"unsafe"
)

// A KeyOrder sorts the keys of maps alike in every execution. Keys go by value. One
// that holds an address, which differs between executions, goes by when it was inserted.
type KeyOrder struct {
	// Target is the map that is about to be written.
	Target unsafe.Pointer
	ranks  map[insertion]int
}

// An insertion is a key in one map, or in whichever had it first if the map is nil.
type insertion struct {
	into unsafe.Pointer
	key  any
}

// Inserted notes a key that is being put into the target.
func (o *KeyOrder) Inserted(key any) {
	value := reflect.ValueOf(key)
	if !value.IsValid() || !value.Comparable() || !holdsAddress(value) {
		return
	}
	if o.ranks == nil {
		o.ranks = map[insertion]int{}
	}
	for _, at := range [...]insertion{{o.Target, key}, {nil, key}} {
		if o.ranks[at] == 0 {
			o.ranks[at] = len(o.ranks) + 1
		}
	}
}

// rank goes by any map for a key that came into this one unseen, as by maps.Clone.
func (o *KeyOrder) rank(m unsafe.Pointer, key any) int {
	if o.ranks == nil || !holdsAddress(reflect.ValueOf(key)) {
		return 0
	}
	own := o.ranks[insertion{m, key}]
	if own != 0 {
		return math.MaxInt/2 + own
	}
	return o.ranks[insertion{nil, key}]
}

// Arrange gives the entries of the map at an address their order for one pass over it.
func Arrange[E any](r *Run, m unsafe.Pointer, entries []E, keyOf func(E) any) {
	type ranked struct {
		entry E
		rank  int
		key   reflect.Value
	}
	all := make([]ranked, len(entries))
	for i, entry := range entries {
		key := keyOf(entry)
		all[i] = ranked{entry, r.Keys.rank(m, key), reflect.ValueOf(key)}
	}
	slices.SortFunc(all, func(a, b ranked) int {
		if a.rank != b.rank {
			return cmp.Compare(a.rank, b.rank)
		}
		return compare(a.key, b.key)
	})
	for i := range all {
		entries[i] = all[i].entry
	}
	vary(r, entries)
}

// parts returns the values that a composite key is made of.
func parts(v reflect.Value) (inner []reflect.Value) {
	switch v.Kind() {
	case reflect.Interface:
		inner = append(inner, v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			inner = append(inner, v.Field(i))
		}
	case reflect.Array:
		for i := range v.Len() {
			inner = append(inner, v.Index(i))
		}
	}
	return inner
}

func isAddress(v reflect.Value) bool {
	return v.Kind() == reflect.Pointer || v.Kind() == reflect.Chan || v.Kind() == reflect.UnsafePointer
}

func holdsAddress(v reflect.Value) bool {
	return isAddress(v) || slices.ContainsFunc(parts(v), holdsAddress)
}

func compare(a, b reflect.Value) int {
	switch {
	case !a.IsValid() || !b.IsValid():
		return cmp.Compare(a.Kind(), b.Kind())
	case a.Type() != b.Type():
		return cmp.Or(cmp.Compare(a.Type().String(), b.Type().String()), cmp.Compare(a.Type().PkgPath(), b.Type().PkgPath()))
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case a.CanComplex():
		return cmp.Or(cmp.Compare(real(a.Complex()), real(b.Complex())), cmp.Compare(imag(a.Complex()), imag(b.Complex())))
	case a.Kind() == reflect.String:
		return cmp.Compare(a.String(), b.String())
	case a.Kind() == reflect.Bool && a.Bool() != b.Bool():
		if a.Bool() {
			return 1
		}
		return -1
	case isAddress(a):
		return cmp.Compare(a.Pointer(), b.Pointer())
	}
	return slices.CompareFunc(parts(a), parts(b), compare)
}
