package sim_test

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

// marked returns the number of the line of this file that ends in a comment.
func marked(t *testing.T, comment string) string {
	t.Helper()
	text, err := os.ReadFile("stacks_test.go")
	require.NoError(t, err)
	index := slices.IndexFunc(strings.Split(string(text), "\n"), func(line string) bool { return strings.HasSuffix(line, "// "+comment) })
	require.GreaterOrEqual(t, index, 0, comment)
	return strconv.Itoa(index + 1)
}

func twoStreams(h *api.Host) (a, b *api.Stream) {
	return h.Device(0).NewStream(api.Named("a")), h.Device(0).NewStream(api.Named("b"))
}

func newCell(h *api.Host) api.Buffer[int] {
	return api.MustAlloc[int](h.Device(0), 1) // allocates
}

func writeCell(s *api.Stream, x api.Buffer[int]) {
	_ = s.Launch("write", func(k *api.Kernel) { x.Write(k)[0] = 1 }) // launches
}

func TestBugsBehindOneHelperAreToldByTheirCallers(t *testing.T) {
	r := sim.Run(func(h *api.Host) {
		a, b := twoStreams(h)
		x := newCell(h) // x
		y := newCell(h)
		writeCell(a, x) // first
		writeCell(b, x) // second
		writeCell(b, y)
		writeCell(a, y)
	})
	require.Len(t, r.Findings, 2)
	i := slices.IndexFunc(r.Findings, func(f sim.Finding) bool { return f.Parties[0].On == "a" })
	at := func(comment string) string { return ` +stacks_test.go:` + marked(t, comment) }
	caller := `\n +sim_test.TestBugsBehindOneHelperAreToldByTheirCallers.func`
	assert.Regexp(t, `^race .*\(allocated at`+at("x")+`\)`+
		`\n  write .* on stream a`+at("first")+`\n +sim_test.writeCell`+at("launches")+caller+at("first")+
		`\n  write .* on stream b`+at("second")+`\n +sim_test.writeCell`+at("launches")+caller+at("second")+
		`\n  alloc .*`+at("x")+`\n +sim_test.newCell`+at("allocates")+caller+at("x")+`\n  fix`, r.Findings[i].String())
	assert.Equal(t, "before line "+marked(t, "second")+", make b wait for an event recorded on a after line "+marked(t, "first"), r.Findings[i].Fix)
}

func TestFindingsWithTheSameStacksAreCounted(t *testing.T) {
	var descend func(h *api.Host, a, b *api.Stream, depth int)
	descend = func(h *api.Host, a, b *api.Stream, depth int) {
		x := newCell(h)
		writeCell(a, x)
		writeCell(b, x)
		_ = h.Device(0).Synchronize()
		if depth > 1 {
			descend(h, a, b, depth-1)
		}
	}
	program := func(h *api.Host) {
		a, b := twoStreams(h)
		descend(h, a, b, 40)
	}
	live := open(t)
	program(live.Host())
	for _, r := range []sim.Result{sim.Run(program), live.Close()} {
		require.Len(t, r.Findings, 2, "one with the recursive call, and one without")
		assert.Equal(t, 0, r.Findings[0].Repeats)
		assert.Contains(t, r.Findings[1].String(), "count  39 times in this execution")
	}
}

func TestARecordInAHelperMovesWithItsCall(t *testing.T) {
	record := func(e *api.Event, s *api.Stream) { _ = e.Record(s) }
	r := sim.Run(func(h *api.Host) {
		a, b := twoStreams(h)
		x, ready := newCell(h), h.Device(0).NewEvent(api.Named("ready"))
		record(ready, a) // records
		writeCell(a, x)  // produces
		_ = b.Wait(ready)
		writeCell(b, x)
	})
	require.Len(t, r.Findings, 1)
	assert.Contains(t, r.Findings[0].Fix, "move the record at line "+marked(t, "records")+" to just after line "+marked(t, "produces"))
}

func TestAFrontEndsStackIsReadOnlyForAReport(t *testing.T) {
	lookups := 0
	at := func(line int) *api.Site {
		return api.LazyStack(func() []trace.Frame {
			lookups++
			library := trace.Frame{Function: "_call", File: "torch.py", Line: 1, Library: true}
			return []trace.Frame{
				library, {Function: "forward", File: "model.py", Line: 3}, library, library, {Function: "train", File: "train.py", Line: line}, library,
			}
		})
	}
	program := func(ordered bool) sim.Program {
		return func(h *api.Host) {
			h.At(api.NewSite("train.py", 1))
			a, b := twoStreams(h)
			x := newCell(h)
			h.At(at(7))
			writeCell(a, x)
			if ordered {
				_ = a.Synchronize()
			}
			h.At(at(8).InRange("step 1"))
			writeCell(b, x)
		}
	}
	live := open(t)
	program(true)(live.Host())
	assert.Equal(t, "nothing was found in this one execution", live.Close().String())
	assert.Zero(t, lookups)

	r := sim.Run(program(false))
	require.Len(t, r.Findings, 1)
	assert.Contains(t, r.Findings[0].String(), `
  write  kernel "write" on stream b, in range "step 1"   train.py:8
           forward             model.py:3
           (2 library frames)
           train               train.py:8
  fix    before line 8,`)
}
