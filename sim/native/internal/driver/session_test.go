//go:build linux

package driver

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/settings"
	"github.com/streamsim/streamsim/sim/tracefile"
)

func TestOpenRefuses(t *testing.T) {
	for want, how := range map[string]setup{
		"built for version 1 of streamsim's C interface": {abi: 1},
		`STREAMSIM_OPTIONS: bad option "devices=0"`:      withOptions("devices=0"),
		"token":           {env: map[string]string{settings.ReplayVar: "1.x"}},
		"STREAMSIM_TRACE": {env: map[string]string{settings.TraceVar: "/dev/null/trace"}},
	} {
		r, status := tryRig(t, how)
		assert.Nil(t, r.session, want)
		assert.Equal(t, settings.ExitTrouble, status, want)
		assert.Contains(t, r.output(), want)
	}
}

func twoWriters(r *rig) {
	x := must(r.Allocate(64, Device))
	r.launchAccess(r.newStream(), Write, x, 64)
	r.launchAccess(r.newStream(), Write, x+60, 4)
}

func TestWorkLeftAtTheEndIsCheckedTracedAndReplayed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.trace")
	first := newRig(t, setup{env: map[string]string{settings.TraceVar: path}})
	twoWriters(first)
	assert.Empty(t, first.output(), "devices move as late as they can")
	first.expect("race on 4 bytes")

	file, err := tracefile.Open(path)
	require.NoError(t, err)
	require.Len(t, file.Findings, 1)
	assert.Equal(t, trace.Race, file.Findings[0].Kind)

	token := regexp.MustCompile(`STREAMSIM_REPLAY=(\S+)`).FindStringSubmatch(first.output())[1]
	replay := setup{env: map[string]string{settings.ReplayVar: token}}
	again := newRig(t, replay)
	twoWriters(again)
	again.expect("race")
	assert.Equal(t, first.output(), again.output())

	other := newRig(t, replay)
	other.newStream()
	assert.Equal(t, settings.ExitTrouble, other.session.Close(true))
	assert.Contains(t, other.output(), "does not fit")
}

func TestCallsAfterTheEndSayThatTheRuntimeIsUnloading(t *testing.T) {
	r := newRig(t, setup{})
	r.expect("")
	assert.Equal(t, 4, Code(r.SynchronizeDevice()))
	assert.Equal(t, 4, Code(Caller{Thread: r.session.NewThread(false)}.SetDevice(0)))
}

func TestAllowErrorsReturnsTheErrorAndFindsNothing(t *testing.T) {
	r := newRig(t, withOptions("allow-errors,devices=3"))
	assert.Equal(t, 3, must(r.DeviceCount()))
	assert.Equal(t, 101, Code(r.CheckDevice(3)))
	assert.Equal(t, 101, Code(r.LastError(true)))
	assert.NoError(t, r.LastError(true))
	r.expect("")
}

func TestAGoProgramEndsAtItsFirstFinding(t *testing.T) {
	r := newRig(t, setup{executable: must(os.Executable())})
	twoWriters(r)
	assert.Contains(t, r.output(), "race on 4 bytes")
	assert.True(t, r.session.closed.Load())
}

func TestFindingsReachTheReportBeforeTheEnd(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report")
	for range 2 {
		r := newRig(t, setup{env: map[string]string{settings.ReportVar: path}})
		twoWriters(r)
		r.session.BeforeExec()
	}
	assert.Equal(t, settings.Report{Findings: 2}, must(settings.ReadReport(path)))
}
