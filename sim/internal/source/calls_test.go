package source

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors"
)

const preamble = `package p
import "elsewhere"
type level int
func (l *level) raise() {}
type stats struct { hits, misses int; name string; mean float64; byKey map[int]int; next *stats; other elsewhere.Count }
var global int
func f(s *stats, p *int, n int, batch []int, named level) {
`

// frameIn writes a function, and returns the frame of its first line that has the text.
func frameIn(t *testing.T, body, text string) runtime.Frame {
	t.Helper()
	path := filepath.Join(t.TempDir(), "p.go")
	require.NoError(t, os.WriteFile(path, []byte(preamble+body+"\n}\n"), 0o600))
	before, _, found := strings.Cut(body, text)
	require.True(t, found)
	return runtime.Frame{File: path, Line: strings.Count(preamble+before, "\n") + 1}
}

func TestSectionsThatOnlyAddAndStore(t *testing.T) {
	for body, want := range map[string]actors.Section{
		"mu.Lock()\nmu.Unlock()": {},
		"mu.Lock(); s.hits++; s.next.misses -= 2; mu.Unlock(); use(s)":   {Adds: []string{"hits", "misses"}},
		"mu.Lock()\ndefer mu.Unlock()\nglobal += n*2 + len(batch)":       {Adds: []string{"global"}},
		"mu.Lock()\ns.byKey[n]++\n*p++\nmu.Unlock()":                     {Adds: []string{"", ""}},
		"mu.Lock()\ns.name = \"a\"\ns.mean = float64(n)\nmu.Unlock()":    {Stores: []string{"name", "mean"}},
		"for i := 0; i < n; i++ {\nmu.Lock()\ns.hits += i\nmu.Unlock()}": {Adds: []string{"hits"}},
	} {
		assert.Equal(t, &want, new(Reader).sectionAt(frameIn(t, body, "Lock")), body)
	}
}

func TestSectionsThatMayReadOrDependOnTheirOrder(t *testing.T) {
	for _, statements := range []string{
		"n = s.hits", "s.hits = s.misses", "s.hits += global", "s.hits += *p", "s.hits += batch[0]", "s.hits *= 2",
		"s.mean += 1", `s.name += "a"`, "s.other++", "s.next = nil", "batch = append(batch, 1)", "s.byKey[s.hits]++",
		"s.hits += len(s.byKey)", "s.hits += count()", "n++; s.hits += n", "s.hits += int(named)", "use()",
		"if s.hits > 0 { s.hits-- }", "s.hits, s.misses = 1, 2", "s.hits += <-c", "return",
	} {
		assert.Nil(t, new(Reader).sectionAt(frameIn(t, "mu.Lock()\n"+statements+"\nmu.Unlock()", "Lock")), statements)
	}
	for _, body := range []string{
		"mu.Lock()\ns.hits++", "mu.Lock()\ns.hits++\nother.Unlock()", "mu.Lock(); mu.Unlock(); mu.Lock(); use(); mu.Unlock()",
		"p = &n\nmu.Lock()\ns.hits += n\nmu.Unlock()", "if n > 0 {\nmu.Lock()\ndefer mu.Unlock()\n}\nuse()",
		"next().Lock()\nnext().Unlock()", "defer mu.Lock()\nmu.Unlock()",
	} {
		assert.Nil(t, new(Reader).sectionAt(frameIn(t, body, "Lock")), body)
	}
}

func TestUpdatesThatOnlyAdd(t *testing.T) {
	for function, want := range map[string]bool{
		"func(v *int) { *v++ }":                           true,
		"func(v *stats) {\nv.hits += n\nv.misses--\n}":    true,
		"func(v *int) { *v++; n = *v }":                   false,
		"func(v *int) { global += *v }":                   false,
		"func(v *int) { *v = 1 }":                         false,
		"func(v *float64) { *v++ }":                       false,
		"func(v *elsewhere.Count) { *v++ }":               false,
		"func(v *stats) { v.hits++; v.misses += v.hits }": false,
		"increment": false,
	} {
		assert.Equal(t, want, new(Reader).onlyAddsAt(frameIn(t, "counter.Update("+function+")", "Update")), function)
	}
}

func TestWhatIsDoneWithAView(t *testing.T) {
	anything, stores, fills := actors.View{}, actors.View{OnlyStores: true}, actors.View{OnlyStores: true, Fills: true}
	for body, want := range map[string]actors.View{
		"b.Write(k)[2] = int64(n)":     {OnlyStores: true, OneElement: true, Element: 2, Fills: true},
		"b.Write(k)[2] = b.Read(k)[2]": {OnlyStores: true, OneElement: true, Element: 2},
		"b.Write(k)[n] = 1":            stores,
		"b.Write(k)":                   stores,
		"copy(b.Write(k), batch)":      stores,
		"clear(b.Write(k))":            fills,

		"v := b.Write(k)\nclear(v)\nv[1] = len(v)":                          fills,
		"in, v := a.Read(k), b.Write(k)\nfor i := range v { v[i] = in[i] }": fills,
		"v, in := b.Write(k), b.Read(k)\nfor i := range v { v[i] = in[i] }": stores,
		"v := b.Write(k)\nfor i := range v { v[i] = b.Read(k)[i] }":         stores,
		"v := b.Write(k)\nfor i := range v { v[0] = i }":                    stores,
		"v := b.Write(k)\nfor i := range v { if i > 0 { v[i] = 1 } }":       stores,

		"b.Write(k)[0]++":                                 anything,
		"b.Write(k)[0] += 1":                              anything,
		"n = b.Write(k)[0]":                               anything,
		"batch[b.Write(k)[0]] = 1":                        anything,
		"copy(batch, b.Write(k))":                         anything,
		"use(b.Write(k))":                                 anything,
		"batch = b.Write(k)":                              anything,
		"a.Write(k)[0] = b.Write(k)[0]":                   anything,
		"v := b.Write(k)\nv[0] = v[1]":                    anything,
		"v := b.Write(k)\nfor _, x := range v { use(x) }": anything,
		"v := b.Write(k)\nw := v[1:]":                     anything,
		"x, batch := 1, b.Write(k)":                       anything,
		"clear := func([]int) {}\nclear(b.Write(k))":      anything,
	} {
		assert.Equal(t, want, new(Reader).viewAt(frameIn(t, body, "Write")), body)
	}
}
