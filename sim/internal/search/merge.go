package search

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/streamsim/streamsim/sim/internal/report"
)

// A Saved result is one that [report.ReadShard] returned, and the name that errors give it.
type Saved struct {
	Name string
	*report.Result
}

// Merge returns the result of the whole search. It needs each of its shards
// exactly once, in any order.
func Merge(inputs []Saved) (*report.Result, error) {
	if err := checkSet(inputs); err != nil {
		return nil, err
	}
	inputs = slices.SortedFunc(slices.Values(inputs), func(a, b Saved) int { return a.Shard.Index - b.Shard.Index })

	whole := &report.Result{File: inputs[0].File, Exhaustive: true}
	for _, in := range inputs {
		whole.Executions += in.Executions
		whole.Sampled += in.Sampled
		whole.Steps += in.Steps
		whole.Findings = append(whole.Findings, in.Findings...)
		whole.Suppressed = mergeSuppressed(whole.Suppressed, in.Suppressed)
		whole.Outcomes = append(whole.Outcomes, in.Outcomes...)
		whole.Assumes = append(whole.Assumes, in.Assumes...)
		whole.Exhaustive = whole.Exhaustive && in.Shard.Complete
		if !in.Shard.Complete && in.Bound != "" && whole.Bound == "" {
			whole.Bound = fmt.Sprintf("%s, in shard %d", in.Bound, in.Shard.Index)
			whole.Reason = in.Reason
		}
	}
	whole.Findings = mergeFindings(whole.Findings, inputs[0].Shard.All)
	whole.Outcomes = DistinctOutcomes(whole.Outcomes)
	whole.Assumes = slices.Compact(slices.Sorted(slices.Values(whole.Assumes)))
	whole.Conclude()
	return whole, nil
}

func checkSet(inputs []Saved) error {
	if len(inputs) == 0 {
		return errors.New("there are no shards to merge")
	}
	first, names := inputs[0], map[int]string{}
	for _, in := range inputs {
		if in.Shard.Count != first.Shard.Count {
			return fmt.Errorf("%s is a foreign shard: it is one of %d, and %s is one of %d",
				in.Name, in.Shard.Count, first.Name, first.Shard.Count)
		}
		if in.Shard.Search != first.Shard.Search || in.Shard.All != first.Shard.All {
			return fmt.Errorf("%s is a foreign shard: its program, flags or streamsim differ from those of %s", in.Name, first.Name)
		}
		if other, ok := names[in.Shard.Index]; ok {
			return fmt.Errorf("shard %d/%d is repeated: in %s and in %s", in.Shard.Index, in.Shard.Count, other, in.Name)
		}
		names[in.Shard.Index] = in.Name
	}

	const shown = 10
	var missing []string
	for i := 0; i < first.Shard.Count && len(missing) < shown; i++ {
		if _, ok := names[i]; !ok {
			missing = append(missing, strconv.Itoa(i))
		}
	}
	if more := first.Shard.Count - len(names) - len(missing); more > 0 {
		missing = append(missing, fmt.Sprintf("and %d more", more))
	}
	if len(missing) > 0 {
		return fmt.Errorf("missing shards, of %d: %s", first.Shard.Count, strings.Join(missing, ", "))
	}
	return nil
}

// mergeSuppressed keeps each suppression's largest count, since shards meet the same findings.
func mergeSuppressed(all, more []report.Suppressed) []report.Suppressed {
	for _, s := range more {
		i := slices.IndexFunc(all, func(known report.Suppressed) bool { return known.By == s.By })
		if i < 0 {
			all = append(all, s)
		} else {
			all[i].Findings = max(all[i].Findings, s.Findings)
		}
	}
	return all
}

// mergeFindings keeps what one search would report: the findings of the first
// execution that has any, or with all, the first of each.
func mergeFindings(findings []report.Entry, all bool) []report.Entry {
	slices.SortStableFunc(findings, func(a, b report.Entry) int { return slices.Compare(a.Position, b.Position) })
	var kept []report.Entry
	seen := map[string]bool{}
	for _, f := range findings {
		if !all && !slices.Equal(f.Position, findings[0].Position) {
			break
		}
		if key := fmt.Sprint(f.Kind, slices.Sorted(slices.Values(f.Lines))); !seen[key] {
			seen[key] = true
			kept = append(kept, f)
		}
	}
	return kept
}
