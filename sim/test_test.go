package sim_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim"
)

func spyOn(t *testing.T, name string, p sim.Program, options ...sim.Option) (*spy, sim.Result) {
	t.Setenv("STREAMSIM_TRACES", t.TempDir())
	s := &spy{TB: t, name: name}
	return s, sim.Test(s, p, options...)
}

func TestAFailingTestNamesTheLinesTheFixAndTheReplay(t *testing.T) {
	s, r := spyOn(t, "TestPipeline/it's(1)", handOver(false))
	require.Len(t, s.errors, 1)
	assert.Equal(t, fmt.Sprintf(`
race on 4096 bytes of a buffer on device 0 (allocated at programs_test.go:%d)
  write  kernel "produce" on stream a   programs_test.go:%[2]d
  read   kernel "consume" on stream b   programs_test.go:%[3]d
  fix    before line %[3]d, make b wait for an event recorded on a after line %[2]d
  replay STREAMSIM_REPLAY=%[4]s go test -run '^TestPipeline$/^it'"'"'s\(1\)$'`,
		lineOf(t, "alloc"), lineOf(t, "produce"), lineOf(t, "consume"), r.Token), s.errors[0])
}

func TestARaceIsPrintedBeforeTheAssertionThatItBreaks(t *testing.T) {
	s, _ := spyOn(t, "Test", func(h *api.Host) {
		x := api.MustAlloc[int](h.Device(0), 1, api.In(api.Pinned))
		h.Device(0).NewStream().Launch("answer", func(k *api.Kernel) { x.Write(k)[0] = 42 })
		assert.Equal(h, 42, x.Read(h)[0])
	})
	require.Len(t, s.errors, 2)
	assert.Contains(t, s.errors[0], "race on")
	assert.Contains(t, s.errors[1], "assertion failed")
}

func TestTheReplayVariableRunsOneExecution(t *testing.T) {
	found := sim.Check(counter(3, lossy))
	require.Greater(t, found.Executions, int64(1))
	t.Setenv("STREAMSIM_REPLAY", found.Token)

	s, r := spyOn(t, "Test", counter(3, lossy), sim.Using(scheduler.Eager()))
	assert.EqualValues(t, 1, r.Executions)
	assert.Equal(t, found.Findings[0].Finding, r.Findings[0].Finding)
	assert.Len(t, s.errors, 1)

	s, _ = spyOn(t, "Test", handOver(true))
	require.Len(t, s.errors, 1)
	assert.Contains(t, s.errors[0], "does not fit")
}

func TestTheShardVariableRunsOneShare(t *testing.T) {
	var executions int64
	for index := range 3 {
		t.Setenv("STREAMSIM_SHARD", fmt.Sprint(index, "/3"))
		executions += sim.Test(t, readers(9), sim.AllowRaces()).Executions
	}
	assert.EqualValues(t, 512, executions)

	t.Setenv("STREAMSIM_SHARD", "3/3")
	s, _ := spyOn(t, "Test", handOver(true))
	require.Len(t, s.errors, 1)
	assert.Contains(t, s.errors[0], "STREAMSIM_SHARD")
}

func TestAnIncompleteSearchFailsUnlessAllowed(t *testing.T) {
	s, _ := spyOn(t, "Test", readers(4), sim.AllowRaces(), sim.MaxExecutions(3))
	require.Len(t, s.errors, 1)
	assert.Contains(t, s.errors[0], "incomplete: 3 executions and 6 samples; the budget of executions")

	s, _ = spyOn(t, "Test", readers(4), sim.AllowRaces(), sim.MaxExecutions(3), sim.AllowIncomplete())
	assert.Empty(t, s.errors)
	assert.Contains(t, s.logs[0], "incomplete")
}
