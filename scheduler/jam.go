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
	blocking []blockingCall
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

// findJam returns a jam of an execution whose order is complete, or nil if it has none.
func (o *order) findJam() *jam {
	log := o.log
	// Unless some item has been handed to others, all work ends by itself.
	if len(log.calls) == 0 || !slices.ContainsFunc(log.steps, func(s logged) bool { return s.traits&Unfinished != 0 }) {
		return nil
	}
	s := sweep{order: o, previous: log.previousSteps(), calls: log.callsByThread(), tried: map[string]bool{}}
	s.queues = o.dependentQueues(s.calls, s.previous)
	return s.findJam()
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

// planJam plans the steps that lead to a jam, and then its calls, which block.
func (d *dpor) planJam(b *Branch) {
	for step, m := range b.moves.first(b.moves.len(), nil) {
		if b.jam.before[step] {
			d.moves = append(d.moves, m)
		}
	}
	d.head = len(d.moves)
	for _, call := range b.jam.blocking {
		d.moves = append(d.moves, move{agent: b.moves.at(call.step).agent, choice: 1})
	}
}
