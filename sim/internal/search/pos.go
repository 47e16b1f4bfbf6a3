package search

import "github.com/streamsim/streamsim/scheduler"

// partialOrder is the basic strategy of Yuan, Yang and Gu, "Partial Order Aware
// Concurrency Sampling" (CAV 2018). Each step gets a random priority of its own,
// and keeps it until it runs. So a step that was passed over tends to go on
// waiting, and one agent is far more likely to fall behind than in a random walk.
//
// The paper's full strategy also draws again for the steps that race with the one
// that ran. That needs the footprints of steps before they run, which we lack.
type partialOrder struct {
	scheduler.Strategy // makes the choices that are not between agents
	seed               uint64
	taken              map[scheduler.ID]uint64 // how many steps each agent has taken
}

func newPartialOrder(seed uint64) scheduler.Strategy {
	return &partialOrder{Strategy: scheduler.Random(seed), seed: seed, taken: map[scheduler.ID]uint64{}}
}

func (p *partialOrder) Pick(enabled *scheduler.Enabled) int {
	best, highest := 0, uint64(0)
	for i := range enabled.Len() {
		id := enabled.At(i).ID
		priority := scheduler.Mix(scheduler.Mix(scheduler.Mix(p.seed, uint64(id)), p.taken[id]), p.seed)
		if priority > highest {
			best, highest = i, priority
		}
	}
	p.taken[enabled.At(best).ID]++
	return best
}
