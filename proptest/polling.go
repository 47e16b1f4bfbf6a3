package proptest

import "github.com/streamsim/streamsim/sim/litmus"

// pollingLoop repeats a round while its queries leave the register at 0, and then gives up.
func pollingLoop(register string, rounds int, round ...litmus.Statement) litmus.Repeat {
	return litmus.Repeat{Count: rounds, Body: litmus.Block{ifPending(register, round...)}}
}

// generatedRounds is small because the search of a litmus file tries a success in every round.
const generatedRounds = 2

func ifPending(register string, then ...litmus.Statement) litmus.If {
	return litmus.If{Cond: litmus.Cond{Register: register, Op: litmus.Equal}, Then: then}
}

// withLock has a round take a mutex, either around its queries or after them.
func (d *draft) withLock(mutex string, round litmus.Block) litmus.Block {
	lock, unlock := litmus.Lock{Mutex: mutex}, litmus.Unlock{Mutex: mutex}
	if d.maybe(0, 2) {
		return append(round, lock, unlock)
	}
	return append(append(litmus.Block{lock}, round...), unlock)
}
