package native_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/search"
	"github.com/streamsim/streamsim/sim/native"
)

var replays = flag.Int("replays", 10, "how often to replay a failing execution of four threads")

const searchedCases, unusualCases = "testdata/searched/orders.cu", "testdata/searched/unusual.cu"

func searchOf(program string, args ...string) native.Search {
	return native.Search{Command: append([]string{program}, args...), Input: strings.NewReader("hurry\n"), Timeout: time.Minute}
}

func mustRun(t testing.TB, s native.Search) native.Outcome {
	found, err := s.Run(t.Context())
	require.NoError(t, err)
	return found
}

// search checks that a search finds the case's bug, and verifies its fix.
func (c testCase) search(t *testing.T, program string) {
	t.Parallel()
	fixed := mustRun(t, searchOf(program, c.name, "fixed"))
	require.Empty(t, fixed.Findings, "%s%s", fixed.Output, messages(fixed))
	assert.Equal(t, c.incomplete == "", fixed.Exhaustive, messages(fixed))
	assert.Contains(t, fixed.Reason, c.incomplete)
	if c.pattern == "" {
		return
	}
	bug := mustRun(t, searchOf(program, c.name, "bug"))
	for _, pattern := range append(c.places, c.pattern) {
		assert.Regexp(t, pattern, messages(bug))
	}
}

func TestSearch(t *testing.T) {
	t.Parallel()
	program := build(t, "-Itestdata", "testdata/cases.cpp", searchedCases, unusualCases)
	for _, c := range append(readCases(t, searchedCases), readCases(t, unusualCases)...) {
		t.Run(c.name, func(t *testing.T) { c.search(t, program) })
	}

	t.Run("a token replays four threads exactly", func(t *testing.T) {
		t.Parallel()
		replay := []string{"STREAMSIM_REPLAY=" + mustRun(t, searchOf(program, "four_threads_take_turns", "bug")).Findings[0].Replay}
		first, status := execute(t, replay, program, "four_threads_take_turns", "bug")
		require.Equal(t, 66, status, first)
		require.Contains(t, first, "3 1 4 2 ")
		for range *replays {
			again, _ := execute(t, replay, program, "four_threads_take_turns", "bug")
			require.Equal(t, first, again)
		}
	})

	t.Run("workers and shards share the same search", func(t *testing.T) {
		t.Parallel()
		with := func(change func(*native.Search)) native.Outcome {
			s := searchOf(program, "four_threads_take_turns", "fixed")
			change(&s)
			return mustRun(t, s)
		}
		shared := with(func(s *native.Search) { s.Tuning = []sim.Option{sim.Workers(3)} })
		assert.EqualValues(t, 24, shared.Executions)
		var executions int64
		for index := range 2 {
			shard := with(func(s *native.Search) { s.Share = search.Share{Index: index, Count: 2} })
			assert.True(t, shard.Shard.Complete)
			assert.False(t, shard.Exhaustive)
			executions += shard.Executions
		}
		assert.EqualValues(t, 24, executions)
	})

	t.Run("a budget that is spent still allows the least runs", func(t *testing.T) {
		t.Parallel()
		s := searchOf(program, "a_sleep_takes_no_real_time", "fixed")
		s.Budget = time.Nanosecond
		assert.True(t, mustRun(t, s).Exhaustive)
		s.Command[1] = "four_threads_take_turns"
		assert.Equal(t, string(sim.TimeBudget), mustRun(t, s).Bound)
	})

	t.Run("a verdict says what it takes on trust", func(t *testing.T) {
		t.Parallel()
		for name, assumption := range map[string]string{
			"to_fail_after_a_timeout_is_no_finding": "runs out of time, where it ended with exit status 1",
			"a_clock_is_read_three_times":           "quickly between some readings",
			"a_count_is_taken_for_the_first_block":  "forwards or backwards",
			"only_the_first_block_waits":            "while another spins",
		} {
			assert.Contains(t, strings.Join(mustRun(t, searchOf(program, name, "fixed")).Assumes, "\n"), assumption)
		}
		assert.Empty(t, mustRun(t, searchOf(program, "a_load_overtakes_a_release", "fixed")).Assumes)
	})

	t.Run("a direct run is hostile, and says so", func(t *testing.T) {
		t.Parallel()
		out, status := execute(t, nil, program, "a_timeout_is_ignored", "bug")
		assert.Equal(t, 66, status, out)
		out, status = execute(t, nil, program, "to_fail_after_a_timeout_is_no_finding", "fixed")
		assert.Equal(t, 1, status, out)
		assert.Contains(t, out, "was made to time out")
		out, status = execute(t, []string{"STREAMSIM_OPTIONS=schedule=eager"}, program, "to_fail_after_a_timeout_is_no_finding", "fixed")
		assert.Zero(t, status, out)
	})

	t.Run("a direct run says how to mend a race between host threads", func(t *testing.T) {
		t.Parallel()
		out, status := execute(t, nil, program, "host_threads_race_on_pinned_memory", "bug")
		assert.Equal(t, 66, status, out)
		assert.Contains(t, out, "order the threads first")
	})

	t.Run("a direct run is not stalled by what it cannot see", func(t *testing.T) {
		t.Parallel()
		for _, name := range []string{"a_thread_waits_for_a_pipe", "a_thread_spins_on_a_volatile_flag", "a_sleep_takes_no_real_time",
			"a_watchdog_is_no_failure_and_hides_none"} {
			out, _ := execute(t, nil, program, name, "fixed")
			assert.Equal(t, "exit status 0", out, name)
		}
	})

	t.Run("an input that never ends does not hold the search up", func(t *testing.T) {
		t.Parallel()
		reader, writer, err := os.Pipe()
		require.NoError(t, err)
		defer func() { _ = writer.Close() }()
		s := searchOf(program, "a_sleep_takes_no_real_time", "fixed")
		s.Input, s.Trace = reader, filepath.Join(t.TempDir(), "run.trace")
		assert.True(t, mustRun(t, s).Exhaustive)
		assert.FileExists(t, s.Trace)
	})
}

// BenchmarkSearch reports how often a second a search runs a small program.
func BenchmarkSearch(b *testing.B) {
	s := native.Search{Command: []string{build(b, "examples/missing_wait.cu")}}
	program, options, cleanUp, err := s.Program(b.Context())
	require.NoError(b, err)
	defer cleanUp()
	for b.Loop() {
		require.Len(b, sim.Run(program, append(options, sim.NoAdvice())...).Findings, 1)
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "executions/s")
}
