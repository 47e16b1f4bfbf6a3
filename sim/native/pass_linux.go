package native

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/native/internal/child"
	"github.com/streamsim/streamsim/sim/native/internal/remote"
)

// A pass is one call of [sim.Check], with what its processes have shown beside its result.
type pass struct {
	sim.Result
	ignoresFailures bool // of the program's own
	excusesNothing  bool // not even a failure after a timeout
	stop            func()
	outOfTime       func() bool
	interrupted     func() error

	mu             sync.Mutex
	runs           int
	calledRuntime  bool
	timedOut       bool
	readClock      habit
	maySeeSpurious habit
	threadsPublish habit
	succeeded      bool     // some execution did
	excused        string   // the least of the failures that were, if any
	assumed        []string // sorted
	overBudget     bool
	doubt          string
	unscheduled    string
	suppressed     []report.Suppressed
	output         []byte
	err            error
}

// A habit is something that a program does, for whose sake it is searched once more.
type habit struct {
	seen bool
	// seenByAll means that it showed in the first execution, which every shard runs. Only then can they share that search too.
	seenByAll bool
}

func (h *habit) note(shows bool, run int) {
	h.seen = h.seen || shows
	h.seenByAll = h.seenByAll || shows && run == 1
}

// uncontrolled is the bound of a search of a program that does something behind the scheduler's back.
const uncontrolled sim.Bound = "not every order could be tried"

// note takes in an execution, and returns the failure that is to be a finding of it.
func (p *pass) note(e remote.Execution) (failure string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.interrupted != nil && p.interrupted() != nil {
		return "" // That has killed the process.
	}
	p.runs++
	p.calledRuntime = p.calledRuntime || e.CalledRuntime
	p.readClock.note(e.ReadClock, p.runs)
	p.maySeeSpurious.note(e.MaySeeSpurious, p.runs)
	p.threadsPublish.note(e.ThreadsPublish, p.runs)
	p.assume(e.Assumes)
	p.timedOut = p.timedOut || e.TimedOut
	p.unscheduled, p.err = cmp.Or(p.unscheduled, e.Unscheduled), cmp.Or(p.err, e.Err)
	p.noteSuppressed(e.Suppressed)
	if e.Finished {
		p.err = cmp.Or(p.err, e.Ending.Err)
		p.doubt = least(p.doubt, e.Doubt)
	}
	p.overBudget = p.overBudget || p.runs >= LeastRuns && p.outOfTime != nil && p.outOfTime()
	if p.overBudget || p.unscheduled != "" || p.err != nil {
		p.stop()
	}
	// To give up cleanly after a timeout is what a program should do.
	gaveUp := e.GaveUp && e.Deliberate && !p.excusesNothing
	if e.Finished {
		p.succeeded = p.succeeded || e.Failure == ""
		if gaveUp && e.Failure != "" {
			p.excused = least(p.excused, lastWords(e))
		}
	}
	excused := gaveUp || p.ignoresFailures && !e.TimedOut || !e.Finished || e.Unscheduled != ""
	if !excused {
		failure = e.Failure
	}
	if failure != "" || e.HasFindings {
		p.output = e.Output
	}
	return failure
}

// least returns the lesser of two texts that is not empty, so that it does not matter which worker comes first.
func least(a, b string) string { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// lastWords returns how an execution has failed, with the last line that it printed.
func lastWords(e remote.Execution) string {
	const longest = 200
	words, output := strings.TrimPrefix(e.Failure, child.FailurePrefix), strings.TrimSpace(string(e.Output))
	if output == "" {
		return words
	}
	return fmt.Sprintf("%s after printing %.*q", words, longest, output[strings.LastIndexByte(output, '\n')+1:])
}

func (p *pass) noteSuppressed(counts []report.Suppressed) {
	for _, count := range counts {
		i := slices.IndexFunc(p.suppressed, func(known report.Suppressed) bool { return known.By == count.By })
		if i < 0 {
			p.suppressed = append(p.suppressed, count)
		} else {
			p.suppressed[i].Findings = max(p.suppressed[i].Findings, count.Findings)
		}
	}
	slices.SortFunc(p.suppressed, func(a, b report.Suppressed) int { return cmp.Compare(a.By, b.By) })
}

// hasFinding reports whether the checker has found something, beyond a failure of the program's own.
func (p *pass) hasFinding() bool {
	return slices.ContainsFunc(p.Findings, func(f sim.Finding) bool { return !isProgramsOwn(f) })
}

// conclude puts in the result what the search itself cannot know.
func (p *pass) conclude() {
	// A process has many honest ways to differ from run to run, so that is no finding. It only leaves the search incomplete.
	differs := func(f sim.Finding) bool { return f.Kind == trace.Nondeterminism }
	if i := slices.IndexFunc(p.Findings, differs); i >= 0 {
		p.doubt = cmp.Or(p.doubt, whyItDiffers(p.Findings[i]))
		p.Findings = slices.DeleteFunc(p.Findings, differs)
		p.Exhaustive, p.Token, p.Bound = false, "", uncontrolled
	}
	if p.hasFinding() {
		p.Findings = slices.DeleteFunc(p.Findings, isProgramsOwn)
	}
	switch {
	case len(p.Findings) > 0:
		p.Token = p.Findings[0].Replay
	case p.overBudget && p.Bound == sim.Interrupted:
		p.Bound = sim.TimeBudget
	case p.doubt != "" && (p.Exhaustive || p.Bound == uncontrolled):
		p.Exhaustive, p.Bound, p.Reason = false, uncontrolled, p.doubt
	}
}

func whyItDiffers(f sim.Finding) string {
	where := ""
	if len(f.Parties) > 0 {
		where = fmt.Sprintf(" near %s:%d", filepath.Base(f.Parties[0].Site.File), f.Parties[0].Site.Line)
	}
	return "the program did something else" + where + " where it should have done the same, " +
		"as one does that depends on random numbers or on the hidden state of a library"
}

// isClean reports whether the pass has run to its end with nothing found.
func (p *pass) isClean() bool {
	return len(p.Findings) == 0 && p.unscheduled == "" && cmp.Or(p.err, p.Err, p.interrupted()) == nil
}

// assumptions returns what a verdict takes on trust about this program.
func (p *pass) assumptions() (assumed []string) {
	if p.PollBound > 0 {
		assumed = append(assumed, "a polling loop never gives up after 100,000 rounds, or after ten million if it does nothing else")
		assumed = append(assumed, "it does not matter at which round a polling loop that never gives up succeeds")
	}
	if p.excused != "" {
		assumed = append(assumed, "the program is right to fail when it runs out of time, where it "+p.excused)
	}
	return append(assumed, p.assumed...)
}

func (p *pass) assume(more []string) {
	p.assumed = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.assumed, more))))
}

// addFindingsOf adds the races of another pass that this one lacks.
func (p *pass) addFindingsOf(other *pass) {
	for _, f := range other.Findings {
		same := func(known sim.Finding) bool { return actors.KeyOf(&known.Finding) == actors.KeyOf(&f.Finding) }
		if f.Kind == trace.Race && !slices.ContainsFunc(p.Findings, same) {
			p.Findings = append(p.Findings, f)
		}
	}
}
