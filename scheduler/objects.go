package scheduler

import (
	"math/bits"
	"slices"

	"github.com/streamsim/streamsim/scheduler/spans"
)

// An object is what an order knows of one. Most are touched by a single agent,
// whose steps are in order already, so its touches are only listed until another comes.
type object struct {
	id          uint64
	users       spans.Map[users]
	shared      bool
	owner       int32 // 1 + the index of that agent, or 0
	first, last int32 // of its touches, each 1 + an index, or 0
}

// An objectTable finds objects by id. It is filled anew for each execution and asked about
// each touch, which a Go map makes a fifth of the cost of finding the next schedule.
type objectTable struct {
	objects []object
	slots   []int32 // each 1 + an index into objects, or 0; at least half are 0
	shift   uint8   // what leaves of a hash the index of a slot
}

// reset makes the table hold the objects of some touches, and no others.
func (t *objectTable) reset(touches []touch) {
	width := bits.Len(uint(len(touches))) + 1
	t.objects, t.shift = t.objects[:0], uint8(64-width)
	t.slots = slices.Grow(t.slots[:0], 1<<width)[:1<<width]
	clear(t.slots)
	for i := range touches {
		id := touches[i].object
		if slot := t.slot(id); *slot == 0 {
			t.objects = append(t.objects, object{})
			t.objects[len(t.objects)-1].id = id
			*slot = int32(len(t.objects))
		}
	}
}

// find returns nil for an object that the table does not hold.
func (t *objectTable) find(id uint64) *object {
	if at := *t.slot(id); at != 0 {
		return &t.objects[at-1]
	}
	return nil
}

// slot returns the slot that has an object, or else the empty one that it would get.
func (t *objectTable) slot(id uint64) *int32 {
	i := int(id * spread >> t.shift)
	for t.slots[i] != 0 && t.objects[t.slots[i]-1].id != id {
		i = (i + 1) & (len(t.slots) - 1)
	}
	return &t.slots[i]
}
