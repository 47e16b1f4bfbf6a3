package source

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors"
)

// read reads a file whose frames are the lines that end in "// 0", "// 1" and so
// on, innermost first. The innermost calls Query, and the next one ready.
func read(t *testing.T, declarations string) Reading {
	t.Helper()
	path, text := filepath.Join(t.TempDir(), "p.go"), "package p\n"+declarations
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	var stack []actors.Frame
	for i, callee := range []string{"api.(*Event).Query", "p.ready"} {
		if before, _, found := strings.Cut(text, fmt.Sprint("// ", i)); found {
			stack = append(stack, actors.Frame{PC: uintptr(i + 1), File: path, Line: strings.Count(before, "\n") + 1, Callee: callee})
		}
	}
	return new(Reader).ReadLoop([][]actors.Frame{stack})
}

func TestLoopsThatOnlyTheirPollsCanEnd(t *testing.T) {
	for _, body := range []string{
		"for !e.Query() { // 0\n}",
		"for n := 0; !e.Query(); n++ { // 0\nif n%64 == 0 { runtime.Gosched() }\n}",
		"for d := 1; !e.Query(); { // 0\ntime.Sleep(d)\nif d < most { d *= 2 }\n}",
		"for done < n { if e.Query() { done++ } // 0\n}",
		"for done < n {\nif !e.Query() { continue } // 0\ndone++\nuse()\n}",
		"for {\nfor i := 0; i < n; i++ {\nif events[i].Query() { return } // 0\n}\n}",
		"for len(es) > 0 {\nvar rest []E\nfor _, e := range es { if !e.Query() { rest = append(rest, e) } } // 0\nes = rest\n}",
		"for {\nmu.Lock()\nok := e.Query() // 0\nmu.Unlock()\nif ok { finish(); break }\n}",
		"start := time.Now()\nfor !e.Query() { // 0\nspins++\n}\nlog.Print(spins, time.Since(start))",
		"for i := 0; !e.Query(); i++ { // 0\ntime.Sleep(delays[min(i, 7)] + delays[i%8])\n}\nfor i := range n { use(i) }",
		"for !e.Query() { // 0\nstats.polls++\n}",
		"for !e.Query() { // 0\ns.polls++\nfmt.Fprint(os.Stderr, 1)\n}\n}\nfunc g() {\ns = S{polls: 0}\ns.polls = 0\nt.Log(s.polls)",
		"for range ticker.C {\nif e.Query() { break } // 0\n}",
		"for !(e.Query() && other.Load()) { // 0\n<-ticker.C\n}",
	} {
		assert.Empty(t, read(t, "func f() {\n"+body+"\n}").Doubt, body)
	}
}

func TestWhatElseCanEndALoop(t *testing.T) {
	for body, doubt := range map[string]string{
		"for range 1e9 {\nif e.Query() { break } // 0\n}":                                         "counts its rounds",
		"for {\nfor try := range n {\nif e.Query() { return } // 0\n}\n}":                         "counts its rounds",
		"for {\nfor n := 0; n < limit && !e.Query(); n++ { // 0\n}\n}":                            "changes n",
		"for !e.Query() { // 0\nif n++; n > limit { return }\n}":                                  "changes n",
		"for d := 1.0; !e.Query() && d < most; d *= 1.5 { // 0\n}":                                "changes d",
		"for !late && !e.Query() { // 0\nn++\nlate = n > limit\n}":                                "changes late",
		"for !late && !e.Query() { // 0\nn++\nif n > limit { late = true }\n}":                    "changes n",
		"for a < limit && !e.Query() { // 0\nb := a + 1\na = b\n}":                                "changes a",
		"for !e.Query() { // 0\nn++\n}\nif n > 1000 { x.Free() }":                                 "changes n",
		"for !e.Query() { // 0\nn++\nrequire.Less(h, n, limit)\n}":                                "changes n",
		"check := func(k int) { if k > 5 { panic(1) } }\nfor !e.Query() { // 0\nn++\ncheck(n)\n}": "changes k",
		"for i := 0; !e.Query(); i++ { // 0\ntime.Sleep(delays[i])\n}":                            "changes i",
		"n := 0\nfor !e.Query() { // 0\nn++\n}\nreturn n":                                         "changes n",
		"n := 0\nfor !e.Query() { // 0\nn++\n}\ncheck(n)":                                         "changes n",
		"for !e.Query() { // 0\ns.polls++\n}\n}\nfunc g() {\nif s.polls > 500 { fail() }":         "changes polls",
		"}\nfunc g() (n int) {\nfor !e.Query() { // 0\nn++\n}\nreturn":                            "changes n",
		"for !e.Query() { // 0\ns.polls++\n}\n}\nfunc g() {\nassert.Less(h, s.polls, 9)":          "changes polls",
		"for !e.Query() { // 0\ns.polls++\n}\n}\nfunc g() {\nseen[s.polls+1] = true":              "changes polls",
		"n := 0\ngo func() { check(n) }()\nfor !e.Query() { // 0\nn++\n}":                         "changes n",
		"for !e.Query() { // 0\nfmt.Fprint(&dots, 1)\n}":                                          "calls fmt.Fprint",
		"again:\nif !e.Query() { goto again } // 0\n":                                             "no loop",
		"for !e.Query() && time.Now().Before(end) { // 0\n}":                                      "clock",
		"late := func() bool { return time.Until(end) < 0 }\nfor !e.Query() && !late() { // 0\n}": "clock",
		"for !e.Query() { // 0\nif err := c.Err(); err != nil { return }\n}":                      "calls c.Err",
		"for !e.Query() && !stop() { // 0\n}":                                                     "calls stop",
		"for !e.Query() { // 0\nbudget.Spend()\n}":                                                "calls budget.Spend",
		"for !e.Query() { // 0\nselect {\ncase <-timer.C: return\ndefault:\n}\n}":                 "select",
		"for !e.Query() && <-more { // 0\n}":                                                      "channel",
		"time.AfterFunc(d, stop)\nfor !e.Query() && !stopped { // 0\n}":                           "timer",
	} {
		assert.Contains(t, read(t, "func f() {\n"+body+"\n}").Doubt, doubt, body)
	}
}

func TestWhatALoopMayTakeRoundsToSettle(t *testing.T) {
	for round, tally := range map[string]string{
		"s.alive = true":                            "",
		"now := clock\ns.seen = now":                "",
		"s.missed++":                                "missed",
		"s.old = s.idle\ns.idle = true":             "old",
		"if s.idle { s.old = true }\ns.idle = true": "old",
		"switch s.state {\ncase 0: s.state = 1\n}":  "state",
		"copy(s.free, s.free[1:])":                  "free",
	} {
		assert.Equal(t, tally, read(t, "func f() {\nfor !e.Query() { // 0\n"+round+"\n}\n}").Tally, round)
	}
}

func TestALoopIsFollowedThroughItsCalls(t *testing.T) {
	const poll = "func ready() bool {\nreturn e.Query() // 0\n}\n"
	for rest, doubt := range map[string]string{
		"func f() {\nfor !ready() { // 1\n}\n}":            "",
		"func f() {\nfor !done() { // 1\n}\n}":             "",
		"func f() {\nfor !ready() && !stop() { // 1\n}\n}": "calls stop, which may end it",
		"func (r *R) next() bool { r.left--; return r.left > 0 }\nfunc f() {\nfor !ready() && r.next() { // 1\n}\n}": "changes left in every round, and then tests it",
	} {
		assert.Equal(t, doubt, read(t, poll+rest).Doubt, rest)
	}
	assert.Contains(t, read(t, "import \"sync/atomic\"\n"+poll+"func f() {\nfor !ready() && !stop.Load() { // 1\n}\n}").Doubt, "calls stop.Load")
}

func TestMissingSourceIsADoubt(t *testing.T) {
	reading := new(Reader).ReadLoop([][]actors.Frame{{{File: filepath.Join(t.TempDir(), "gone.go"), Line: 1}}})
	assert.Contains(t, reading.Doubt, "cannot be read")
}

func TestWhichLoopsAreWaits(t *testing.T) {
	for loop, want := range map[string]bool{
		"for !e.Query() {\n}":                              true,
		"for e := s.Record(); !e.Query(); {\n}":            true,
		"for !r.events[i].Query() {\nruntime.Gosched()\n}": true,
		"for !e.Query() {\ntime.Sleep(5 * d)\n}":           true,

		"for e.Query() {\n}":                        false,
		"for !e.Query() && n < 5 {\n}":              false,
		"for ; !e.Query(); n++ {\n}":                false,
		"for !e.Query() {\nn++\n}":                  false,
		"for !next().Query() {\n}":                  false,
		"for !(<-c).Query() {\n}":                   false,
		"for !e.Query() {\ntime.Sleep(next())\n}":   false,
		"for !e.Query() {\n<-time.After(next())\n}": false,
		"for !e.Query() {\n<-ticker().C\n}":         false,
		"for ok := f.Query(); !e.Query(); {\n}":     false,
		"if !e.Query() {\n}":                        false,
	} {
		path := filepath.Join(t.TempDir(), "p.go")
		require.NoError(t, os.WriteFile(path, []byte("package p\nfunc f() {\n"+loop+"\n}"), 0o600))
		assert.Equal(t, want, new(Reader).isWaitAt(runtime.Frame{File: path, Line: 3}), loop)
	}
}
