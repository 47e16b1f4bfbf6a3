//go:build linux

package driver

import (
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim/internal/settings"
)

// failedQueries returns how often a query of finished work fails, in a loop that sleeps so long each time.
func (r *rig) failedQueries(s Handle, sleep time.Duration) (failures int) {
	require.NoError(r.t, r.EnqueueNothing(s))
	r.session.RunDevices()
	for ; r.QueryStream(s) != nil; failures++ {
		r.slept.Add(int64(sleep))
	}
	return failures
}

func TestALineIsDoubtedUntilItProvesToWait(t *testing.T) {
	r := newRig(t, setup{})
	s := r.newStream()
	assert.Equal(t, maxDoubts, r.failedQueries(s, 0))
	assert.Equal(t, 1, r.failedQueries(s, 0))
	r.PC++
	assert.Equal(t, 4, r.failedQueries(s, maxDoubtedSleep/4))
	r.expect("")
}

func TestOnlyTheLazyScheduleDoubtsAndItsTokenSaysSo(t *testing.T) {
	for schedule, want := range map[string]int{"lazy": maxDoubts, "eager": 0, "random": 0, "pct": 0} {
		program := func(r *rig) {
			assert.Equal(t, want, r.failedQueries(r.newStream(), 0), schedule)
			twoWriters(r)
			r.expect("race")
		}
		first := newRig(t, withOptions("schedule="+schedule))
		program(first)
		token := regexp.MustCompile(`STREAMSIM_REPLAY=(\S+)`).FindStringSubmatch(first.output())[1]
		program(newRig(t, setup{env: map[string]string{settings.ReplayVar: token}}))
	}
}
