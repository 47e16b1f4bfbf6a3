package scheduler

import (
	"fmt"
	"slices"
)

// An Explorer is the strategy of a complete search. The executions form a
// tree: the explorer runs one [Branch] and then names its children. A branch
// needs nothing from its siblings, so any explorer of the same kind, on any
// worker or machine, can take it.
type Explorer interface {
	Strategy
	// Begin prepares to run a branch. The simulator must write the execution
	// to the log that it returns.
	Begin(*Branch) *Log
	// End returns the children of the branch that has just run. The error is a
	// *Divergence.
	End() ([]*Branch, error)
}

// A Branch is one execution, and the root of those that derive from it.
// The zero Branch is the root of a whole search.
type Branch struct {
	parent *Branch
	index  int // among its parent's children

	moves *history // the parent's execution
	cut   int      // the first of those that this one does differently

	// Either the move at the cut takes another alternative,
	alternative int
	// or the steps that lead to a later one run in its place,
	*reversal
	// or there is no cut, and some of the moves lead to calls that block.
	jam *jam
}

// Position returns the path from the root. Positions sort in depth-first order.
func (b *Branch) Position() []int {
	position := []int{}
	for ; b.parent != nil; b = b.parent {
		position = append(position, b.index)
	}
	slices.Reverse(position)
	return position
}

// Causes returns the steps of the parent's execution that a branch of [DPOR] is for: the
// two that it puts in the other order, or the one at which it makes another choice.
func (b *Branch) Causes() []int {
	switch {
	case b.jam != nil:
		return []int{b.jam.blocking[0].step}
	case b.reversal != nil:
		return []int{b.cut, b.head}
	}
	return []int{b.cut}
}

// Room returns about how many steps a branch of [DPOR] leaves free after those that it
// plans. The more there are, the more descendants it tends to have.
func (b *Branch) Room() int {
	room := b.moves.len() - b.cut
	for i := b.cut + 1; b.reversal != nil && i <= b.head; i++ {
		if b.past.Covers(b.moves.at(i).epoch) {
			room--
		}
	}
	return room
}

func adopt(parent *Branch, children []*Branch, moves []move) []*Branch {
	if len(children) == 0 {
		return nil
	}
	shared := parent.moves.departAt(parent.cut, moves)
	for i, child := range children {
		child.parent, child.index, child.moves = parent, i, shared
	}
	return children
}

// A Divergence is a step at which a program, given the same choices as before,
// did something else.
type Divergence struct{ Step int }

func (d *Divergence) Error() string {
	return fmt.Sprintf("the program did something else at step %d when given the same choices", d.Step)
}
