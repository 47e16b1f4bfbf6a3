package sim

import (
	"reflect"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/scheduler"

	// Rewritten code calls these packages, so a module that vendors sim must have them.
	_ "github.com/streamsim/streamsim/sim/gotest/support"
)

// A test's own strategy or sink is called on the program's threads. Under
// `streamsim go` it is rewritten too, and must not be taken for the program.

func unscheduledStrategy(s scheduler.Strategy) scheduler.Strategy {
	if s == nil || !api.Rewritten() || packageOf(s) == packageOf(scheduler.Lazy()) {
		return s
	}
	return hiddenStrategy{s}
}

func unscheduledSink(s trace.Sink) trace.Sink {
	if s == nil || !api.Rewritten() || packageOf(s) == packageOf(trace.Trace{}) {
		return s
	}
	return hiddenSink{s}
}

func packageOf(value any) string {
	t := reflect.TypeOf(value)
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.PkgPath()
}

type hiddenStrategy struct{ inner scheduler.Strategy }

func (s hiddenStrategy) Pick(enabled *scheduler.Enabled) (i int) {
	api.Unscheduled(func() { i = s.inner.Pick(enabled) })
	return i
}

func (s hiddenStrategy) Choose(n int) (choice int) {
	api.Unscheduled(func() { choice = s.inner.Choose(n) })
	return choice
}

type hiddenSink struct{ inner trace.Sink }

func (s hiddenSink) AddObject(o trace.Object)   { api.Unscheduled(func() { s.inner.AddObject(o) }) }
func (s hiddenSink) AddStep(step trace.Step)    { api.Unscheduled(func() { s.inner.AddStep(step) }) }
func (s hiddenSink) AddFinding(f trace.Finding) { api.Unscheduled(func() { s.inner.AddFinding(f) }) }
