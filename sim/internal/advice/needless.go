package advice

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim/internal/report"
)

// A Program can be run without the waits and syncs of some of its lines.
type Program interface {
	Search(without []trace.Site) (Search, error)
	Trace(without []trace.Site, s scheduler.Strategy) (*trace.Trace, error)
}

// A Search is what a search of every execution found.
type Search struct {
	Failed   bool
	Complete bool
	Outcomes []map[string]int64
}

// A Wait is a line that waits or synchronises, however often it runs.
type Wait struct {
	Site  trace.Site
	What  string        // such as "sync of stream a"
	Saves time.Duration // if it alone is removed
}

// Savings is a set of waits that can be removed together.
type Savings struct {
	Needless      []Wait // in the order of their lines
	Undecided     []Wait // the search without these was cut short
	Before, After time.Duration
}

// ErrNotVerified means that there is nothing to compare a program's variants with.
var ErrNotVerified = errors.New("only a verified program has needless waits")

// ErrFails is the case of [ErrNotVerified] in which the program has a finding.
var ErrFails = fmt.Errorf("%w, and this one has a finding", ErrNotVerified)

// Needless finds waits that a program can lose together. No one execution can
// show that, since a wait that it does not need may keep another from a race,
// or a query from failing. So each wait is left out in turn, dearest first and
// along with those already found, and stays out only if the complete search
// then has no finding and no new outcome.
//
// It looks for the lines that wait under the timed schedule and the samples.
func Needless(p Program, samples []scheduler.Strategy) (Savings, error) {
	whole, err := p.Search(nil)
	switch {
	case err != nil:
		return Savings{}, err
	case whole.Failed:
		return Savings{}, ErrFails
	case !whole.Complete:
		return Savings{}, fmt.Errorf("%w, and the search of this one was cut short", ErrNotVerified)
	}
	before, err := measure(p, nil)
	if err != nil {
		return Savings{}, err
	}
	waits, err := candidates(p, samples, before)
	if err != nil {
		return Savings{}, err
	}

	savings := Savings{Before: before.makespan, After: before.makespan}
	allowed := outcomeSet(whole.Outcomes)
	var removed []trace.Site
	for _, wait := range waits {
		without := append(slices.Clip(removed), wait.Site)
		after, err := measure(p, without)
		if err != nil {
			return Savings{}, err
		}
		if after.worseThan(before) || after.makespan > savings.After {
			continue
		}
		switch search, err := p.Search(without); {
		case err != nil:
			return Savings{}, err
		case search.Failed || !allowed.includes(search.Outcomes):
		case !search.Complete:
			savings.Undecided = append(savings.Undecided, wait)
		default:
			removed, savings.After = without, after.makespan
			savings.Needless = append(savings.Needless, wait)
		}
	}
	slices.SortFunc(savings.Needless, byLine)
	slices.SortFunc(savings.Undecided, byLine)
	return savings, nil
}

func byLine(a, b Wait) int {
	return cmp.Or(cmp.Compare(a.Site.File, b.Site.File), cmp.Compare(a.Site.Line, b.Site.Line))
}

// candidates returns the lines that wait under some schedule, the one that costs most first.
func candidates(p Program, samples []scheduler.Strategy, before trial) ([]Wait, error) {
	found, mixed := map[trace.Site]Wait{}, map[trace.Site]bool{}
	for _, strategy := range append([]scheduler.Strategy{scheduler.Timed()}, samples...) {
		t, err := p.Trace(nil, strategy)
		if err != nil {
			return nil, err
		}
		for site, plain := range plainLines(t) {
			mixed[site] = mixed[site] || !plain
		}
		for i := range t.Steps {
			s := &t.Steps[i]
			if _, seen := found[s.Site]; !seen && s.Phase == trace.Call && (s.Op == trace.OpWait || s.Op == trace.OpSync) {
				found[s.Site] = Wait{Site: s.Site, What: describeWait(t, s)}
			}
		}
	}
	maps.DeleteFunc(found, func(site trace.Site, _ Wait) bool { return mixed[site] })

	// Of two waits that do the same job, the later one is the repetition.
	waits := slices.SortedFunc(maps.Values(found), func(a, b Wait) int { return byLine(b, a) })
	for i := range waits {
		alone, err := p.Trace([]trace.Site{waits[i].Site}, scheduler.Timed())
		if err != nil {
			return nil, err
		}
		waits[i].Saves = max(before.makespan-alone.Timing().Makespan, 0)
	}
	slices.SortStableFunc(waits, func(a, b Wait) int { return cmp.Compare(b.Saves, a.Saves) })
	return waits, nil
}

func describeWait(t *trace.Trace, s *trace.Step) string {
	stream, event := t.Object(s.Stream), "an event"
	if name := t.Object(s.Event).Name; !report.Unnamed(name) {
		event = "event " + name
	}
	switch {
	case s.Op == trace.OpWait:
		return "wait of " + report.StreamName(stream) + " for " + event
	case s.Event != 0:
		return "sync of " + event
	case s.Stream != 0:
		return "sync of " + report.StreamName(stream)
	}
	return "sync of " + t.Object(s.Object).Name
}

// fixedStrategies returns the timed strategy, and then the two extremes.
func fixedStrategies() []scheduler.Strategy {
	return []scheduler.Strategy{scheduler.Timed(), scheduler.Lazy(), scheduler.Eager()}
}

// A trial sums up the executions of the fixed strategies. The extremes also show
// up a wait that guards an ordinary Go variable, which a search knows nothing of.
type trial struct {
	makespan  time.Duration // of the timed one
	failed    bool
	abandoned []int // by strategy
}

func (t trial) worseThan(other trial) bool {
	return t.failed || !slices.EqualFunc(t.abandoned, other.abandoned, func(ours, theirs int) bool { return ours <= theirs })
}

func measure(p Program, without []trace.Site) (trial, error) {
	var sum trial
	for i, strategy := range fixedStrategies() {
		t, err := p.Trace(without, strategy)
		if err != nil {
			return trial{}, err
		}
		if i == 0 {
			sum.makespan = t.Timing().Makespan
		}
		sum.failed, sum.abandoned = sum.failed || len(t.Findings) > 0, append(sum.abandoned, abandoned(t))
	}
	return sum, nil
}

// abandoned counts the accesses that the main thread does not wait for before it
// returns. A closing sync orders nothing in the program, but its caller needs it.
func abandoned(t *trace.Trace) (accesses int) {
	awaited := make([]bool, len(t.Steps))
	behind := map[trace.ID]bool{} // the agents that have a later step which is awaited
	for at := len(t.Steps) - 1; at >= 0; at-- {
		s := &t.Steps[at]
		if !awaited[at] && !behind[s.Agent] && s.Agent != t.Steps[0].Agent {
			accesses += len(s.Accesses)
			continue
		}
		behind[s.Agent] = true
		for _, edge := range s.Edges {
			awaited[edge.From] = awaited[edge.From] || edge.Kind.Orders()
		}
	}
	return accesses
}

type outcomes map[string]bool

// outcomeKey relies on fmt, which prints a map in the order of its keys.
func outcomeKey(outcome map[string]int64) string { return fmt.Sprintf("%#v", outcome) }

func outcomeSet(list []map[string]int64) outcomes {
	set := outcomes{}
	for _, outcome := range list {
		set[outcomeKey(outcome)] = true
	}
	return set
}

func (set outcomes) includes(list []map[string]int64) bool {
	return !slices.ContainsFunc(list, func(outcome map[string]int64) bool { return !set[outcomeKey(outcome)] })
}
