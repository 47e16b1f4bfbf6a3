package translate_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim/native/internal/ptx"
	"github.com/streamsim/streamsim/sim/native/internal/ptx/translate"
)

func toC(text string) (string, error) {
	module, err := ptx.Parse(text)
	if err != nil {
		return "", err
	}
	return translate.Translate(module, translate.Options{Suffix: "test"})
}

func inKernel(code string) string {
	return ".entry k {\n.reg .b32 a, b; .reg .b64 at; .reg .pred p;\n.loc 1 42 1\n" + code + "}"
}

func TestWhatWeLackIsAnErrorWithItsNameAndLine(t *testing.T) {
	for code, want := range map[string]string{
		"mma.sync.aligned.m8n8k4.row.col.f32 {a}, {b};": "mma.sync.aligned.m8n8k4.row.col.f32 is not simulated",
		"tex.1d.v4.f32.s32 {a, a, a, a}, [at, {b}];":    "tex.1d.v4.f32.s32 is not simulated",
		"prmt.b32.f4e a, a, a, b;":                      "prmt.b32.f4e is not simulated",
		"cvt.rn.satfinite.f16.f32 a, b;":                "cvt.rn.satfinite.f16.f32 is not simulated",
		"shfl.down.b32 a, a, 1, 31;":                    "shfl.down.b32 is not simulated",
		"ld.shared::cluster.u32 a, [b];":                "ld.shared::cluster.u32 is not simulated",
		"add.b32 a, a, b;":                              "add.b32 is not simulated",
		"mov.u32 a, %clusterid.x;":                      "mov.u32 uses %clusterid.x, which is neither declared nor simulated",
		"min.f32 a, a, a, b;":                           "min.f32 has too many operands",
		"add.u32 a, b;":                                 "add.u32 has too few operands",
		"add.u32 1, a, b;":                              "which is no register",
		"ld.v2.u32 {a}, [at];":                          "has a vector of the wrong length",
		"bra nowhere;":                                  `goes to "nowhere", which is no label`,
		"mov.u64 at, k;":                                "dynamic parallelism is not simulated",
	} {
		_, err := toC(inKernel(code))
		require.ErrorContains(t, err, want)
		fault, _ := errors.AsType[*ptx.Error](err)
		assert.Equal(t, ptx.Position{Line: 4, File: 1, SourceLine: 42}, fault.Position, code)
	}
}

func sample(t testing.TB) string {
	text, err := os.ReadFile("../testdata/sample.ptx")
	require.NoError(t, err)
	return string(text)
}

func TestEveryKindOfStatementCompiles(t *testing.T) {
	t.Parallel()
	c, err := toC(sample(t))
	require.NoError(t, err)
	clang(t, c, "-c")
}

func FuzzTranslate(f *testing.F) {
	f.Add(sample(f))
	for line := range strings.Lines(sample(f)) {
		f.Add(inKernel(line))
	}
	f.Fuzz(func(t *testing.T, text string) {
		first, err := toC(text)
		if err != nil {
			_, ok := errors.AsType[*ptx.Error](err)
			require.True(t, ok)
			return
		}
		again, _ := toC(text)
		require.Equal(t, first, again)
	})
}
