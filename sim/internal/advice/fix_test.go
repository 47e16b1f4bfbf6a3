package advice_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/advice"
	"github.com/streamsim/streamsim/sim/internal/repair"
	"github.com/streamsim/streamsim/sim/litmus"
)

// Package repair tests the advice that has a trace, by applying it. A live run,
// or a very long one, has only the finding.
func TestAdviceWithoutATrace(t *testing.T) {
	fill := func(d *api.Device, x api.Buffer[int32]) {
		_ = d.LegacyStream().Launch("fill", func(k *api.Kernel) { x.Write(k) })
	}
	for want, then := range map[string]func(*api.Host, api.Buffer[int32]){
		"make the default stream of device 0 wait for an event recorded on the default stream of device 1": func(h *api.Host, x api.Buffer[int32]) {
			fill(h.Device(0), x)
		},
		"synchronize the default stream of device 1": func(h *api.Host, x api.Buffer[int32]) { x.Read(h) },
		"synchronize the default stream of device 1; different threads make the calls, so a join": func(h *api.Host, x api.Buffer[int32]) {
			h.Go(func(h *api.Host) { x.Read(h) }).Join()
		},
	} {
		r := sim.Run(func(h *api.Host) {
			x := api.MustAlloc[int32](h.Device(0), 1, api.In(api.Pinned))
			fill(h.Device(1), x)
			then(h, x)
		})
		require.Len(t, r.Findings, 1, want)
		assert.Contains(t, advice.For(r.Findings[0].Finding, nil).String(), want)
	}
}

func TestTheFixNamesTheCause(t *testing.T) {
	const head = "stream a; stream b; event e; buffer x pinned; " // so the rest starts on line 5
	for text, want := range map[string]string{
		"record e on a; launch x = 1 on a; wait e on b; launch x = 2 on b": "event e is recorded too early for its wait at line 7: " +
			"move the record at line 5 to just after line 6",
		"launch x = 1 on a; sync e; read r = x; record e on a": "event e is waited for at line 6 before it is recorded: " +
			"move the record at line 8 to just after line 5",
		"wait e on b; launch x = 1 on a; record e on a; launch x = 2 on b": "event e is waited for at line 5 before it is recorded: " +
			"move the wait to just after the record at line 7",
		"repeat 3 {; launch x = 1 on a; wait e on b; record e on a; launch x = 2 on b; sync b; }": "event e is waited for at line 7 " +
			"before it is recorded: move the record at line 8 to just after line 6",
		"launch x = 1 on a; record e on a; record e on b; sync e; read r = x": "event e is recorded again at line 7, on another stream, " +
			"before its wait at line 8, so use a second event: before line 9, synchronize an event recorded on a after line 5",

		"event f; record e on a; launch x = 1 on a; record f on a; sync e; read r = x": "event e is recorded too early for its wait at line 9: " +
			"move the record at line 6 to just after line 7",

		// The wait has a purpose of its own in these, so another is needed.
		"buffer y; launch y = 1 on a; record e on a; launch x = 1 on a; wait e on b; launch y = 2 on b; launch x = 2 on b": "before line 11, " +
			"make b wait for an event recorded on a after line 8",
		"event f; launch x = 0 on a; record e on a; launch x = 1 on a; record f on a; sync e; read r = x": "before line 11, synchronize a",
		"record e on a; sync e; launch x = 1 on a; wait e on b; launch x = 2 on b": "before line 9, " +
			"make b wait for an event recorded on a after line 7",
	} {
		file, err := litmus.Parse("t.litmus", strings.NewReader(strings.ReplaceAll(head+text, "; ", "\n")))
		require.NoError(t, err)
		fixed, err := repair.Fix(file)
		require.NoError(t, err)
		require.Len(t, fixed.Fixed, 1, text)
		assert.Equal(t, want, fixed.Fixed[0].Fix)
		assert.Equal(t, sim.Verified, fixed.Result.Verdict, text)
	}
}

func TestARaceWithAGraphIsMendedAtItsLaunch(t *testing.T) {
	var launched int
	r := sim.Run(func(h *api.Host) {
		d := h.Device(0)
		x := api.MustAlloc[int32](d, 1)
		upload, captured, replay := d.NewStream(api.Named("upload")), d.NewStream(), d.NewStream(api.Named("replay"))
		require.NoError(h, captured.BeginCapture(api.CaptureGlobal))
		captured.Launch("use", func(k *api.Kernel) { x.Read(k) })
		graph, _ := captured.EndCapture()
		upload.Launch("fill", func(k *api.Kernel) { x.Write(k) })
		_, _, launched, _ = runtime.Caller(0)
		graph.Launch(replay)
	})
	require.Len(t, r.Findings, 1)
	want := fmt.Sprintf("before line %d, make replay wait for an event recorded on upload after line %d", launched+1, launched-1)
	assert.Equal(t, want, r.Findings[0].Fix)
	assert.Equal(t, want, advice.For(r.Findings[0].Finding, nil).String(), "as in a live run")
}

func TestAnAddedEventOutlivesTheThreadThatWaitsForIt(t *testing.T) {
	const text = "option leaks on; stream a; stream b; buffer x pinned; launch x = 1 on a; thread t {; launch x = 2 on b; }"
	file, err := litmus.Parse("t.litmus", strings.NewReader(strings.ReplaceAll(text, "; ", "\n")))
	require.NoError(t, err)
	fixed, err := repair.Fix(file, sim.All())
	require.NoError(t, err)
	require.Len(t, fixed.Fixed, 1)
	for _, f := range fixed.Result.Findings {
		assert.Equal(t, trace.Leak, f.Kind, "only the program's own leaks are left")
	}
}
