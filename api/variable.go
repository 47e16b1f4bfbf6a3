package api

import (
	"slices"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler/vclock"
)

// A cell is a value that host threads share, and whose uses the search reorders.
type cell[T any] struct {
	cellState
	value T
}

// cellState is all of a cell but its value.
type cellState struct {
	object
	ordered bool
	stored  actors.Mark // the latest change that did not commute
	added   actors.Mark // and those since, which did
	stores  changes

	adder contender
	// rivals are the unread stores that no later one is ordered after. With several, the value depends on their order.
	rivals []vclock.Epoch
	// polled means that a thread may be parked until the next change, and everPolled that this has ever been so.
	polled, everPolled bool
	inKernel           kernelUses
}

// The parts of a cell, for the search.
const (
	cellValue  = iota
	cellStores // on which adds conflict with stores
	cellKinds  // on which adds conflict with accumulations
)

// A change is a way of using a cell.
type change uint8

const (
	load       change = iota // changes nothing
	store                    // reads nothing
	add                      // commutes with others of its kind, and tells its thread nothing
	accumulate               // the same, by the program's promise, which does not cover adds
	update                   // may do anything
)

func (c *cell[T]) load(call string) T {
	h := c.run.enter(call)
	defer h.leave()
	w := c.run.w
	h.beforePoll(c.id)
	h.step(trace.OpLoad)
	w.Journal.About(nil, nil, c.info)
	c.noteLoad()
	if w.Polling.Polled(c.id) {
		c.polled, c.everPolled = true, true
	}
	value := c.value
	h.pollFailed(&c.object, "variable", &c.stores)
	return value
}

// noteLoad makes the current step a load.
func (c *cellState) noteLoad() {
	c.run.w.Journal.Touch(c.id+cellValue, false)
	c.read()
	c.run.w.CallerAfter(&c.added)
}

// read orders the current step after the latest store, on which it depends.
func (c *cellState) read() {
	w := c.run.w
	w.CallerAfter(&c.stored)
	if len(c.rivals) > 1 {
		w.Shortcuts.ReadRivals = append(w.Shortcuts.ReadRivals, c.id)
	}
	c.rivals = c.rivals[:0] // this step conflicts with them and with later stores, so it orders the two
}

func (c *cell[T]) change(call string, how change, f func(*T)) {
	h := c.run.enter(call)
	defer h.leave()
	if f == nil {
		panic(misused(call, ErrInvalidValue, "the function is nil"))
	}
	h.step(trace.OpStore)
	c.run.w.Journal.About(nil, nil, c.info)
	c.noteChange(how)
	step := h.steps
	h.unchecked++
	defer func() { h.unchecked-- }()
	if actors.WithinStep(func() { f(&c.value) }); h.steps != step {
		panic(misused(call, ErrNotPermitted, "its function made a call, so the update was not one step"))
	}
}

// noteChange makes the current step a change.
func (c *cellState) noteChange(how change) {
	w := c.run.w
	switch {
	case (how == add || how == accumulate) && c.adder.commutes(w):
		c.touchCommuting()
		w.Journal.Touch(c.id+cellStores, false)
		c.touchKind(how)
		c.read()
		c.added = c.mark().Join(c.added)
	case how == store:
		c.touchToStore()
		c.stored, c.added = c.mark(), actors.Mark{}
	default:
		w.Journal.Touch(c.id+cellValue, true)
		c.read()
		w.CallerAfter(&c.added)
		c.stored, c.added = c.mark(), actors.Mark{}
	}
	c.polled = false
	c.stores.happen(w)
}

// mark returns what a thread that sees the current change is ordered after.
func (c *cellState) mark() actors.Mark {
	if !c.ordered {
		return actors.Mark{}
	}
	return c.run.w.Caller().Now
}

// touchCommuting notes a change that conflicts with loads and updates. If a thread
// may be parked, it matters who is the first to wake it, so it then conflicts with all.
func (c *cellState) touchCommuting() {
	if c.everPolled {
		c.run.w.Journal.Varies()
	}
	if c.polled {
		c.run.w.Journal.Touch(c.id+cellValue, true)
	} else {
		c.touchOwnPart(cellValue, uint64(c.run.w.Caller().ID))
	}
}

// touchKind makes an add conflict with each accumulation, and neither with its own kind.
func (c *cellState) touchKind(how change) {
	if how == add {
		c.run.w.Journal.Touch(c.id+cellKinds, false)
	} else {
		c.touchOwnPart(cellKinds, uint64(c.run.w.Caller().ID))
	}
}

// touchToStore lets stores commute, until the search learns that something reads one of several rivals.
func (c *cellState) touchToStore() {
	w := c.run.w
	if c.unowned || w.StoresCommute == nil || !w.StoresCommute(c.id) {
		w.Journal.Touch(c.id+cellValue, true)
		return
	}
	c.touchCommuting()
	c.touchOwnPart(cellStores, uint64(w.Caller().ID))
	now := w.Mark().Clock
	c.rivals = append(slices.DeleteFunc(c.rivals, now.Covers), now.Now())
}

// A Var is a variable that host threads share, like a sequentially consistent
// atomic: a load is ordered after the store that it sees. A thread that does
// nothing but load it is parked, as a polling one is.
type Var[T any] struct{ cell cell[T] }

// NewVar returns a variable with an initial value. It takes [Named].
func NewVar[T any](h *Host, value T, opts ...Option) *Var[T] {
	o, _ := newObject(h, "NewVar", opts, optNamed)
	return &Var[T]{cell[T]{cellState{object: o, ordered: true}, value}}
}

func (v *Var[T]) get() *cell[T] {
	if v == nil {
		return new(cell[T])
	}
	return &v.cell
}

// Load returns the value.
func (v *Var[T]) Load() T { return v.get().load("Var.Load") }

// Store sets the value.
func (v *Var[T]) Store(value T) { v.get().change("Var.Store", store, func(old *T) { *old = value }) }

// Update reads and changes the value in one step. F may make no call.
func (v *Var[T]) Update(f func(*T)) {
	c, how := v.get(), update
	if !c.unowned && c.run.readsSource() && c.run.w.Source.OnlyAdds(programCounter()) {
		how = add
	}
	c.change("Var.Update", how, f)
}

// Accumulate is [Var.Update] with a promise that spares the search their orders: all
// such calls on v give the same value in any order, and f tells its thread nothing.
// The search sees that for itself if Update is given a literal that only adds to integers.
func (v *Var[T]) Accumulate(f func(*T)) { v.get().change("Var.Accumulate", accumulate, f) }

// A Shared is a [Var] that orders nothing. It is for a layer's own state: the
// search tries its uses in every order, and it hides none of the program's races.
type Shared[T any] struct{ cell cell[T] }

// NewShared returns shared state with an initial value. It takes [Named].
func NewShared[T any](h *Host, value T, opts ...Option) *Shared[T] {
	o, _ := newObject(h, "NewShared", opts, optNamed)
	return &Shared[T]{cell[T]{cellState{object: o}, value}}
}

func (s *Shared[T]) get() *cell[T] {
	if s == nil {
		return new(cell[T])
	}
	return &s.cell
}

// Load returns the value.
func (s *Shared[T]) Load() T { return s.get().load("Shared.Load") }

// Update reads and changes the value in one step. F may make no call.
func (s *Shared[T]) Update(f func(*T)) { s.get().change("Shared.Update", update, f) }
