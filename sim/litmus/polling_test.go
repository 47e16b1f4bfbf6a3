package litmus

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/streamsim/streamsim/sim"
)

// With a bound on polling, a file's loop is like a front end's, which has no Go source.
func TestEveryRoundOfARepeatIsTried(t *testing.T) {
	p := compile(t, "stream s\nbuffer x\nlaunch x = 1 on s\nrepeat 30 {\nquery r = s\n}\n")
	for _, bound := range []int{0, 2} {
		result := p.Check(sim.PollBound(bound))
		assert.Equal(t, sim.Verified, result.Verdict, bound)
		assert.EqualValues(t, 31, result.Executions, bound)
	}
}
