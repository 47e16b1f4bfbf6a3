package scheduler

import "time"

// An Entry is an agent's place in an [Enabled] set. It belongs to the
// simulator; strategies see only the [Agent].
type Entry struct {
	Agent
	// Owner is what the simulator moves when the agent is picked.
	Owner interface{ NextStart() time.Duration }
	// Returning means that a pick only lets the agent return from a call, and begins no step.
	Returning bool
	slot      int // 1 + its position in its heap, or 0 if it is not enabled
}

// Enabled is the set of agents that can take a step. It lists hosts, then
// devices, then messages, and each kind starts with its lowest id. The rest of
// the order is arbitrary, but frozen: a token that holds only a seed depends on it.
//
// Add, Remove, Reset and the methods that take or foresee a pick are for the
// simulator. A strategy only reads.
type Enabled struct {
	// Backlog is how many items devices have been given and have not finished.
	Backlog int

	heaps  [Message + 1][]*Entry
	last   *Entry
	lazy   bool  // the strategy is [Lazy]
	search *dpor // the strategy, if it is [DPOR]
}

// Len returns the number of enabled agents.
func (e *Enabled) Len() int { return len(e.heaps[Host]) + len(e.heaps[Device]) + len(e.heaps[Message]) }

// At returns the agent at index i.
func (e *Enabled) At(i int) Agent { return e.entry(i).Agent }

// Start returns the virtual time at which the agent at index i would start its step.
func (e *Enabled) Start(i int) time.Duration { return e.entry(i).Owner.NextStart() }

// Find returns the index of the agent with the given id, if it is enabled.
func (e *Enabled) Find(id ID) (int, bool) {
	if e.last != nil && e.last.ID == id && e.last.slot != 0 {
		return e.index(e.last), true
	}
	for _, heap := range &e.heaps {
		for _, entry := range heap {
			if entry.ID == id {
				return e.index(entry), true
			}
		}
	}
	return 0, false
}

// Take returns the entry at index i, and notes that it moves.
func (e *Enabled) Take(i int) *Entry {
	e.last = e.entry(i)
	return e.last
}

// Add enables an agent that is not enabled.
func (e *Enabled) Add(entry *Entry) {
	heap := &e.heaps[entry.Kind]
	*heap = append(*heap, entry)
	entry.slot = 1
	if len(*heap) > 1 {
		sift(*heap, len(*heap)-1, entry)
	}
}

// Remove disables an agent, if it is enabled.
func (e *Enabled) Remove(entry *Entry) {
	if entry.slot == 0 {
		return
	}
	heap := &e.heaps[entry.Kind]
	hole, end := entry.slot-1, len(*heap)-1
	entry.slot = 0
	moved := (*heap)[end]
	*heap = (*heap)[:end]
	if hole != end {
		sift(*heap, hole, moved)
	}
}

// Reset empties the set for another execution, under the given strategy.
func (e *Enabled) Reset(s Strategy) {
	_, e.lazy = s.(lazy)
	e.search, _ = s.(*dpor)
	for kind, heap := range &e.heaps {
		for _, entry := range heap {
			entry.slot = 0
		}
		e.heaps[kind] = heap[:0]
	}
	e.last, e.Backlog = nil, 0
}

func (e *Enabled) entry(i int) *Entry {
	if i < len(e.heaps[Host]) {
		return e.heaps[Host][i]
	}
	i -= len(e.heaps[Host])
	if i < len(e.heaps[Device]) {
		return e.heaps[Device][i]
	}
	return e.heaps[Message][i-len(e.heaps[Device])]
}

func (e *Enabled) index(entry *Entry) int {
	i := entry.slot - 1
	for kind := range entry.Kind {
		i += len(e.heaps[kind])
	}
	return i
}

// sift puts entry into the hole and restores the heap's order. Every step
// comes through here, which is why this is not container/heap.
func sift(heap []*Entry, hole int, entry *Entry) {
	for {
		next := (hole - 1) / 2
		if hole == 0 || heap[next].ID < entry.ID {
			next = 2*hole + 1
			if next+1 < len(heap) && heap[next+1].ID < heap[next].ID {
				next++
			}
			if next >= len(heap) || heap[next].ID > entry.ID {
				break
			}
		}
		heap[hole], heap[next].slot = heap[next], hole+1
		hole = next
	}
	heap[hole], entry.slot = entry, hole+1
}
