package jobs

import (
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/litmus"
)

// describe is [Describe] for a litmus file, whose findings show their source.
func describe(r sim.Result, file *litmus.File) *report.Result {
	return describeWith(r, file.Name, func(f sim.Finding) report.Entry {
		e := entryOf(f, file)
		e.Command = replayCommand(file.Name, f.Replay)
		return e
	})
}

// Describe returns the result of a program in the form that is printed and saved. Replay gives the command that replays a token.
func Describe(r sim.Result, name string, replay func(token string) string) *report.Result {
	return describeWith(r, name, func(f sim.Finding) report.Entry {
		e := report.Describe(f.Finding, report.Here())
		e.Fix, e.Command = f.Fix, replay(f.Replay)
		return e
	})
}

func describeWith(r sim.Result, name string, entry func(sim.Finding) report.Entry) *report.Result {
	result := &report.Result{
		File:       name,
		Suppressed: r.Suppressed,
		Executions: r.Executions,
		Sampled:    r.Sampled,
		Extent:     r.Extent,
		Reason:     r.Reason,
		Steps:      r.Steps,
		Exhaustive: r.Exhaustive,
		Bound:      string(r.Bound),
	}
	for _, outcome := range r.Outcomes {
		if outcome == nil {
			outcome = sim.Outcome{} // not null
		}
		result.Outcomes = append(result.Outcomes, outcome)
	}
	for _, f := range r.Findings {
		e := entry(f)
		e.Replay, e.Position = f.Replay, f.Position
		result.Findings = append(result.Findings, e)
	}
	result.Conclude()
	return result
}

// entryOf returns a finding of a litmus file, with its fix and its source text.
func entryOf(f sim.Finding, file *litmus.File) report.Entry {
	places := report.Here()
	places.File = file.Name
	e := report.Describe(f.Finding, places)
	e.Fix = f.Fix
	for i, row := range e.Parties {
		e.Parties[i].Source = strings.TrimSpace(file.Source(row.Line))
	}
	return e
}

func replayCommand(path, token string) string {
	if token == "" {
		return ""
	}
	if strings.HasPrefix(path, "-") && path != "-" {
		path = "./" + path
	}
	return shellescape.QuoteCommand([]string{"streamsim", "check", path, "--replay", token})
}
