package proptest

import (
	"errors"
	"flag"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/litmus"
)

// counter is a state machine that adds on either of two streams, and reads the sum back.
func counter(ordered bool) func(*rapid.T, *api.Host) {
	return func(t *rapid.T, h *api.Host) {
		dev := h.Device(0)
		streams := []*api.Stream{dev.NewStream(api.Named("a")), dev.NewStream(api.Named("b"))}
		sum, want, latest := api.MustAlloc[int](dev, 1, api.In(api.Pinned)), 0, streams[0]
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				s, n := streams[rapid.IntRange(0, 1).Draw(t, "stream")], rapid.IntRange(1, 9).Draw(t, "n")
				if ordered {
					s.Wait(latest.Record())
				}
				s.Launch("add", func(k *api.Kernel) { sum.Write(k)[0] += n })
				want, latest = want+n, s
			},
			"read": func(t *rapid.T) {
				if want == 0 {
					t.Skip("nothing has been added")
				}
				dev.Synchronize()
				require.Equal(t, want, sum.Read(h)[0])
			},
		})
	}
}

func TestCheckPassesACorrectStateMachine(t *testing.T) {
	quickly(t, 30)
	Check(t, counter(true))
}

func FuzzAStateMachine(f *testing.F) {
	f.Add([]byte(strings.Repeat("any bytes are a schedule and some actions", 100)))
	f.Fuzz(rapid.MakeFuzz(Property(counter(true))))
}

func TestCheckShrinksAStateMachineToItsRace(t *testing.T) {
	output := failureOf(t, func(t rapid.TB) { Check(t, counter(false)) })
	assert.Equal(t, 2, strings.Count(output, `draw action: "add"`), output)
	assert.NotContains(t, output, `draw action: "read"`)
	assert.Contains(t, output, "draw schedule: lazy\n")
	assert.Regexp(t, `write +kernel "add" on stream b +check_test.go:\d+`, output)
}

// The assertion fails only if the kernel runs between the two queries.
func betweenQueries(t *rapid.T, h *api.Host) {
	s := h.Device(0).NewStream()
	s.Launch("work", func(*api.Kernel) {})
	require.Equal(t, s.Query(), s.Query())
}

func TestCheckSearchesSchedules(t *testing.T) {
	output := failureOf(t, func(t rapid.TB) { Check(t, betweenQueries) })
	assert.Contains(t, output, "Not equal")
	assert.NotContains(t, output, "panic")
}

func TestTheSeedOfAFailureRepeatsIt(t *testing.T) {
	fail := func(t rapid.TB) { Check(t, betweenQueries) }
	seed := regexp.MustCompile(`-rapid.seed=(\d+)`).FindStringSubmatch(failureOf(t, fail))
	require.NotNil(t, seed)
	setFlag(t, "rapid.seed", seed[1])
	assert.Contains(t, failureOf(t, fail), "failed after 0 tests")
}

func TestAFailFileRepeatsAFailure(t *testing.T) {
	t.Chdir(t.TempDir())
	fail := func(t rapid.TB) {
		_ = flag.Set("rapid.nofailfile", "false")
		Check(t, betweenQueries)
	}
	require.Contains(t, failureOf(t, fail), "-rapid.failfile")
	setFlag(t, "rapid.checks", "0")
	assert.Contains(t, failureOf(t, fail), "Not equal")
}

func TestCheckFailsWhatDoesNotEndWell(t *testing.T) {
	for want, prop := range map[string]func(*rapid.T, *api.Host){
		"deadlock":    func(_ *rapid.T, h *api.Host) { api.NewFlag(h).Await() },
		"panic: oops": func(*rapid.T, *api.Host) { panic("oops") },
		"on the host": func(_ *rapid.T, h *api.Host) { assert.Fail(h, "on the host") },
		"goes on":     func(t *rapid.T, _ *api.Host) { t.Errorf("goes on") },
		string(sim.StepsPerExecution): func(_ *rapid.T, h *api.Host) {
			for {
				h.Device(0).Synchronize()
			}
		},
	} {
		assert.Contains(t, failureOf(t, func(t rapid.TB) { Check(t, prop, sim.StepLimit(50)) }), want)
	}
	assert.Contains(t, failureOf(t, func(t rapid.TB) { Check(t, counter(true), sim.Devices(-1)) }), "error: ")
}

func TestVerifySearchesEveryScheduleOfEachCase(t *testing.T) {
	// Of n kernels, a query can fall between the last two only if there are two.
	property := func(most int) func(*rapid.T) {
		return func(t *rapid.T) {
			n := rapid.IntRange(1, most).Draw(t, "kernels")
			Verify(t, func(h *api.Host) {
				s, first := h.Device(0).NewStream(), h.Device(0).NewEvent()
				for i := range n {
					s.Launch("work", func(*api.Kernel) {})
					if i == 0 {
						first.Record(s)
					}
				}
				if first.Query() {
					assert.True(h, s.Query())
				}
			}, sim.Reruns(1))
		}
	}
	rapid.Check(t, property(1))
	assert.Contains(t, failureOf(t, func(t rapid.TB) { rapid.Check(t, property(9)) }), "draw kernels: 2\n")
}

func TestAFailureIsALitmusFileAndItsToken(t *testing.T) {
	disagree := func(e Execution) error {
		// A query succeeds after another has failed, which only a schedule with a detour shows.
		failed := false
		for _, step := range e.Trace.Steps {
			if step.Op == trace.OpQuery && step.Ready && failed && len(step.Awaits) > 0 {
				return errors.New("first line\nsecond line")
			}
			failed = failed || step.Op == trace.OpQuery && !step.Ready
		}
		return nil
	}
	quickly(t, 1000)
	output := failureOf(t, func(t rapid.TB) { rapid.Check(t, ForAll(Arbitrary(Shape{Vocabulary: Queries}), disagree)) })
	p := lastProgram(t, output)
	assert.Equal(t, 5, statements(p), output)
	assert.Contains(t, p.File().Text(), "\n# first line\n# second line\n")

	replay := execute(p, sim.Replay(tokenIn(p)))
	require.NoError(t, replay.Result.Err)
	assert.Error(t, disagree(replay))
	assert.NoError(t, disagree(execute(p, sim.Using(Schedule{}.Strategy()))))
}

func TestAPanicIsPrintedWithItsProgram(t *testing.T) {
	panics := func(e Execution) error {
		if count[litmus.Launch](e.Program.File()) > 0 {
			panic("oops")
		}
		return nil
	}
	output := failureOf(t, func(t rapid.TB) { rapid.Check(t, ForAll(Arbitrary(Shape{Size: 2, Vocabulary: Syncs}), panics)) })
	assert.Equal(t, 3, statements(lastProgram(t, output)), output)
	assert.Contains(t, output, "# panic: oops\n")
}
