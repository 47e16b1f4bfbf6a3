package launch

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// abbreviate shortens a result, so that «k» stands for the launch of kernel k.
var abbreviate = strings.NewReplacer(`(::streamsim::Launch("`, "«", `", ::streamsimPerThread, `, "»",
	"(__func__, ", "(", "::streamsim::", "", "__attribute__((unused)) ", "", "__attribute__((noinline, disable_tail_calls))", "").Replace

var rewrites = [][2]string{
	{"k<<<1, 2>>>(a);", "«k»1, 2), k(a));"},
	{"k << <1, 2>> > (a);", " «k» 1, 2),  k (a));"},
	{"if (x) ::ns::k<A<int>, 1 << 2><<<g, b>>>();", "if (x)    «::ns::k<A<int>, 1 << 2>»g, b), ::ns::k<A<int>, 1 << 2>());"},
	{"else ::k<<<g, b>>>();", "else «::k»g, b), ::k());"},
	{"case 1: ::k<<<g, b>>>();", "case 1: «::k»g, b), ::k());"},
	{"if (x) (*p)<<<g, b>>>();", "if (x) «(*p)»g, b), (*p)());"},
	{"return a->b.c[i](x)<<<g, b>>>();", "return «a->b.c[i](x)»g, b), a->b.c[i](x)());"},
	{"T::template k<U><<<g, b>>>();", " «T::template k<U>»g, b), T::template k<U>());"},
	{"k<<<f<A<B<int>>>(n), n >> 1>>>(x);", "«k»f<A<B<int>>>(n), n >> 1), k(x));"},
	{"k<<<1, v<int>>>>(x);", "«k»1, v<int>), k(x));"},
	{"k<<<1, 1>>>(), l<<<2, 2>>>();", "«k»1, 1), k()), «l»2, 2), l());"},
	{"k<<<1'000, '>'>>>(f(x));", "«k»1'000, '>'), k(f(x)));"},
	{"k<<<1,\n# 3 \"a.cu\"\n2>>>();", "«k»1,\n# 3 \"a.cu\"\n2), k());"},
	{"static __shared__ int a[4];", "static thread_local int a[4];"},
	{"static __shared__ alignas(T) int a[4];", "alignas(T) static thread_local  int a[4];"},
	{"extern __shared__ alignas(4) T a[];", "   T *const a = DynamicShared();"},
	{"extern __shared__ T a[];", "  T *const a = DynamicShared();"},
	{"__shared__ extern int a[][32];", "  int (*const a)[32] = DynamicShared();"},
	{"extern __shared__ T a[];extern __shared__ T a[];{extern __shared__ T a[];}", "  T *const a = DynamicShared();   ;{  T *const a = DynamicShared();}"},
	{"__global__ void k(); void f() { k<<<1, 1>>>(); }", " void k(); void f() { «k»1, 1), k()); }"},
	{"__global__ void k(A a = {}) { {} } void f() { cudaFree(0); }", " void k(A a = {}) { submit(+[](decltype(a) a) -> void { {} }, a); } void f() { cudaFree(0); }"},
	{"__global__ void k(T... a) {}", " void k(T... a) { submit(+[](decltype(a)... a) -> void {}, a...); }"},
	{"{\n#pragma unroll WIDTH\nfor (;;);}", "{\n\nfor (;;);}"},
	{"__noinline__ int f();", "__attribute__((noinline)) int f();"},
}

var signatures = map[string]string{
	"void k()":     "",
	"void k(void)": "",
	"void k(int, const T, unsigned long, std::size_t, struct S *, A<B, C>, typename T::U, T *const, void (*)(int a))": "",
	"void k(int a, const T b, unsigned c, ::std::size_t d, struct S *__restrict__ e, A<B, C<1 << 2>> f)":              "a b c d e f",
	"void k(T const &a, T &&b, int c[][N], float (*d)[N], R (*e)(int x), int (T::*f)(), int T::*g)":                   "a b c d e f g",
	"void k(typename T::template U<V>::W a, decltype(x) b, __attribute__((unused)) int c, [[maybe_unused]] T d)":      "a b c d",
	"void k(int a = x < y, T b = {1, 2}, A<int> c = A<int, T>(), int d = p->q, int e __attribute__((unused)) = 1)":    "a b c d e",
	"enable_if_t<(N > 1) && is<T>(x)> __attribute__((cold)) k<A>(T a) noexcept(f(b))":                                 "a",
	"void k(A<N < 4, B <C>, D> *a, A<N <= 4> b, A <B <int> > c) requires requires(T d) { d; } && requires { e; }":     "a b c",
	"auto k(auto a) -> void requires (f(b))": "a",
}

func TestParametersAreFound(t *testing.T) {
	passed := regexp.MustCompile(`-> void \{\}(.*)\); \}$`)
	for signature, want := range signatures {
		got, err := Rewrite("__global__ " + signature + " {}")
		require.NoError(t, err, signature)
		m := passed.FindStringSubmatch(got)
		require.NotNil(t, m, got)
		assert.Equal(t, want, strings.TrimSpace(strings.ReplaceAll(m[1], ",", "")), signature)
	}
}

var untouched = []string{
	`s = "k<<<1, 1>>>()"; c = '"';`,
	`R"x(")k<<<1, 1>>>())x"`,
	"friend O &operator<< <T>(O &, A<B<C<T>>>);",
	"// k<<<\n/* k<<< */",
	"#pragma k<<<",
	"__attribute__((__noinline__)) int f();",
}

func TestRewrite(t *testing.T) {
	for _, c := range rewrites {
		got, err := Rewrite(c[0])
		require.NoError(t, err, c[0])
		assert.Equal(t, c[1], abbreviate(got))
	}
	for _, src := range untouched {
		got, err := Rewrite(src)
		require.NoError(t, err, src)
		assert.Equal(t, src, got)
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for src, want := range map[string]string{
		"; <<<1, 1>>>();": "no kernel before <<<",
		"k<<<1, 1>>();":   "no matching >>>",
		"__global__ void k() { {} k<<<1, 1>>>(); }": "dynamic parallelism",
		"__global__ void k() { cudaFree(0); }":      "cudaFree inside a kernel",
		"k<<<1, 1>>>;":                              "followed by arguments",
		"extern __shared__ int one;":                "array of unknown size",
	} {
		_, err := Rewrite("# 7 \"app.cu\"\n\n" + src)
		assert.ErrorContains(t, err, "app.cu:8: ", src)
		assert.ErrorContains(t, err, want, src)
	}
}

func FuzzRewrite(f *testing.F) {
	for _, c := range rewrites {
		f.Add(c[0])
	}
	for _, src := range untouched {
		f.Add(src)
	}
	for signature := range signatures {
		f.Add("__global__ " + signature + " { __func__; }")
	}
	f.Fuzz(func(t *testing.T, src string) {
		got, err := Rewrite(src)
		if err != nil {
			return
		}
		require.Equal(t, strings.Count(src, "\n"), strings.Count(got, "\n"), "lines must stay where they are")
		if strings.Count(src, "<") < 3 && !strings.Contains(src, "__") && !strings.Contains(src, "unroll") {
			require.Equal(t, src, got)
		}
	})
}
