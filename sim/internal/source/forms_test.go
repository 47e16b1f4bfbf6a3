package source

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors"
)

const header = `package p
import "github.com/streamsim/streamsim/api"
type histogram struct{}
func (histogram) Record(int) {}
var (s *api.Stream; stats histogram)
func f(n int) {
`

// stackIn writes a function f, and returns the frames of the lines that end in "// 0" and "// 1".
// The first calls a method of the simulator, and the second calls f.
func stackIn(t *testing.T, method, body string) (stack []actors.Frame) {
	t.Helper()
	path, text := filepath.Join(t.TempDir(), "p.go"), header+body+"\n}"
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	for i, callee := range []string{"github.com/streamsim/streamsim/api.(*T)." + method, "p.f"} {
		if before, _, found := strings.Cut(text, fmt.Sprint("// ", i)); found {
			stack = append(stack, actors.Frame{File: path, Line: strings.Count(before, "\n") + 1, Callee: callee, Direct: true})
		}
	}
	return stack
}

// caller ends f, and begins a function that may call it.
const caller = "\n}\nfunc g() {\n"

func TestWhichLoopsAreRetries(t *testing.T) {
	const retry = "for range n {\nif e.Query() { break } // 0\n}"
	for body, want := range map[string]bool{
		retry: true,
		"for range n {\nif done := e.Query(); done { return } // 0\n}":                 true,
		"for range 9 {\nstats.Record(1)\n" + retry + "\n}":                             false,
		"for range 9 {\nimported.Record(1)\n" + retry + "\n}":                          false,
		"for range n {\nif hits++; e.Query() { break } // 0\n}":                        false,
		"for range n {\nif ok, _ := e.Query(), next(); ok { break } // 0\n}":           false,
		"for i := 0; i < n && !e.Query(); i++ { // 0\ntime.Sleep(i * d)\n}":            true,
		"for range 9 {\ns.Launch()\n" + retry + "\n}":                                  true,
		retry + caller + "for {\ne := s.Record()\nf(1) // 1\n}":                        true,
		retry + caller + "for {\ngo f(1) // 1\n}":                                      true,
		"return e.Query() // 0" + caller + "for i := 0; i < 9 && !f(1); i++ { // 1\n}": true,

		"for range n {\nif e.Query() { hits++ } // 0\n}":                                        false,
		"for i := range n {\nif e.Query() { return i } // 0\n}":                                 false,
		"for i := range n {\nif e.Query() && i > 3 { break } // 0\n}":                           false,
		"for i = 0; i < n && !e.Query(); i++ { // 0\n}":                                         false,
		"for i := 0; i < n && !e.Query(); i++ { // 0\nmisses++\n}":                              false,
		"for i := 0; i < next() && !e.Query(); i++ { // 0\n}":                                   false,
		"for range tries {\nif e.Query() { break } // 0\n}":                                     false,
		"for range n {\nif e.Query() && more() { break } // 0\n}":                               false,
		"for range 9 {\n" + retry + "\n}":                                                       false,
		"for range 9 {\nif first { s.Launch() }\n" + retry + "\n}":                              false,
		"s.Launch()\nagain:\n" + retry + "\ngoto again":                                         false,
		retry + caller + "s.Launch()\nfor {\nf(1) // 1\n}":                                      false,
		"calls++\nreturn e.Query() // 0" + caller + "for i := 0; i < 9 && !f(1); i++ { // 1\n}": false,
	} {
		assert.Equal(t, want, new(Reader).IsRetryLoop(stackIn(t, "Query", body), false), body)
	}
}

func TestWhichLoopsAreLockWaits(t *testing.T) {
	const (
		lock   = "mu.Lock() // 0\n"
		wait   = "for {\n" + lock + "ok := done\nmu.Unlock()\nif ok { finish(); break }\n}"
		getter = lock + "defer mu.Unlock()\nreturn done" + caller
	)
	for body, want := range map[string]bool{
		wait: true,
		getter + "for {\nif ok := f(1); ok { break } // 1\n}":                                  true,
		getter + "for {\nif ok, _ := f(1), next(); ok { break } // 1\n}":                       false,
		"var done bool\nfor !done {\n" + lock + "done = s.done\nmu.Unlock()\ntime.Sleep(d)\n}": true,
		"for {\n" + lock + "if len(q) > 0 { mu.Unlock(); return }\nmu.Unlock()\n}":             true,
		getter + "for !f(1) { // 1\n}":                                                         true,
		getter + "for {\nif f(1) { break } // 1\n}":                                            true,
		lock + "v := level\nmu.Unlock()\nreturn v" + caller + "for f(1) < 3 { // 1\n}":         true,

		"for !ok {\n" + lock + "ok = done\nmu.Unlock()\n}":                                       false,
		"{ ok := false }\nfor !ok {\n" + lock + "ok = done\nmu.Unlock()\n}":                      false,
		"ok := false\nwatch(&ok)\nfor !ok {\n" + lock + "ok = done\nmu.Unlock()\n}":              false,
		"ok := false\ngo func() { use(ok) }()\nfor !ok {\n" + lock + "ok = done\nmu.Unlock()\n}": false,
		"for {\n" + lock + "s.seen = true\nok := done\nmu.Unlock()\nif ok { break }\n}":          false,
		"for {\n" + lock + "ok := take()\nmu.Unlock()\nif ok { break }\n}":                       false,
		"for {\n" + lock + "if free { free = false; mu.Unlock(); break }\nmu.Unlock()\n}":        false,
		"for {\n" + lock + "ok := done\nother.Unlock()\nif ok { break }\n}":                      false,
		"for {\n" + lock + "same := n == level\nn = level\nmu.Unlock()\nif same { break }\n}":    false,
		"for {\n" + lock + "n = n + level\nmu.Unlock()\nif n > 9 { break }\n}":                   false,
		"for i := 0; i < n; i++ {\n" + lock + "ok := done\nmu.Unlock()\nif ok { break }\n}":      false,
		"for range n {\n" + lock + "ok := done\nmu.Unlock()\nif ok { break }\n}":                 false,
		"for range 2 {\n" + wait + "\n}":                                                         false,
		getter + "for !f(1) { // 1\nspins++\n}":                                                  false,
		getter + "for !f(1) && !late() { // 1\n}":                                                false,
		lock + "defer mu.Unlock()\nasked++\nreturn done" + caller + "for !f(1) { // 1\n}":        false,
	} {
		stack := stackIn(t, "Lock", body)
		assert.Equal(t, want, new(Reader).IsLockWait(1, func() []actors.Frame { return stack }), body)
	}
}
