package proptest

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/litmus"
)

func kindsIn(programs *rapid.Generator[*litmus.File], n int) []string {
	kinds := map[string]bool{}
	for seed := range n {
		for st := range programs.Example(seed).Body.All() {
			kinds[fmt.Sprintf("%T", st)[len("litmus."):]] = true
		}
	}
	return slices.Sorted(maps.Keys(kinds))
}

// A statement that the language gains fails this test until it is generated too.
func TestArbitraryUsesEveryStatement(t *testing.T) {
	source, err := os.ReadFile("../sim/litmus/ast.go")
	require.NoError(t, err)
	var all []string
	for _, match := range regexp.MustCompile(`func \((\w+)\) statement\(\)`).FindAllSubmatch(source, -1) {
		all = append(all, string(match[1]))
	}
	assert.ElementsMatch(t, all, kindsIn(Arbitrary(Shape{}), 200))
}

func TestAShapeBoundsItsPrograms(t *testing.T) {
	programs := Arbitrary(Shape{Size: 5, Streams: 2, Buffers: 1, Vocabulary: Events})
	assert.Equal(t, []string{"Buffer", "Event", "Launch", "Record", "Stream", "Wait"}, kindsIn(programs, 50))
	rapid.Check(t, func(t *rapid.T) {
		f := programs.Draw(t, "program")
		assert.LessOrEqual(t, count[litmus.Launch](f)+count[litmus.Record](f), 5)
		assert.LessOrEqual(t, count[litmus.Stream](f), 2)
		assert.LessOrEqual(t, count[litmus.Buffer](f), 1)
	})
	assert.Panics(t, func() { Arbitrary(Shape{Size: -1}) })
}

func TestAnyShapeGivesProgramsThatCompile(t *testing.T) {
	quickly(t, 500)
	rapid.Check(t, func(t *rapid.T) {
		bound := rapid.IntRange(0, 5)
		shape := Shape{
			Size: rapid.IntRange(0, 30).Draw(t, "size"), Streams: bound.Draw(t, "streams"), Buffers: bound.Draw(t, "buffers"), Threads: bound.Draw(t, "threads"),
			Vocabulary: Everything &^ Feature(rapid.Uint32().Draw(t, "without")),
		}
		generators := []*rapid.Generator[*litmus.File]{Arbitrary(shape), Synchronized(shape), MissingWait(shape)}
		f := drawer(rapid.OneOf(generators...))(t)
		parsed, err := litmus.Parse(f.Name, strings.NewReader(f.String()))
		require.NoError(t, err, f.String())
		_, err = litmus.Compile(parsed)
		require.NoError(t, err, f.String())
	})
}

func tokenIn(p *litmus.Program) string {
	if found := regexp.MustCompile(`(?m)^# streamsim check FILE --replay (\S+)$`).FindStringSubmatch(p.File().Text()); found != nil {
		return found[1]
	}
	return ""
}

// A counterexample that is saved in testdata/regressions, as it was printed, is a test.
func TestRegressions(t *testing.T) {
	paths, err := filepath.Glob("testdata/regressions/*.litmus")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			p := compile(t, string(text))
			if len(p.File().Expect) > 0 {
				_, failures := p.Test()
				assert.Empty(t, failures)
			}
			objection, _ := agreesWithModel(tally{})(p)
			assert.Empty(t, objection)
			for _, schedule := range assorted(8) {
				assert.NoError(t, allGuarantees(tally{})(execute(p, sim.Using(schedule.Strategy()))))
			}
			// A fix may change the steps, so the token is followed as far as it fits.
			if text := tokenIn(p); text != "" {
				token, err := scheduler.ParseToken(text)
				require.NoError(t, err)
				assert.NoError(t, allGuarantees(tally{})(execute(p, sim.Using(scheduler.Replay(token.Schedule)))))
			}
		})
	}
}
