package scheduler

import (
	"cmp"
	"slices"

	"github.com/emirpasic/gods/queues/priorityqueue"
)

// maxDelayed bounds the schedules that [Log.Opposites] counts. With more agents
// than this, each schedule delays several.
const maxDelayed = 8

// Opposites returns how many schedules [Log.Opposite] has for the execution.
// With one for each agent, every two independent steps run in both orders.
func (l *Log) Opposites() int {
	agents := 0
	for i := range l.steps {
		agents = max(agents, int(l.steps[i].index)+1)
	}
	if agents < 2 {
		return 0
	}
	return min(agents, maxDelayed)
}

// Opposite returns a strategy for an execution that is equivalent to the logged
// one, as far as the footprints tell, and yet as unlike it as can be. The n-th
// agent moves as late as it may, and the others in the reverse of their order.
// The log must not change while the strategy is in use.
func (l *Log) Opposite(n int) Strategy {
	before, after := l.dependencies()
	delayed := func(step int) int {
		if int(l.steps[step].index)%maxDelayed == n {
			return 1
		}
		return 0
	}
	ready := priorityqueue.NewWith(func(x, y any) int {
		a, b := x.(int), y.(int)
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
	return &planned{plan: plan}
}

// dependencies returns, for each step, how many steps it directly follows, and which directly follow it.
func (l *Log) dependencies() (before []int, after [][]int) {
	before, after = make([]int, len(l.steps)), make([][]int, len(l.steps))
	var o order
	o.reset(l)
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
		if index := int(l.steps[i].index); index < len(o.latest) {
			follow(int(o.latest[index]) - 1)
		}
		for _, earlier := range slices.Concat(l.enablersOf(i), o.add()) {
			follow(int(earlier))
		}
	}
	return before, after
}

// planned follows a plan for as long as it can, and then goes on steadily.
type planned struct {
	plan   []logged
	choice int
}

func (p *planned) Pick(enabled *Enabled) int {
	if len(p.plan) > 0 {
		i, found := enabled.Find(p.plan[0].agent)
		if found {
			p.choice, p.plan = int(p.plan[0].choice), p.plan[1:]
			return i
		}
	}
	p.choice, p.plan = 0, nil
	return steady{}.Pick(enabled)
}

func (p *planned) Choose(n int) int { return min(p.choice, n-1) }

// Class returns a hash of what each agent did, in its own order. Equivalent executions share it.
func (l *Log) Class() uint64 {
	var byAgent []uint64
	for i := range l.steps {
		step := &l.steps[i]
		for int(step.index) >= len(byAgent) {
			byAgent = append(byAgent, 0)
		}
		byAgent[step.index] = Mix(byAgent[step.index], step.signature())
	}
	var class uint64
	for _, hash := range byAgent {
		class += hash
	}
	return class
}

// Clone returns a log that later executions leave as it is.
func (l *Log) Clone() *Log {
	return &Log{steps: slices.Clone(l.steps), touches: slices.Clone(l.touches), enabler: slices.Clone(l.enabler)}
}
