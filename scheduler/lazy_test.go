package scheduler

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// Tokens name the lazy strategy, so a step that skips its Pick must be the one that it would have picked.
func TestAgainIsWhatLazyWouldPick(t *testing.T) {
	const agents = 5
	sure := 0
	for set := range 1 << agents {
		for last := range agents {
			for _, backlog := range []int{0, lazyBacklog / 2, lazyBacklog/2 + 1, lazyBacklog, lazyBacklog + 1} {
				var enabled Enabled
				enabled.Reset(Lazy())
				entries := make([]Entry, agents)
				for i, kind := range [agents]Kind{Host, Host, Device, Device, Message} {
					if entries[i].Agent = (Agent{ID: ID(i + 1), Kind: kind}); set>>i&1 != 0 {
						enabled.Add(&entries[i])
					}
				}
				enabled.last, enabled.Backlog = &entries[last], backlog
				for i := range entries[:2] {
					if enabled.TakeAgain(&entries[i]) {
						sure++
						require.Same(t, &entries[i], enabled.entry(Lazy().Pick(&enabled)))
					}
				}
				enabled.lazy = false
				require.False(t, enabled.TakeAgain(&entries[last]))
			}
		}
	}
	require.Positive(t, sure)
}

func TestPromisedStepsAreWhatLazyWouldPick(t *testing.T) {
	longest := 0
	for _, hostEnabled := range []bool{false, true} {
		for _, backlog := range []int{3, lazyBacklog / 2, lazyBacklog/2 + 1, lazyBacklog/2 + 2, lazyBacklog + 1} {
			for picked := range 2 {
				var enabled Enabled
				enabled.Reset(Lazy())
				streams := []*Entry{{Agent: Agent{ID: 2, Kind: Device}}, {Agent: Agent{ID: 3, Kind: Device}}}
				enabled.Add(streams[0])
				enabled.Add(streams[1])
				if hostEnabled {
					enabled.Add(&Entry{Agent: Agent{ID: Main}})
				}
				enabled.last, enabled.Backlog = streams[picked], backlog
				promised := min(enabled.Promised(), backlog)
				for range promised - 1 {
					enabled.Backlog--
					require.Same(t, streams[picked], enabled.Take(Lazy().Pick(&enabled)))
				}
				longest = max(longest, promised)
				enabled.lazy = false
				require.Equal(t, 1, enabled.Promised())
			}
		}
	}
	require.Greater(t, longest, lazyBacklog/2)
}
