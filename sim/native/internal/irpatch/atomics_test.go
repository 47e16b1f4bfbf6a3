package irpatch

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachAtomicInstructionCallsItsHook(t *testing.T) {
	for instruction, want := range map[string]string{
		"%v = load atomic ptr, ptr %p acquire, align 8":                       "64_load(ptr %p, i32 2)",
		"%v = load atomic void (i8*)*, void (i8*)** @f seq_cst, align 8":      "64_load(void (i8*)** @f, i32 5)",
		"store atomic volatile float 1.0, ptr %p monotonic, align 4":          "32_store(ptr %p, i64 %atomic.0.2, i32 0)",
		"%v = atomicrmw xchg ptr %p, i8 1 acq_rel, align 1, !dbg !7":          "8_xchg(ptr %p, i64 %atomic.0.2, i32 4), !dbg !7",
		"%v = atomicrmw umax ptr %p, i16 1 release, align 2":                  "16_before_other(ptr %p, i32 3)",
		"%v = cmpxchg weak ptr %p, ptr null, ptr %q acq_rel acquire, align 8": "64_compare(ptr %p, i64 %atomic.0.1, i64 %atomic.0.2, i32 4, i32 2, i32 1)",
		"%v = load atomic i128, ptr %p seq_cst, align 16":                     "BeforeWideLoad(ptr %p)",
		"call void @__atomic_store(i64 16, ptr %p, ptr %q, i32 5)":            "BeforeWideChange(ptr %p)",
		"fence release": "Fence(i32 3)",
	} {
		assert.Contains(t, HookAtomics("  "+instruction+"\n"), atomicHook+want)
	}
	assert.NotContains(t, HookAtomics("  fence syncscope(\"singlethread\") seq_cst\n"), atomicHook)
}

func TestOnlyMemoryThatIsNotAThreadsOwnHasItsAlignmentChecked(t *testing.T) {
	for body, want := range map[string]int{
		"  %v = load float, ptr %p, align 16\n":                                                      1,
		"  store half 0xH0, ptr %p, align 4\n":                                                       1,
		"  %v = load float, ptr %p, align 4\n":                                                       0,
		"  %a = alloca %T\n  %v = load float, ptr %a, align 16\n":                                    0,
		"  %g = getelementptr %T, ptr %own, i64 0, i32 1\n  store i32 0, ptr %g, align 8\n":          0,
		"  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %p, ptr align 16 %own, i64 16, i1 false)\n": 1,
	} {
		module := "define void @f(ptr %p, ptr byval(%T) align 16 %own) {\n" + body + "}\n"
		assert.Equal(t, want, strings.Count(StateAlignments(module), `"aligned [`), body)
	}
}
