package api_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim"
)

const ms = time.Millisecond

// byteAMillisecond makes the time of a copy easy to state.
func byteAMillisecond(edit func(*sim.CostModel)) sim.Option {
	costs := sim.DefaultCosts()
	costs.CopyLatency, costs.LinkBandwidth = 0, 1000
	edit(&costs)
	return sim.Costs(costs)
}

func timed(t *testing.T, p sim.Program, options ...sim.Option) (*trace.Trace, trace.Timing) {
	t.Helper()
	var run trace.Trace
	result := sim.Run(p, append(options, sim.Using(scheduler.Timed()), sim.TraceTo(&run))...)
	require.NoError(t, result.Err)
	require.Empty(t, result.Findings)
	timing := run.Timing()
	require.Equal(t, result.Makespan, timing.Makespan)
	return &run, timing
}

// A pipeline uploads, computes on and downloads each chunk. Its stages are in milliseconds.
type pipeline struct{ chunks, up, compute, down int }

func (p pipeline) run(h *api.Host) {
	dev := h.Device(0)
	up, compute, down := dev.NewStream(api.Named("up")), dev.NewStream(api.Named("compute")), dev.NewStream(api.Named("down"))
	for range p.chunks {
		in, out := api.MustAlloc[byte](dev, p.up), api.MustAlloc[byte](dev, p.down)
		api.CopyAsync(up, in, api.MustAlloc[byte](dev, p.up, api.In(api.Pinned)))
		compute.Wait(up.Record())
		compute.Launch("work", func(k *api.Kernel) { copy(out.Write(k), in.Read(k)) }, api.Duration(time.Duration(p.compute)*ms))
		down.Wait(compute.Record())
		api.CopyAsync(down, api.MustAlloc[byte](dev, p.down, api.In(api.Pinned)), out)
	}
}

func TestPipelineMakespanIsTheClosedForm(t *testing.T) {
	makespan := func(p pipeline, engines int) int {
		_, timing := timed(t, p.run, byteAMillisecond(func(c *sim.CostModel) { c.CopyEngines = engines }))
		require.Zero(t, timing.Makespan%ms)
		return int(timing.Makespan / ms)
	}
	stages := []int{1, 4, 5, 12}
	for _, n := range []int{1, 2, 7} {
		for i := range 4 * 4 * 4 {
			p := pipeline{n, stages[i%4], stages[i/4%4], stages[i/16]}

			// With an engine each way, the slowest stage sets the pace.
			paced := p.up + p.compute + p.down + (n-1)*max(p.up, p.compute, p.down)
			assert.Equal(t, paced, makespan(p, 2), "%v", p)

			// With one, so may the copies together.
			assert.Equal(t, max(paced, n*(p.up+p.down)), makespan(p, 1), "%v", p)
		}
	}
}

func TestBusyShareAndCriticalPath(t *testing.T) {
	run, timing := timed(t, pipeline{3, 2, 5, 3}.run, byteAMillisecond(func(*sim.CostModel) {}))
	assert.Equal(t, 20*ms, timing.Makespan)

	shares := map[string]float64{}
	for _, busy := range timing.Busy {
		shares[run.Object(busy.Stream).Name] = busy.Share
	}
	assert.Equal(t, map[string]float64{"up": 0.3, "compute": 0.75, "down": 0.45}, shares)

	var path []string
	for _, i := range timing.CriticalPath {
		if step := run.Steps[i]; step.End > step.Start {
			path = append(path, fmt.Sprint(run.Object(step.Agent).Name, " ", step.Start))
		}
	}
	assert.Equal(t, []string{"up 0s", "compute 2ms", "compute 7ms", "compute 12ms", "down 17ms"}, path)
}

func TestWhatWorkCosts(t *testing.T) {
	costs := sim.Costs(sim.CostModel{
		KernelTime: 7 * ms, CopyLatency: 100 * ms, LinkBandwidth: 1000, DeviceBandwidth: 8000, CopyEngines: 1, ConcurrentKernels: 1,
	})
	for name, c := range map[string]struct {
		want time.Duration
		work func(*rig)
	}{
		"kernel":      {7 * ms, func(r *rig) { r.a.Launch("k", idle) }},
		"stated":      {2 * ms, func(r *rig) { r.a.Launch("k", idle, api.Duration(2*ms)) }},
		"upload":      {108 * ms, func(r *rig) { api.CopyAsync(r.a, r.x, r.pinned) }},
		"download":    {108 * ms, func(r *rig) { api.CopyAsync(r.a, r.pinned, r.x) }},
		"peer copy":   {108 * ms, func(r *rig) { api.CopyAsync(r.a, alloc(r.peer, 1), r.x) }},
		"device copy": {101 * ms, func(r *rig) { api.CopyAsync(r.a, r.y, r.x) }},
		"fill":        {101 * ms, func(r *rig) { api.FillAsync(r.a, r.x, 1) }},
		"callback":    {0, func(r *rig) { r.a.Callback("c", func(*api.Host) {}) }},
		"graph":       {7 * ms, func(r *rig) { capture(r.a, func() { r.a.Launch("k", idle) }).Launch(r.b) }},
		"collective": {108 * ms, func(r *rig) {
			c, k := pair(r)
			_ = errors.Join(k[0].allReduce(c), k[1].allReduce(c))
		}},
	} {
		_, timing := timed(t, func(h *api.Host) { c.work(newRig(h, false)) }, costs)
		assert.Equal(t, c.want, timing.Makespan, name)
	}
}

func TestKernelsCompeteOnlyUnderTheTimedStrategy(t *testing.T) {
	fiveKernels := func(h *api.Host) {
		for range 5 {
			h.Device(0).NewStream().Launch("k", idle, api.Duration(ms))
		}
		h.Device(1).NewStream().Launch("elsewhere", idle, api.Duration(ms))
	}
	for slots, want := range map[int]time.Duration{1: 5 * ms, 2: 3 * ms, 5: ms} {
		costs := byteAMillisecond(func(c *sim.CostModel) { c.ConcurrentKernels = slots })
		_, timing := timed(t, fiveKernels, costs)
		assert.Equal(t, want, timing.Makespan)
		assert.Equal(t, ms, sim.Run(fiveKernels, costs).Makespan)
	}
}

func TestA6_TimedStrategyHonoursPriority(t *testing.T) {
	// The urgent kernel comes second, and takes the slot at its first chance.
	for priority, want := range map[int]time.Duration{0: 11 * ms, -1: 3 * ms} {
		timed(t, func(h *api.Host) {
			dev := h.Device(0)
			bulk, urgent := dev.NewStream(), dev.NewStream(api.Priority(priority))
			start := bulk.Record(api.Timing())
			for i := range 5 {
				bulk.Launch("bulk", idle, api.Duration(2*ms))
				if i == 0 {
					urgent.Wait(bulk.Record())
				}
			}
			urgent.Launch("urgent", idle, api.Duration(ms))
			end := urgent.Record(api.Timing())
			dev.Synchronize()
			assert.Equal(h, want, must(end.Since(start)))
		}, byteAMillisecond(func(c *sim.CostModel) { c.ConcurrentKernels = 1 }))
	}
}

func TestA19_ElapsedTimeIsTheSameInEverySchedule(t *testing.T) {
	both(t).observes([]int64{8}, func(r *rig) {
		start := r.a.Record(api.Timing())
		r.a.Launch("short", idle, api.Duration(2*ms))
		r.b.Launch("long", idle, api.Duration(5*ms))
		r.a.Wait(r.b.Record())
		r.a.Launch("last", idle, api.Duration(3*ms))
		end := r.a.Record(api.Timing())
		end.Synchronize()
		r.Observe("r", must(end.Since(start)).Milliseconds())
	})
}
