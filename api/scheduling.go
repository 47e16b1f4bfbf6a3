package api

import (
	"slices"
	"time"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A FrontEnd has the calls of a run whose program is not in Go, and whose
// threads stand in for that program's. Each acts for the thread that makes it.
type FrontEnd struct{ run *run }

// FrontEndOf returns the front end of h's run.
func FrontEndOf(h *Host) FrontEnd { return FrontEnd{h.owner()} }

// Direct reports whether the run is a program's only one, and Hostile whether it is to be as unkind as it may.
func (f FrontEnd) Direct() bool { return f.run.w.Direct }

// Hostile is described at [FrontEnd.Direct].
func (f FrontEnd) Hostile() bool { return f.run.w.Hostile }

// Quirks are what a front end's machine may do, and seldom does.
type Quirks = actors.Quirks

// Quirks returns those that the front end is to show in this run.
func (f FrontEnd) Quirks() Quirks { return f.run.w.Quirks }

// Strict reports whether the run is under the strict rules.
func (f FrontEnd) Strict() bool { return f.run.w.Strict }

// SystemMemory reports whether kernels may touch pageable memory (A64).
func (f FrontEnd) SystemMemory() bool { return f.run.w.SystemMemory }

// OnFindings has word give each finding its sentences, and found then hear of it. It needs a run with source lines.
func (f FrontEnd) OnFindings(word func(trace.Finding) trace.Finding, found func(trace.Finding)) {
	f.run.w.Journal.Word, f.run.w.Journal.OnFinding = word, found
}

// AtEnd has end called when the execution is over, however it ends. If all has finished, that comes in time to report.
func (f FrontEnd) AtEnd(end func(finished bool)) { f.run.more().atEnd = end }

func (r *run) callAtEnd(finished bool) {
	if r.rare != nil && r.rare.atEnd != nil {
		end := r.rare.atEnd
		r.rare.atEnd = nil
		end(finished)
	}
}

// Fail reports that the program has failed in a way of its own, such as by its exit status.
func (f FrontEnd) Fail(message string) { f.run.w.Report(trace.Assert, message, "", NewSite("", 0)) }

// Report reports a finding that [Host.Screen] has held back.
func (f FrontEnd) Report(held trace.Finding) { f.run.w.Journal.ReportScreened(held) }

// UseOpenRegRules puts the rest of the run under the strict rules, with peer access. No call
// then blocks unless it says so, and a callback may call the runtime (B2, B9, B28).
func (f FrontEnd) UseOpenRegRules() {
	f.run.w.Strict, f.run.w.PeerAccess, f.run.openReg = true, true, true
}

// Alone reports whether no other thread is left, and no device has work.
func (f FrontEnd) Alone() bool { return f.run.w.Aside.Alone() }

// GiveWay holds the thread back until nothing else can move and ready says yes. It is for
// a wait that the simulator cannot see. The search tries no other order, so it is not complete.
func (f FrontEnd) GiveWay(ready func() bool) {
	h := f.run.enter("GiveWay")
	defer h.leave()
	f.run.w.Aside.GiveWay(ready)
	f.run.current = h
}

// SleepLate is [Sleep], but ends only when nothing else can move, as a long sleep does on a real machine.
func (f FrontEnd) SleepLate(d time.Duration) {
	h := f.run.enter("SleepLate")
	defer h.leave()
	f.run.w.Timeouts.SleepLate(d)
	f.run.current = h
}

// SkipPolls says that the thread has made polls that could get no new answer, and so were not passed on.
func (f FrontEnd) SkipPolls(count int) { f.run.w.Polling.Skip(count) }

// TimedOutEarly reports whether the thread's latest timeout came while something else could still have moved.
func (f FrontEnd) TimedOutEarly() bool { return f.run.w.Timeouts.WasEarly() }

// FinishWork lets the devices finish the work that they have, as far as they can, and orders nothing. It reports
// whether the thread was not yet ordered after some, in which case the search has been denied other orders.
func (f FrontEnd) FinishWork() (forced bool) {
	h := f.run.enter("FinishWork")
	defer h.leave()
	h.step(trace.OpInspect)
	work := f.run.workOf(nil)
	if f.run.w.Behind(work) {
		return false
	}
	f.run.w.Polling.Wait(slices.Clone(work))
	f.run.current = h
	return true
}

// Exit says that the program's process is ending. Threads that are left waiting are then no deadlock.
func (f FrontEnd) Exit() { f.run.w.Aside.Exit() }
