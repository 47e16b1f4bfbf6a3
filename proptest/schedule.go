package proptest

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"

	"github.com/streamsim/streamsim/scheduler"
)

// A Schedule makes the choices of one execution, and fits any program. It is a
// base strategy and some detours from it. The zero Schedule, towards which all
// shrink, moves devices as late as it can.
type Schedule struct {
	base    base
	seed    uint64
	detours []detour
}

type base int

const (
	lazy base = iota
	eager
	random
	pct
)

// A detour lets some choices pass, and then takes another alternative than the base strategy.
type detour struct{ after, by int }

// Schedules generates schedules: lazy, eager, random and PCT ones, with detours.
func Schedules() *rapid.Generator[Schedule] { return schedules }

var schedules = rapid.Custom(func(t *rapid.T) Schedule {
	s := Schedule{base: rapid.SampledFrom([]base{lazy, eager, random, pct, random, pct}).Draw(t, "base")}
	if s.base >= random {
		s.seed = rapid.Uint64().Draw(t, "seed")
	}
	s.detours = detours.Draw(t, "detours")
	return s
})

var detours = rapid.SliceOf(rapid.Custom(func(t *rapid.T) detour {
	return detour{rapid.IntRange(0, 30).Draw(t, "after"), rapid.IntRange(1, 8).Draw(t, "by")}
}))

// assorted returns n schedules, the same each time.
func assorted(n int) []Schedule {
	some := []Schedule{{base: lazy}, {base: eager}}
	for i := range n - len(some) {
		some = append(some, Schedule{base: []base{random, pct}[i%2], seed: uint64(i)})
	}
	return some
}

// Strategy returns the schedule as a strategy for one run, to be given to sim.Using.
func (s Schedule) Strategy() scheduler.Strategy {
	d := &detouring{ahead: s.detours}
	switch s.base {
	case lazy:
		d.base = scheduler.Lazy()
	case eager:
		d.base = scheduler.Eager()
	case random:
		d.base = scheduler.Random(s.seed)
	case pct:
		const depth, steps = 3, 60
		d.base = scheduler.PCT(s.seed, depth, steps)
	}
	return d
}

// GoString describes the schedule in rapid's log of draws.
func (s Schedule) GoString() string {
	words := []string{[...]string{lazy: "lazy", eager: "eager", random: "random", pct: "PCT"}[s.base]}
	if s.base >= random {
		words = append(words, fmt.Sprintf("seed %d", s.seed))
	}
	for _, d := range s.detours {
		words = append(words, fmt.Sprintf("+%d after %d choices", d.by, d.after))
	}
	return strings.Join(words, ", ")
}

type detouring struct {
	base   scheduler.Strategy
	ahead  []detour
	passed int
}

func (d *detouring) Pick(enabled *scheduler.Enabled) int {
	return d.turn(d.base.Pick(enabled), enabled.Len())
}

func (d *detouring) Choose(n int) int { return d.turn(d.base.Choose(n), n) }

func (d *detouring) turn(choice, n int) int {
	if n == 1 || len(d.ahead) == 0 {
		return choice
	}
	next := d.ahead[0]
	d.passed++
	if d.passed <= next.after {
		return choice
	}
	d.ahead, d.passed = d.ahead[1:], 0
	return (choice + 1 + (next.by-1)%(n-1)) % n
}
