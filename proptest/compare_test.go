package proptest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/proptest/internal/model"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/litmus"
)

// search runs a complete search that only counts, and gives up after so many executions.
func search(p *litmus.Program, budget int64, options ...sim.Option) sim.Result {
	return p.Check(append(options, counting(budget)...)...)
}

func counting(budget int64) []sim.Option {
	return []sim.Option{sim.NoShrink(), sim.NoAdvice(), sim.MaxExecutions(budget)}
}

func behaviour(r sim.Result) (b model.Result) {
	for _, f := range r.Findings {
		b.Kinds = append(b.Kinds, f.Kind)
	}
	for _, outcome := range r.Outcomes {
		b.Outcomes = append(b.Outcomes, litmus.FormatOutcome(outcome))
	}
	slices.Sort(b.Kinds)
	slices.Sort(b.Outcomes)
	b.Kinds = slices.Compact(b.Kinds)
	return b
}

// broken says what is wrong with a result whatever the program.
func broken(r sim.Result) string {
	ours := func(f sim.Finding) bool { return f.Kind == trace.Panic || f.Kind == trace.Nondeterminism }
	if r.Err != nil || slices.ContainsFunc(r.Findings, ours) {
		return commented(r.String())
	}
	return ""
}

// disagreement compares a search with what the program can do, and states that as
// expect lines. A search that was cut short may have missed something.
func disagreement(got sim.Result, want model.Result, source string) string {
	have := behaviour(got)
	agrees := subset(have.Kinds, want.Kinds) && subset(have.Outcomes, want.Outcomes)
	if got.Exhaustive {
		agrees = agrees && subset(want.Kinds, have.Kinds) && subset(want.Outcomes, have.Outcomes)
	}
	if agrees {
		return broken(got)
	}
	text := commented(fmt.Sprintf("The search gives %v %q, and %s gives:", have.Kinds, have.Outcomes, source))
	if len(want.Kinds) == 0 {
		text += "expect ok\n"
	}
	for _, kind := range want.Kinds {
		text += "expect " + string(kind) + "\n"
	}
	if len(want.Outcomes) > 0 && want.Outcomes[0] != "" {
		text += "expect outcomes " + strings.Join(want.Outcomes, " | ") + "\n"
	}
	for _, f := range got.Findings {
		if !slices.Contains(want.Kinds, f.Kind) {
			return text + commented(f.Summary, "streamsim check FILE --replay "+f.Replay)
		}
	}
	return text
}

func subset[T comparable](some, all []T) bool {
	return !slices.ContainsFunc(some, func(x T) bool { return !slices.Contains(all, x) })
}

func (counts tally) note(p *litmus.Program, r sim.Result) {
	f := p.File()
	counts["executions"] += int(r.Executions)
	for what, has := range map[string]bool{
		"with threads":            count[litmus.Thread](f) > 0,
		"with locks or flags":     count[litmus.Lock](f)+count[litmus.Await](f) > 0,
		"with queries":            count[litmus.Query](f) > 0,
		"with polling loops":      count[litmus.Query](f) > 0 && count[litmus.Repeat](f) > 0,
		"with released blocks":    count[litmus.Release](f) > 0,
		"with callbacks":          count[litmus.Callback](f) > 0,
		"with several outcomes":   len(r.Outcomes) > 1,
		"with several executions": r.Executions > 1,
		"with a finding":          len(r.Findings) > 0,
	} {
		if has {
			counts[what]++
		}
	}
}

const modelled = Everything &^ (Stalls | Faults | Audits | MessageGrain)

func agreesWithModel(counts tally) func(*litmus.Program) (string, bool) {
	return func(p *litmus.Program) (string, bool) {
		want, err := model.Explore(p.File(), 1500)
		if err != nil {
			counts["set aside"]++
			return "", false
		}
		got := search(p, 2000, sim.All())
		if got.Exhaustive {
			counts.note(p, got)
		} else {
			counts["set aside"]++
		}
		return disagreement(got, want, "the model"), got.Exhaustive
	}
}

func TestTheSimulatorAgreesWithTheModel(t *testing.T) {
	quickly(t, 300)
	rapid.Check(t, forPrograms(Arbitrary(Shape{Size: 7, Vocabulary: modelled}), agreesWithModel(newTally(t))))
}

// These wrong passes need several things at once, which a draw from the whole vocabulary seldom has.
func TestTheDefaultsAgreeWithTheModel(t *testing.T) {
	for name, shape := range map[string]Shape{
		"allocator": {Size: 5, Streams: 2, Threads: 1, Vocabulary: Allocators | Events | Syncs | HostAccess | Threads | DefaultStream},
		"blocking":  {Size: 5, Streams: 2, Threads: 1, Vocabulary: Callbacks | Locks | Frees | Copies | Devices | Strict | Managed},
	} {
		t.Run(name, func(t *testing.T) {
			quickly(t, 250)
			rapid.Check(t, forPrograms(Arbitrary(shape), agreesWithModel(newTally(t))))
		})
	}
}

func FuzzTheSimulatorAgreesWithTheModel(f *testing.F) {
	f.Add([]byte(strings.Repeat("any bytes are a program", 200)))
	f.Fuzz(rapid.MakeFuzz(forPrograms(Arbitrary(Shape{Size: 7, Vocabulary: modelled}), agreesWithModel(tally{}))))
}

// A sizer multiplies the alternatives along one random execution, which
// estimates the number of interleavings (Knuth, 1975).
type sizer struct {
	scheduler.Strategy
	size float64
}

func (s *sizer) Pick(enabled *scheduler.Enabled) int {
	s.size *= float64(enabled.Len())
	return s.Strategy.Pick(enabled)
}

func (s *sizer) Choose(n int) int {
	s.size *= float64(n)
	return s.Strategy.Choose(n)
}

func interleavings(p *litmus.Program) (estimate float64) {
	const probes = 4
	for seed := range uint64(probes) {
		s := &sizer{scheduler.Random(seed), 1}
		p.Run(sim.Using(s), sim.NoAdvice())
		estimate += s.size / probes
	}
	return estimate
}

func agreesWithUnreduced(counts tally) func(*litmus.Program) (string, bool) {
	return func(p *litmus.Program) (string, bool) {
		var all sim.Result
		if n := interleavings(p); n > 1 && n < 600 {
			all = search(p, 3000, sim.All(), sim.Unreduced())
		}
		if !all.Exhaustive {
			counts["set aside"]++
			return "", false
		}
		got := search(p, 0, sim.All())
		counts["interleavings"] += int(all.Executions)
		counts.note(p, got)
		return broken(all) + disagreement(got, behaviour(all), "the unreduced one"), true
	}
}

const concurrency = Threads | Locks | Queries | Callbacks

func concurrent(f *litmus.File) bool {
	return count[litmus.Thread](f)+count[litmus.Query](f)+count[litmus.Callback](f) > 0
}

func TestTheReducedSearchAgreesWithTheUnreduced(t *testing.T) {
	t.Run("concurrency", func(t *testing.T) {
		quickly(t, 60)
		shape := Shape{Size: 4, Streams: 2, Buffers: 1, Vocabulary: concurrency | HostAccess | Events | AllowRace}
		rapid.Check(t, forPrograms(Arbitrary(shape).Filter(concurrent), agreesWithUnreduced(newTally(t))))
	})
	t.Run("everything", func(t *testing.T) {
		quickly(t, 60)
		shape := Shape{Size: 4, Streams: 2, Buffers: 2, Vocabulary: Everything &^ MessageGrain}
		rapid.Check(t, forPrograms(Arbitrary(shape), agreesWithUnreduced(newTally(t))))
	})
}

func coversSchedules(counts tally) func(*litmus.Program) (string, bool) {
	return func(p *litmus.Program) (string, bool) {
		all := search(p, 500, sim.All())
		if objection := broken(all); objection != "" || !all.Exhaustive {
			counts["set aside"]++
			return objection, false
		}
		counts.note(p, all)
		found := behaviour(all)
		for i, schedule := range assorted(24) {
			options := []sim.Option{sim.Using(schedule.Strategy()), sim.NoAdvice()}
			if i%3 == 2 {
				options = append(options, sim.MessageGrain())
			}
			one := p.Run(options...)
			if did := behaviour(one); one.Err != nil || !subset(did.Kinds, found.Kinds) || !subset(did.Outcomes, found.Outcomes) {
				return commented(fmt.Sprintf("The search gives %v %q, and misses %v %q:", found.Kinds, found.Outcomes, did.Kinds, did.Outcomes),
					"streamsim check FILE --replay "+one.Token), true
			}
		}
		return "", true
	}
}

// tangles are the features whose bugs need two threads and several other things
// at once, which a draw from the whole vocabulary seldom brings together.
var tangles = []Feature{
	Threads | Queries | HostAccess | Control | AllowRace | Locks | Callbacks,
	Threads | Queries | Collectives | Stalls | Frees | Callbacks,
	Threads | Queries | Faults | Allocators | HostAccess | Events,
	Threads | Queries | Graphs | DefaultStream | Destroys | Misuse | Events,
	Threads | Queries | Copies | Frees | StreamOrdered | Audits | Faults,
}

func tangled(size int) *rapid.Generator[*litmus.File] {
	var programs []*rapid.Generator[*litmus.File]
	for _, features := range tangles {
		programs = append(programs, Arbitrary(Shape{Size: size, Streams: 2, Buffers: 2, Vocabulary: features}))
	}
	return rapid.OneOf(programs...)
}

// Programs too large for the unreduced search, or outside the model, are
// sampled: what any schedule does at either grain, the reduced search has found.
func TestTheSearchCoversEverySchedule(t *testing.T) {
	quickly(t, 40)
	programs := rapid.OneOf(tangled(6), Arbitrary(Shape{Size: 9, Vocabulary: Everything &^ MessageGrain}))
	rapid.Check(t, forPrograms(programs, coversSchedules(newTally(t))))
}

// Declarations and waits come on top of the size, so these have some 30 statements.
var wellOrdered = Shape{Vocabulary: Everything &^ MessageGrain}

func TestACorrectProgramHasNoFinding(t *testing.T) {
	quickly(t, 400)
	counts := newTally(t)
	rapid.Check(t, forPrograms(Synchronized(wellOrdered), func(p *litmus.Program) (string, bool) {
		r := search(p, 5000)
		counts.note(p, r)
		if r.Err != nil || r.Verdict == sim.Failed {
			return commented(r.String()), true
		}
		return "", r.Verdict == sim.Verified
	}))
}

func TestAMissingWaitIsARace(t *testing.T) {
	quickly(t, 400)
	counts := newTally(t)
	races := func(r sim.Result) bool { return slices.Contains(behaviour(r).Kinds, trace.Race) }
	rapid.Check(t, forPrograms(MissingWait(wellOrdered), func(p *litmus.Program) (string, bool) {
		r := search(p, 0)
		if races(r) && r.Executions == 1 {
			counts["found in the first execution"]++
		}
		counts.note(p, r)
		if !races(r) {
			return commented(r.String()), true
		}
		return "", true
	}))
}

// The generators' promises rest on the model too, and not on the simulator alone.
func TestTheModelAgreesWithTheGenerators(t *testing.T) {
	shape := Shape{Size: 5, Vocabulary: modelled}
	for name, programs := range map[string]*rapid.Generator[*litmus.File]{"correct": Synchronized(shape), "racy": MissingWait(shape)} {
		t.Run(name, func(t *testing.T) {
			quickly(t, 100)
			rapid.Check(t, forPrograms(programs, func(p *litmus.Program) (string, bool) {
				r, err := model.Explore(p.File(), 1500)
				if err == nil && (name == "correct" && len(r.Kinds) > 0 || name == "racy" && !slices.Contains(r.Kinds, trace.Race)) {
					return commented(fmt.Sprint("The model finds ", r.Kinds)), true
				}
				return "", err == nil
			}))
		})
	}
}
