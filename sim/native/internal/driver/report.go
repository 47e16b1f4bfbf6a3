//go:build linux

package driver

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/advice"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/internal/settings"
	"github.com/streamsim/streamsim/sim/internal/suppress"
	"github.com/streamsim/streamsim/sim/tracefile"
)

// A reporter prints findings as they happen, and concludes the run.
type reporter struct {
	session     *Session
	trace       *tracefile.Writer
	findings    atomic.Int64
	call        string             // the name of the latest call
	latestToken string             // replays the run up to the latest finding
	rank        *rank              // nil unless the process is one
	rounded     map[*api.Site]bool // the instructions whose accesses were rounded
	freeSites   map[*api.Site]bool // see nameEarlyFree
	suppressed  suppress.Tally
	tests       testState

	ranAlone     atomic.Bool // the devices ran while the host was elsewhere, at a moment that the clock chose
	waitedUnseen atomic.Bool // and that was because the host fell silent
}

// say has nowhere to report that standard error is broken; the exit status still tells.
func (r *reporter) say(format string, args ...any) {
	text := fmt.Sprintf("streamsim: "+format+"\n", args...)
	err := r.session.options.AddToLog(text)
	if err != nil {
		text += fmt.Sprintln("streamsim:", err)
	}
	_, _ = io.WriteString(r.session.config.Stderr, text)
}

// record adds to the reports that our commands read. It does so at once, since the process may be killed.
func (r *reporter) record(report settings.Report) (err error) {
	if r.reportsToRun() {
		err = report.AppendTo(r.session.config.Getenv(settings.RunVar))
	}
	path := r.session.config.Getenv(settings.ReportVar)
	if path == "" {
		return err
	}
	report.Found = nil
	return errors.Join(err, report.AppendTo(path))
}

// listen reads the suppressions, and has the execution ask the reporter about each finding.
func (r *reporter) listen(host *api.Host) (err error) {
	options := &r.session.options
	r.suppressed.List, err = suppress.Load(options.Suppressions)
	host.Screen(r.keeps)
	return cmp.Or(err, options.AddToLog(""))
}

// keeps reports whether a finding is one for the user to see.
func (r *reporter) keeps(f *trace.Finding) bool {
	r.nameEarlyFree(f)
	switch {
	case f.Kind == trace.Deadlock: // It ends the process, which must not seem to have passed.
		return true
	case betweenHostThreads(f):
		r.session.holdHostRace(f)
		return false
	}
	return r.isForUser(f)
}

// isForUser reports whether the user's options and tests let a finding through.
func (r *reporter) isForUser(f *trace.Finding) bool {
	halted := r.session.options.Halt && r.findings.Load() > 0
	return !halted && !r.tests.expects(f) && !r.suppressed.Hide(f)
}

func (r *reporter) add(f sim.Finding) {
	r.findings.Add(1)
	if r.session.scheduling != nil && r.session.scheduling.searching {
		r.tests.note(f.String())
		return
	}
	r.latestToken = f.Replay
	if r.rank.setsStatus() {
		r.session.config.Process.NoteFinding()
	}
	f.Finding, f.Replay = r.wordOnce(f.Finding), "" // the token of the whole run comes at its end
	f.Fix = advice.For(f.Finding, nil).String()
	if r.trace != nil {
		r.trace.AddFix(f.Finding, f.Fix)
	}
	if r.rank.shows(f.Finding) {
		r.tell(f)
	}
	r.tests.note(f.String())
	if r.session.options.Halt {
		r.session.config.Process.Halt()
	}
}

// tell prints a finding, unless `streamsim run` is there to do that.
func (r *reporter) tell(f sim.Finding) {
	err := r.record(settings.Report{Findings: 1, Found: []settings.Found{{Finding: f.Finding, Fix: f.Fix}}})
	if err != nil {
		r.say("%v", err)
	}
	if err != nil || !r.reportsToRun() {
		r.say("%s%s", r.rank.prefix(), f)
	}
}

func (r *reporter) reportsToRun() bool { return r.session.config.Getenv(settings.RunVar) != "" }

// wordOnce is word for a finding that the simulator hands us. In a scheduled session, that has asked us already.
func (r *reporter) wordOnce(f trace.Finding) trace.Finding {
	if r.session.scheduling != nil {
		return f
	}
	return r.word(f)
}

// sayRepeats gives the counts of the findings that were met again after they were printed.
func (r *reporter) sayRepeats(findings []sim.Finding) {
	for _, f := range findings {
		if f.Repeats == 0 || r.reportsToRun() {
			continue
		}
		var places []string
		for _, p := range f.Parties {
			places = append(places, report.Plain(report.Here().Of(report.PartyLine(f.Finding, p))))
		}
		r.say("the %s at %s was met %s", f.Kind, strings.Join(places, " and "), report.Total(f.Repeats+1, "time"))
	}
}

// word puts a finding in the terms of the C program.
func (r *reporter) word(f trace.Finding) trace.Finding {
	terms := report.Terms{Call: r.call, Memory: r.memoryInC}
	if r.session.config.OpenReg {
		terms.Callback = "task"
	}
	if r.session.config.Framework {
		terms.Memory, f.Parties, f.PyTorch = memoryInPyTorch, partiesInPyTorch(f.Parties), true
		f.Remarks = append(slices.Clip(f.Remarks), remarksInPyTorch(f)...)
	}
	if r.session.Quirks().Backwards {
		const remark = "this execution runs the blocks and threads of a kernel that sets flags from the last to the first, as a GPU may"
		f.Remarks = append(slices.Clip(f.Remarks), trace.Phrase{Text: remark})
	}
	if f.Kind == trace.Race || f.Kind == trace.UseAfterFree {
		for _, caveat := range r.caveats(f) {
			f.Remarks = append(slices.Clip(f.Remarks), trace.Phrase{Text: caveat})
		}
	}
	return terms.Word(f)
}

// memoryInC names the buffers that stand for a whole address space, and OpenReg's device memory.
func (r *reporter) memoryInC(m trace.Memory) trace.Memory {
	switch {
	case m.Name == hostSpace:
		m.Title = "pageable host memory"
	case m.Name == globalSpace && m.Kind == "device":
		m.Title = fmt.Sprint("a global variable, or a kernel's own allocation, on device ", m.Device)
	case m.Name == globalSpace:
		m.Title = "a global variable"
	case m.Kind == "managed" && r.session.config.OpenReg:
		m.Title = trace.Memory{Name: m.Name}.String() + " in device memory"
	}
	return m
}

// mayMissOrder reports whether the host could have ordered a finding's parties in a way that is not seen.
func (r *reporter) mayMissOrder(f trace.Finding) bool {
	s := r.session
	if s.hasTasks || r.waitedUnseen.Load() {
		return true
	}
	// A scheduled thread that waits in such a way is noticed, unless it finds the wait over.
	ofOneThread := len(f.Parties) == 2 && f.Parties[0].Thread == f.Parties[1].Thread
	if c := s.scheduling; c != nil && ofOneThread && c.doubt == "" && c.forced == "" {
		return false
	}
	return s.threads.Load() > 1
}

// caveats explain how a finding could be a false alarm.
func (r *reporter) caveats(f trace.Finding) (notes []string) {
	s := r.session
	switch instrumented := s.config.Instrumented; {
	case s.config.Framework:
		if len(f.Parties) == 2 && f.Parties[0].Thread != f.Parties[1].Thread {
			notes = append(notes, "Python's threads are ordered only by what the threading and queue modules do, not by a plain flag or a pipe")
		}
	case s.IsGo():
		if s.hasTasks {
			notes = append(notes, "what a Go program's host function tells its goroutines, as through a channel, is not seen")
		}
	case !instrumented && s.hasTasks:
		notes = append(notes, "if the host waited for a task by its own means (a flag, a future), that is seen only in a program built with streamsim cc")
	case instrumented && r.mayMissOrder(f):
		notes = append(notes, "host synchronisation through a pipe or a volatile flag is not seen; streamsim.h can declare it")
		if s.config.Process.Activity().UsesRelaxed {
			notes = append(notes, "the program has relaxed atomics, which order nothing; a flag needs a release store and an acquire load")
		}
	}
	for site := range r.rounded {
		if slices.ContainsFunc(f.Parties, func(p trace.Party) bool { return cmp.Or(p.Inside, p.Site) == site.Position() }) {
			return append(notes, fmt.Sprintf("the accesses of one line were too many to follow (over %d ranges, or in code that streamsim cc did not compile), "+
				"so the gaps between them count as touched; %s=ranges=N raises the limit", s.options.Ranges, settings.OptionsVar))
		}
	}
	return notes
}

// A streamFindings is a trace whose findings have the reporter's words.
type streamFindings struct {
	*tracefile.Writer
	reporter *reporter
}

func (s streamFindings) AddFinding(f trace.Finding) {
	s.Writer.AddFinding(s.reporter.wordOnce(f))
}

func (r *reporter) openTrace() (sink trace.Sink, err error) {
	path := r.session.config.Getenv(settings.TraceVar)
	if path == "" {
		return nil, nil
	}
	if r.trace, err = tracefile.Create(path); err != nil {
		return nil, fmt.Errorf("%s: %w", settings.TraceVar, err)
	}
	return streamFindings{r.trace, r}, nil
}
