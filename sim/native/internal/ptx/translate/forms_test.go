package translate_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim/native/internal/ptx"
	"github.com/streamsim/streamsim/sim/native/internal/ptx/translate"
)

var inputsPerForm = flag.Int("inputs", 60, "how many generated inputs each form of an instruction gets")

// A form is an instruction, and what PTX's manual says that it gives. It puts its result in r.
// Its operands are a, b, c and d, and p is the lowest bit of c.
type form struct {
	code        string
	result      ptx.Type
	operands    []ptx.Type
	want        func(a, b, c, d uint64) uint64
	approximate bool
}

// clang compiles some C, and returns the path of what it made.
func clang(t *testing.T, c string, options ...string) string {
	if _, err := exec.LookPath("clang"); err != nil || testing.Short() {
		t.Skip("this needs clang, and is not short")
	}
	output := filepath.Join(t.TempDir(), "out")
	cmd := exec.Command("clang", slices.Concat(translate.CompilerOptions, []string{"-O1", "-I../../../include", "-x", "c", "-", "-o", output}, options)...)
	cmd.Stdin = strings.NewReader(c)
	log, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", log)
	return output
}

const formTemplate = `.func (.param .b64 out) form%d(.param .b64 in[4]) {
  .reg .b64 r, a, b, c, d, t; .reg .pred p, q, s;
  ld.param.v4.b64 {a, b, c, d}, [in]; and.b64 t, c, 1; setp.ne.u64 p, t, 0;
  %s;
  st.param.b64 [out], r; ret;
}
`

const harness = `
#include <stdio.h>
#include <stdlib.h>
extern void (*forms[])(Thread *, void *, void *) __asm__("streamsim.device.forms");
void streamsimKernelFail(const char *reason) { abort(); }
void streamsimMisaligned(const char *site, uintptr_t address) { abort(); }
int main(void) {
  struct streamsimBlock block = {0};
  Thread thread = {.block = &block};
  u64 in[4], out;
  for (int form; scanf("%d %llx %llx %llx %llx", &form, in, in + 1, in + 2, in + 3) == 5; printf("%llx\n", out)) forms[form](&thread, &out, in);
}`

func buildForms(t *testing.T, forms []form) string {
	var text strings.Builder
	var names []string
	for i, f := range forms {
		fmt.Fprintf(&text, formTemplate, i, f.code)
		names = append(names, fmt.Sprint("form", i))
	}
	c, err := toC(fmt.Sprintf("%s.visible .global .u64 forms[] = {%s};", &text, strings.Join(names, ", ")))
	require.NoError(t, err)
	return clang(t, c+harness, "-lm")
}

func mask(t ptx.Type) uint64 { return ^uint64(0) >> (64 - t.Bits()) }

// generate favours the ends of a type's range, small counts, and numbers with few bits, whose roundings have ties.
func generate(random *rand.Rand, t ptx.Type) uint64 {
	if pair, ok := strings.CutSuffix(string(t), "x2"); ok {
		return generate(random, ptx.Type(pair))<<16 | generate(random, ptx.Type(pair))
	}
	top := uint64(1) << (t.Bits() - 1)
	if t.IsFloat() {
		f := formats[t]
		special := []uint64{0, 1, f.infinity(), f.infinity() + 1, f.infinity() - 1, 1<<f.fraction - 1, 1 << f.fraction, f.one()}
		nearOne := f.one() + (random.Uint64N(24)-8)<<f.fraction + random.Uint64N(1<<f.fraction)
		kinds := []uint64{special[random.IntN(len(special))], random.Uint64(), nearOne, nearOne, nearOne >> (f.fraction - 2) << (f.fraction - 2)}
		return (kinds[random.IntN(len(kinds))] ^ top*random.Uint64N(2)) & mask(t)
	}
	kinds := []uint64{random.Uint64N(3) - 1, top - random.Uint64N(2), random.Uint64N(70), random.Uint64() >> random.UintN(64), random.Uint64()}
	return kinds[random.IntN(len(kinds))] & mask(t)
}

func checkForms(t *testing.T, forms []form) {
	random := rand.New(rand.NewPCG(1, 2))
	var inputs [][4]uint64
	var text strings.Builder
	for i, f := range forms {
		for range *inputsPerForm {
			var in [4]uint64
			for j, operand := range f.operands {
				in[j] = generate(random, operand)
			}
			inputs = append(inputs, in)
			fmt.Fprintf(&text, "%d %x %x %x %x\n", i, in[0], in[1], in[2], in[3])
		}
	}
	cmd := exec.Command(buildForms(t, forms))
	cmd.Stdin = strings.NewReader(text.String())
	out, err := cmd.Output()
	require.NoError(t, err)
	results := strings.Fields(string(out))
	require.Len(t, results, len(inputs))

	failed := map[string]bool{}
	for i, in := range inputs {
		f := forms[i / *inputsPerForm]
		got, err := strconv.ParseUint(results[i], 16, 64)
		require.NoError(t, err)
		want := f.want(in[0], in[1], in[2], in[3]) & mask(f.result)
		if !failed[f.code] && !f.accepts(got&mask(f.result), want, f.result) {
			failed[f.code] = true
			t.Errorf("%s of %#x: got %#x, want %#x", f.code, in[:len(f.operands)], got&mask(f.result), want)
		}
	}
}

// accepts takes any NaN for any other, and a neighbour of the right number if the instruction is approximate.
func (f form) accepts(got, want uint64, t ptx.Type) bool {
	if pair, ok := strings.CutSuffix(string(t), "x2"); ok {
		return f.accepts(got>>16, want>>16, ptx.Type(pair)) && f.accepts(got&0xffff, want&0xffff, ptx.Type(pair))
	}
	return got == want || t.IsFloat() && formats[t].isNaN(got) && formats[t].isNaN(want) || f.approximate && got-want+1 <= 2
}

func number(yes bool) uint64 {
	if yes {
		return 1
	}
	return 0
}
