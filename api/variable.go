package api

import (
	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A cell is a value that host threads share, and whose uses the search reorders.
type cell[T any] struct {
	object
	value   T
	ordered bool
	stored  actors.Mark
	stores  changes
}

func (c *cell[T]) load(call string) T {
	h := c.run.enter(call)
	defer h.leave()
	w := c.run.w
	h.beforePoll(c.id)
	h.step(trace.OpLoad)
	w.Journal.Touch(c.id, false)
	w.Journal.About(nil, nil, c.info)
	if c.ordered {
		w.After(&c.stored)
	}
	value := c.value
	h.pollFailed(&c.object, "variable", &c.stores)
	return value
}

func (c *cell[T]) update(call string, reads bool, f func(*T)) {
	h := c.run.enter(call)
	defer h.leave()
	if f == nil {
		panic(misused(call, ErrInvalidValue, "the function is nil"))
	}
	w := c.run.w
	c.step(h, trace.OpStore, 0)
	if c.ordered {
		if reads {
			w.After(&c.stored)
		}
		c.stored = w.Mark()
	}
	c.stores.happen(w)
	step := h.steps
	if actors.WithinStep(func() { f(&c.value) }); h.steps != step {
		panic(misused(call, ErrNotPermitted, "its function made a call, so the update was not one step"))
	}
}

// A Var is a variable that host threads share, like a sequentially consistent
// atomic: a load is ordered after the store that it sees. A thread that does
// nothing but load it is parked, as a polling one is.
type Var[T any] struct{ cell cell[T] }

// NewVar returns a variable with an initial value. It takes [Named].
func NewVar[T any](h *Host, value T, opts ...Option) *Var[T] {
	o, _ := newObject(h, "NewVar", opts, optNamed)
	return &Var[T]{cell[T]{object: o, value: value, ordered: true}}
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
func (v *Var[T]) Store(value T) { v.get().update("Var.Store", false, func(old *T) { *old = value }) }

// Update reads and changes the value in one step. F may make no call.
func (v *Var[T]) Update(f func(*T)) { v.get().update("Var.Update", true, f) }

// A Shared is a [Var] that orders nothing. It is for a layer's own state: the
// search tries its uses in every order, and it hides none of the program's races.
type Shared[T any] struct{ cell cell[T] }

// NewShared returns shared state with an initial value. It takes [Named].
func NewShared[T any](h *Host, value T, opts ...Option) *Shared[T] {
	o, _ := newObject(h, "NewShared", opts, optNamed)
	return &Shared[T]{cell[T]{object: o, value: value}}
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
func (s *Shared[T]) Update(f func(*T)) { s.get().update("Shared.Update", true, f) }
