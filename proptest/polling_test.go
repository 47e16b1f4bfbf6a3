package proptest

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/proptest/internal/asgo"
	"github.com/streamsim/streamsim/proptest/internal/model"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/litmus"
)

// pollingOptions bound polling as it is bounded in a Go program. A litmus file's loops
// are otherwise searched in full. The step limit ends a loop that takes a lock and waits in vain.
var pollingOptions = []sim.Option{sim.PollBound(2), sim.StepLimit(30_000), sim.MaxSteps(300_000)}

const pollingBudget = 300 // executions

func searchLikeGo(p *litmus.Program, options ...sim.Option) sim.Result {
	return search(p, pollingBudget, append(options, pollingOptions...)...)
}

// isTooLarge reports whether the size of a program excuses an incomplete search. Once a
// loop that takes a lock has given up, all such loops are searched in full, and an endless one is cut off.
func isTooLarge(p *litmus.Program, r sim.Result) bool {
	severalLocks := count[litmus.Lock](p.File()) > 1
	return r.Bound == sim.ExecutionBudget || r.Bound == sim.StepBudget || r.Bound == sim.StepsPerExecution && severalLocks
}

// A loopLength is the counts of some repeats, one inside another. A litmus file
// cannot leave a loop early, and nesting makes the rounds that are left cheap.
type loopLength []int

var (
	// givingUp has loops that end before, within and after the simulator's grace.
	givingUp = []loopLength{{3}, {13}, {150}, {30, 100}}
	// endless stands for a loop with no end, which a litmus file cannot have. No search goes so many rounds.
	endless   = loopLength(asgo.Endless)
	anyLength = append([]loopLength{endless, endless}, givingUp...)
)

// withLongLoops generates those of some programs that poll, and gives each of their loops one of the lengths.
func withLongLoops(programs *rapid.Generator[*litmus.File], lengths []loopLength) *rapid.Generator[*litmus.File] {
	polling := programs.Filter(func(f *litmus.File) bool { return count[litmus.Repeat](f) > 0 })
	return rapid.Custom(func(t *rapid.T) *litmus.File {
		return numbered(polling.Draw(t, "").Rewrite(func(st litmus.Statement) litmus.Block {
			loop, isLoop := st.(litmus.Repeat)
			if !isLoop {
				return litmus.Block{st}
			}
			guard := loop.Body[0].(litmus.If) // Without Control, every repeat is a polling loop.
			body := guard.Then
			for _, rounds := range slices.Backward(rapid.SampledFrom(lengths).Draw(t, "")) {
				body = litmus.Block{pollingLoop(guard.Cond.Register, rounds, body...)}
			}
			return body
		}))
	})
}

func TestLongPollingLoopsAgreeWithTheModel(t *testing.T) {
	shape := Shape{Size: 4, Streams: 2, Buffers: 1, Threads: 1, Vocabulary: Polling | HostAccess | Events | Locks | Threads | Callbacks | AllowRace}
	programs := withLongLoops(Arbitrary(shape), anyLength)
	// This is how loops are searched in a front end, whose source the simulator cannot read.
	t.Run("litmus", func(t *testing.T) {
		quickly(t, 40)
		rapid.Check(t, forPrograms(programs, pollsLikeTheModel(newTally(t), func(p *litmus.Program) sim.Result {
			return searchLikeGo(p, sim.All())
		})))
	})
	t.Run("Go", func(t *testing.T) {
		quickly(t, 30)
		rapid.Check(t, forPrograms(rapid.Map(programs.Filter(signalsOnce).Filter(pollsEachInOneLoop), withPlainWrites), pollsLikeTheModel(newTally(t), func(p *litmus.Program) sim.Result {
			return sim.Check(asgo.Program(p.File()), p.Options(slices.Concat(pollingOptions, counting(pollingBudget), []sim.Option{sim.All()})...)...)
		})))
	})
}

// withPlainWrites has the host write only constants. In Go its read and its write would be two steps.
func withPlainWrites(f *litmus.File) *litmus.File {
	return numbered(f.Rewrite(func(st litmus.Statement) litmus.Block {
		if write, isWrite := st.(litmus.Write); isWrite {
			st = litmus.Write{To: write.To, Value: litmus.Int(int64(write.Line))}
		}
		return litmus.Block{st}
	}))
}

// signalsOnce reports whether no flag is signalled twice. Only then does a variable order threads as a flag does.
func signalsOnce(f *litmus.File) bool {
	signalled := map[string]bool{}
	for st := range f.Body.All() {
		if signal, isSignal := st.(litmus.Signal); isSignal {
			signalled[signal.Flag] = true
		}
	}
	return len(signalled) == count[litmus.Signal](f)
}

// pollsEachInOneLoop reports whether no two loops ask about one handle. All the loops
// of [asgo.Program] have the same call stack, so two such in a row would be one loop to the simulator.
func pollsEachInOneLoop(f *litmus.File) bool {
	registers := map[string]string{} // by handle
	for st := range f.Body.All() {
		query, isQuery := st.(litmus.Query)
		if !isQuery {
			continue
		}
		if earlier := registers[query.Target]; earlier != "" && earlier != query.Register {
			return false
		}
		registers[query.Target] = query.Register
	}
	return true
}

func pollsLikeTheModel(counts tally, run func(*litmus.Program) sim.Result) func(*litmus.Program) (string, bool) {
	return func(p *litmus.Program) (string, bool) {
		want, err := model.Explore(p.File(), 3000)
		if err != nil {
			counts["set aside"]++
			return "", false
		}
		got := run(p)
		counts.note(p, got)
		if !got.Exhaustive {
			counts["stopped by "+string(got.Bound)]++
		}
		if len(want.Kinds) == 0 && got.Bound == sim.StepsPerExecution && !isTooLarge(p, got) {
			return commented("The model finds nothing, and the search goes round a loop for ever."), true
		}
		return disagreement(got, want, "the model"), true
	}
}

var pollingShape = Shape{Size: 4, Vocabulary: Polling | Threads | Callbacks | Copies | DefaultStream}

func TestACorrectProgramIsVerifiedHoweverLongItPolls(t *testing.T) {
	quickly(t, 20)
	rapid.Check(t, forPrograms(withLongLoops(Synchronized(pollingShape), anyLength), func(p *litmus.Program) (string, bool) {
		r := searchLikeGo(p)
		if r.Verdict != sim.Verified && !isTooLarge(p, r) {
			return commented(r.String()), true
		}
		return "", r.Verdict == sim.Verified
	}))
}

func TestAMissingWaitAfterALoopThatGivesUpIsARace(t *testing.T) {
	quickly(t, 40)
	rapid.Check(t, forPrograms(withLongLoops(MissingWait(pollingShape), givingUp), func(p *litmus.Program) (string, bool) {
		r := searchLikeGo(p)
		found := slices.Contains(behaviour(r).Kinds, trace.Race)
		if !found && !isTooLarge(p, r) {
			return commented(r.String()), true
		}
		return "", found
	}))
}
