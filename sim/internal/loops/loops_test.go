package loops

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// read reads a file whose frames are the lines that end in "// 0", "// 1" and so on, innermost first.
func read(t *testing.T, declarations string) Loop {
	t.Helper()
	path, text := filepath.Join(t.TempDir(), "p.go"), "package p\n"+declarations
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	var stack []runtime.Frame
	for _, marker := range []string{"// 0", "// 1"} {
		if before, _, found := strings.Cut(text, marker); found {
			stack = append(stack, runtime.Frame{File: path, Line: strings.Count(before, "\n") + 1})
		}
	}
	loop, err := new(Reader).Read(stack)
	require.NoError(t, err)
	loop.Place = ""
	return loop
}

func TestWhatCanEndALoop(t *testing.T) {
	for body, want := range map[string]Loop{
		"for !q() { // 0\n}": {},
		"for n := 0; !q(); n++ { // 0\nif n%64 == 0 { yield() }\n}":       {},
		"for done < n { if q() { done++ } // 0\n}":                        {},
		"for {\nfor i := 0; i < n; i++ {\nif q() { return } // 0\n}\n}":   {},
		"start := time.Now()\nfor !q() { // 0\n}\nlog(time.Since(start))": {},
		"for !q() { // 0\nstart := time.Now()\nlog(time.Since(start))\n}": {},
		"for !q() { // 0\ntime.Sleep(d)\n}":                               {Sleeps: true},

		"for range 1e9 {\nif q() { break } // 0\n}":                {Counted: true},
		"for n := 0; n < limit && !q(); n++ { // 0\n}":             {Counted: true},
		"for !q() { // 0\nif n++; n > limit { return }\n}":         {Counted: true},
		"for !q() { // 0\nleft -= 2\nif left < 0 { t.Fatal() }\n}": {Counted: true},
		"again:\nif !q() { goto again } // 0\n":                    {Counted: true},

		"for !q() && time.Now().Before(end) { // 0\n}":                                         {Timed: true},
		"for !q() { // 0\nspent := time.Since(start)\nif spent > d { break }\n}":               {Timed: true},
		"for !q() { // 0\nif err := ctx.Err(); err != nil { return }\n}":                       {Timed: true},
		"for !q() { // 0\nselect {\ncase <-timer.C: return\ndefault:\n}\n}":                    {Timed: true},
		"late := func() bool { return clock.Now().After(end) }\nfor !q() && !late() { // 0\n}": {Timed: true},
		"time.AfterFunc(d, stop)\nfor !q() && !stopped.Load() { // 0\n}":                       {Timed: true},
	} {
		assert.Equal(t, want, read(t, "func f() {\n"+body+"\n}"), body)
	}
}

func TestALoopIsFollowedThroughItsCalls(t *testing.T) {
	const poll = "func ready() bool {\nreturn q() // 0\n}\n"
	assert.Equal(t, Loop{}, read(t, poll+"func f() {\nfor !ready() { // 1\n}\n}"))
	assert.Equal(t, Loop{Timed: true}, read(t, poll+
		"func (d deadline) passed() bool { return time.Until(d.at) < 0 }\nfunc f() {\nfor !ready() && !d.passed() { // 1\n}\n}"))
}

func TestAMissingSourceIsAnError(t *testing.T) {
	_, err := new(Reader).Read([]runtime.Frame{{File: filepath.Join(t.TempDir(), "gone.go"), Line: 1}})
	assert.ErrorContains(t, err, "gone.go, cannot be read")
}

func TestWhichLoopsAreWaits(t *testing.T) {
	for loop, want := range map[string]bool{
		"for !e.Query() {\n}":                              true,
		"for e := s.Record(); !e.Query(); {\n}":            true,
		"for !r.events[i].Query() {\nruntime.Gosched()\n}": true,
		"for !e.Query() {\ntime.Sleep(5 * d)\n}":           true,

		"for e.Query() {\n}":                      false,
		"for !e.Query() && n < 5 {\n}":            false,
		"for ; !e.Query(); n++ {\n}":              false,
		"for !e.Query() {\nn++\n}":                false,
		"for !next().Query() {\n}":                false,
		"for !(<-c).Query() {\n}":                 false,
		"for !e.Query() {\ntime.Sleep(next())\n}": false,
		"for ok := f.Query(); !e.Query(); {\n}":   false,
		"if !e.Query() {\n}":                      false,
	} {
		path := filepath.Join(t.TempDir(), "p.go")
		require.NoError(t, os.WriteFile(path, []byte("package p\nfunc f() {\n"+loop+"\n}"), 0o600))
		assert.Equal(t, want, isWaitAt(path, 3), loop)
	}
}
