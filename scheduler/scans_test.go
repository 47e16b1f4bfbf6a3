package scheduler

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestScansGiveTheOrderThatComparingEachPairDoes(t *testing.T) {
	const steps = 300
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		agents := 2 + random.IntN(2*maxScans)
		var log Log
		for range steps {
			agent, cell := random.IntN(agents), random.Int64N(4*scanFrom)
			log.Begin(ID(agent+1), agent, 0)
			if random.IntN(4) == 0 {
				log.TouchAll(1, false)
			} else {
				log.Touch(1, cell, cell+1+random.Int64N(2), random.IntN(4) > 0)
			}
		}
		var o order
		o.restart(&log, 0)
		var precedes [steps][steps]bool
		for i := range steps {
			o.add()
			for j := i - 1; j >= 0; j-- {
				if log.steps[j].agent == log.steps[i].agent || log.conflict(j, i) {
					precedes[i][j] = true
					for k := range j {
						precedes[i][k] = precedes[i][k] || precedes[j][k]
					}
				}
				if precedes[i][j] != o.precedes(j, i) {
					require.Failf(t, "wrong order", "seed %d, steps %d and %d", seed, j, i)
				}
			}
		}
		require.NotEmpty(t, o.scans)
	}
}
