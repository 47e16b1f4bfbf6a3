package model

import (
	"slices"

	"github.com/streamsim/streamsim/sim/litmus"
)

const (
	// horizon is the most rounds of a loop that gives up. A litmus file has no
	// endless loop, so one with more rounds stands for it.
	horizon = 100_000
	// roundsTried stands for any larger number up to the horizon. A round that
	// fails changes nothing, so further ones can only add order.
	roundsTried = 3
)

// A pollingLoop is `repeat N { if r == 0 { ROUND } }`, or several such one inside
// another. The round sets r by queries, and may take and drop locks.
type pollingLoop struct {
	pending litmus.Cond // r == 0
	round   litmus.Block
	rounds  int
	targets []string // of its queries
}

func asPollingLoop(st litmus.Statement) (loop pollingLoop, ok bool) {
	repeat, _ := st.(litmus.Repeat)
	if len(repeat.Body) != 1 {
		return loop, false
	}
	guard, _ := repeat.Body[0].(litmus.If)
	pending := litmus.Cond{Register: guard.Cond.Register, Op: litmus.Equal}
	if len(guard.Then) == 0 || len(guard.Else) > 0 || guard.Cond != pending {
		return loop, false
	}
	inner, nested := asPollingLoop(guard.Then[0])
	if nested && len(guard.Then) == 1 && inner.pending == pending {
		inner.rounds = min(inner.rounds*repeat.Count, horizon+1)
		return inner, true
	}
	loop = pollingLoop{pending: pending, round: guard.Then, rounds: repeat.Count}
	return loop, loop.readRound()
}

// readRound collects the targets, and reports whether a round that fails leaves everything as it was.
func (loop *pollingLoop) readRound() bool {
	var held []string
	for st := range loop.round.All() {
		switch st := st.(type) {
		case litmus.Query:
			if st.Register != loop.pending.Register {
				return false
			}
			loop.targets = append(loop.targets, st.Target)
		case litmus.If:
			if st.Cond != loop.pending || len(st.Else) > 0 {
				return false
			}
		case litmus.Lock:
			held = append(held, st.Mutex)
		case litmus.Unlock:
			if !slices.Contains(held, st.Mutex) {
				return false
			}
			held = slices.DeleteFunc(held, func(mutex string) bool { return mutex == st.Mutex })
		default:
			return false
		}
	}
	return len(loop.targets) > 0 && len(held) == 0
}

// poll returns the calls of a polling loop (A9).
func (m *model) poll(in scope, loop pollingLoop) []call {
	oneRound := litmus.Block{litmus.If{Cond: loop.pending, Then: loop.round}}
	if loop.rounds <= horizon {
		return m.block(in, slices.Repeat(oneRound, min(loop.rounds, roundsTried)))
	}
	// After one round that may fail, the thread stands still until the next could
	// succeed. So a loop that can never end shows as a deadlock.
	pending, canSucceed, round := m.condition(loop.pending), m.anyDone(in, loop.targets), m.block(in, loop.round)
	enter := call{
		ready: func(s *state) bool { return !pending(s) || canSucceed(s) },
		run: func(s *state, t *thread) {
			if !pending(s) {
				t.next += int64(len(round) + 1)
			}
		},
	}
	goBack := call{run: func(_ *state, t *thread) { t.next -= int64(len(round) + 2) }}
	return slices.Concat(m.block(in, oneRound), []call{enter}, round, []call{goBack})
}

// anyDone returns the test of whether a query of one of the targets would succeed.
func (m *model) anyDone(in scope, targets []string) func(*state) bool {
	var finders []func(*state, *thread) *object
	for _, target := range targets {
		finders = append(finders, m.handle(target))
	}
	return func(s *state) bool {
		return slices.ContainsFunc(finders, func(find func(*state, *thread) *object) bool {
			o := find(s, &s.threads[in.thread])
			if o == nil || in.callback != 0 {
				m.unsupported("an endless loop of rejected queries")
				return false
			}
			return s.done(m.covered(s, o))
		})
	}
}
