package translate

import (
	"fmt"

	"github.com/streamsim/streamsim/sim/native/internal/ptx"
)

var atomicRules = rules{
	"atom": func(in *instruction) { in.set(in.update(1), "old") },
	"red":  func(in *instruction) { in.update(0) },
	"membar": func(in *instruction) {
		in.fence(acquires | releases | scopes[in.need("cta", "gl", "sys")])
	},
	"fence": func(in *instruction) {
		order, given := orders[in.take("sc", "acq_rel", "acquire", "release")]
		if !given {
			order = acquires | releases
		}
		in.fence(order | scopes[in.need("cta", "gpu", "sys")])
	},
}

// A manner is made of the bits of kernel_abi.h that say how an operation works.
type manner int

const (
	loads manner = 1 << iota
	stores
	acquires
	releases
	isVolatile
	acrossDevice
	acrossSystem
	polls
)

var (
	orders = map[string]manner{"acquire": acquires, "release": releases, "acq_rel": acquires | releases, "sc": acquires | releases}
	scopes = map[string]manner{"": acrossDevice, "gl": acrossDevice, "gpu": acrossDevice, "sys": acrossSystem}
)

func (in *instruction) takeScope() manner { return scopes[in.take("cta", "gpu", "sys")] }

func (in *instruction) fence(how manner) {
	if how&(acrossDevice|acrossSystem) != 0 {
		in.traits |= anyTrait
		in.do("streamsimFence(self, %d);", how)
	}
}

// beforeAtomic tells the runtime of an access to at. Any such access may be a thread's way of waiting.
func (in *instruction) beforeAtomic(space ptx.Space, size int, how manner) {
	in.traits |= mayWait
	if space != ptx.Shared {
		in.traits |= mayInteract
	}
	if how&releases != 0 {
		in.traits |= mayPublish
	}
	in.do("streamsimBeforeAtomic(self, %s, %s, (u64)at, %d, %d);", in.run(), in.site(), size, how)
}

var updates = map[string]string{
	"and": "old & a", "or": "old | a", "xor": "old ^ a", "exch": "a", "cas": "old == a ? b : old", "add": "old + a",
	"inc": "old >= a ? 0 : old + 1", "dec": "old == 0 || old > a ? a : old - 1", "min": "a < old ? a : old", "max": "a > old ? a : old",
}

// update declares old in C, and returns its type. One thread runs at a time, so the update needs no retry.
func (in *instruction) update(address int) ptx.Type {
	operation, space := in.need("and", "or", "xor", "exch", "cas", "add", "inc", "dec", "min", "max"), in.takeSpace()
	how := loads | stores | orders[in.take("relaxed", "acquire", "release", "acq_rel")] | in.takeScope()
	if address == 0 || !in.usage().isRead(in.operand(0)) {
		how &^= loads // The thread learns nothing, so it is not waiting.
	}
	in.dropCacheHints()
	t, result := in.takeType(anyScalar, anyFloat, []string{"b128"}), updates[operation]
	in.do("char *at = %s; %s a = %s;", in.address(address, space), cType(t), in.get(address+1, t))
	if operation == "cas" {
		in.do("%s b = %s;", cType(t), in.get(address+2, t))
	}
	if t.IsFloat() && operation != "add" {
		in.refuse()
	}
	if t.IsFloat() && !isNative(t) {
		in.need("noftz")
		result = sumOfHalves(t)
	}
	in.beforeAtomic(space, t.Size(), how)
	in.do("%s old = *(%[1]s *)at; *(%[1]s *)at = %s;", cType(t), result)
	return t
}

func sumOfHalves(t ptx.Type) string {
	how, sum := treatment{rounding: toNearest}, "0"
	element, count := elementsOf(t)
	for i := range count {
		sum += fmt.Sprintf(" | (u32)%s << %d", how.narrow(how.widen("old", t, i)+" + "+how.widen("a", t, i), element), 16*i)
	}
	return sum
}
