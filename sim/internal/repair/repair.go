// Package repair applies advice to a litmus file, and has the complete search
// judge the result.
package repair

import (
	"cmp"
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/advice"
	"github.com/streamsim/streamsim/sim/internal/search"
	"github.com/streamsim/streamsim/sim/litmus"
)

// A Repair is the fixes that were made to a file, and what became of it.
type Repair struct {
	*Patch
	Fixed  []sim.Finding // each with the fix that was applied
	Result sim.Result    // of the patched program
}

// Fix applies a fix and searches again, for as long as some finding has a fix
// that has not been tried.
func Fix(f *litmus.File, options ...sim.Option) (Repair, error) {
	r := Repair{Patch: newPatch(f)}
	for {
		program, err := litmus.Compile(r.File())
		if err != nil {
			return r, err
		}
		r.Result = program.Check(options...)
		if r.Result.Err != nil || len(r.Result.Findings) == 0 {
			if len(r.Fixed) > 0 {
				r.expectOK()
			}
			return r, r.Result.Err
		}
		if fixed, err := r.fixOne(program); !fixed {
			return r, err
		}
	}
}

// fixOne reports whether it has applied a fix. The findings of a search can
// come from several executions, since each is shrunk by itself.
func (r *Repair) fixOne(program *litmus.Program) (bool, error) {
	seen := map[string]bool{"": true}
	for _, f := range r.Result.Findings {
		if seen[f.Replay] {
			continue
		}
		seen[f.Replay] = true
		var t trace.Trace
		replay := program.Run(sim.Replay(f.Replay), sim.TraceTo(&t), sim.NoAdvice())
		if replay.Err != nil || r.fixOneOf(replay.Findings, &t) {
			return replay.Err == nil, replay.Err
		}
	}
	return false, nil
}

func (r *Repair) fixOneOf(findings []sim.Finding, t *trace.Trace) bool {
	// A wait for a stream's later work covers its earlier work too.
	slices.SortStableFunc(findings, func(a, b sim.Finding) int {
		return cmp.Or(cmp.Compare(issued(a, 1), issued(b, 1)), cmp.Compare(issued(b, 0), issued(a, 0)))
	})
	for _, f := range findings {
		fix := advice.For(f.Finding, t)
		f.Fix = fix.String()
		tried := slices.ContainsFunc(r.Fixed, func(earlier sim.Finding) bool { return earlier.Fix == f.Fix })
		if !tried && r.apply(fix) {
			r.Fixed = append(r.Fixed, f)
			return true
		}
	}
	return false
}

func issued(f sim.Finding, party int) int {
	if party >= len(f.Parties) {
		return 0
	}
	return f.Parties[party].Issued
}

// Trim finds the waits that a verified file does not need, and a patch that deletes them.
func Trim(f *litmus.File, options ...sim.Option) (advice.Savings, *Patch, error) {
	program := deleting{f, append(slices.Clip(options), sim.NoShrink())}
	savings, err := advice.Needless(program, search.Sampler{}.Few())
	var sites []trace.Site
	for _, wait := range savings.Needless {
		sites = append(sites, wait.Site)
	}
	return savings, program.patch(sites), err
}

// deleting leaves a wait out by deleting its line. That is more than
// [sim.Needless] does: looking up a name that threads rebind orders them too.
type deleting struct {
	file    *litmus.File
	options []sim.Option
}

func (d deleting) patch(without []trace.Site) *Patch {
	p := newPatch(d.file)
	for _, site := range without {
		p.gone[site.Line] = true
	}
	return p
}

func (d deleting) Search(without []trace.Site) (advice.Search, error) {
	program, err := litmus.Compile(d.patch(without).File())
	if err != nil {
		return advice.Search{}, err
	}
	r := program.Check(d.options...)
	search := advice.Search{Failed: r.Verdict == sim.Failed, Complete: r.Verdict == sim.Verified}
	for _, outcome := range r.Outcomes {
		search.Outcomes = append(search.Outcomes, outcome)
	}
	return search, r.Err
}

func (d deleting) Trace(without []trace.Site, s scheduler.Strategy) (*trace.Trace, error) {
	program, err := litmus.Compile(d.patch(without).File())
	if err != nil {
		return nil, err
	}
	var t trace.Trace
	return &t, program.Run(sim.Using(s), sim.TraceTo(&t)).Err
}
