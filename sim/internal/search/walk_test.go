package search

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWalkVisitsInDepthFirstOrderOnAnyNumberOfWorkers(t *testing.T) {
	// Children extend their parent's name, so depth-first order is sorted order.
	expand := func(name string) (int, []string) {
		var children []string
		for i := 0; len(name) < 11 && i < 1+int(name[len(name)-1])%3; i++ {
			children = append(children, name+string(rune('a'+i)))
		}
		return len(children), children
	}
	total := 0
	for names := []string{"a", "b"}; len(names) > 0; total++ {
		_, children := expand(names[0])
		names = append(names[1:], children...)
	}
	assert.Greater(t, total, maxBatch*visitsPerGrowth)
	for _, workers := range []int{1, 2, 9} {
		for _, limit := range []int{50, total - 1, total, total + 1} {
			var visited []string
			all := walkTrees([]string{"a", "b"}, slices.Repeat([]func(string) (int, []string){expand}, workers), func(name string, _ int) bool {
				visited = append(visited, name)
				return len(visited) < limit
			})
			assert.True(t, slices.IsSorted(visited))
			assert.Equal(t, limit >= total, all)
			assert.Len(t, visited, min(limit, total))
		}
	}
}
