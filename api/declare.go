package api

import (
	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A Repeat is one dimension of a [View]: so many copies, so many bytes from one to the next.
type Repeat = actors.Repeat

// A View is some bytes of a buffer, as a tensor has them: Width bytes at Offset plus each sum of multiples of the strides.
type View struct {
	Offset, Width int64
	Repeats       []Repeat
}

// Declare tells the checker that the kernel reads or writes a view of b, and gives no bytes. It is for a front end
// that computes the values elsewhere. The gaps of the view are not touched, and cost nothing however many there are.
func (k *Kernel) Declare(b Buffer[byte], v View, write bool) {
	const call = "Kernel.Declare"
	end := v.Offset + v.Width
	for _, r := range v.Repeats {
		if r.Count < 0 || r.Stride < 0 {
			panic(misused(call, ErrInvalidValue, "a view cannot have %d copies with a stride of %d", r.Count, r.Stride))
		}
		if r.Count == 0 {
			return
		}
		end += (r.Count - 1) * r.Stride
	}
	g := b.Slice(int(v.Offset), int(end)).region
	if v.Width <= 0 {
		return
	}
	mode := trace.Read
	if write {
		mode = trace.Write
	}
	running := k.admit(call, g.memory, mode)
	if len(v.Repeats) == 0 {
		running.Access(g.memory.block, g.lo, g.hi, mode)
		return
	}
	for pattern := range actors.Patterns(g.lo, v.Width, v.Repeats) {
		running.Accessor().AccessPattern(g.memory.block, &pattern, mode)
	}
}

// Mark returns the kernel's present.
func (k *Kernel) Mark() Mark {
	r, _ := k.running("Kernel.Mark")
	return Mark{*r.Accessor().Now}
}
