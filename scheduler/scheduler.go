// Package scheduler chooses who moves next. It knows nothing of devices: it
// sees agents that are enabled and, for the complete search, what their steps
// touch.
//
// A [Strategy] drives one execution. A [Recorder] turns any strategy's choices
// into a [Schedule], which has a token and can be replayed and shrunk. An
// [Explorer] enumerates executions.
package scheduler

import "math/bits"

// A Strategy makes every choice of one execution.
type Strategy interface {
	// Pick returns the index of the agent that takes the next step.
	// It is called for every step, and enabled is never empty.
	Pick(enabled *Enabled) int
	// Choose returns one of n alternatives, counting from 0, for a choice that
	// is not between agents. Zero is the ordinary one: no fault, no stall.
	Choose(n int) int
}

// An ID names an agent by its creator and its number among that creator's
// children, so it is the same in every execution that has the agent.
type ID uint64

// Main is the first host thread.
const Main ID = 1

// Child returns the id of the n-th agent, from 1, that id creates. Tokens hold
// ids, so this encoding is frozen: the path in Elias gamma code while that
// fits in 63 bits, and a hash of it beyond.
func (id ID) Child(n uint64) ID {
	width := 2*bits.Len64(n) - 1
	if bits.Len64(uint64(id))+width < 64 {
		return id<<width | ID(n)
	}
	return ID(Mix(uint64(id), n) | 1<<63)
}

// Mix hashes two words into one. Ids and checksums depend on it, so it is frozen.
func Mix(a, b uint64) uint64 {
	x := (a^a>>29)*0x9e3779b97f4a7c15 + b + 0x632be59bd9b4e019
	x = (x ^ x>>32) * 0xd6e8feb86659fd93
	return x ^ x>>32
}

// A Kind is a class of agent.
type Kind uint8

// The kinds, in the order that [Enabled] lists them.
const (
	Host    Kind = iota // a host thread or a callback
	Device              // a stream, a branch of a graph or a collective
	Message             // at message grain, the messages from one sender to one receiver
)

// An Agent is something that takes steps.
type Agent struct {
	ID       ID
	Kind     Kind
	Priority int // lower is more urgent; a hint that orders nothing
}
