package search

import (
	"slices"

	"github.com/streamsim/streamsim/scheduler"
)

// A Share is one of Count shards of a search, counting from 0. The zero Share is the whole.
type Share struct{ Index, Count int }

// Every shard runs the top of the tree, breadth first, until it has this many
// subtrees for each shard or has run this many executions for each.
const (
	subtreesPerShard = 64
	prefixPerShard   = 16
)

// roots returns the tasks of this shard, in depth-first order.
func (c *search) roots() []task {
	frontier := []task{{branch: new(scheduler.Branch)}}
	count := c.Share.Count
	if count <= 1 {
		return frontier
	}
	var top []task
	for len(frontier) > 0 && len(frontier) < subtreesPerShard*count && len(top) < prefixPerShard*count {
		t := frontier[0]
		done, children := c.explorers[0].perform(t)
		if done.interrupted || done.diverged {
			// Other shards may have seen another tree.
			c.visit(t, done)
			return nil
		}
		t.alone = true
		top, frontier = append(top, t), append(frontier[1:], children...)
	}
	return c.Share.deal(append(top, frontier...))
}

// deal returns the tasks that fall to this share, in depth-first order.
func (s Share) deal(all []task) []task {
	type placed struct {
		task
		position []int
	}
	var mine []placed
	for i, t := range all {
		// Sizes go in runs along a level, so each round is dealt from another start.
		start := int(scheduler.Mix(uint64(i/s.Count), 0) % uint64(s.Count))
		if (i+start)%s.Count == s.Index {
			mine = append(mine, placed{t, t.position()})
		}
	}
	slices.SortFunc(mine, func(a, b placed) int { return slices.Compare(a.position, b.position) })
	tasks := make([]task, len(mine))
	for i, p := range mine {
		tasks[i] = p.task
	}
	return tasks
}
