package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/rerun"
)

// slotReuse writes a slot again unless a query says that its upload is done, which is the wrong way round.
func slotReuse(h *api.Host) {
	stream := h.Device(0).NewStream(api.Named("upload"))
	slot := api.MustAlloc[float32](h.Device(0), 2, api.In(api.Pinned), api.Named("slot"))
	chunk := api.MustAlloc[float32](h.Device(0), 2, api.Named("chunk"))
	slot.Write(h)[0] = 1.5
	_ = api.CopyAsync(stream, chunk, slot)
	if !stream.Query() {
		slot.Write(h)[0] = 2.5
	}
	_ = stream.Synchronize()
}

func syncsTwice(h *api.Host) {
	stream := h.Device(0).NewStream(api.Named("a"))
	x := api.MustAlloc[int](h.Device(0), 1)
	_ = stream.Launch("first", func(k *api.Kernel) { x.Write(k)[0] = 1 })
	_ = stream.Synchronize()
	_ = stream.Launch("second", func(k *api.Kernel) { x.Write(k)[0] = 2 })
	_ = stream.Synchronize()
}

// TestDebugged is what the command runs again, in a process of its own.
func TestDebugged(t *testing.T) {
	if os.Getenv(rerun.SocketVariable) == "" {
		t.Skip("the tests of the command start this one")
	}
	sim.Test(t, syncsTwice)
	sim.Test(t, slotReuse)
}

// A failingTest is TestDebugged as sim.Test sees it.
type failingTest struct{ testing.TB }

func (failingTest) Name() string          { return "TestDebugged" }
func (failingTest) Errorf(string, ...any) {}

func TestAGoTestIsRunAgain(t *testing.T) {
	traces := t.TempDir()
	t.Setenv("STREAMSIM_TRACES", traces)
	sim.Test(failingTest{t}, slotReuse)
	paths, err := filepath.Glob(filepath.Join(traces, "*.trace"))
	require.NoError(t, err)
	require.Len(t, paths, 1)
	tests := []string{"--", os.Args[0], "-test.run=^TestDebugged$"}
	do := func(status int, stdin string, args ...string) string {
		c := invokeIn(t.Context(), stdin, slices.Concat(args, tests)...)
		require.Equal(t, status, c.status, "%+v", c)
		return c.stdout + c.stderr
	}

	const script = "goto 5\nmemory slot as float32\nmemory slot 2\nenabled\ntake 2\ngoto end\nmemory chunk as float32\n"
	for _, out := range []string{do(0, script, "debug", paths[0]), do(0, script, "debug")} {
		assert.Regexp(t, `(?s)TestDebugged: .*1 finding.*slot +pinned +\[1.5 0\].*\[c0 3f 00 00 00 00\].*`+
			`query .*next in this run.*stream upload +copy.*leads to no findings.*chunk +device +\[1.5 0\]`, out)
	}
	assert.Regexp(t, `(?s)the runs part at step 6.*no findings.*1 finding: race`, do(1, "", "diff"))
	assert.Contains(t, do(0, "", "diff", paths[0]), "the same")
	assert.Regexp(t, `(?s)verified: TestDebugged: 1 wait can be removed.*program_test.go:\d+ +sync of a.*failed: TestDebugged has a finding`, do(1, "", "advise"))

	token := regexp.MustCompile(`replay (\S+)`).FindStringSubmatch(do(0, "", "debug", "--strategy", "eager"))[1]
	assert.Contains(t, do(0, "", "debug", "--replay", token), "no findings")

	invoke("debug", "--", os.Args[0], "-test.run=^$").refused(t, "made no call of sim.Test")
	invoke("advise", "--", "./missing.test").refused(t, "missing.test")
	invoke("advise", "a.litmus", "--", os.Args[0]).refused(t, "too many files")
}

func TestATestThatOnlyAnswersDoesNotPass(t *testing.T) {
	t.Setenv(rerun.SocketVariable, filepath.Join(t.TempDir(), "gone"))
	test := &countingTest{TB: t}
	sim.Test(test, syncsTwice)
	assert.Equal(t, 1, test.errors)
}

type countingTest struct {
	testing.TB
	errors int
}

func (t *countingTest) Errorf(string, ...any) { t.errors++ }
