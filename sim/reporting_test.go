package sim_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

func suppressionsFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "known.supp")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func knownRace(h *api.Host) {
	a, b := twoStreams(h)
	x := newCell(h)
	writeCell(a, x)
	writeCell(b, x)
}

func TestASearchGoesOnPastWhatIsSuppressed(t *testing.T) {
	known := sim.Suppressions(suppressionsFile(t, "race:knownRace"))
	want := []sim.Suppressed{{By: "race:knownRace", Findings: 1}}

	r := sim.Check(knownRace, known, sim.Workers(4))
	assert.Equal(t, sim.Verified, r.Verdict)
	assert.Equal(t, want, r.Suppressed)
	assert.Contains(t, r.String(), "1 finding suppressed by race:knownRace\nverified")

	r = sim.Check(func(h *api.Host) {
		knownRace(h)
		counter(3, lossy)(h)
	}, known)
	require.Len(t, r.Findings, 1)
	assert.Contains(t, r.Findings[0].Summary, "assertion failed")
	assert.Greater(t, r.Executions, int64(1))

	live := open(t, known)
	knownRace(live.Host())
	for _, r := range []sim.Result{sim.Run(knownRace, known), live.Close()} {
		assert.Empty(t, r.Findings)
		assert.Equal(t, want, r.Suppressed)
	}
	assert.ErrorContains(t, sim.Check(knownRace, sim.Suppressions("no such file")).Err, "no such file")
}

func TestTheEnvironmentGivesATestItsSuppressionsAndItsLog(t *testing.T) {
	log := filepath.Join(t.TempDir(), "findings.log")
	t.Setenv("STREAMSIM_OPTIONS", "devices=4,log="+log+",suppressions="+suppressionsFile(t, "race:knownRace"))
	s, _ := spyOn(t, "TestKnown", knownRace)
	assert.Empty(t, s.errors)
	s, _ = spyOn(t, "TestNew", handOver(false))
	require.Len(t, s.errors, 1)
	logged, err := os.ReadFile(log)
	require.NoError(t, err)
	assert.Equal(t, "TestNew:"+s.errors[0]+"\n", string(logged))

	t.Setenv("STREAMSIM_OPTIONS", "supressions=x")
	s, _ = spyOn(t, "TestKnown", handOver(true))
	require.Len(t, s.errors, 1)
	assert.Contains(t, s.errors[0], `bad option "supressions=x"`)
}

func TestHaltStopsWithinTheStepOfTheFinding(t *testing.T) {
	if os.Getenv("STREAMSIM_OPTIONS") == "halt" {
		sim.Test(t, knownRace)
		return
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "STREAMSIM_OPTIONS=halt", "STREAMSIM_TRACES=off")
	out, err := child.CombinedOutput()
	require.Error(t, err)
	assert.Regexp(t, `(?s)halted at the first finding\nrace on .*replay STREAMSIM_REPLAY=.*sim\.halt.*writeCell`, string(out))
}

func knownWrite(s *api.Stream, x api.Buffer[byte], v api.View) {
	s.Launch("known", func(k *api.Kernel) { k.Declare(x, v, true) })
}

func TestASuppressedRaceOfViewsHidesNoOther(t *testing.T) {
	whole := api.View{Width: 16}
	evens := api.View{Width: 1, Repeats: []api.Repeat{{Count: 8, Stride: 2}}}
	for name, views := range map[string][2]api.View{
		"whole, whole": {whole, whole}, "whole, gaps": {whole, evens}, "gaps, whole": {evens, whole}, "gaps, gaps": {evens, evens},
	} {
		r := sim.Run(func(h *api.Host) {
			a, b := twoStreams(h)
			x := api.MustAlloc[byte](h.Device(0), 16)
			a.Launch("first", func(k *api.Kernel) { k.Declare(x, views[0], true) })
			knownWrite(b, x, views[1])
			b.Launch("third", func(k *api.Kernel) { x.Slice(2, 3).Read(k) })
		}, sim.Suppressions(suppressionsFile(t, "race:knownWrite")))
		require.Len(t, r.Findings, 1, name)
		assert.Regexp(t, `(?s)"first".*"third"`, r.String(), name)
	}
}

func TestASuppressedRaceLeavesAtomicsAtomic(t *testing.T) {
	r := sim.Check(func(h *api.Host) {
		a, b := twoStreams(h)
		x := api.MustAlloc[byte](h.Device(0), 1)
		a.Launch("count", func(k *api.Kernel) { x.Atomic(k)[0]++ })
		knownWrite(b, x, api.View{Width: 1})
		b.Launch("count", func(k *api.Kernel) { x.Atomic(k)[0]++ })
	}, sim.Suppressions(suppressionsFile(t, "race:knownWrite")))
	assert.Equal(t, sim.Verified, r.Verdict, "%v", r)
	assert.Len(t, r.Suppressed, 1)
}

func knownStore(h *api.Host, x api.Buffer[int]) { x.Write(h)[0] = 2 }

func TestASuppressedRaceOfThreadsHidesNoOther(t *testing.T) {
	r := sim.Run(func(h *api.Host) {
		x := api.MustAlloc[int](h.Device(0), 1, api.In(api.Pinned))
		h.Go(func(h *api.Host) { x.Write(h)[0] = 1 })
		h.Go(func(h *api.Host) {
			knownStore(h, x)
			x.Read(h)
		})
	}, sim.Suppressions(suppressionsFile(t, "race:knownStore")))
	assert.Len(t, r.Findings, 1)
	assert.Len(t, r.Suppressed, 1)
}
