package search

import (
	"context"
	"fmt"
	"os"

	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim/internal/advice"
)

// Run runs the one execution that [Settings.OneStrategy] chooses.
func Run(p Program, s *Settings) Result {
	ctx, cancel := s.deadline()
	defer cancel()
	// A run stays on its caller's goroutine, so all that it can do for a program that hangs is to say why.
	s.strays = &strays{alert: func(err error) { fmt.Fprintln(os.Stderr, "streamsim:", err) }}
	r := run(ctx, p, s)
	if err := s.strays.close(); err != nil {
		return Result{Err: err}
	}
	return r
}

func run(ctx context.Context, p Program, s *Settings) Result {
	w := acquireWorker(ctx, p, s)
	defer w.release()

	config := w.configure(w.recorder.Record(s.OneStrategy()), runStepLimit)
	var e execution
	if s.Replay != nil || s.Sink != nil || s.KeepMemory {
		e = w.examine(config, s.Sink)
	} else {
		e = w.execute(config)
	}
	if e.Err != nil {
		return Result{Err: e.Err}
	}
	r := Result{Executions: 1, Steps: int64(e.Steps), Makespan: e.Makespan, Memory: e.Memory, Bound: OneExecution}
	switch {
	case e.Interrupted:
		r.Bound = whyEnded(ctx)
	case e.Cut:
		r.Bound = StepsPerExecution
	case !e.Deadlocked:
		r.Outcomes = []Outcome{e.outcome}
	}
	if e.Parked {
		r.PollBound = s.PollBound
	}
	r.Err = s.CheckReplay(&e.End)
	if r.Err != nil {
		return r
	}
	r.Recording = Record(w.recorder.Schedule(), &e.End)
	if len(e.Findings) > 0 {
		r.Findings = describeRun(p, s, &e, r.Recording)
	}
	return r
}

// describeRun returns the findings of a run. If that had no source lines, it is repeated with them.
func describeRun(p Program, s *Settings, first *execution, recording *Recording) []Finding {
	if first.detailed {
		return explain(s, first, recording)
	}
	w := acquireWorker(context.Background(), p, s)
	defer w.release()
	config := w.configure(scheduler.Replay(recording.Schedule), runStepLimit)
	if recording.Partial {
		config.StepLimit = first.Steps
	}
	second := w.examine(config, nil)
	findings := explain(s, &second, recording)
	if !second.repeats(first) {
		findings = append(findings, unrepeatable(first))
	}
	return findings
}

// explain returns the findings of an execution that ran with source lines, each with its fix.
func explain(s *Settings, e *execution, recording *Recording) []Finding {
	findings := make([]Finding, len(e.Findings))
	for i, f := range e.Findings {
		if i == tracedAdvice {
			e.trace = nil
		}
		findings[i] = Finding{Finding: f, Recording: recording}
		if !s.NoAdvice {
			findings[i].Fix = advice.For(f, e.trace)
		}
	}
	return findings
}
