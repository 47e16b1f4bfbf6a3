package proptest

import (
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

// Check is rapid.Check on simulated devices. Each test case runs prop once, as
// the main host thread, under a schedule that is drawn and shrunk with the rest
// of the case. It fails if prop does, or on any finding, even in a case that is
// then skipped. The case that a failure shrinks to leaves a trace file.
//
// Prop may draw whenever it likes, and so may be a state machine that calls
// t.Repeat. It must leave t alone in kernels, callbacks and other threads.
func Check(t rapid.TB, prop func(*rapid.T, *api.Host), options ...sim.Option) {
	t.Helper()
	rapid.Check(t, func(current *rapid.T) {
		current.Helper()
		runCase(current, t, prop, options)
	})
}

// Property returns what [Check] gives to rapid, for rapid.MakeCheck and rapid.MakeFuzz.
func Property(prop func(*rapid.T, *api.Host), options ...sim.Option) func(*rapid.T) {
	return func(t *rapid.T) {
		t.Helper()
		runCase(t, t, prop, options)
	}
}

// runCase runs one test case. The trace of a failure goes where test keeps its files.
func runCase(t *rapid.T, test rapid.TB, prop func(*rapid.T, *api.Host), options []sim.Option) {
	t.Helper()
	strategy := Schedules().Draw(t, "schedule").Strategy()
	var end earlyEnd
	var history trace.Trace
	// A traced run has its source lines at once. Any other would be repeated, and draw again.
	r := sim.Run(
		func(h *api.Host) { end.watch(func() { prop(t, h) }) },
		append(slices.Clip(options), sim.Using(strategy), sim.TraceTo(&history))...,
	)
	r.Findings = slices.DeleteFunc(r.Findings, func(f sim.Finding) bool { return isEarlyEnd(f.Finding) })
	history.Findings = slices.DeleteFunc(history.Findings, isEarlyEnd)

	wentWrong := r.Err != nil || len(r.Findings) > 0 || r.Bound != sim.OneExecution
	if r.Err == nil && (wentWrong || t.Failed() || end.isFailure()) {
		logTrace(t, test, copyOf(&history, r.Findings))
	}
	switch {
	case end.isFailure():
		if len(r.Findings) > 0 {
			t.Log(describeFailure(r))
		}
		failAs(t, end.stack, func() { panic(end.value) })
	case wentWrong:
		// The stack is part of the identity, so that no failure shrinks to a case that has run out of draws.
		failWith(t, identityOf(r)+end.stack, r)
	case end.value != nil:
		panic(end.value)
	}
}

// Verify is sim.Check inside a rapid property: it searches every schedule of p,
// and fails the case unless p is verified. P is run many times, so draw its
// inputs beforehand. The case that a failure shrinks to leaves a trace file.
func Verify(t *rapid.T, p sim.Program, options ...sim.Option) {
	t.Helper()
	r := sim.Check(p, options...)
	if r.Verdict == sim.Verified {
		return
	}
	if len(r.Findings) > 0 && r.Findings[0].Replay != "" {
		logTrace(t, t, replayOf(p, r.Findings[0].Replay))
	}
	// rapid sees only so many frames, and the line that called Verify must be among those that count.
	failWith(t, identityOf(r)+stackOf(0), r)
}

// identityOf is the same for two results that show the same failure.
func identityOf(r sim.Result) string {
	if len(r.Findings) == 0 {
		return string(r.Bound)
	}
	// A wrong value is often seen before the race that explains it.
	isCause := func(f sim.Finding) bool { return f.Kind != trace.Assert }
	cause := r.Findings[max(slices.IndexFunc(r.Findings, isCause), 0)]
	if slices.Contains([]trace.Kind{trace.Race, trace.UseAfterFree, trace.Deadlock}, cause.Kind) {
		// One missing wait shows between many pairs of lines, which change as the case shrinks.
		return string(cause.Kind)
	}
	return string(actors.KeyOf(&cause.Finding))
}

func failWith(t *rapid.T, identity string, r sim.Result) {
	t.Helper()
	failAs(t, identity, func() {
		t.Helper()
		t.Fatalf("%s", describeFailure(r))
	})
}

// describeFailure leaves out the tokens. They are no use without the draws, and rapid's fail file has both.
func describeFailure(r sim.Result) string {
	if r.Err != nil || len(r.Findings) == 0 {
		return r.String()
	}
	var text strings.Builder
	for _, f := range r.Findings {
		f.Replay = ""
		text.WriteString("\n" + f.String())
	}
	return text.String()
}
