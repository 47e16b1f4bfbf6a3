package api

import (
	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A Scope says to whom a kernel's atomic access is atomic (A70). The host's always has the system's.
type Scope bool

// The scopes.
const (
	SystemScope Scope = false // the host and every device
	DeviceScope Scope = true  // the kernels of its own device
)

// A flag is known by its first byte.
type flagKey struct {
	allocation *memory
	offset     int64
}

// publications are what has been published through a flag.
type publications struct {
	toSystem actors.Mark
	onDevice map[int]actors.Mark // in either scope, by the publisher's device
}

// AtomicIn is [Buffer.Atomic] with a scope. Two atomic accesses race unless each is in the scope of the other.
func (b Buffer[T]) AtomicIn(a Accessor, scope Scope) []T {
	if k, ok := a.(*Kernel); ok && scope == DeviceScope {
		r, _ := k.running("Buffer.AtomicIn")
		r.Accessor().Scope.DeviceOnly = true
		defer func() { r.Accessor().Scope.DeviceOnly = false }()
	}
	return b.Atomic(a)
}

// Publish is a fence and then an atomic store to b, which is a flag. It returns the elements, for the caller to set.
// Whoever then observes the flag, within the scope, is ordered after all that a has done so far (A71).
func (b Buffer[T]) Publish(a Accessor, scope Scope) (elements []T) {
	inOneStep(a, func(a Accessor) {
		elements = b.AtomicIn(a, scope)
		if b.memory != nil {
			b.PublishMark(a, scope, Mark{b.memory.runningOf(a).Mark()})
		}
	})
	return elements
}

// Observe is an atomic load of a flag, which orders a after those who have published through it (A71).
// It does not wait: [Buffer.Await] and [Buffer.Spin] do.
func (b Buffer[T]) Observe(a Accessor, scope Scope) (elements []T) {
	inOneStep(a, func(a Accessor) {
		b.followPublishers(a, scope)
		elements = b.AtomicIn(a, scope)
	})
	return elements
}

func (b Buffer[T]) followPublishers(a Accessor, scope Scope) {
	published := b.Published(a, scope)
	if k, ok := a.(*Kernel); ok {
		k.After(published)
	} else if b.memory != nil {
		b.memory.run.w.After(&published.at)
	}
}

func inOneStep(a Accessor, f func(Accessor)) {
	if h, ok := a.(*Host); ok {
		h.Access(f)
	} else {
		f(a)
	}
}

func (m *memory) runningOf(a Accessor) *actors.Running {
	if k, ok := a.(*Kernel); ok {
		return k.admit("a flag", m, trace.Read)
	}
	return m.run.w.Host()
}

// useFlag calls f, in the current step, with what has been published through the flag.
func (g region) useFlag(a Accessor, changes bool, f func(p *publications, device int, isKernel bool)) {
	if g.memory == nil {
		return
	}
	if h, ok := a.(*Host); ok {
		defer h.owner().enter("a flag").leave()
	}
	running, rare, key := g.memory.runningOf(a), g.memory.run.more(), flagKey{g.memory.allocation(), g.lo}
	running.Accessor().Touch(g.memory.block, g.lo, g.hi, changes)
	if rare.published == nil {
		rare.published = map[flagKey]*publications{}
	}
	if rare.published[key] == nil {
		rare.published[key] = &publications{onDevice: map[int]actors.Mark{}}
	}
	if _, isKernel := a.(*Kernel); isKernel {
		f(rare.published[key], running.Device(), true)
	} else {
		f(rare.published[key], 0, false)
	}
}

// PublishMark is the part of [Buffer.Publish] that orders. It is for a front end, and takes no step.
func (b Buffer[T]) PublishMark(a Accessor, scope Scope, m Mark) {
	b.useFlag(a, true, func(p *publications, device int, isKernel bool) {
		if isKernel {
			p.onDevice[device] = m.at.Join(p.onDevice[device])
		}
		if scope == SystemScope || !isKernel {
			p.toSystem = m.at.Join(p.toSystem)
		}
	})
}

// Published returns what [Buffer.Observe] would order a after. It is for a front end, and takes no step.
func (b Buffer[T]) Published(a Accessor, scope Scope) (m Mark) {
	b.useFlag(a, false, func(p *publications, device int, isKernel bool) {
		if isKernel {
			m.at = p.onDevice[device]
		}
		if scope == SystemScope || !isKernel {
			m.at = m.at.Join(p.toSystem)
		}
	})
	return m
}

// Fence returns a moment that follows the kernel's accesses so far, and none of those to come. It is for [Buffer.PublishMark].
func (k *Kernel) Fence() Mark {
	r, _ := k.running("Kernel.Fence")
	return Mark{r.Mark()}
}

// After orders the rest of the kernel after a mark, which must have come from [Buffer.Published].
func (k *Kernel) After(m Mark) {
	r, _ := k.running("Kernel.After")
	r.After(&m.at)
}

// ChangeIn is [Word.Change] for a kernel that has changed the word's value. It only ends waits. A word may be made
// before or after that, so the search learns of the conflict from the flag's memory, as through [Buffer.Published].
func (w *Word) ChangeIn(k *Kernel) {
	_, world := k.running("Word.ChangeIn")
	w.changes.happen(world)
}
