package irpatch

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPatch(t *testing.T) {
	const typedSize = `ptrtoint (%"struct.S<1, (a)>"* getelementptr (%"struct.S<1, (a)>", %"struct.S<1, (a)>"* null, i32 1) to i64)`
	const opaqueSize = "ptrtoint (ptr getelementptr (%S, ptr null, i32 1) to i64)"
	for instruction, want := range map[string][]string{
		"%1 = load i24, i24* %p, align 1, !dbg !7, !tbaa !2":                               {"Read(i64 3, i24* %p), !dbg !7"},
		"%v = load volatile x86_fp80, ptr getelementptr (i8, ptr @g, i64 16)":              {"Read(i64 10, ptr getelementptr (i8, ptr @g, i64 16))"},
		"store <3 x float> <float 1.0, float 2.0, float 3.0>, ptr %p, align 4":             {"Write(i64 12, ptr %p)"},
		"store <4 x ptr> %v, ptr %p, align 8":                                              {"Write(i64 32, ptr %p)"},
		"call void @llvm.lifetime.end.p0i8(i64 24, i8* nonnull %3) #9, !dbg !5":            {"EndScope(i64 24, i8* nonnull %3), !dbg !5"},
		"call void @llvm.lifetime.end.p0(ptr nonnull %1) #9":                               {"EndScope(i64 " + opaqueSize + ", ptr nonnull %1)"},
		`call void @f(%"struct.S<1, (a)>"* noundef byval(%"struct.S<1, (a)>") align 8 %p)`: {"Read(i64 " + typedSize + `, %"struct.S<1, (a)>"* %p)`},
		"%2 = invoke i32 (i32, ...) @f(i32 1, ptr byval(%S) align 8 %p, ptr nonnull byval(%S) align 8 captures(none) @g)\n" +
			"          to label %a unwind label %b, !dbg !9": {"Read(i64 " + opaqueSize + ", ptr %p), !dbg !9", "Read(i64 " + opaqueSize + ", ptr @g), !dbg !9"},

		"%1 = load i32, ptr %p, align 4":                          nil,
		"store x86_fp80 (x86_fp80)* @f, x86_fp80 (x86_fp80)** %p": nil,
		"%1 = load i24*, i24** %p, align 8":                       nil,
		"store i1 true, ptr %p":                                   nil,
		"store <4 x float> %v, ptr %p":                            nil,
		"%1 = load atomic i24, ptr %p seq_cst, align 4":           nil,
		"%1 = load i24, ptr addrspace(256) %p":                    nil,
		`call void asm "store i24 byval(x), y", ""()`:             nil,
		"call void @llvm.lifetime.start.p0(i64 4, ptr %1)":        nil,
	} {
		head := "define void @f(ptr byval(%S) %p) {\n  %1 = alloca %S, align 8\n"
		added, _, found := strings.Cut(strings.TrimPrefix(Patch(head+"  "+instruction+"\n}\n"), head), "  "+instruction+"\n}\n")
		assert.True(t, found, instruction)
		var calls []string
		for line := range strings.Lines(added) {
			calls = append(calls, strings.TrimPrefix(strings.TrimSpace(line), "call void (i64, ...) @streamsim"))
		}
		assert.Equal(t, want, calls, instruction)
	}
}

func TestALocalWithNoMarkerEndsAtTheReturn(t *testing.T) {
	patched := Patch(`@llvm.global_ctors = appending global [1 x { i32, void ()*, i8* }] zeroinitializer
define void @f(i64 %n) {
  %parameter = alloca i32, align 4
  %marked = alloca [2 x i32], align 4
  %sized = alloca i8, i64 %n, align 16
  %1 = bitcast [2 x i32]* %marked to i8*
  br label %next

next:
  %late = alloca i32, align 4
  call void @llvm.lifetime.end.p0i8(i64 8, i8* %1)
  ret void, !dbg !3
}
`)
	assert.Contains(t, patched, "(i32, i32* null, i32 1) to i64), i32* %parameter), !dbg !3\n  ret void")
	assert.Equal(t, 2, strings.Count(patched, "call void (i64, ...) @streamsimEndScope"))
}

var addedCall = regexp.MustCompile(`^  call void \(i64, \.\.\.\) @streamsim(Read|Write|EndScope)\(i64 .*\)(, !dbg !\d+)?\n$`)

// Patch only adds. Without the calls of its hooks and their declarations, the
// result is the module. Each call stands just before an instruction that uses
// memory or ends a local's life.
func FuzzPatch(f *testing.F) {
	f.Add("  call void @f(ptr byval(%S) align 8 %p)\n  store i24 0, ptr %p, !dbg !4\n")
	f.Add("define void @f() {\n  %x = alloca i32\n  %v = load i24, ptr %x\n  %w = add i24 %v, 1\n  ret void\n}")
	f.Add("  call void @llvm.lifetime.end.p0(i64 4, ptr %1)\n; store i24 0, ptr %p\n")
	declarations := Patch("")
	causes := map[string][]string{
		"Read": {" = load ", " byval("}, "Write": {"store "}, "EndScope": {"ret ", "resume ", "@llvm.lifetime.end"},
	}
	f.Fuzz(func(t *testing.T, module string) {
		if strings.Contains(module, "@streamsim") {
			t.Skip("its own calls of the hooks could not be told from the added ones")
		}
		body, declared := strings.CutSuffix(Patch(module), declarations)
		require.True(t, declared)
		var rest strings.Builder
		var hooks []string
		for line := range strings.Lines(body) {
			if call := addedCall.FindStringSubmatch(line); call != nil {
				hooks = append(hooks, call[1])
				continue
			}
			for _, hook := range hooks {
				caused := slices.ContainsFunc(causes[hook], func(cause string) bool { return strings.Contains(line, cause) })
				require.True(t, caused && strings.HasPrefix(line, "  "), "%s before %q", hook, line)
			}
			hooks = nil
			rest.WriteString(line)
		}
		require.Empty(t, hooks, "a call with no instruction after it")
		require.Equal(t, module, rest.String())
	})
}
