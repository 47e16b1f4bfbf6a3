package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/inspect/inspecttest"
	"github.com/streamsim/streamsim/sim/internal/report"
)

// A hostileTest has a hostile name, and keeps what it is told.
type hostileTest struct {
	testing.TB
	said strings.Builder
}

func (*hostileTest) Name() string { return inspecttest.Hostile }

func (h *hostileTest) Errorf(format string, args ...any) { h.Logf(format, args...) }

func (h *hostileTest) Logf(format string, args ...any) { fmt.Fprintf(&h.said, format+"\n", args...) }

// assertText fails if a terminal would act on the output, or if a name's newline has started a line.
func assertText(t *testing.T, output string) {
	t.Helper()
	assert.Contains(t, output, `\x1b[31m`)
	for line := range strings.SplitSeq(output, "\n") {
		assert.Equal(t, report.Plain(line), line)
		assert.NotRegexp(t, `^\\+x1b`, line)
	}
}

func assertEveryViewIsText(t *testing.T, path string) {
	const tour = "continue; show; list; why; back 3; queues; events; blocked; findings; time"
	assertText(t, debugWith(t, tour, path))
	assertText(t, invoke("diff", path, saveTrace(t, tempLitmus(t, hasty))).stdout)
	assertText(t, invoke("time", path).stdout)
	assertText(t, invoke("export", path, "--format", "dot").stdout)
	for _, format := range []string{"json", "perfetto"} {
		exported := invoke("export", path, "--format", format).stdout
		assert.True(t, json.Valid([]byte(exported)), format)
		assert.Contains(t, exported, `\n\u001b[31m`)
	}
	page := invoke("view", path, "-o", "-").stdout
	assert.Contains(t, page, `\\x1b[31m`)
	assert.Equal(t, 2, strings.Count(page, "</script>"))
	assert.NotRegexp(t, "<b>|<!--|\x1b", page)
}

func TestHostileNamesOfAGoTestStayText(t *testing.T) {
	t.Setenv("STREAMSIM_TRACES", t.TempDir())
	const name = inspecttest.Hostile
	test := &hostileTest{TB: t}
	sim.Test(test, func(h *api.Host) {
		dev, named := h.Device(0), api.Named(name)
		a, b, x := dev.NewStream(named), dev.NewStream(named), api.MustAlloc[int32](dev, 1, named)
		h.Go(func(*api.Host) { _ = b.Wait(a.Record(named)) }, named).Join()
		_ = a.Launch(name, func(k *api.Kernel) { x.Write(k) })
		_ = b.Launch(name, func(k *api.Kernel) { x.Write(k) })
		_ = b.Callback(name, func(*api.Host) {})
		_ = dev.Synchronize()
	})
	// The testing package escapes a test's name itself, and that is all the replay command holds.
	report, _, _ := strings.Cut(test.said.String(), "  replay ")
	assertText(t, report)
	assertEveryViewIsText(t, regexp.MustCompile(`view: (.*)`).FindStringSubmatch(test.said.String())[1])
}

func TestAHostileFileNameStaysText(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such file names")
	}
	name := strings.NewReplacer("/", "", `\`, "").Replace(inspecttest.Hostile) + ".litmus"
	file := saveLitmus(t, filepath.Join(t.TempDir(), name), forgetful+" # </script><b>\x1b[31m")
	assertEveryViewIsText(t, file)
	assertText(t, invoke("advise", file).stdout)
	assertText(t, invoke("advise", saveLitmus(t, file, "sync; sync")).stdout)
	assertText(t, invoke("debug", file, "--replay", invoke("check", tempLitmus(t, forgetful), "--json").result(t).Findings[0].Replay).stderr)
}
