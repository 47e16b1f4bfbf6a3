package translate

import (
	"fmt"
	"strings"

	"github.com/streamsim/streamsim/sim/native/internal/ptx"
)

// An address in any space but the shared one is the processor's own.
var memoryRules = rules{
	"ld":        (*instruction).load,
	"ldu":       (*instruction).load,
	"st":        (*instruction).store,
	"cp":        (*instruction).copyAsync,
	"aligned":   (*instruction).checkAlignment,
	"cvta":      (*instruction).convertAddress,
	"isspacep":  (*instruction).testSpace,
	"prefetch":  (*instruction).prefetch,
	"prefetchu": (*instruction).prefetch,
}

func (in *instruction) takeSpace() ptx.Space {
	space, _, _ := strings.Cut(in.take("global", "const", "shared", "shared::cta", "local", "param", "param::entry", "param::func"), "::")
	return ptx.Space(space)
}

// dropCacheHints takes the modifiers that change no value and order nothing. One has an operand, which comes last.
func (in *instruction) dropCacheHints() {
	in.take("ca", "cg", "cs", "lu", "cv", "wb", "wt")
	in.take("nc")
	if in.has("L2::cache_hint") && len(in.Operands) > 0 {
		rest := *in.Instruction
		rest.Operands = rest.Operands[:len(rest.Operands)-1]
		in.Instruction = &rest
	}
	for in.takeFunc(func(m string) bool { return strings.HasPrefix(m, "L1") || strings.HasPrefix(m, "L2") }) != "" {
		continue
	}
}

// address returns the processor's address for an operand in brackets, as a char *.
func (in *instruction) address(i int, space ptx.Space) string {
	o := in.operand(i)
	if o.Kind != ptx.Address || len(o.Items) != 1 {
		in.failf("has no address where it needs one")
		return "0"
	}
	base := o.Items[0]
	offset := int64(base.Bits)
	base.Bits = 0
	s := in.scope.find(base.Name)
	isVariable := s != nil && s.variable != nil && !s.isRegister()
	switch {
	case space == ptx.Shared, isVariable && s.variable.Space == ptx.Shared:
		return fmt.Sprintf("(shared + (u32)(%s + %d))", in.read(base, "u32"), offset)
	case isVariable && base.Kind == ptx.Name: // As a pointer it lets the compiler keep a parameter in a register.
		return fmt.Sprintf("((char *)%s + %d)", s.c, offset)
	}
	return fmt.Sprintf("((char *)%s + %d)", in.read(base, "u64"), offset)
}

// runSlots equals AccessLog::kSlots.
const runSlots = 1024

// run returns the instruction's place in the access log.
func (in *instruction) run() string {
	in.accesses++
	return fmt.Sprint("runs + ", in.accesses%runSlots)
}

func (in *instruction) log(kind string, size int) {
	in.logged++
	in.do("LOG(%s)(%s, %s, (u64)at, %d);", kind, in.run(), in.site(), size)
}

// access declares at in C, and tells the runtime of a load or a store there. It returns the values and their type.
func (in *instruction) access(address, data int, how manner) ([]ptx.Operand, ptx.Type) {
	space, length := in.takeSpace(), map[string]int{"": 1, "v2": 2, "v4": 4, "v8": 8}[in.take("v2", "v4", "v8")]
	in.dropCacheHints()
	t, values := in.takeType(anyInMemory), []ptx.Operand{in.operand(data)}
	if values[0].Kind == ptx.Vector {
		values = values[0].Items
	}
	if len(values) != length {
		in.failf("has a vector of the wrong length")
	}
	in.do("char *at = %s;", in.address(address, space))
	order := in.take("weak", "volatile", "relaxed", "acquire", "release")
	switch {
	case order == "volatile" && space != ptx.Local:
		if how == loads && in.usage().isPolled(in.operand(address)) {
			how |= polls
		}
		in.beforeAtomic(space, length*t.Size(), how|isVolatile|acrossSystem)
	case order != "" && order != "weak" && space != ptx.Local:
		in.beforeAtomic(space, length*t.Size(), how|orders[order]|in.takeScope())
	case space == ptx.Shared:
		in.do("checkShared(%s, shared, at, %d);", in.site(), length*t.Size())
	case space == ptx.Local, space == ptx.Param:
	case how == loads:
		in.log("Read", length*t.Size())
	default:
		in.log("Write", length*t.Size())
	}
	return values, t
}

func (in *instruction) load() {
	values, t := in.access(1, 0, loads)
	for i, value := range values {
		in.write(value, t, fmt.Sprintf("((%s *)at)[%d]", cType(t), i))
	}
}

func (in *instruction) store() {
	values, t := in.access(0, 1, stores)
	for i, value := range values {
		in.do("((%s *)at)[%d] = %s;", cType(t), i, in.read(value, t))
	}
}

// copyAsync copies at once, so there is never anything to wait for. What the source does not fill becomes zeros.
func (in *instruction) copyAsync() {
	in.need("async")
	switch in.take("commit_group", "wait_all", "wait_group") {
	case "wait_group":
		in.operand(0)
		return
	case "commit_group", "wait_all":
		return
	}
	in.need("shared", "shared::cta")
	in.need("global")
	in.dropCacheHints()
	in.do("char *to = %s, *from = %s; u32 size = %s, given = size;", in.address(0, ptx.Shared), in.address(1, ptx.Global), in.get(2, "u32"))
	if len(in.Operands) > 3 {
		if s := in.scope.find(in.operand(3).Name); s.isRegister() && s.variable.Type == "pred" {
			in.do("if (%s) given = 0;", in.get(3, "pred"))
		} else {
			in.do("given = %s;", in.get(3, "u32"))
		}
	}
	in.do("checkShared(%s, shared, to, size); if (given && !isAligned((u64)from, size)) streamsimMisaligned(%[1]s, (u64)from);", in.site())
	in.do("if (given) streamsimLogAccess(%s, (u64)%s + streamsimReads, (u64)from, given);", in.run(), in.site())
	in.do("for (u32 i = 0; i < size; i++) to[i] = i < given ? from[i] : 0;")
}

// checkAlignment serves an instruction that PTX lacks, and that package irpatch adds.
func (in *instruction) checkAlignment() {
	in.do("u64 at = (u64)%s; if (!isAligned(at, %s)) streamsimMisaligned(%s, at);", in.address(0, ptx.Global), in.get(1, "u32"), in.site())
}

func (in *instruction) convertAddress() {
	fromGeneric, space, t := in.has("to"), in.takeSpace(), in.takeType([]string{"u64"})
	switch {
	case space != ptx.Shared:
		in.set(t, "%s", in.get(1, t))
	case fromGeneric:
		in.set(t, "%s - (u64)shared", in.get(1, t))
	default:
		in.set(t, "%s + (u64)shared", in.get(1, t))
	}
}

// testSpace counts constants and parameters as global, since global loads serve them too.
func (in *instruction) testSpace() {
	in.bind("u64")
	in.do("_Bool inShared = a - (u64)shared < streamsimSharedSize, inLocal = a - (u64)block->stacks < block->stackBytes;")
	in.set("pred", "%s", map[string]string{
		"global": "!inShared && !inLocal", "shared": "inShared", "shared::cta": "inShared", "local": "inLocal", "const": "0", "param": "0",
	}[in.need("global", "shared", "shared::cta", "local", "const", "param")])
}

func (in *instruction) prefetch() {
	in.dropCacheHints()
	in.address(0, in.takeSpace())
}
