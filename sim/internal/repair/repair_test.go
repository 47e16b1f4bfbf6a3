package repair

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/advice"
	"github.com/streamsim/streamsim/sim/litmus"
)

// parse reads a program whose lines may be given with "; " between them.
func parse(t require.TestingT, text string) *litmus.File {
	f, err := litmus.Parse("t.litmus", strings.NewReader(strings.ReplaceAll(text, "; ", "\n")))
	require.NoError(t, err, text)
	return f
}

// check searches a patch's text afresh, as a user who saved it would.
func check(t require.TestingT, p *Patch, options ...sim.Option) sim.Result {
	f, err := litmus.Parse("patched.litmus", strings.NewReader(p.String()))
	require.NoError(t, err, p.String())
	program, err := litmus.Compile(f)
	require.NoError(t, err, p.String())
	r := program.Check(options...)
	require.NoError(t, r.Err)
	return r
}

func TestAdviceFixesTheReports(t *testing.T) {
	paths, err := filepath.Glob("../../litmus/testdata/reports/*.bug.litmus")
	require.NoError(t, err)
	var tried, verified int
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		f, err := litmus.Parse(path, strings.NewReader(string(text)))
		require.NoError(t, err)
		if !slices.ContainsFunc(f.Expect, func(e litmus.Expectation) bool {
			finding, _ := e.(litmus.ExpectFinding)
			return finding.Kind == trace.Race || finding.Kind == trace.UseAfterFree
		}) {
			continue
		}
		tried++
		r, err := Fix(f)
		require.NoError(t, err, path)
		if after := check(t, r.Patch); after.Verdict == sim.Verified {
			assert.NotEmpty(t, r.Fixed, path)
			verified++
		} else {
			require.NotEmpty(t, after.Findings, path)
			assert.Contains(t, after.Findings[0].Fix, "no simple fix", path)
		}
	}
	t.Logf("%d of %d end verified", verified, tried)
	require.GreaterOrEqual(t, tried, 20)
	assert.GreaterOrEqual(t, 10*verified, 9*tried)
}

const prelude = "stream a; stream b; event e; buffer x; buffer h pinned; " // lines 1 to 5

func TestEachFixIsTheSmallest(t *testing.T) {
	for _, c := range []struct{ name, program, want string }{
		{"two streams", "launch x = 1 on a; launch x = 2 on b",
			"before line 7, make b wait for an event recorded on a after line 6"},
		{"an event is there already", "launch x = 1 on a; record e on a; launch x = 2 on b",
			"before line 8, make b wait for event e as recorded at line 7"},
		{"the event is recorded too early", "record e on a; launch x = 1 on a; launch x = 2 on b",
			"before line 8, make b wait for an event recorded on a after line 7"},
		{"the event is recorded again", "launch x = 1 on a; record e on a; record e on b; launch x = 2 on b",
			"before line 9, make b wait for an event recorded on a after line 6"},
		{"the event is destroyed", "launch x = 1 on a; record e on a; destroy e; launch x = 2 on b",
			"before line 9, make b wait for an event recorded on a after line 6"},
		{"the event's name is rebound", "launch x = 1 on a; record e on a; event e; launch x = 2 on b",
			"before line 9, make b wait for an event recorded on a after line 6"},
		{"one wait for two races", "launch x = 1 on a; launch x = 2 on a; launch h = x on a; launch x = 3 on b",
			"before line 9, make b wait for an event recorded on a after line 8"},
		{"round a loop", "repeat 2 {; launch x = 1 on a; record e on a; wait e on b; launch x = 2 on b; }",
			"before line 7, make a wait for an event recorded on b after the earlier run of line 10"},
		{"the host", "copy h = x on a; read r = h",
			"before line 7, synchronize a"},
		{"the host, with more work queued", "copy h = x on a; launch x = 1 on a; read r = h",
			"before line 8, synchronize an event recorded on a after line 6"},
		{"the host, with the stream destroyed", "copy h = x on a; destroy a; read r = h",
			"before line 8, synchronize an event recorded on a after line 6"},
		{"another device's default stream", "device 1; launch h = 1 on default; device 0; read r = h",
			"before line 9, synchronize the default stream of device 1"},
		{"a callback first", "callback on a {; write h = 1; }; copy x = h on b",
			"before line 9, make b wait for an event recorded on a after line 6"},
		{"a callback second", "copy h = x on a; callback on b {; read r = h; }",
			"before line 7, make b wait for an event recorded on a after line 6"},
		{"a graph and a stream", "capture g on a {; launch x = 1 on a; }; replay g on a; launch x = 2 on b",
			"before line 10, make b wait for an event recorded on a after line 9"},
		{"inside a graph", "capture g on a {; record e on a; wait e on b; launch x = 1 on a; launch x = 2 on b; record e on b; wait e on a; }; replay g on a",
			"before line 10, make b wait for an event recorded on a after line 9"},
		{"a thread that was joined", "thread t {; launch x = 1 on a; }; join t; launch x = 2 on b",
			"before line 10, make b wait for an event recorded on a after line 7"},
		{"a block used on another stream", "alloc y on a; launch y = 1 on b; release y; alloc z on a; launch z = 2 on a",
			"after line 7, and before the release at line 8, call RecordStream on block y for b"},
		{"a block that its owner still uses", "alloc y on a; launch y = 1 on a; release y; alloc z on a; launch z = 2 on b",
			"before line 10, make b wait for an event recorded on a after line 7"},
		{"a pinned block", "alloc y pinned; copy x = y on a; release y; alloc z pinned; write z = 2",
			"after line 7, and before the release at line 8, call RecordStream on block y for a"},
		{"a free on another stream", "launch x = 1 on a; free x on b",
			"before line 7, make b wait for an event recorded on a after line 6"},
		{"a use before its allocation", "buffer y on a; launch y = 1 on b",
			"before line 7, make b wait for an event recorded on a after line 6"},
		{"a free that comes too early", "free x; launch x = 1 on a; launch x = 2 on a; sync",
			"move the free at line 6 to after line 8"},
		{"the last use is a callback's", "free h; launch h = 1 on a; callback on a {; write h = 2; }; sync",
			"move the free at line 6 to after line 8"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r, err := Fix(parse(t, prelude+c.program))
			require.NoError(t, err)
			require.Len(t, r.Fixed, 1, r.String())
			assert.Equal(t, c.want, r.Fixed[0].Fix)
			assert.Equal(t, sim.Verified, check(t, r.Patch).Verdict, r.String())
		})
	}
}

func TestWhatHasNoSimpleFixSaysSo(t *testing.T) {
	for program, want := range map[string]string{
		"thread t {; launch x = 1 on a; }; launch x = 2 on b": "order the threads first",
		"thread t {; write h = 1; }; write h = 2":             "order the threads first",
		"repeat 2 {; buffer y; free y; launch y = 1 on a; }":  "keep it until its last use",
		"free x; thread t {; launch x = 1 on a; }; join t":    "keep it until its last use",
	} {
		r, err := Fix(parse(t, prelude+program))
		require.NoError(t, err)
		assert.Empty(t, r.Fixed, program)
		require.NotEmpty(t, r.Result.Findings, program)
		assert.Regexp(t, "^no simple fix: .*"+want, r.Result.Findings[0].Fix, program)
	}
}

func TestASyncThatFailedUnreportedIsNotAdvisedAgain(t *testing.T) {
	findings := sim.Check(func(h *api.Host) {
		s, x := h.Device(0).NewStream(), api.MustAlloc[int](h.Device(0), 1, api.In(api.Pinned))
		s.Launch("write", func(k *api.Kernel) { x.Write(k) })
		s.Destroy()
		_ = h.Try(s.Synchronize)
		x.Read(h)
	}).Findings
	require.Len(t, findings, 1)
	assert.Regexp(t, `^no simple fix: the sync at line \d+ fails, and so orders nothing`, findings[0].Fix)
}

func TestAPatchKeepsCommentsAndIndentation(t *testing.T) {
	r, err := Fix(parse(t, "# {; stream a; stream b; buffer h pinned; repeat 1 {; \tcallback on a { # }; \t\twrite h = 1; \t}; \tlaunch h = 2 on b # why; }"))
	require.NoError(t, err)
	want := "# {; stream a; event a_done; stream b; buffer h pinned; repeat 1 {; \tcallback on a { # }; \t\twrite h = 1; \t}; " +
		"\trecord a_done on a; \twait a_done on b; \tlaunch h = 2 on b # why; }; "
	assert.Equal(t, want, strings.ReplaceAll(r.String(), "\n", "; "))
}

func lines(waits []advice.Wait) (numbers []int) {
	for _, wait := range waits {
		numbers = append(numbers, wait.Site.Line)
	}
	return numbers
}

func TestNeedlessWaits(t *testing.T) {
	for _, c := range []struct {
		name, program string
		want          []int
	}{
		{"a wait that is needed", "launch x = 1 on a; record e on a; wait e on b; launch x = 2 on b; sync", nil},
		{"a wait that orders nothing", "launch x = 1 on a; record e on a; wait e on b; launch h = 2 on b; sync", []int{8}},
		{"one of two that do the same", "launch x = 1 on a; record e on a; wait e on b; wait e on b; launch x = 2 on b; sync", []int{9}},
		{"the dearer of two", "launch x = 1 on a; record e on a; wait e on b; launch h = 1 on a; sync a; launch x = 2 on b; sync", []int{10}},
		{"a closing sync", "launch x = 1 on a; launch h = 1 on b; sync a; sync b; sync b", []int{10}},
		{"needed only when a query fails", "copy h = x on a; query q = a; sync a; read r = h", nil},
		{"needed only when a query succeeds", "launch h = 1 on b; launch x = 1 on a; query q = a; " +
			"sync b; if q == 1 {; read r = h; }; sync", nil},
		{"it keeps a query from failing", "launch x = 1 on a; sync a; query q = a; sync", []int{9}},
		{"needed only the second time round", "repeat 2 {; sync a; write h = 1; copy x = h on a; }; sync", nil},
		{"it joins a capture", "capture g on a {; record e on a; wait e on b; record e on b; wait e on a; }", nil},
		{"a closing sync off the timed path", "launch x = 1 on a; query q = a; sync a; if q == 1 {; launch x = 2 on a; sync a; }", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			savings, patch, err := Trim(parse(t, prelude+c.program))
			require.NoError(t, err)
			assert.Equal(t, sim.Verified, check(t, patch).Verdict)
			assert.Equal(t, c.want, lines(savings.Needless))
		})
	}
}

func TestSavingsAreInVirtualTime(t *testing.T) {
	savings, _, err := Trim(parse(t, prelude+"launch x = 1 on a; sync a; launch h = 2 on b; sync"))
	require.NoError(t, err)
	require.Len(t, savings.Needless, 1)
	assert.Greater(t, savings.After, time.Duration(0))
	assert.Equal(t, 2*savings.After, savings.Before, "the two kernels now overlap")
	assert.Equal(t, savings.After, savings.Needless[0].Saves)
}

func TestAWaitIsKeptUnlessTheSearchWithoutItIsComplete(t *testing.T) {
	f := parse(t, prelude+"launch x = 1 on a; sync a; query q = a; read q = h; launch x = 2 on a; sync")
	savings, _, err := Trim(f, sim.MaxExecutions(1))
	require.NoError(t, err)
	assert.Equal(t, []int{7}, lines(savings.Undecided))
	assert.NotContains(t, lines(savings.Needless), 7)
}

func TestOnlyAVerifiedProgramIsTrimmed(t *testing.T) {
	_, _, err := Trim(parse(t, prelude+"launch x = 1 on a; launch x = 2 on b"))
	assert.ErrorIs(t, err, advice.ErrNotVerified)
	_, _, err = Trim(parse(t, prelude+"launch x = 1 on a; query q = a"), sim.MaxExecutions(1))
	assert.ErrorIs(t, err, advice.ErrNotVerified)
}

func TestAPatchLeavesAFileThatHolds(t *testing.T) {
	for text, want := range map[string]string{
		"stream a; buffer x; launch x = 1 on a; free x; query r = a; if r == 0 {; launch x = 2 on a; } else {; sync a; }": "" +
			"stream a; buffer x; launch x = 1 on a; query r = a; if r == 0 {; launch x = 2 on a; } else {; sync a; }; free x; ",
		"option leaks on; stream a; buffer x; launch x = 1 on a; launch x = 2 on default; sync; free x; destroy a": "" +
			"option leaks on; stream a; event a_done; buffer x; launch x = 1 on a; record a_done on a; wait a_done on default; launch x = 2 on default; " +
			"sync; free x; destroy a; destroy a_done; ",
		"expect race; expect executions 2; stream a; buffer h pinned; launch h = 1 on a; write h = 2": "" +
			"expect ok; stream a; buffer h pinned; launch h = 1 on a; sync a; write h = 2; ",
	} {
		r, err := Fix(parse(t, text))
		require.NoError(t, err)
		assert.Equal(t, want, strings.ReplaceAll(r.String(), "\n", "; "))
		assert.Equal(t, sim.Verified, check(t, r.Patch).Verdict, text)
	}
}
