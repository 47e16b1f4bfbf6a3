package scheduler

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

var machines = flag.Int("machines", 400, "the number of random machines on which to compare the searches")

func TestDPORRunsEachClassOnceWhenFootprintsAreFixed(t *testing.T) {
	for seed := range uint64(*machines) {
		for class, runs := range compareSearches(t, seed, false) {
			require.Equal(t, 1, runs, "seed %d, class %s", seed, class)
		}
	}
}

func TestDPORMissesNoClassWhenFootprintsDependOnData(t *testing.T) {
	classes, runs := 0, 0
	for seed := range uint64(*machines) {
		for _, n := range compareSearches(t, seed, true) {
			classes, runs = classes+1, runs+n
		}
	}
	t.Logf("%d executions for %d classes", runs, classes)
}

func compareSearches(t *testing.T, seed uint64, varying bool) map[string]int {
	m := randomMachine(seed, varying)
	all, err := m.classes(Unreduced())
	require.NoError(t, err)
	reduced, err := m.classes(DPOR())
	require.NoError(t, err, "seed %d", seed)
	for class := range all {
		require.NotZero(t, reduced[class], "seed %d misses %s", seed, class)
	}
	require.Len(t, reduced, len(all), "seed %d", seed)
	return reduced
}

// An explorer keeps the order of the last execution's first steps, and a worker may get any branch next.
func TestABranchHasTheSameChildrenWhateverItsExplorerRanBefore(t *testing.T) {
	for seed := range uint64(*machines) {
		m, used := randomMachine(seed, seed%2 == 0), DPOR()
		random := rand.New(rand.NewPCG(seed, 1))
		childrenOf := func(b *Branch, x Explorer) (children []*Branch, causes [][]int) {
			m.step(x, x.Begin(b))
			children, err := x.End()
			require.NoError(t, err)
			for _, child := range children {
				causes = append(causes, child.Causes())
			}
			return children, causes
		}
		for pending := []*Branch{{}}; len(pending) > 0; {
			i := random.IntN(len(pending))
			_, want := childrenOf(pending[i], DPOR())
			children, got := childrenOf(pending[i], used)
			require.Equal(t, want, got, "seed %d", seed)
			pending = append(slices.Delete(pending, i, i+1), children...)
		}
	}
}
