// Package check is the checker. It holds the program's memory, and finds the
// accesses that race with each other or fall outside their memory's life.
//
// No verdict here depends on the order in which unordered steps happen to run.
package check

import (
	"github.com/streamsim/streamsim/actors/internal/agent"
	"github.com/streamsim/streamsim/actors/internal/check/shadow"
	"github.com/streamsim/streamsim/actors/internal/journal"
	"github.com/streamsim/streamsim/actors/trace"
)

// Settings say what a checker reports and keeps.
type Settings struct {
	AllowRaces          bool
	ReportUninitialized bool
	// KeepMemory keeps the contents of buffers for [Checker.KeptMemory].
	KeepMemory bool
	// ReuseMemory lets the next execution have the bytes of this one's large segments.
	ReuseMemory bool
}

// A Checker checks one execution at a time.
type Checker struct {
	settings Settings
	roster   *agent.Roster
	journal  *journal.Journal

	watcher     *watcher     // nil in most executions
	plain       *plainMemory // nil unless the program is rewritten
	spares      spares
	kept        []*Block
	keptForeign []foreignBlock
	races       []shadow.Race[*use] // scratch
}

// Reset readies the checker for another execution.
func (c *Checker) Reset(settings Settings, roster *agent.Roster) {
	c.settings, c.roster, c.journal = settings, roster, roster.Journal
	c.kept, c.watcher, c.plain = nil, nil, nil
	c.keptForeign = nil
	c.spares.reset()
}

// KeptMemory returns the bytes of each buffer, or nil if they were not to be kept.
func (c *Checker) KeptMemory() map[trace.ID][]byte {
	if !c.settings.KeepMemory {
		return nil
	}
	contents := map[trace.ID][]byte{}
	for _, b := range c.kept {
		contents[b.Info.TraceID()] = b.Bytes(0, b.size)
	}
	for _, f := range c.keptForeign {
		if f.bytes != nil {
			contents[f.block.Info.TraceID()] = f.bytes
		}
	}
	return contents
}

// A foreignBlock is one whose bytes can be read only while the execution runs.
type foreignBlock struct {
	block *Block
	read  func(into []byte)
	bytes []byte
}

// KeepForeignMemory reads the foreign blocks that have not been freed, if memory is to be kept.
func (c *Checker) KeepForeignMemory() {
	for i := range c.keptForeign {
		f := &c.keptForeign[i]
		if f.block.endings == nil {
			f.bytes = make([]byte, f.block.size)
			f.read(f.bytes)
		}
	}
}

// Unavailable is the panic for memory that the real machine cannot provide,
// which says nothing of the program.
type Unavailable struct{ Err error }
