package check

import (
	"cmp"
	"unsafe"

	"github.com/tidwall/btree"

	"github.com/streamsim/streamsim/actors/internal/agent"
	"github.com/streamsim/streamsim/actors/internal/check/shadow"
	"github.com/streamsim/streamsim/actors/internal/journal"
	"github.com/streamsim/streamsim/actors/trace"
)

// plainMemory is the history of ordinary Go memory, which rewritten code reports by
// address. The search need not know of it: a program with no race on it behaves the
// same throughout a class, and a race is seen in whichever order its accesses fall.
type plainMemory struct {
	history shadow.Memory[plainUse]
	races   []shadow.Race[plainUse] // scratch
	// kept holds what has a history, so that nothing else can get its address.
	kept map[unsafe.Pointer]struct{}
	// recent holds accesses whose repeats can show nothing new.
	recent [256]plainAccess

	exposed     btree.Map[uintptr, *exposure] // by the address of the allocation
	lastExposed *exposure

	// stretch counts the pieces of code that have run between steps.
	stretch      uint32
	stretchOf    *agent.Mark
	stretchSteps int
	divided      int // the latest step that [Checker.DivideStep] was called in
}

type plainAccess struct {
	address, size uintptr
	stretch       uint32
	mode          trace.Mode
}

type plainUse struct {
	*named // nil without detail
	reads  bool
}

type named struct {
	journal.Use
	name string
}

// An exposure is an allocation some of whose bytes the program has been given as a slice.
type exposure struct {
	block      *Block
	start, end uintptr
	// The bytes [lo, hi) span what the calls of one step have announced.
	step   int
	lo, hi int64
}

func (c *Checker) plainMemory() *plainMemory {
	if c.plain == nil {
		c.plain = &plainMemory{kept: map[unsafe.Pointer]struct{}{}}
	}
	return c.plain
}

// Expose notes that the program has the bytes of b from lo on as a slice. Announced
// says that the current step has reported an access to them.
func (c *Checker) Expose(b *Block, lo int64, bytes []byte, announced bool) {
	if len(bytes) == 0 {
		return
	}
	m, hi := c.plainMemory(), lo+int64(len(bytes))
	start := uintptr(unsafe.Pointer(&bytes[0])) - uintptr(lo)
	e, _ := m.exposed.Get(start)
	if e == nil || e.block.root != b.root {
		e = &exposure{start: start, end: start + uintptr(b.root.size), step: -1}
		m.exposed.Set(start, e)
		m.kept[unsafe.Pointer(&bytes[0])] = struct{}{}
	}
	e.block, m.lastExposed = b, e
	switch {
	case !announced:
	case e.step == c.journal.Steps:
		e.lo, e.hi = min(e.lo, lo), max(e.hi, hi)
	default:
		e.step, e.lo, e.hi = c.journal.Steps, lo, hi
	}
}

func (m *plainMemory) exposureAt(address uintptr) *exposure {
	if m.lastExposed != nil && m.lastExposed.start <= address && address < m.lastExposed.end {
		return m.lastExposed
	}
	var found *exposure
	m.exposed.Descend(address, func(_ uintptr, e *exposure) bool {
		if address < e.end {
			found, m.lastExposed = e, e
		}
		return false
	})
	return found
}

// A PlainAccess is an access to ordinary Go memory.
type PlainAccess struct {
	Pointer unsafe.Pointer
	Size    uintptr
	Mode    trace.Mode
	Name    string // the expression in the source
	// InStep means that the access is the step's own, and not one of the code after it.
	InStep bool
	// OnlyLoads means that an atomic access races with no plain read.
	OnlyLoads bool
}

// AccessPlain checks and records an access by whoever is at now. Describe is called only if the execution has detail.
func (c *Checker) AccessPlain(a PlainAccess, now *agent.Mark, describe func(role string) *journal.Use) {
	m, address := c.plainMemory(), uintptr(a.Pointer)
	if a.InStep {
		m.stretch++
	} else if m.stretchOf != now || m.stretchSteps != c.journal.Steps {
		// What the step has released so far, such as a launch, must not cover the code after it.
		now.Clock.Tick()
		m.stretch, m.stretchOf, m.stretchSteps = m.stretch+1, now, c.journal.Steps
	}
	this, recent := plainAccess{address, a.Size, m.stretch, a.Mode}, &m.recent[address>>3%uintptr(len(m.recent))]
	if *recent == this {
		return
	}
	*recent = this
	e := m.exposureAt(address)
	if e != nil {
		c.accessExposed(e, a, now, describe)
		return
	}
	m.kept[a.Pointer] = struct{}{}
	later := plainUse{reads: a.Mode == trace.Read || a.OnlyLoads}
	if c.journal.Detail {
		later.named = &named{*describe(string(a.Mode)), a.Name}
	}
	m.races, _ = m.history.Access(int64(address), int64(address+a.Size), a.Mode, &now.Clock, later, m.races[:0])
	for _, race := range m.races {
		if race.Detail.reads && later.reads {
			continue
		}
		c.journal.Report(trace.Race, func() trace.Finding {
			name := cmp.Or(later.name, race.Detail.name)
			return trace.Finding{
				Problem: trace.Stated, Message: trace.Text("race on " + name + ", in Go memory"),
				Parties: journal.InIssueOrder(&race.Detail.Use, &later.Use),
			}
		})
		if c.journal.LatestIsHidden && a.Mode == trace.Write { // as in keepInHistory
			m.history.Restore(race)
		}
	}
}

// DivideStep puts the rest of a kernel after what it has released so far. Its
// slices are then no longer covered by the calls that handed them out.
func (c *Checker) DivideStep(now *agent.Mark) {
	m := c.plainMemory()
	now.Clock.Tick()
	m.stretch, m.divided = m.stretch+1, c.journal.Steps
}

// accessExposed checks an access through a slice that the program has kept from a buffer.
func (c *Checker) accessExposed(e *exposure, a PlainAccess, now *agent.Mark, describe func(role string) *journal.Use) {
	b, lo := e.block, int64(uintptr(a.Pointer)-e.start)
	hi := min(lo+int64(a.Size), b.root.size)
	if e.step == c.journal.Steps && c.plain.divided != e.step && e.lo <= lo && hi <= e.hi {
		return
	}
	var later *use
	if c.journal.Detail {
		later = &use{*describe(string(a.Mode)), b}
	}
	c.races, _ = b.history.Access(lo, b.bound(hi), a.Mode, &now.Clock, later, c.races[:0])
	if len(c.races) > 0 {
		c.reportRaces(b, later)
	}
}
