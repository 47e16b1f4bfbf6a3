package native_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/proptest"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/litmus"
	"github.com/streamsim/streamsim/sim/native"
	"github.com/streamsim/streamsim/sim/native/internal/ascuda"
)

var (
	litmusPrograms = flag.Int("litmus.programs", 16, "how many generated litmus programs to run as CUDA")
	litmusSeed     = flag.Int("litmus.seed", 1, "the seed of the first of them")
)

// inCUDA is the part of the litmus language that CUDA's runtime has too.
const inCUDA = proptest.Events | proptest.Syncs | proptest.Queries | proptest.HostAccess | proptest.DefaultStream |
	proptest.Devices | proptest.Copies | proptest.Ranges | proptest.Callbacks | proptest.Threads | proptest.Locks |
	proptest.Control | proptest.Destroys | proptest.Frees | proptest.StreamOrdered | proptest.Managed | proptest.Graphs |
	proptest.Strict | proptest.Polling

// maxExecutions keeps to programs whose search is quick even with a process for each execution.
const maxExecutions = 24

// A twin is a litmus program, with its number in a CUDA source and what a complete search of it has found.
type twin struct {
	seed, number int
	file         *litmus.File
	want         sim.Result
}

func generateTwins(t *testing.T) (twins []twin, cuda *ascuda.Source) {
	shape := proptest.Shape{Size: 8, Vocabulary: inCUDA}
	generators := []*rapid.Generator[*litmus.File]{
		proptest.Arbitrary(shape), proptest.Synchronized(shape), proptest.Arbitrary(shape), proptest.MissingWait(shape),
	}
	cuda = new(ascuda.Source)
	for seed := *litmusSeed; len(twins) < *litmusPrograms; seed++ {
		file := generators[seed%len(generators)].Example(seed)
		program, err := litmus.Compile(file)
		require.NoError(t, err)
		want := program.Check(sim.All(), sim.MaxExecutions(maxExecutions), sim.Workers(1), sim.NoAdvice())
		require.NoError(t, want.Err)
		if !want.Exhaustive || slices.ContainsFunc(want.Findings, usesUnboundName) {
			continue
		}
		number, err := cuda.Add(file)
		if !errors.Is(err, ascuda.ErrNoCounterpart) {
			require.NoError(t, err)
			twins = append(twins, twin{seed, number, file, want})
		}
	}
	return twins, cuda
}

// In C such a name would be a null pointer, which is another mistake.
func usesUnboundName(f sim.Finding) bool {
	return strings.Contains(f.Summary, "its declaration has not run")
}

// verdicts returns those that a search may give if it stops at its first finding.
func (w twin) verdicts() (allowed []string) {
	for _, f := range w.want.Findings {
		allowed = append(allowed, string(f.Kind))
		if f.Kind == trace.UseAfterFree && w.freesPageableMemory() {
			allowed = append(allowed, string(trace.Race)) // In C, a free counts as a write.
		}
	}
	if allowed == nil {
		return []string{"ok"}
	}
	return allowed
}

func (w twin) freesPageableMemory() bool {
	pageable := map[string]bool{}
	for statement := range w.file.Body.All() {
		if declared, ok := statement.(litmus.Buffer); ok {
			pageable[declared.Name] = declared.Memory == litmus.Pageable
		}
		if freed, ok := statement.(litmus.Free); ok && pageable[freed.Buffer] {
			return true
		}
	}
	return false
}

// compare runs the search that `streamsim run` does, whose result is what --json prints.
func (w twin) compare(t *testing.T, program string) {
	search := native.Search{Command: []string{program, strconv.Itoa(w.number)}, Timeout: time.Minute, MaxExecutions: 100 * maxExecutions}
	search.Tuning = []sim.Option{sim.NoShrink(), sim.NoAdvice(), sim.Workers(1)}
	if w.file.Options.Strict {
		search.Options = "strict"
	}
	got, err := search.Run(t.Context())
	require.NoError(t, err, "%v", w.file)
	result, err := json.Marshal(got.Result)
	require.NoError(t, err)
	about := fmt.Sprintf("%v\n%s\n%s", w.file, result, got.Output)

	t.Logf("%s after %d executions, and %d as a litmus program", got.Verdict, got.Executions, w.want.Executions)
	require.Contains(t, w.verdicts(), got.Verdict, about)
	if len(w.want.Findings) == 0 {
		assert.True(t, got.Exhaustive, about)
		assert.ElementsMatch(t, withValues(w.want.Outcomes), withValues(got.Outcomes), about)
	}
}

// withValues drops the one empty outcome of a program that has no registers.
func withValues[O ~map[string]int64](outcomes []O) (kept []map[string]int64) {
	for _, outcome := range outcomes {
		if len(outcome) > 0 {
			kept = append(kept, outcome)
		}
	}
	return kept
}

func TestLitmusProgramsGetTheSameAnswerAsCUDA(t *testing.T) {
	t.Parallel()
	needCompiler(t)
	twins, cuda := generateTwins(t)
	program := build(t, "-w", source(t, "litmus.cu", cuda.String()))

	verdicts := map[string]int{}
	for _, w := range twins {
		verdicts[w.verdicts()[0]]++
		t.Run(fmt.Sprint("seed ", w.seed), func(t *testing.T) {
			t.Parallel()
			w.compare(t, program)
		})
	}
	t.Log(verdicts)
}
