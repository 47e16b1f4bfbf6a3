package sim_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim"
)

var strategies = map[string]func(seed uint64) scheduler.Strategy{
	"eager":  func(uint64) scheduler.Strategy { return scheduler.Eager() },
	"lazy":   func(uint64) scheduler.Strategy { return scheduler.Lazy() },
	"timed":  func(uint64) scheduler.Strategy { return scheduler.Timed() },
	"random": scheduler.Random,
	"pct":    func(seed uint64) scheduler.Strategy { return scheduler.PCT(seed, 3, 12) },
}

func TestAMissingWaitIsReportedInEveryRunAndItsFixInNone(t *testing.T) {
	lines := []int{lineOf(t, "produce"), lineOf(t, "consume")}
	for name, strategy := range strategies {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(10_000) {
				bug := sim.Run(handOver(false), sim.Using(strategy(seed)), sim.NoAdvice())
				require.Len(t, bug.Findings, 1, "seed %d", seed)
				require.Equal(t, trace.Race, bug.Findings[0].Kind)
				require.Equal(t, lines, bug.Findings[0].Lines())

				fixed := sim.Run(handOver(true), sim.Using(strategy(seed)))
				require.Empty(t, fixed.Findings, "seed %d", seed)
				require.Equal(t, sim.Incomplete, fixed.Verdict, "one run proves nothing")
			}
		})
	}
}

// busy uses every kind of agent, and has a race.
func busy(h *api.Host) {
	lock, flag := api.NewMutex(h), api.NewFlag(h)
	worker := h.Go(func(h *api.Host) {
		lock.Lock()
		handOver(false)(h)
		lock.Unlock()
	})
	s := h.Device(1).NewStream(api.Blocking())
	s.Callback("signal", func(*api.Host) { flag.Signal() })
	for e := s.Record(); !e.Query(); {
		lock.Lock()
		lock.Unlock()
	}
	flag.Await()
	worker.Join()
}

func traceDigest(t *testing.T, options ...sim.Option) (string, sim.Result) {
	var whole trace.Trace
	r := sim.Run(busy, append(options, sim.TraceTo(&whole))...)
	require.NoError(t, r.Err)
	data, err := json.Marshal(whole)
	require.NoError(t, err)
	return fmt.Sprintf("%x", sha256.Sum256(append(data, r.Token...))), r
}

func TestOneSeedGivesOneTrace(t *testing.T) {
	seeded := func(seed uint64) string {
		digest, _ := traceDigest(t, sim.Using(scheduler.Random(seed)))
		return digest
	}
	want := seeded(7)
	const child = "STREAMSIM_TEST_DIGEST"
	if parent := os.Getenv(child); parent != "" {
		for run := range uint64(500) {
			require.Equal(t, parent, seeded(7), "run %d", run)
			// Whatever ran on these actors before must leave no mark.
			sim.Run(deadlock, sim.Using(scheduler.Random(run)), sim.MessageGrain())
		}
		return
	}
	require.NotEqual(t, want, seeded(8))
	for _, procs := range []string{"1", "2"} {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
		cmd.Env = append(os.Environ(), child+"="+want, "GOMAXPROCS="+procs)
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		require.Contains(t, string(out), "--- PASS: "+t.Name())
	}
}

func TestATokenReplaysItsExecutionAndItsRules(t *testing.T) {
	slow := sim.DefaultCosts()
	slow.KernelTime *= 3
	for name, strategy := range strategies {
		for i, rules := range [][]sim.Option{
			{},
			{sim.MessageGrain(), sim.Devices(3)},
			{sim.Stalls(), sim.Strict(), sim.ReportLeaks(), sim.PollBound(5), sim.Costs(slow)},
			{sim.SearchFaults(1), sim.AllowRaces(), sim.Capacity(5000)},
			{sim.Inject(api.KernelFault, "consume", 1), sim.ReportUninitialized()},
			{sim.StepLimit(9)},
		} {
			rules = append([]sim.Option{sim.StepLimit(2000)}, rules...)
			want, first := traceDigest(t, append(rules, sim.Using(strategy(uint64(i))))...)
			got, again := traceDigest(t, sim.Replay(first.Token))
			require.Equal(t, want, got, "%s with rules %d", name, i)
			require.Equal(t, first, again)
		}
	}
}

func TestATokenThatDoesNotFitSaysSo(t *testing.T) {
	token := sim.Check(handOver(false)).Token
	sameLength := func(h *api.Host) {
		for range sim.Run(handOver(false)).Steps - 1 {
			h.Device(0).NewEvent()
		}
	}
	for _, p := range []sim.Program{handOver(true), func(*api.Host) {}, sameLength} {
		r := sim.Run(p, sim.Replay(token))
		require.ErrorContains(t, r.Err, "does not fit the program")
		require.Equal(t, sim.Incomplete, r.Verdict)
	}
	require.ErrorContains(t, sim.Run(busy, sim.Replay(token[:len(token)-2])).Err, "damaged")
	for _, words := range [][]uint64{{1 << 40}, {0, 99, 1}, {0, 1}, {0, 0, 1}, {0, 5, 1 << 20}} {
		require.ErrorContains(t, sim.Run(busy, sim.Replay(scheduler.Token{Version: 1, Options: words}.String())).Err, "needs a newer one")
	}
	require.ErrorContains(t, sim.Run(busy, sim.Replay(scheduler.Token{Version: 1, Options: []uint64{0, 1, 1 << 40}}.String())).Err, "Devices must be")
}

func FuzzReplay(f *testing.F) {
	f.Add(uint64(0), uint64(1), uint64(3), uint64(4))
	f.Add(uint64(255), uint64(10), uint64(0), uint64(1))
	f.Fuzz(func(t *testing.T, switches, key, value, seed uint64) {
		token, err := scheduler.ParseToken(sim.Run(busy, sim.Using(scheduler.PCT(seed, 3, 30)), sim.StepLimit(500)).Token)
		require.NoError(t, err)
		token.Options = []uint64{switches, key, value}
		r := sim.Run(busy, sim.Replay(token.String()), sim.StepLimit(500))
		require.NotEqual(t, sim.Verified, r.Verdict)
	})
}

func TestNoGoroutineOutlivesARun(t *testing.T) {
	spins := func(h *api.Host) {
		h.Go(deadlock)
		for {
			h.Device(0).Synchronize()
		}
	}
	panics := func(h *api.Host) {
		h.Go(deadlock)
		h.Device(1).NewStream().Launch("bad", func(*api.Kernel) { panic("kernel") })
		h.Device(1).Synchronize()
		panic("host")
	}
	before := runtime.NumGoroutine()
	for _, p := range []sim.Program{busy, deadlock, spins, panics} {
		for seed := range uint64(20) {
			sim.Run(p, sim.Using(scheduler.Random(seed)), sim.StepLimit(300))
		}
		sim.Check(p, sim.StepLimit(300), sim.MaxExecutions(50), sim.All())
		requireGoroutinesFallTo(t, before)
	}
}

// A thread's goroutine hands the turn back as its last act, so it is still counted for a moment after its run.
func requireGoroutinesFallTo(t *testing.T, count int) {
	t.Helper()
	for waits := 0; runtime.NumGoroutine() > count && waits < 10_000; waits++ {
		time.Sleep(time.Millisecond)
	}
	require.LessOrEqual(t, runtime.NumGoroutine(), count)
}

func TestAProgramThatLeavesByGoexitDoesNotSpoilTheNextRun(t *testing.T) {
	left := make(chan struct{})
	go func() {
		defer close(left)
		sim.Run(func(h *api.Host) {
			h.Go(deadlock)
			h.Device(0).NewStream().Launch("exit", func(*api.Kernel) { runtime.Goexit() })
			h.Device(0).Synchronize()
		})
	}()
	<-left
	for range 10 {
		sim.Test(t, handOver(true))
	}
}

func TestARunEndsWithItsContextOrItsStepLimit(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	forever := func(h *api.Host) {
		for cancel(); ; {
			h.Device(0).Synchronize()
		}
	}
	assert.Equal(t, sim.Interrupted, sim.Run(forever, sim.Context(ctx)).Bound)
	assert.Equal(t, sim.TimeBudget, sim.Run(forever, sim.Timeout(1)).Bound)
	cut := sim.Run(forever, sim.StepLimit(100))
	assert.Equal(t, sim.StepsPerExecution, cut.Bound)
	assert.EqualValues(t, 100, cut.Steps)
	assert.Empty(t, cut.Outcomes)
}

func TestBadOptionsAreNamed(t *testing.T) {
	for want, option := range map[string]sim.Option{
		"Devices must be from 1":       sim.Devices(0),
		"Workers must be from 1":       sim.Workers(0),
		"PollBound must be at least 0": sim.PollBound(-1),
		"the strategy is nil":          sim.Using(nil),
		"is not a replay token":        sim.Replay("hello"),
		"index must be from 0 to 1":    sim.Shard(2, 2),
		"LinkBandwidth must be":        sim.Costs(sim.CostModel{}),
		"the count of Inject":          sim.Inject(api.OutOfMemory, "Alloc", 0),
		"one kind of fault":            sim.Inject(0, "Alloc", 1),
		"are for one execution":        sim.TraceTo(new(trace.Trace)),
		"ExplicitThreads is for Open":  sim.ExplicitThreads(),
	} {
		r := sim.Check(handOver(true), option)
		assert.ErrorContains(t, r.Err, want)
		assert.Equal(t, sim.Incomplete, r.Verdict)
	}
	assert.ErrorContains(t, sim.Run(nil).Err, "the program is nil")
}

func TestAFindingIsReportedOnceForItsLines(t *testing.T) {
	r := sim.Check(func(h *api.Host) {
		for range 50 {
			handOver(false)(h)
		}
	})
	require.Len(t, r.Findings, 1)
}

func TestNamesStayTextInAReport(t *testing.T) {
	const name = "\x1b[2J\nreplay rm"
	r := sim.Run(func(h *api.Host) {
		dev := h.Device(0)
		x := api.MustAlloc[int](dev, 1, api.Named(name))
		for range 2 {
			dev.NewStream(api.Named(name)).Launch(name, func(k *api.Kernel) { x.Write(k) })
		}
	})
	text := r.String()
	assert.NotContains(t, text, "\x1b")
	assert.NotContains(t, text, "\nreplay")
	assert.GreaterOrEqual(t, strings.Count(text, `\x1b[2J\nreplay rm`), 5)
}
