package api

import "github.com/streamsim/streamsim/actors"

// A kernel is one step, and cannot wait. But rewritten code in it may use the atomics, locks
// and wait groups of goroutines. Its step then touches them, so that the search tries each order.

// A Use is what a kernel does to an object. It is for rewritten code.
type Use = change

// The uses. A lock is loaded by a reader, and updated by any other holder.
const (
	Loads       = load
	Stores      = store
	Accumulates = accumulate
	Updates     = update
)

// A Usable is a [Var], a [Shared], a [Mutex] or an [RWMutex].
type Usable interface{ useInKernel(Use) }

// KernelUses notes a use by the running kernel. Only a [Var] orders it, and [Runtime.AccessAtomically]
// must follow that. The order of any other is left to [Runtime.Mark] and [Runtime.After].
func (r *Runtime) KernelUses(o Usable, use Use) { o.useInKernel(use) }

// RefuseWait ends a kernel that would have to wait for a goroutine.
func (r *Runtime) RefuseWait(call, why string) {
	panic(misused(call, ErrNotPermitted, "a kernel is one step and cannot wait, but %s", why))
}

// Mark is [Host.Mark], which a kernel may call too.
func (r *Runtime) Mark() Mark {
	mark := Mark{r.run.w.Caller().Now}
	r.run.w.Released()
	return mark
}

// After is [Host.After], which a kernel may call too.
func (r *Runtime) After(m Mark) { r.run.w.CallerAfter(&m.at) }

// Maker returns a host with which a thread or a kernel can make an [Unowned] object.
func (r *Runtime) Maker() *Host { return r.run.current }

// kernelUses are the uses that one step has made of an object.
type kernelUses struct {
	step int
	made [update + 1]bool
}

// isNew notes a use, and reports whether it is the step's first of that kind. How often a kernel
// repeats one may depend on its own goroutines, and so must not reach its footprint.
func (k *kernelUses) isNew(w *actors.World, use Use) bool {
	if k.step != w.Journal.Steps {
		*k = kernelUses{step: w.Journal.Steps}
	}
	repeated := k.made[use]
	k.made[use] = true
	return !repeated
}

func (v *Var[T]) useInKernel(use Use) { v.cell.useInKernel(use) }

func (s *Shared[T]) useInKernel(use Use) { s.cell.useInKernel(use) }

func (c *cellState) useInKernel(use Use) {
	isNew := c.inKernel.isNew(c.run.w, use)
	switch {
	case use == load && isNew:
		c.noteLoad()
	case isNew:
		c.noteChange(use)
	case use == accumulate && c.run.w.Commuting:
		c.added = c.mark().Join(c.added)
	case use != load:
		c.stored, c.added = c.mark(), actors.Mark{}
	}
}

func (m *Mutex) useInKernel(Use) {
	if m.polls.inKernel.isNew(m.run.w, update) {
		m.polls.interruptFromKernel(&m.object)
		m.waits.sections.happen(m.run.w)
	}
}

func (m *RWMutex) useInKernel(use Use) {
	w := m.run.w
	switch {
	case !m.polls.inKernel.isNew(w, use):
	case use == load:
		w.Journal.Touch(m.id+mutexState, false)
	default:
		m.polls.interruptFromKernel(&m.object)
		m.reads = nil
		m.writes.happen(w)
	}
}

// interruptFromKernel wakes a thread that polls what a mutex guards, since a kernel has had the mutex.
func (p *lockPolls) interruptFromKernel(mutex *object) {
	w := mutex.run.w
	w.Journal.Touch(mutex.id+mutexQueue, true)
	w.Journal.Touch(mutex.id+mutexState, true)
	p.asker, p.repeats = nil, 0
	p.handovers.happen(w)
}

// KernelLowers takes n from the count of a wait group for the running kernel. It reports false if there are not that many.
func (r *Runtime) KernelLowers(g *WaitGroup, n int) bool {
	r.run.w.Journal.Touch(g.id+groupDones, false)
	lowered := g.lower(n)
	r.run.w.Released()
	return lowered
}
