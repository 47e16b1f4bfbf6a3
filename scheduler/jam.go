package scheduler

import (
	"slices"
	"sort"
)

// Some calls may block until a queue's work is done, or may return at once.
// Blocking orders nothing, so all that it can add to a program is a deadlock.
// The search therefore runs such calls without blocking, and then looks in each
// execution for a jam: a state that would be a deadlock if they did block. Only
// a jam costs another execution, in which the calls really block.

// A Scope is a range of an object. A call that may block waits for every queue
// whose scope overlaps its own.
type Scope struct {
	Object uint64
	Lo, Hi int64
}

// EveryQueue is the scope that overlaps all others.
var EveryQueue = Scope{}

func (s Scope) overlaps(other Scope) bool {
	return s == EveryQueue || s.Object == other.Object && s.Lo < other.Hi && other.Lo < s.Hi
}

type queue struct {
	agent ID
	Scope
}

type blockingCall struct {
	step int
	Scope
}

// Queue notes that an agent is a queue. The first enabler of each of its items
// must be the step that issued the item.
func (l *Log) Queue(agent ID, scope Scope) { l.queues = append(l.queues, queue{agent, scope}) }

// MayBlockOn notes that the current step may block until the queues of a scope
// have finished their work. The step may call Choose, where 1 means that it blocks.
func (l *Log) MayBlockOn(scope Scope) {
	l.Has(mayBlock)
	l.calls = append(l.calls, blockingCall{len(l.steps) - 1, scope})
}

// A jam is the steps of an execution that lead to a state, and the calls that block there.
type jam struct {
	before   []bool // by step
	blocking []int
}

// A dependentItem is a step of a queue that waits for something besides its issue.
type dependentItem struct {
	step  int
	issue int // a step that has run exactly when the item is there to be waited for
}

// dependentItems are those of one queue, in their order.
type dependentItems struct {
	Scope
	items []dependentItem
}

// jams returns the jams of an execution whose order is complete. It tries the
// calls of each thread alone, and those of all threads together.
func (o *order) jams() (found []*jam) {
	log := o.log
	// Unless some item has been handed to others, all work ends by itself.
	if len(log.calls) == 0 || !slices.ContainsFunc(log.steps, func(s logged) bool { return s.traits&Unfinished != 0 }) {
		return nil
	}
	threads, previous := log.callsByThread(), log.previousSteps()
	queues := o.dependentQueues(threads, previous)
	if len(queues) == 0 {
		return nil
	}
	try := func(threads ...[]blockingCall) {
		s := sweep{order: o, previous: previous, calls: slices.Clone(threads), queues: slices.Clone(queues)}
		for s.toNextJam() {
			blocking := s.reachedCalls()
			if !slices.ContainsFunc(found, func(j *jam) bool { return slices.Equal(j.blocking, blocking) }) {
				found = append(found, &jam{s.stepsRun(), blocking})
			}
			s.release(func(call blockingCall) bool { return call.step == blocking[0] })
		}
	}
	for _, calls := range threads {
		try(calls)
	}
	if len(threads) > 1 {
		try(threads...)
	}
	return found
}

func (l *Log) callsByThread() (threads [][]blockingCall) {
	places := map[ID]int{}
	for _, call := range l.calls {
		agent := l.steps[call.step].agent
		place, known := places[agent]
		if !known {
			place, places[agent] = len(threads), len(threads)
			threads = append(threads, nil)
		}
		threads[place] = append(threads[place], call)
	}
	return threads
}

// previousSteps returns, for each step, the one before it of the same agent, or -1.
func (l *Log) previousSteps() []int {
	previous, latest := make([]int, len(l.steps)), map[ID]int{}
	for i := range l.steps {
		agent := l.steps[i].agent
		previous[i] = latest[agent] - 1
		latest[agent] = i + 1
	}
	return previous
}

// dependentQueues returns the items that a blocking call could hold up after their issue.
func (o *order) dependentQueues(threads [][]blockingCall, previous []int) (queues []dependentItems) {
	scopes, places := map[ID]Scope{}, map[ID]int{}
	for _, q := range o.log.queues {
		scopes[q.agent] = q.Scope
	}
	for i := range o.log.steps {
		agent, enablers := o.log.steps[i].agent, o.log.enablersOf(i)
		item := dependentItem{step: i, issue: previous[i]}
		if previous[i] < 0 || o.log.steps[previous[i]].traits&Unfinished == 0 {
			if len(enablers) < 2 {
				continue
			}
			item.issue = int(enablers[0])
		}
		scope, isQueue := scopes[agent]
		comesBetween := func(calls []blockingCall) bool { return o.countBefore(calls, i) > o.countBefore(calls, item.issue) }
		if !isQueue || !slices.ContainsFunc(threads, comesBetween) {
			continue
		}
		place, known := places[agent]
		if !known {
			place, places[agent] = len(queues), len(queues)
			queues = append(queues, dependentItems{Scope: scope})
		}
		queues[place].items = append(queues[place].items, item)
	}
	return queues
}

// countBefore returns how many of one thread's calls precede a step.
func (o *order) countBefore(calls []blockingCall, step int) int {
	return sort.Search(len(calls), func(i int) bool { return !o.precedes(calls[i].step, step) })
}

// A sweep goes through an execution while it holds threads at their blocking
// calls. Its state is every step that follows no held call.
type sweep struct {
	*order
	previous []int
	calls    [][]blockingCall // by thread, those still to come; the first of each is held
	queues   []dependentItems // less the items that have run
}

// toNextJam releases the calls that can be in no jam, and reports whether any are left.
func (s *sweep) toNextJam() bool {
	for len(s.calls) > 0 {
		if s.release(func(call blockingCall) bool { return s.enabled(call.step) && !s.hasWorkToAwait(call) }) {
			continue
		}
		// An agent that can move is held only by the order of this execution's
		// conflicts. Any jam with the opposite order is in another execution.
		free, found := s.enabledStep()
		if !found {
			return true
		}
		s.release(func(call blockingCall) bool { return s.precedes(call.step, free) })
	}
	return false
}

// release lets the first thread whose held call matches go on to its next, and
// reports whether there was one.
func (s *sweep) release(matches func(blockingCall) bool) bool {
	i := slices.IndexFunc(s.calls, func(calls []blockingCall) bool { return matches(calls[0]) })
	if i < 0 {
		return false
	}
	s.calls[i] = s.calls[i][1:]
	if len(s.calls[i]) == 0 {
		s.calls = slices.Delete(s.calls, i, i+1)
	}
	return true
}

func (s *sweep) hasRun(step int) bool {
	return step < 0 || !slices.ContainsFunc(s.calls, func(calls []blockingCall) bool { return s.precedes(calls[0].step, step) })
}

// enabled reports whether all that a step waits for has run.
func (s *sweep) enabled(step int) bool {
	if s.log.steps[step].traits&Idle != 0 || !s.hasRun(s.previous[step]) {
		return false
	}
	return !slices.ContainsFunc(s.log.enablersOf(step), func(enabler int32) bool { return !s.hasRun(int(enabler)) })
}

func (s *sweep) hasWorkToAwait(call blockingCall) bool {
	s.queues = slices.DeleteFunc(s.queues, func(q dependentItems) bool { return s.hasRun(q.items[len(q.items)-1].step) })
	for i := range s.queues {
		q := &s.queues[i]
		for s.hasRun(q.items[0].step) {
			q.items = q.items[1:]
		}
		if call.overlaps(q.Scope) && s.hasRun(q.items[0].issue) {
			return true
		}
	}
	return false
}

// enabledStep looks for a step, other than a held call, that could run and has not.
func (s *sweep) enabledStep() (step int, found bool) {
	held := s.reachedCalls()
	for step := held[0]; step < len(s.log.steps); step++ {
		if !s.hasRun(step) && s.enabled(step) && !slices.Contains(held, step) {
			return step, true
		}
	}
	return 0, false
}

// reachedCalls returns the steps of the held calls that their threads have come to, in order.
func (s *sweep) reachedCalls() (steps []int) {
	for _, calls := range s.calls {
		if s.enabled(calls[0].step) {
			steps = append(steps, calls[0].step)
		}
	}
	slices.Sort(steps)
	return steps
}

func (s *sweep) stepsRun() []bool {
	run := make([]bool, len(s.log.steps))
	for step := range run {
		run[step] = s.hasRun(step)
	}
	return run
}

// planJam plans the steps that lead to a jam, and then its calls, which block.
func (d *dpor) planJam(b *Branch) {
	for step, m := range b.moves {
		if b.jam.before[step] {
			d.moves = append(d.moves, m)
		}
	}
	d.head = len(d.moves)
	for _, step := range b.jam.blocking {
		d.moves = append(d.moves, move{agent: b.moves[step].agent, choice: 1})
	}
}
