package sim

import (
	"fmt"
	"strings"
	"time"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/internal/search"
)

// A Verdict is what a result claims. The zero Verdict claims nothing.
type Verdict int

// The verdicts.
const (
	Incomplete Verdict = iota // nothing was found, and executions are left
	Verified                  // no execution has a finding
	Failed                    // the result holds a witness
)

func (v Verdict) String() string {
	switch v {
	case Verified:
		return "verified"
	case Failed:
		return "failed"
	}
	return "incomplete"
}

// A Bound is what kept a search from running every execution.
type Bound string

// The bounds.
const (
	FirstFinding      = Bound(search.FirstFinding)      // see [All]
	OneExecution      = Bound(search.OneExecution)      // a run is not a search
	OneShard          = Bound(search.OneShard)          // see [Shard]
	StepsPerExecution = Bound(search.StepsPerExecution) // see [StepLimit]
	LongPolling       = Bound(search.LongPolling)       // see [PollBound]
	KeptViews         = Bound(search.KeptViews)         // only in a [Shard]
	ExecutionBudget   = Bound(search.ExecutionBudget)   // see [MaxExecutions]
	StepBudget        = Bound(search.StepBudget)        // see [MaxSteps]
	TimeBudget        = Bound(search.TimeBudget)        // see [Timeout]
	Interrupted       = Bound(search.Interrupted)       // see [Context]
)

// A Result is what a run or a search found.
type Result struct {
	Verdict  Verdict
	Findings []Finding // one for each kind and set of stacks
	// Suppressed lists the lines of [Suppressions] that hid something. The verdict leaves those findings out.
	Suppressed []Suppressed
	// Err is set if the options are wrong, a token does not fit the program, or
	// the machine cannot map a buffer. Nothing is claimed then.
	Err error

	// Executions does not count the reruns that shrink, describe or confirm one.
	// Sampled is how many samples ran beside them, if the search did not complete.
	// With [Sample], the executions are the samples.
	Executions, Sampled int64
	// Runs is how often a search with no finding ran the program in all, those reruns included.
	Runs  int64
	Steps int64
	// Exhaustive means that every execution was run, or every one of this shard.
	Exhaustive bool
	Bound      Bound  // empty after a whole, complete search
	Reason     string // may say more about the bound, such as the line of a loop
	PollBound  int    // set if a polling thread was parked; see [PollBound]
	// Extent is set if a budget ended the search, and it was not a shard's.
	Extent *Extent

	// Outcomes are the distinct ones of the executions that finished, sorted.
	Outcomes []Outcome
	// Token replays the one execution of a run, or a search's first finding.
	Token    string
	Makespan time.Duration       // of a run, in virtual time
	Memory   map[trace.ID][]byte // of a run with [KeepMemory], by buffer

	onlySampled bool
}

// String returns the findings and the verdict, for a terminal.
func (r Result) String() string {
	if r.Err != nil {
		return "error: " + report.Plain(r.Err.Error())
	}
	var text strings.Builder
	for _, f := range r.Findings {
		text.WriteString(f.String() + "\n")
	}
	return text.String() + r.suppressedLines() + r.summary()
}

func (r Result) suppressedLines() (lines string) {
	for _, s := range r.Suppressed {
		lines += s.String() + "\n"
	}
	return lines
}

func (r Result) summary() string {
	if r.Verdict == Incomplete && r.Bound == OneExecution && r.Reason == "" && r.PollBound == 0 {
		return "nothing was found in this one execution"
	}
	text := fmt.Sprintf("%v: %s", r.Verdict, report.Count(int(r.Executions), "execution"))
	if r.Sampled > 0 && !r.onlySampled {
		text += " and " + report.Count(r.Sampled, "sample")
	}
	if r.Verdict == Verified && r.Runs > r.Executions {
		text += fmt.Sprintf(" (the program ran %d times)", r.Runs)
	}
	if r.Verdict == Incomplete {
		text += "; " + string(r.Bound)
	}
	if r.Reason != "" {
		text += ": " + r.Reason
	}
	if r.PollBound > 0 {
		text += fmt.Sprintf("; polling was bounded, with K = %d", r.PollBound)
	}
	for _, line := range r.Extent.Lines(report.Here()) {
		text += "\n  " + report.Plain(line)
	}
	return text
}

// An Extent is what a search that has run out of budget knows of the whole: a bound that
// it did complete, an estimate of its executions, and the lines that most of those are for.
type Extent = report.Extent

// An Outcome is the values that one execution gave to [api.Host.Observe].
type Outcome map[string]int64

// conclude gives a result its public form, and announces its findings.
func (s *settings) conclude(found search.Result) Result {
	r := Result{
		Err: found.Err, Executions: found.Executions, Sampled: found.Sampled, Runs: found.Runs, Steps: found.Steps,
		Exhaustive: found.Exhaustive, Bound: Bound(found.Bound), Reason: found.Reason, PollBound: found.PollBound, Extent: found.Extent,
		Token: s.tokenOf(found.Recording), Makespan: found.Makespan, Memory: found.Memory, onlySampled: s.Samples > 0,
	}
	for _, outcome := range found.Outcomes {
		r.Outcomes = append(r.Outcomes, outcome)
	}
	for _, f := range found.Findings {
		r.Findings = append(r.Findings, s.publish(f))
	}
	switch {
	case len(r.Findings) > 0:
		r.Verdict = Failed
	case r.Err == nil && r.Exhaustive && r.Bound == "":
		r.Verdict = Verified
	}
	s.announce(r.Findings)
	return r
}

// publish gives a finding its public form.
func (s *settings) publish(f search.Finding) Finding {
	return Finding{Finding: f.Finding, Fix: f.Fix.String(), Replay: s.tokenOf(f.Recording), Position: f.Position}
}
