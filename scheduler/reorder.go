package scheduler

import (
	"cmp"
	"slices"

	"github.com/emirpasic/gods/queues/priorityqueue"
)

// maxDelayed bounds [Opposites.Count]. With more agents than this, each schedule delays several.
const maxDelayed = 8

// Opposites are schedules that are equivalent to one execution, as far as its
// footprints tell, and yet as unlike it as can be.
type Opposites struct {
	// Count is how many of them delay an agent. With one for each agent, every
	// two independent steps run in both orders.
	Count int

	log    *Log
	before []int
	after  [][]int
}

// Opposites returns those of the logged execution, or nil if it has only one agent.
// The log must not change while they are in use.
func (l *Log) Opposites() *Opposites {
	if l.agents < 2 {
		return nil
	}
	before, after := l.dependencies()
	return &Opposites{Count: min(l.agents, maxDelayed), log: l, before: before, after: after}
}

// Strategy returns the n-th schedule. The n-th agent moves as late as it may, and
// the others in the reverse of their order. From Count on, n seeds a random order
// instead. A thread returns from each call as late as it can.
//
// The new execution must write its steps to the log into.
func (o *Opposites) Strategy(n int, into *Log) Strategy {
	l, before, after := o.log, slices.Clone(o.before), o.after
	shuffled := n >= o.Count
	delayed := func(step int) int {
		if int(l.steps[step].index)%maxDelayed == n {
			return 1
		}
		return 0
	}
	ready := priorityqueue.NewWith(func(x, y any) int {
		a, b := x.(int), y.(int)
		if shuffled {
			return cmp.Compare(Mix(uint64(a), uint64(n)), Mix(uint64(b), uint64(n)))
		}
		return cmp.Or(cmp.Compare(delayed(a), delayed(b)), cmp.Compare(b, a))
	})
	for step, count := range before {
		if count == 0 {
			ready.Enqueue(step)
		}
	}
	plan := make([]logged, 0, len(l.steps))
	for !ready.Empty() {
		next, _ := ready.Dequeue()
		plan = append(plan, l.steps[next.(int)])
		for _, later := range after[next.(int)] {
			before[later]--
			if before[later] == 0 {
				ready.Enqueue(later)
			}
		}
	}
	return &planned{plan: plan, taken: into}
}

// dependencies returns, for each step, how many steps it directly follows, and which directly follow it.
func (l *Log) dependencies() (before []int, after [][]int) {
	before, after = make([]int, len(l.steps)), make([][]int, len(l.steps))
	var o order
	o.restart(l, 0)
	idle := -1 // the latest step that ran because nothing else could, which nothing may cross
	for i := range l.steps {
		follow := func(earlier int) {
			if earlier >= 0 {
				before[i]++
				after[earlier] = append(after[earlier], i)
			}
		}
		follow(idle)
		if l.steps[i].traits&Idle != 0 {
			for earlier := idle + 1; earlier < i; earlier++ {
				follow(earlier)
			}
			idle = i
		}
		follow(int(o.latest[l.steps[i].index]) - 1)
		for _, earlier := range slices.Concat(l.enablersOf(i), o.add()) {
			follow(int(earlier))
		}
	}
	return before, after
}

// planned follows a plan for as long as it can, and then goes on steadily.
type planned struct {
	plan  []logged
	taken *Log
}

func (p *planned) Pick(enabled *Enabled) int {
	if next := len(p.taken.steps); next < len(p.plan) {
		i, found := enabled.Find(p.plan[next].agent)
		if found {
			return i
		}
	}
	// The next step may be waiting for a thread that has only to return and end.
	for i, host := range enabled.heaps[Host] {
		if host.Returning {
			return i
		}
	}
	p.plan = nil
	return steady{}.Pick(enabled)
}

func (p *planned) Choose(n int) int {
	current := len(p.taken.steps) - 1
	if current >= len(p.plan) {
		return 0
	}
	return min(int(p.plan[current].choice), n-1)
}

// Departure returns the first step of l that its agent does not take in other,
// where each agent's steps are taken in their own order. It returns the length of l
// if other only goes on longer, and false if the two are equivalent.
func (l *Log) Departure(other *Log) (step int, departs bool) {
	left := map[ID][]uint64{}
	for _, s := range other.steps {
		left[s.agent] = append(left[s.agent], s.signature())
	}
	for i, s := range l.steps {
		expected := left[s.agent]
		if len(expected) == 0 || expected[0] != s.signature() {
			return i, true
		}
		left[s.agent] = expected[1:]
	}
	return len(l.steps), len(l.steps) != len(other.steps)
}

// Clone returns a log that later executions leave as it is.
func (l *Log) Clone() *Log {
	return &Log{steps: slices.Clone(l.steps), touches: slices.Clone(l.touches), enabler: slices.Clone(l.enabler), agents: l.agents}
}
