package scheduler

import (
	"math"
	"slices"

	"github.com/tidwall/btree"
)

// maxDelayed bounds [Opposites.Count]. With more agents than this, each schedule delays several.
const maxDelayed = 8

// Opposites are schedules that are equivalent to one execution, as far as its
// footprints tell, and yet as unlike it as can be.
type Opposites struct {
	// Count is how many of them delay an agent. With one for each agent, every
	// two independent steps run in both orders.
	Count int

	steps []logged
	graph []stepLinks // by step
	edges []edge      // the nodes of every list of followers
	first map[ID]int  // by agent, its first step
}

// stepLinks is a step's place in the order of an execution.
type stepLinks struct {
	follows   int32 // how many steps it directly follows
	followers int32 // the list of those that directly follow it, as 1 + an index, or 0
	next      int32 // the next step of its agent, or 0
}

type edge struct{ later, next int32 }

// Opposites returns those of the logged execution, or nil if it has only one agent.
func (l *Log) Opposites() *Opposites {
	if l.agents < 2 {
		return nil
	}
	o := &Opposites{Count: min(l.agents, maxDelayed), steps: slices.Clone(l.steps)}
	o.link(l)
	return o
}

// link fills in which steps directly follow which.
func (o *Opposites) link(l *Log) {
	o.graph, o.edges, o.first = make([]stepLinks, len(l.steps)), make([]edge, 0, 2*len(l.steps)), make(map[ID]int, l.agents)
	order := &l.order
	order.restart(l, 0)
	idle := int32(-1) // the latest step that ran because nothing else could, which nothing may cross
	for i, step := range l.steps {
		follow := func(earlier int32) {
			if earlier >= 0 {
				o.edges = append(o.edges, edge{int32(i), o.graph[earlier].followers})
				o.graph[earlier].followers = int32(len(o.edges))
				o.graph[i].follows++
			}
		}
		follow(idle)
		if step.traits&Idle != 0 {
			for earlier := idle + 1; earlier < int32(i); earlier++ {
				follow(earlier)
			}
			idle = int32(i)
		}
		if previous := order.latest[step.index] - 1; previous >= 0 {
			follow(previous)
			o.graph[previous].next = int32(i)
		} else {
			o.first[step.agent] = i
		}
		for _, enabler := range l.enablersOf(i) {
			follow(enabler)
		}
		for _, rival := range order.add() {
			follow(rival)
		}
	}
}

// Strategy returns the n-th schedule. The n-th agent moves as late as it may, and
// the others in the reverse of their order. From Count on, n seeds a random order
// instead. A thread returns from each call as late as it can.
//
// The new execution must write its steps to the log into.
func (o *Opposites) Strategy(n int, into *Log) Strategy {
	var ready btree.Map[uint64, int32] // by rank
	ready.Set(math.MaxUint64, 0)       // never taken: a tree that empties would drop its node
	graph := slices.Clone(o.graph)
	for step := range int32(len(graph)) {
		if graph[step].follows == 0 {
			ready.Set(o.rank(step, n), step)
		}
	}
	plan := make([]decision, 0, len(graph))
	for ready.Len() > 1 {
		_, step, _ := ready.PopMin()
		plan = append(plan, decision{o.steps[step].agent, o.steps[step].choice})
		for at := graph[step].followers; at != 0; at = o.edges[at-1].next {
			later := o.edges[at-1].later
			graph[later].follows--
			if graph[later].follows == 0 {
				ready.Set(o.rank(later, n), later)
			}
		}
	}
	return &planned{plan: plan, taken: into}
}

// rank is lower for a step that the n-th schedule runs sooner. No two steps have the same.
func (o *Opposites) rank(step int32, n int) uint64 {
	reversed := uint64(len(o.steps)) - uint64(step)
	switch {
	case n >= o.Count:
		return Mix(uint64(step), uint64(n))
	case int(o.steps[step].index)%maxDelayed == n:
		return uint64(len(o.steps)) + reversed
	}
	return reversed
}

// Departure returns the first step of a log that its agent does not take in the original
// execution, where each agent's steps are taken in their own order. It returns the length
// of the log if the original only goes on longer, and false if the two are equivalent.
func (o *Opposites) Departure(l *Log) (step int, departs bool) {
	matched := make([]int32, l.agents) // by agent, 1 + the original of its latest step
	for i := range l.steps {
		s := &l.steps[i]
		var expected int
		var found bool
		if latest := matched[s.index]; latest == 0 {
			expected, found = o.first[s.agent]
		} else {
			expected = int(o.graph[latest-1].next)
			found = expected != 0
		}
		if !found || o.steps[expected].signature() != s.signature() {
			return i, true
		}
		matched[s.index] = int32(expected) + 1
	}
	return len(l.steps), len(l.steps) != len(o.steps)
}

// planned follows a plan for as long as it can, and then goes on steadily.
type planned struct {
	plan  []decision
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
