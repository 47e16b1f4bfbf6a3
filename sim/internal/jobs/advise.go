package jobs

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/repair"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/litmus"
)

// Advice is what [Advise] came to.
type Advice struct {
	// Verdict is about the file as it was given. It is incomplete if any search
	// was cut short before the file was seen to have a finding.
	Verdict sim.Verdict
	Patch   *repair.Patch // set if the changed program is verified
}

// Advise prints the fixes for a file that has findings, or else its needless waits.
func Advise(ctx context.Context, out *report.Printer, file *litmus.File, options ...sim.Option) (Advice, error) {
	options = append(slices.Clip(options), sim.Context(ctx))
	fixed, err := repair.Fix(file, options...)
	switch {
	case err != nil:
		return Advice{}, err
	case len(fixed.Fixed) == 0 && fixed.Result.Verdict == sim.Verified:
		return trim(ctx, out, file, options)
	}
	return printRepair(out, file, fixed), nil
}

func printRepair(out *report.Printer, file *litmus.File, r repair.Repair) Advice {
	// The tokens are left out, since each replays only the text that it was made for.
	show := func(findings []sim.Finding) {
		for _, f := range findings {
			out.Entry(entryOf(f, file).WithKind())
			out.Blank()
		}
	}
	show(r.Fixed)
	printPatch(out, r.Patch)
	show(r.Result.Findings)

	with, ran := ": ", report.Total(r.Result.Executions, "execution")
	if len(r.Fixed) > 0 {
		with += "with these changes, "
	}
	switch r.Result.Verdict {
	case sim.Verified:
		out.Lead(report.Success, "fixed", with+"nothing is found in a complete search of "+ran)
		return Advice{Verdict: sim.Failed, Patch: r.Patch}
	case sim.Failed:
		out.Lead(report.Alarm, "failed", with+"there is no simple fix for "+report.Total(len(r.Result.Findings), "finding"))
		return Advice{Verdict: sim.Failed}
	}
	out.Lead(report.Caution, "incomplete", with+"nothing is found in "+ran+" ("+string(r.Result.Bound)+")")
	if len(r.Fixed) > 0 {
		return Advice{Verdict: sim.Failed}
	}
	return Advice{Verdict: sim.Incomplete}
}

func trim(ctx context.Context, out *report.Printer, file *litmus.File, options []sim.Option) (Advice, error) {
	savings, patch, err := repair.Trim(file, options...)
	switch {
	case ctx.Err() != nil:
		out.Lead(report.Caution, "incomplete", ": the file is verified, but the search for needless waits was interrupted")
		return Advice{Verdict: sim.Incomplete}, nil
	case err != nil:
		return Advice{}, err
	}
	out.Source(report.Success, "verified", ": "+savings.String())
	if len(savings.Undecided) > 0 {
		return Advice{Verdict: sim.Incomplete, Patch: patch}, nil
	}
	return Advice{Verdict: sim.Verified, Patch: patch}, nil
}

// printPatch prints the changed lines, each with its neighbours.
func printPatch(out *report.Printer, patch *repair.Patch) {
	lines := patch.Lines()
	width, shown := len(strconv.Itoa(len(lines))), -1
	for i, line := range lines {
		if !slices.ContainsFunc(lines[max(i-1, 0):min(i+2, len(lines))], repair.Line.Changed) {
			continue
		}
		if shown >= 0 && shown < i-1 {
			out.Lead(report.Faint, strings.Repeat(" ", width+3)+":", "")
		}
		shown = i
		switch {
		case line.Removed:
			out.Source(report.Alarm, fmt.Sprintf("- %*d | %s", width, line.Number, line.Text), "")
		case line.Changed():
			out.Source(report.Success, fmt.Sprintf("+ %*s | %s", width, "", line.Text), "")
		default:
			out.Source(report.Faint, fmt.Sprintf("  %*d | ", width, line.Number), line.Text)
		}
	}
	if shown >= 0 {
		out.Blank()
	}
}
