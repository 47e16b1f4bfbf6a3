package ptx_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim/native/internal/ptx"
)

func sample(t testing.TB) string {
	text, err := os.ReadFile("testdata/sample.ptx")
	require.NoError(t, err)
	return string(text)
}

func TestAModule(t *testing.T) {
	m, err := ptx.Parse(sample(t))
	require.NoError(t, err)
	assert.Equal(t, map[int]string{1: "/src/größe.cu", 2: "/usr/include/b.h"}, m.Files)

	require.Len(t, m.Variables, 5)
	table, pointer, managed, dynamic := m.Variables[0], m.Variables[1], m.Variables[2], m.Variables[3]
	assert.Equal(t, []any{ptx.Constant, ptx.Visible, 24, 8, 4}, []any{table.Space, table.Linkage, table.Size(), table.Align, len(table.Initial)})
	assert.Equal(t, []ptx.Operand{{Kind: ptx.Applied, Name: "generic", Bits: 4, Items: []ptx.Operand{{Name: "table"}}}}, pointer.Initial)
	assert.True(t, managed.Managed)
	assert.Equal(t, []any{ptx.Extern, 0}, []any{dynamic.Linkage, dynamic.Size()})

	require.Len(t, m.Functions, 3)
	declared, kernel := m.Functions[0], m.Functions[2]
	assert.Nil(t, declared.Body)
	assert.Equal(t, []int{1, 2}, []int{len(declared.Results), len(declared.Params)})
	assert.True(t, kernel.IsKernel)
	assert.Equal(t, []int{8, 16}, []int{kernel.Params[0].Align, kernel.Params[1].Align})
}

func parseInstruction(t *testing.T, text string) *ptx.Instruction {
	m, err := ptx.Parse(".entry k {\n.loc 1 7 2\n.loc 1 0 0\n" + text + "}")
	require.NoError(t, err, text)
	return m.Functions[0].Body.Statements[0].(*ptx.Instruction)
}

func TestAnInstruction(t *testing.T) {
	assert.Equal(t, &ptx.Instruction{
		Position: ptx.Position{Line: 4, File: 1, SourceLine: 7}, Guard: &ptx.Operand{Name: "%p1", Negated: true},
		Opcode: "ld", Modifiers: []string{"global", "L2::128B", "v2", "f32"},
		Operands: []ptx.Operand{
			{Kind: ptx.Vector, Items: []ptx.Operand{{Name: "%f1"}, {Name: "_"}}},
			{Kind: ptx.Address, Items: []ptx.Operand{{Name: "%rd1", Bits: 1<<64 - 8}}},
		},
	}, parseInstruction(t, "@!%p1 ld.global.L2::128B.v2.f32 {%f1, _}, /* ; */ [%rd1+-8]; // }\n"))
}

func TestOperands(t *testing.T) {
	for text, want := range map[string]ptx.Operand{
		"0x1eU":               {Kind: ptx.Integer, Bits: 30},
		"017":                 {Kind: ptx.Integer, Bits: 15},
		"0b101":               {Kind: ptx.Integer, Bits: 5},
		"-1":                  {Kind: ptx.Integer, Bits: 1<<64 - 1},
		"0f3F80000E":          {Kind: ptx.Float32, Bits: 0x3f80000e},
		"-0d3FF0000000000000": {Kind: ptx.Float64, Bits: 0xbff0000000000000},
		"2.5e-1":              {Kind: ptx.Float64, Bits: 0x3fd0000000000000},
		"%tid.x":              {Name: "%tid.x"},
		"a$1+16-4":            {Name: "a$1", Bits: 12},
		"a|p":                 {Kind: ptx.Pair, Items: []ptx.Operand{{Name: "a"}, {Name: "p"}}},
	} {
		assert.Equal(t, []ptx.Operand{want}, parseInstruction(t, "op "+text+";").Operands, text)
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		"\n.address_size 32":                      `line 2 of the PTX: want "64", but found "32"`,
		".global .texref t;":                      "a variable that is .texref is not simulated",
		".entry k .explicitcluster {}":            "the directive .explicitcluster is not simulated",
		".global .u8 a[2] = {1, 2, 3};":           "a has more values than elements",
		".global .u8 a[99999999][99999999];":      "a is too large",
		".global .align 3 .u8 a;":                 "the alignment 3 is no power of two",
		".entry k { ret }":                        `want an operand, but found "}"`,
		".entry k { mov.f32 a, 0f3F8; }":          `want an operand, but found "0f3F8"`,
		".entry k { ret;":                         `want "}", but found the end`,
		".entry k " + strings.Repeat("{", 100000): "nested more than 200 deep",
		"\xff": "want a directive",
	} {
		_, err := ptx.Parse(text)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample(f))
	for line := range strings.Lines(sample(f)) {
		f.Add(line)
		f.Add(".entry k {" + line + "}")
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := ptx.Parse(text)
		if err == nil {
			require.NotNil(t, m)
			return
		}
		fault, ok := errors.AsType[*ptx.Error](err)
		require.True(t, ok)
		require.LessOrEqual(t, fault.Line, 1+strings.Count(text, "\n"))
	})
}
