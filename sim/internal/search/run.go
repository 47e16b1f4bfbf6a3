package search

import (
	"context"

	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim/internal/advice"
)

// Run runs the one execution that [Settings.OneStrategy] chooses. Its result
// points into s, so that a small run makes little garbage.
func Run(p Program, s *Settings) Result {
	ctx, cancel := s.deadline()
	defer cancel()
	return run(ctx, p, s)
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
	case !e.Deadlocked || e.Leaked:
		s.outcome[0] = e.outcome
		r.Outcomes = s.outcome[:]
	}
	if e.Parked {
		r.PollBound = s.PollBound
	}
	r.Err = s.CheckReplay(&e.End)
	if r.Err != nil {
		return r
	}
	s.recording = *Record(w.recorder.Schedule(), &e.End)
	r.Recording = &s.recording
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
