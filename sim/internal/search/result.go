package search

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim/internal/report"
)

// A Bound is what kept a search from running every execution.
type Bound string

// The bounds.
const (
	FirstFinding      Bound = report.FirstFinding
	OneExecution      Bound = "one execution is not a search"
	OneShard          Bound = "one shard is not the whole search"
	StepsPerExecution Bound = "the limit on the steps of one execution"
	LongPolling       Bound = "a polling loop may end in a way that was not searched"
	KeptViews         Bound = "the program writes through a slice that it has kept"
	ExecutionBudget   Bound = "the budget of executions"
	StepBudget        Bound = "the budget of steps"
	TimeBudget        Bound = "the budget of time"
	Interrupted       Bound = "interrupted"

	otherPlan Bound = "the search has started again" // no result has it
)

// A Result is what a run or a search found. Its fields mean what those of
// sim.Result do. With no finding, no bound and no error, the program is verified.
type Result struct {
	Findings []Finding
	Err      error

	Executions, Sampled int64
	Runs                int64
	Steps               int64
	Exhaustive          bool
	Bound               Bound
	Reason              string
	PollBound           int
	Extent              *report.Extent

	Outcomes  []Outcome
	Rules     actors.Rules // of a search, those that its recordings are to be replayed under
	Recording *Recording   // of a run's one execution, or of a search's first finding
	Makespan  time.Duration
	Memory    map[trace.ID][]byte
}

// A Finding is one thing that is wrong with a program, and how to see it again.
type Finding struct {
	trace.Finding
	Fix       report.Fix
	Recording *Recording // nil if no execution can be relied on to show it
	Position  []int      // of the first execution that had it, in depth-first order
}

// An Outcome is the values that one execution observed.
type Outcome = map[string]int64

// hashOutcome is a sum, so that the map's order cannot reach it.
func hashOutcome(o Outcome) (sum uint64) {
	for name, value := range o {
		sum += scheduler.Mix(actors.HashName(name), uint64(value))
	}
	return sum
}

// An outcomeSet holds distinct outcomes by their hashes.
type outcomeSet map[uint64][]Outcome

func (s outcomeSet) has(hash uint64, o Outcome) bool {
	return slices.ContainsFunc(s[hash], func(known Outcome) bool { return maps.Equal(known, o) })
}

func (s outcomeSet) add(hash uint64, o Outcome) {
	if !s.has(hash, o) {
		s[hash] = append(s[hash], o)
	}
}

func (s outcomeSet) sorted() []Outcome {
	return DistinctOutcomes(slices.Concat(slices.Collect(maps.Values(s))...))
}

// DistinctOutcomes sorts outcomes in place, and drops the repeats.
func DistinctOutcomes(outcomes []Outcome) []Outcome {
	named := map[string]bool{}
	for _, o := range outcomes {
		for name := range o {
			named[name] = true
		}
	}
	names := slices.Sorted(maps.Keys(named))
	slices.SortFunc(outcomes, func(a, b Outcome) int {
		for _, name := range names {
			x, inA := a[name]
			y, inB := b[name]
			switch {
			case inA && !inB:
				return 1
			case inB && !inA:
				return -1
			case x != y:
				return cmp.Compare(x, y)
			}
		}
		return 0
	})
	return slices.CompactFunc(outcomes, maps.Equal)
}
