package litmus

import (
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim"
)

func requireExpectations(t *testing.T, text string, options ...sim.Option) {
	t.Helper()
	p := compile(t, text)
	require.NotEmpty(t, p.File().Expect)
	result, failures := p.Test(options...)
	require.Empty(t, failures, "%v", result)
}

func TestEveryExpectLineHolds(t *testing.T) {
	for _, path := range corpus(t) {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			requireExpectations(t, readText(t, path))
			requireExpectations(t, readText(t, path), sim.Workers(3))
		})
	}
}

func TestStatements(t *testing.T) {
	for name, text := range map[string]string{
		"precedence":           "expect ok; expect outcomes r=-15; buffer x pinned; write x = 1 + 2 * 3 - 4 * 5 * 1 + -2; read r = x",
		"overflow wraps":       "expect outcomes r=-9223372036854775808; buffer x pinned; write x = 9223372036854775807 + 1; read r = x",
		"assignments in order": "expect outcomes r=4; buffer x pinned; launch x = 1, x = x + 1, x = x * x on default; sync; read r = x",
		"one cell is repeated": "expect outcomes r=4; buffer x len 9 pinned; write x = 2; write x = x + x[0]; read r = x[8]",
		"overlapping sides": "expect ok; expect outcomes r=1 s=0; buffer x len 3 pinned; write x[0] = 1; " +
			"launch x[1:3] = x[0:2] on default; sync; read r = x[1]; read s = x[2]",
		"a launch takes a register at the call": "expect outcomes s=7; buffer x pinned; buffer y pinned; write x = 7; read r = x; " +
			"launch y = r on default; write x = 8; read r = x; sync; read s = y",
		"a launch takes a buffer at the call": "expect ok; expect outcomes r=0; buffer x pinned; launch x = 1 on default; buffer x pinned; read r = x",
		"a register is 0 until set":           "expect outcomes r=0 s=1; if r != 0 {; query r = default; } else {; query s = default; }",
		"rebinding with another length":       "expect ok; expect outcomes r=1; buffer x pinned; buffer x len 4 pinned; write x = 1; read r = x[3]",
		"rebinding a stream as an event":      "expect ok; stream s; sync s; event s; record s on default; sync s",
		"keywords as names":                   "expect ok; stream sync; buffer len len 2; launch len = 1 on sync; sync sync",
		"one word in several namespaces":      "expect ok; stream a; buffer a; launch a = 1 on a; lock a; unlock a; signal a; await a",
		"numbers and hyphens in names":        "expect ok; stream copy-in; stream default-2; event 0; thread 1 {; record 0 on copy-in; }; join 1; sync default-2",
		"managed memory":                      "expect ok; expect outcomes r=2; buffer x managed; write x = 1; launch x = x + 1 on default; sync; read r = x",
		"stream-ordered memory":               "expect ok; stream s; buffer x on s; launch x = 1 on s; free x on s",
		"a huge buffer, hardly touched":       "expect outcomes r=3; buffer x len 10000000000; buffer y pinned; launch x[9999999999] = 3, y = x[9999999999] on default; sync; read r = y",
		"threads in a repeat":                 "expect ok; expect outcomes r=3; buffer x pinned; repeat 3 {; thread t {; write x = x + 1; }; join t; }; read r = x",
		"callbacks in a repeat":               "expect ok; expect outcomes r=2; buffer x pinned; repeat 3 {; callback on default {; read r = x; write x = r + 1; }; }",
		"a captured callback": "expect ok; expect outcomes r=2; stream s; buffer x pinned; capture g on s {; callback on s {; write x = x + 1; }; }; " +
			"replay g on s; replay g on s; sync s; read r = x",

		"a shared register is seen before and after": "expect ok; expect outcomes s=0 | s=1; buffer x pinned; " +
			"thread t {; query r = default; }; write x = r; read s = x",
		"a shared name is seen before and after": "expect outcomes r=0 | r=5; buffer x pinned; write x = 5; thread t {; read r = x; }; buffer x pinned",
		"sharing alone costs no executions":      "expect ok; expect executions 1; thread t {; stream s; signal f; }; await f; sync s",
		"a later, longer binding":                "expect ok; buffer x pinned; thread t {; await f; write x[3] = 1; }; buffer x len 4 pinned; signal f",

		"use before another thread binds":  "expect misuse; thread t {; stream s; }; sync s",
		"use after a skipped declaration":  "expect misuse; query r = default; if r == 0 {; event e; }; sync e",
		"a range that depends on the run":  "expect misuse; buffer x len 4 pinned; repeat 2 {; write x[3] = 1; buffer x pinned; }",
		"a length that depends on the run": "expect misuse; buffer y len 2; buffer x len 2; repeat 2 {; copy x = y; buffer x len 3; }",
		"a kind that depends on the run":   "expect misuse; event e; repeat 2 {; record e on default; stream e; }",
		"no such device":                   "expect misuse; device 2",
		"more ranks than devices":          "expect misuse; comm c ranks 3",
		"release of a plain buffer":        "expect misuse; buffer x; release x",
		"overlapping copy":                 "expect misuse; buffer x len 3; copy x[0:2] = x[1:3] on default",
		"unlock of a free mutex":           "expect misuse; unlock m",
		"work on a released block":         "expect use-after-free; alloc x on default; release x; launch x = 1 on default",

		"a rejected launch has no effect": "expect misuse; expect outcomes r=0; buffer x pinned; buffer y pageable; launch x = 1, y = 1 on default; sync; read r = x",
		"a rejected write has no effect":  "expect misuse; expect outcomes r=0; buffer x pinned; buffer y; write x = y + 1; read r = x",
		"a rejected read has no effect":   "expect misuse; expect outcomes r=1; buffer x; query r = default; read r = x",
		"a rejected query has no effect":  "expect misuse; expect outcomes r=1; stream s; query r = s; destroy s; query r = s",
		"a rejected declaration binds nothing": "expect misuse; expect outcomes r=1; stream s; " +
			"callback on default {; stream s; }; sync; query r = s",
		"a rejected capture ends no other": "expect misuse; stream s; capture g on s {; capture h on s {; }; }",

		"option leaks":         "option leaks on; expect leak; buffer x",
		"option uninitialized": "option uninitialized on; expect uninitialized; buffer x pinned; read r = x",
		"option capacity":      "option capacity 8; expect misuse; buffer x len 2; free x",
		"option faults":        "option faults 1; expect misuse; buffer x; free x",
		"option grain":         "option grain message; expect ok; expect outcomes r=1; buffer x pinned; launch x = 1 on default; sync; read r = x",
		"option stalls":        "option stalls on; expect deadlock; callback on default {; await f; }; buffer x; signal f",
		"no stalls by default": "expect ok; callback on default {; await f; }; buffer x; signal f",
		"a free may block":     "expect deadlock; buffer x; callback on default {; await f; }; free x; signal f",
		"devices":              "devices 3; expect ok; device 2",
	} {
		t.Run(name, func(t *testing.T) { requireExpectations(t, lines(text)) })
	}
}

func TestADeclarationIsOneStep(t *testing.T) {
	alone := compile(t, "event first").Run().Steps
	for _, text := range []string{"stream s", "event e", "buffer x", "comm c ranks 2"} {
		assert.Equal(t, alone+1, compile(t, "event first\n"+text).Run().Steps, text)
	}
}

func TestExpectLinesCanFail(t *testing.T) {
	const race = "stream a; stream b; buffer x pinned; launch x = 1 on a; launch x = 2 on b; sync; read r = x"
	for expect, want := range map[string]string{
		"expect ok":                       "found race",
		"allow race; expect race":         "found nothing",
		"expect deadlock":                 "found only [race]",
		"expect executions 3":             "the search ran 2",
		"expect outcomes r=1":             "also found r=2",
		"expect outcomes r=1 | r=2 | r=3": "no execution ends with r=3",
		"expect outcomes s=0":             `no read or query sets "s"`,
	} {
		_, failures := compile(t, lines(expect+"; "+race)).Test()
		if assert.Len(t, failures, 1, expect) {
			assert.Equal(t, want, failures[0].Reason)
			assert.False(t, failures[0].Undecided, expect)
		}
	}

	for _, expect := range []string{"expect ok", "expect executions 1", "expect deadlock"} {
		_, failures := compile(t, lines("allow race; "+expect+"; "+race)).Test(sim.MaxExecutions(1))
		if assert.Len(t, failures, 1, expect) {
			assert.True(t, failures[0].Undecided, expect)
		}
	}
}

func TestTheEstimateIsWithinTenTimesAfterAHundredthOfASearch(t *testing.T) {
	for name, whole := range map[string]int64{"lastzero-10": 3328, "needle": 924, "readers-10": 1024, "two-chains-of-5": 252, "writers-6": 720} {
		text, err := os.ReadFile("testdata/search/" + name + ".litmus")
		require.NoError(t, err)
		p := compile(t, string(text))
		for seed := range uint64(*estimateSeeds) {
			extent := p.Check(sim.All(), sim.NoShrink(), sim.NoAdvice(), sim.Seed(seed), sim.MaxExecutions(whole/100)).Extent
			require.NotNil(t, extent, name)
			ratio := extent.Estimate / float64(whole)
			assert.True(t, ratio > 0.1 && ratio < 10, "%s, seed %d: %v of %d", name, seed, extent.Estimate, whole)
			t.Logf("%s: %.2f", name, ratio)
		}
	}
}

var estimateSeeds = flag.Int("estimates", 2, "with how many seeds to estimate the size of each search")
