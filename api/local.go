package api

// values holds a *T for each *Local[T] or *Global[T], so it cannot be typed.
type values map[any]any

// A Local is a thread-local variable. Declare it once, in a package; each thread
// of each run has a value of its own.
type Local[T any] struct{ initial func() T }

// NewLocal returns a thread-local variable whose values start as initial's
// result, or as zero if that is nil.
func NewLocal[T any](initial func() T) *Local[T] { return &Local[T]{initial} }

// Get returns the calling thread's value.
func (l *Local[T]) Get(h *Host) *T {
	h = h.owner().enter("Local.Get")
	defer h.leave()
	if l == nil {
		panic(misused("Local.Get", ErrInvalidHandle, "the variable is nil"))
	}
	if h.more().locals == nil {
		h.rare.locals = values{}
	}
	value, ok := h.rare.locals[l].(*T)
	if !ok {
		if value = new(T); l.initial != nil {
			*value = l.initial()
		}
		h.rare.locals[l] = value
	}
	return value
}

// A Global is what a process-wide singleton becomes: declare it once, in a
// package, and each run has a value of its own.
type Global[T any] struct {
	name   string
	create func(*Host) T
}

// NewGlobal returns a global whose value is made at its first use in a run, by
// whichever thread comes first. So create may only make mutexes, flags, channels
// and variables. The name must be unique.
func NewGlobal[T any](name string, create func(*Host) T) *Global[T] {
	return &Global[T]{name, create}
}

// Get returns the run's value.
func (g *Global[T]) Get(h *Host) T {
	if g == nil || g.create == nil {
		panic(misused("Global.Get", ErrInvalidHandle, "the global, or the function that makes its value, is nil"))
	}
	if value := g.valueOr(h, nil); value != nil {
		return *value
	}
	var made T
	if w := h.run.w; w.Live {
		made = g.create(h)
	} else {
		caller := h.run.current
		step := caller.steps
		caller.unchecked++
		defer func() { caller.unchecked-- }()
		if w.WithIdentity(g.name, func() { made = g.create(h) }); caller.steps != step {
			panic(misused("Global.Get", ErrNotPermitted, "the function of global %q did more than make mutexes, flags, channels and variables", g.name))
		}
	}
	return *g.valueOr(h, &made)
}

// valueOr returns the run's value, having taken offer if there was none.
func (g *Global[T]) valueOr(h *Host, offer *T) *T {
	h = h.owner().enter("Global.Get")
	defer h.leave()
	rare := h.run.more()
	if value, _ := rare.globals[g].(*T); value != nil {
		return value
	}
	if rare.globals == nil {
		rare.globals = values{}
	}
	rare.globals[g] = offer
	return offer
}
