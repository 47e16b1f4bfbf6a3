package jobs

import (
	"context"
	"iter"

	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/internal/rerun"
	"github.com/streamsim/streamsim/sim/internal/search"
	"github.com/streamsim/streamsim/sim/litmus"
)

// Rerun returns a litmus program as the debugger needs it.
func Rerun(p *litmus.Program) *rerun.Program {
	return &rerun.Program{Name: p.File().Name, Litmus: p.File().Text(), Answer: func(q rerun.Question) rerun.Answer {
		options := p.Options()
		if q.Topic == rerun.Failure {
			options = append(options, sim.StepLimit(search.LoggedStepLimit))
		}
		return sim.Answer(p.Main, q, options...)
	}}
}

// AdviseEach prints the needless waits of each program, and returns the worst verdict.
func AdviseEach(ctx context.Context, out *report.Printer, programs iter.Seq2[*rerun.Program, error], maxExecutions int64) (sim.Verdict, error) {
	failed, incomplete := false, false
	for p, err := range programs {
		if err != nil {
			return sim.Incomplete, err
		}
		a, err := p.Ask(rerun.Question{Topic: rerun.Needless, MaxExecutions: maxExecutions})
		name := ": " + report.Plain(p.Name)
		switch {
		case err != nil:
			a.Incomplete = true
			out.Source(report.Caution, "incomplete", name+": "+err.Error())
		case a.Failed:
			out.Source(report.Alarm, "failed", name+" has a finding, and only a verified program has needless waits")
		case a.Incomplete:
			out.Source(report.Caution, "incomplete", name+": the search was cut short, and only a verified program has needless waits")
		default:
			out.Source(report.Success, "verified", name+": "+a.Savings.String())
		}
		failed, incomplete = failed || a.Failed, incomplete || a.Incomplete || len(a.Savings.Undecided) > 0
	}
	switch {
	case failed:
		return sim.Failed, nil
	case incomplete || ctx.Err() != nil:
		return sim.Incomplete, nil
	}
	return sim.Verified, nil
}
