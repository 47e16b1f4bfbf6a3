package search

import (
	"cmp"
	"slices"

	"github.com/streamsim/streamsim/scheduler"
)

// A Method is a strategy by its name, as options and flags give it.
type Method string

// The methods.
const (
	Eager  Method = "eager"
	Lazy   Method = "lazy"
	Timed  Method = "timed"
	Random Method = "random"
	PCT    Method = "pct"
	POS    Method = "pos"
)

// Methods lists them all.
var Methods = []Method{Eager, Lazy, Timed, Random, PCT, POS}

// Known reports whether m is one of [Methods].
func (m Method) Known() bool { return slices.Contains(Methods, m) }

// Seeded reports whether m gives another execution for each seed.
func (m Method) Seeded() bool { return m == Random || m == PCT || m == POS }

// DefaultDepth is the depth of bug that PCT aims for, unless it is told another.
const DefaultDepth = 3

// A Sampler is an endless list of schedules to try. It depends on nothing but its fields.
type Sampler struct {
	// Only, if set, is the method of every sample. Otherwise the list is the
	// lazy schedule, the eager one, and then random, PCT and partial-order ones in turn.
	Only  Method
	Seed  uint64
	Depth int // zero is DefaultDepth
}

// A Sample is one schedule of a [Sampler].
type Sample struct {
	Method Method
	Seed   uint64
	Depth  int
}

// seedSpacing keeps the lists of nearby seeds from overlapping.
const seedSpacing = 1_000_000_007

// At returns the sample at an index, counting from 0.
func (s Sampler) At(index int64) Sample {
	sample := Sample{Method: s.Only, Seed: s.Seed*seedSpacing + uint64(index), Depth: s.Depth}
	switch {
	case s.Only != "":
	case index == 0:
		sample.Method = Lazy
	case index == 1:
		sample.Method = Eager
	default:
		sample.Method = [...]Method{Random, PCT, POS}[(index-2)%3]
	}
	return sample
}

// Few returns the strategies of the first samples, for a quick look at a program of unknown length.
func (s Sampler) Few() []scheduler.Strategy {
	const count, steps = 18, 100
	strategies := make([]scheduler.Strategy, count)
	for i := range strategies {
		strategies[i] = s.At(int64(i)).Strategy(steps)
	}
	return strategies
}

// Strategy returns the strategy that runs the sample on a program of about so many steps.
func (s Sample) Strategy(steps int) scheduler.Strategy {
	switch s.Method {
	case Eager:
		return scheduler.Eager()
	case Lazy:
		return scheduler.Lazy()
	case Timed:
		return scheduler.Timed()
	case Random:
		return scheduler.Random(s.Seed)
	case PCT:
		return scheduler.PCT(s.Seed, cmp.Or(s.Depth, DefaultDepth), steps)
	case POS:
		return newPartialOrder(s.Seed)
	}
	panic("search: unknown method " + s.Method)
}
