package report_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/report"
)

func firstFinding(t *testing.T, p sim.Program) trace.Finding {
	r := sim.Run(p)
	require.NotEmpty(t, r.Findings)
	return r.Findings[0].Finding
}

var foreign = report.Terms{
	Callback: "task", Call: "orFree",
	Memory: func(m trace.Memory) trace.Memory {
		m.Title = "the heap"
		return m
	},
}

func TestTermsChangeOurWordsAndNotTheUsers(t *testing.T) {
	f := foreign.Word(firstFinding(t, func(h *api.Host) {
		s, never := h.Device(0).NewStream(api.Named("callback")), api.NewFlag(h, api.Named("f"))
		s.Callback("callback", func(*api.Host) { never.Await() })
		s.Synchronize()
	}))
	var said []string
	for _, p := range f.Parties {
		said = append(said, p.What)
	}
	assert.Equal(t, []string{
		"thread main waits in sync for stream callback",
		`task "callback" on stream callback waits for its task`,
		`task "callback" on stream callback waits in await for a signal of flag f`,
	}, said)
}

func TestTermsReachInsideAnError(t *testing.T) {
	f := firstFinding(t, func(h *api.Host) {
		x := api.MustAlloc[int32](h.Device(1), 1, api.Named("100%s"))
		_ = x.Free()
		_ = x.Free()
	})
	assert.Regexp(t, `^[\w.]+: buffer 100%s on device 1 \(allocated at .+/words_test.go:\d+\) has already been freed \(invalid value\)$`, f.Summary)

	f = foreign.Word(f)
	assert.Equal(t, f, foreign.Word(f))
	file := f.Parties[0].Site.File
	for place, places := range map[string]report.Places{`words_test.go:\d+`: {Short: true}, `line \d+`: {File: file}} {
		assert.Regexp(t, `^orFree: the heap \(allocated at `+place+`\) has already been freed`, report.Describe(f, places).Message)
	}
}

func TestAPathInTheUsersTextIsLeftAlone(t *testing.T) {
	f := firstFinding(t, func(h *api.Host) { h.Errorf("cannot open /src/app/data") })
	assert.Contains(t, report.Describe(f, report.Places{Under: "/src/app"}).Message, "/src/app/data")
}

func TestAFindingWithUnknownFactsKeepsItsWords(t *testing.T) {
	for _, problem := range []trace.Problem{"", "from a newer streamsim"} {
		e := report.Describe(trace.Finding{Problem: problem, Summary: "stored", Notes: []string{"too"}, Rule: "Z9"}, report.Places{})
		assert.Equal(t, "stored\n  note   too\n  rule   Z9", e.String())
	}
}

func TestOnlyAProgramsOwnMessageHasSeveralLines(t *testing.T) {
	panicked := firstFinding(t, func(*api.Host) { panic("one\n\ttwo\n") })
	assert.Equal(t, []string{"panic: one", "    two"}, report.Describe(panicked, report.Places{}).MessageLines())
	named := report.Entry{Kind: trace.Race, Message: "race on a\nverified"}
	assert.Equal(t, `race on a\nverified`, named.String())
}

func TestColourIsOnlyOurs(t *testing.T) {
	var out strings.Builder
	(&report.Printer{Out: &out, Colour: true}).Lead(report.Alarm, "race", " \x1b[2J\u202e\xff")
	assert.Equal(t, "\x1b[1;31mrace\x1b[0m \\x1b[2J\\u202e\\xff\n", out.String())
}
