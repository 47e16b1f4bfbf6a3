package actors

// A shortcut lets the search run one execution in place of several, on a condition
// that each execution checks. If one finds the condition broken, the search starts
// again without the shortcut. docs/search.md has the arguments.

// Shortcuts is what one execution has learnt about them.
type Shortcuts struct {
	// Commuting is for [Rules.Commuting], and PendingFences for [Rules.PendingFences].
	Commuting, PendingFences Shortcut
	// ReadRivals lists the variables at which it mattered which of several stores was the last.
	ReadRivals []uint64
	// ClockRead means that the program has looked at the virtual clock.
	ClockRead bool
	// NeedsLockWaits means that the execution was ended at a loop that [Rules.LockWaits] is for.
	NeedsLockWaits bool
}

// A Shortcut is what one execution has learnt about one rule.
type Shortcut struct {
	// Applies means that the rule has saved executions, or would have if it were on.
	Applies bool
	// Unsafe means that if it has, they could have gone otherwise.
	Unsafe bool
}

// Broken reports whether the rule has left out executions that matter.
func (s Shortcut) Broken() bool { return s.Applies && s.Unsafe }

// UseTime notes that the program depends on virtual time, which follows the order that the rules drop.
func (s *Shortcuts) UseTime() { s.Commuting.Unsafe, s.PendingFences.Unsafe = true, true }

// ReadClock is UseTime for a program that is told the time.
func (s *Shortcuts) ReadClock() {
	s.UseTime()
	s.ClockRead = true
}

// A Source has read the program's Go source. A call is known by the program counter that it returns to.
type Source interface {
	// OnlyAdds reports whether a call of Update is given a function that only adds to integers.
	OnlyAdds(update uintptr) bool
	// SectionAt returns what follows a call of Lock, or nil if that may read anything.
	SectionAt(lock uintptr) *Section
	// SameFunction reports whether two calls are made by one function.
	SameFunction(first, second uintptr) bool
	// ViewAt returns what is done with the slice that a call of Write returns.
	ViewAt(write uintptr) View
}

// A Section is the code between a lock and its unlock, if that only adds to Go variables
// and stores to them. They are known by name, and the empty name may be any variable.
type Section struct{ Adds, Stores []string }

// A View is what some code does with a slice of a buffer. The zero View may do anything.
type View struct {
	// OnlyStores means that it reads no element.
	OnlyStores bool
	// OneElement means that it can store only to the element at index Element.
	OneElement bool
	Element    int64
	// Fills means that it stores to all that it can, before it takes any other view.
	Fills bool
}
