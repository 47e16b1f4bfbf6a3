package native

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/internal/search"
	"github.com/streamsim/streamsim/sim/internal/settings"
	"github.com/streamsim/streamsim/sim/native/internal/child"
)

// A trial is one run of a command that cannot be searched. Each of its processes checks itself, under the same schedule.
type trial struct {
	child.Result
	options  string
	findings []report.Entry
}

// sampleProcesses tries the lazy schedule, the eager one, and then random, PCT and partial-order ones. It shows the first
// trial that has a finding, or else the first that failed, since a program may give up on a symptom before it reaches the race.
func (r *searcher) sampleProcesses(ctx context.Context, why string) (Outcome, error) {
	result := &report.Result{File: r.Command[0], Bound: "the program can only be sampled", Reason: why}
	count := cmp.Or(r.MaxExecutions, LeastRuns)
	if r.Replay != "" {
		count, result.Bound = 1, string(search.OneExecution)
	}
	var shown *trial
	for result.Executions < count && (shown == nil || len(shown.findings) == 0 && !shown.TimedOut) {
		latest, err := r.try(r.optionsOf(result.Executions), "")
		if ctx.Err() != nil {
			result.Bound = string(search.Interrupted)
			break
		}
		if err != nil {
			return Outcome{}, err
		}
		result.Executions++
		if shown == nil || len(latest.findings) > 0 || latest.TimedOut || shown.Failure == "" && latest.Failure != "" {
			shown = latest
		}
	}
	return r.show(ctx, result, cmp.Or(shown, &trial{}))
}

func (r *searcher) show(ctx context.Context, result *report.Result, t *trial) (outcome Outcome, err error) {
	result.Findings = t.findings
	if len(t.findings) == 0 && t.Failure != "" {
		failed := trace.Finding{Kind: trace.Assert, Problem: trace.Stated, Message: trace.Text(t.Failure)}
		result.Findings = []report.Entry{report.Describe(report.Terms{}.Word(failed), report.Here())}
	}
	for i := range result.Findings {
		result.Findings[i].Command = r.repeatCommand(t.options)
		outcome.Output = t.Output
	}
	result.Conclude()
	if r.Trace != "" && ctx.Err() == nil {
		_, err = r.try(t.options, r.Trace)
	}
	outcome.Result = result
	return outcome, err
}

func (r *searcher) optionsOf(n int64) string {
	if r.Replay != "" {
		return r.Options
	}
	sample := search.Sampler{Seed: r.Seed}.At(n)
	options := "schedule=" + string(sample.Method)
	if sample.Method.Seeded() {
		options += fmt.Sprint(",seed=", sample.Seed)
	}
	return joinOptions(r.Options, options)
}

func (r *searcher) try(options, tracePath string) (*trial, error) {
	path := filepath.Join(r.runner.Scratch, "trial")
	_ = os.Remove(path) // an earlier trial's, if there is one
	process, err := r.runner.Command.Start(
		settings.OptionsVar+"="+options, settings.ReplayVar+"="+r.Replay, settings.TraceVar+"="+tracePath, settings.RunVar+"="+path)
	if err != nil {
		return nil, err
	}
	t := &trial{Result: process.Wait(), options: options}
	found, err := settings.ReadReport(path)
	for _, f := range found.Found {
		entry := report.Describe(f.Finding, report.Here())
		entry.Fix = f.Fix
		t.findings = append(t.findings, entry)
	}
	switch {
	case found.Trouble != "":
		return nil, errors.New(found.Trouble)
	case found.TimedOut && t.Deliberate:
		t.Failure = "" // To give up cleanly after a timeout is what a program should do.
	case errors.Is(err, fs.ErrNotExist) && t.Failure == "":
		return nil, r.nothingChecked()
	case errors.Is(err, fs.ErrNotExist):
		err = nil
	}
	return t, err
}
