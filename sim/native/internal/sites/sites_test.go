package sites_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/streamsim/streamsim/sim/native/internal/sites"
)

func TestTablesCanBeJoined(t *testing.T) {
	kernel := sites.Frame{Function: "_Z1kv", File: "/src/größe.cu", Line: 9}
	stacks := [][]sites.Frame{{kernel}, {{Function: "load", File: "a.h", Line: 1}, kernel}, {kernel}}
	var first, second sites.Table
	first.Add(stacks[1])
	var offsets []int
	for _, stack := range stacks {
		offsets = append(offsets, len(first.Bytes)+second.Add(stack))
	}
	section := append(first.Bytes, second.Bytes...)
	for i, at := range offsets {
		assert.Zero(t, at%sites.Alignment)
		assert.Equal(t, stacks[i], sites.Read(section, at))
	}
	assert.NotEqual(t, offsets[0], offsets[2], "each instruction needs a site of its own")
	assert.Empty(t, sites.Read(section[:offsets[2]+4], offsets[2]))
}
