package sim

import (
	"cmp"

	"github.com/streamsim/streamsim/sim/internal/search"
)

// MaxExecutions ends a search after n executions. Zero sets no bound.
//
// With none of MaxExecutions, [MaxSteps] and [Timeout], the budget is 2,000,000
// executions or 200,000,000 steps. The samples that run beside the complete search
// are not counted: they are twice as many as its executions at first, and later a sixteenth.
func MaxExecutions(n int64) Option {
	return func(s *settings) { s.Budget.Executions = atLeast(s, "MaxExecutions", n, 0) }
}

// MaxSteps ends a search once its executions have taken n steps in all. Zero sets no bound.
func MaxSteps(n int64) Option {
	return func(s *settings) { s.Budget.Steps = atLeast(s, "MaxSteps", n, 0) }
}

// All makes a search go on after a finding.
func All() Option { return func(s *settings) { s.All = true } }

// Unreduced searches every interleaving, those that cannot differ included. It
// is what the reduced search is tested against.
func Unreduced() Option { return func(s *settings) { s.Unreduced = true } }

// NoShortcuts makes the search try every order of adds, stores and locks, and every answer
// to an allocator's queries. It changes the count of executions, and never the verdict of a complete search.
func NoShortcuts() Option { return func(s *settings) { s.Refusals = search.RefuseAll } }

// NoShrink reports a failing schedule as the search found it.
func NoShrink() Option { return func(s *settings) { s.NoShrink = true } }

// Workers searches on n goroutines, with the same result as on one. The program
// then runs several times at once, so its executions must share no variables.
func Workers(n int) Option { return func(s *settings) { s.Workers = within(s, "Workers", n, 1, 1024) } }

// Sample runs n executions of one strategy in place of the complete search, so
// it verifies nothing. The strategy is "random", "pct" or "pos", or else "lazy", "eager"
// or "timed", which have one execution each.
func Sample(strategy string, n int64) Option {
	return func(s *settings) {
		method := search.Method(strategy)
		s.Sampler.Only, s.Samples = method, atLeast(s, "the count of Sample", n, 1)
		if !method.Known() {
			s.reject("the strategy of Sample must be one of %v, not %q", search.Methods, strategy)
		}
		if !method.Seeded() {
			s.Samples = 1
		}
	}
}

// Seed seeds the samples of a search.
func Seed(seed uint64) Option { return func(s *settings) { s.Sampler.Seed = seed } }

// Depth is the depth of bug that PCT samples aim for. The default is 3.
func Depth(depth int) Option {
	return func(s *settings) { s.Sampler.Depth = within(s, "Depth", depth, 1, 1000) }
}

// Reruns is how many executions are repeated, before a program is called
// verified, to see that it is deterministic. They are spread over the search. The
// default is about 16,000 steps' worth, since Go's map order often repeats by chance.
func Reruns(n int) Option { return func(s *settings) { s.Reruns = atLeast(s, "Reruns", n, 1) } }

// Stats are how far a search has come.
type Stats struct{ Executions, Steps int64 }

// Progress calls f after each execution of a search, one call at a time.
func Progress(f func(Stats)) Option {
	return func(s *settings) {
		s.Progress = nil
		if f != nil {
			s.Progress = func(executions, steps int64) { f(Stats{executions, steps}) }
		}
	}
}

// Resume saves the complete search in a file, every ten seconds and when a budget or
// [Context] ends it. If the file is there already, the search goes on from it, with
// budgets that start anew. The file is removed once nothing is left to search.
//
// A file from another executable, or with other rules, is an error. Inputs are whatever
// else the program depends on, such as the contents of a file that it reads.
func Resume(path string, inputs ...string) Option {
	return func(s *settings) {
		s.Resume = search.Resume{Path: path, Inputs: inputs}
		if path == "" {
			s.reject("Resume needs the name of a file")
		}
	}
}

// AllowIncomplete lets [Test] pass when its budget ends before its search does.
func AllowIncomplete() Option { return func(s *settings) { s.incompleteAllowed = true } }

// Shard runs one share, from 0, of a search that is split count ways. The shares
// leave no gap, and each execution is counted in just one. A shard alone
// verifies nothing: every one must be [Result.Exhaustive] with no finding.
func Shard(index, count int) Option {
	return func(s *settings) {
		share, err := search.NewShare(index, count)
		s.Share, s.err = share, cmp.Or(s.err, err)
	}
}
