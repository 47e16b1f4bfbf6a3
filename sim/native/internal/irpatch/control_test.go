package irpatch

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const typedModule = "@llvm.global_ctors = appending global [1 x { i32, void ()*, i8* }] zeroinitializer\n"

// hooksIn returns the calls of our variadic hooks, shortened.
func hooksIn(module string) (calls []string) {
	for line := range strings.Lines(module) {
		if call, ok := strings.CutPrefix(strings.TrimSpace(line), "call void (i64, ...) @streamsim"); ok {
			calls = append(calls, call)
		}
	}
	return calls
}

func TestCallsThatMayLeaveCheckedCode(t *testing.T) {
	const others = `
declare i32 @outside(ptr, i32) #1
declare void @__tsan_read4(ptr)
define linkonce_odr void @shared(ptr %p) #0 comdat {
  unreachable
}
define void @own(ptr %p) #0 {
  unreachable
}
`
	for instruction, want := range map[string][]string{
		"%1 = tail call i32 @outside(ptr noundef align 4 %p, i32 %n), !dbg !3": {"Calls(i64 1, ptr @outside, ptr %p), !dbg !3"},
		"invoke i32 (ptr, ...) @outside(ptr @text, ptr sret(%S) %q)\n          to label %a unwind label %b, !dbg !9": {
			"Calls(i64 1, ptr @outside, ptr %q), !dbg !9",
		},
		"call void @shared(ptr %p)": {"Calls(i64 1, ptr @shared, ptr %p)"},
		"call void @__sanitizer_cov_trace_pc_indir(i64 %4)\n  call void %3(i32 1)": {"Calls(i64 0, i64 %4)"},
		`call void asm sideeffect "incl $0", "=*m"(ptr elementtype(i32) %p)`:       {"Calls(i64 1, ptr null, ptr %p)"},
		"%1 = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %p, i32 4)":            {"Calls(i64 1, ptr null, ptr %p)"},

		"call void @own(ptr %p)":                             nil,
		"call void @shared(ptr null)":                        nil,
		"call void @__tsan_read4(ptr %p)":                    nil,
		`call void asm sideeffect "", "r,~{memory}"(ptr %p)`: nil,
	} {
		watched := WatchControl("define void @f() #0 {\n  call void @__sanitizer_cov_trace_pc()\n  " + instruction + "\n}\n" + others)
		assert.Equal(t, want, hooksIn(watched), instruction)
		assert.NotContains(t, watched, "__sanitizer_cov", instruction)
	}
}

func TestATypedCalleeGetsAnAlias(t *testing.T) {
	watched := WatchControl(typedModule + `declare void @outside(%"struct.S<int *>"*, void (i8*)*)
define void @f() #0 {
  call void @outside(%"struct.S<int *>"* noundef byval(%"struct.S<int *>") %s, void (i8*)* nonnull %g)
}
`)
	assert.Equal(t, []string{`Calls(i64 2, i8* @"\01outside", %"struct.S<int *>"* %s, void (i8*)* %g)`}, hooksIn(watched))
	assert.Contains(t, watched, `@"\01outside" = external global i8`)
}

func TestOnlyAFunctionThatOthersMayCallReportsItsReturn(t *testing.T) {
	for head, returns := range map[string]int{
		"define void @f() local_unnamed_addr #0 !dbg !1": 1,
		"define internal fastcc void @f() #0 align 2":    0,
	} {
		watched := WatchControl(head + " {\n  ret void\n}\n")
		assert.Len(t, hooksIn(watched), returns, head)
		assert.Contains(t, watched, `#0 section "streamsim_text" `, head)
	}
}

func TestLocalsBeginAndAStackThatGrowsEnds(t *testing.T) {
	const size = "i64 ptrtoint (ptr getelementptr (i32, ptr null, i32 1) to i64)"
	assert.Equal(t, []string{
		"BeginScope(" + size + ", ptr %passed)", "BeginScope(" + size + ", ptr %unmarked)", "BeginScope(i64 4, ptr %marked)",
		"BeginBelow(i64 %streamsim.top)", "Landed(i64 0)", "EndBelow(i64 0, ptr %saved)", "EndBelow(i64 %streamsim.top)",
	}, hooksIn(WatchLifetimes(`define void @f(ptr byval(i32) %passed, i64 %n) {
  %unmarked = alloca i32, align 4
  %marked = alloca i32, align 4
  call void @llvm.lifetime.start.p0(i64 4, ptr %marked)
  %saved = call ptr @llvm.stacksave()
  %sized = alloca i8, i64 %n, align 16
  %1 = call i32 @_setjmp(ptr @buffer) #3
  call void @llvm.stackrestore(ptr %saved)
  call void @llvm.lifetime.end.p0(i64 4, ptr %marked)
  ret void
}
`)))
}
