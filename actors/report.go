package actors

import (
	"cmp"
	"slices"

	"github.com/streamsim/streamsim/actors/internal/core"
	"github.com/streamsim/streamsim/actors/internal/journal"
	"github.com/streamsim/streamsim/actors/internal/stack"
	"github.com/streamsim/streamsim/actors/trace"
)

// threadCaller names the function that calls the body of every thread.
func threadCaller() stack.Function { return stack.NameOf((*World).runThread) }

func newSiteTable() stack.Table {
	return stack.Table{Roots: []stack.Function{threadCaller(), core.KernelCaller()}}
}

// CallerSite returns the innermost line of the program under test on the stack.
func CallerSite() *Site {
	sites := newSiteTable()
	return sites.Caller()
}

// OnSimulatedThread reports whether the calling goroutine runs a thread or a kernel of some world.
func OnSimulatedThread() bool { return stack.Innermost(threadCaller(), core.KernelCaller()) != "" }

// InsideWork reports whether the caller is an item's body.
func (w *World) InsideWork() bool { return w.Machine.Running() != nil }

// Here returns the source line of the call that is being made.
func (w *World) Here() *Site {
	site := w.current.Site
	if w.InsideWork() {
		site = w.Machine.Running().Accessor().Site
	}
	if site != nil {
		return site
	}
	return w.sites.Caller()
}

// SkipsWait reports whether the call that is being made is on a line of [Config.Without].
func (w *World) SkipsWait() bool {
	return w.Without != nil && slices.Contains(w.Without, w.Here().Position())
}

// Report adds a finding about a call, at the given site, of the current thread or kernel.
// Others are earlier calls that have a part in it.
func (w *World) Report(kind trace.Kind, message, rule string, site *Site, others ...Call) {
	w.Journal.ReportCalls(kind, message, rule, partiesAt(w, site, others)...)
}

// Refuse is Report for a misuse, with the error that says why. The call's name may be empty.
func (w *World) Refuse(call string, err error, rule string, site *Site, others ...Call) {
	parties := partiesAt(w, site, others)
	w.Journal.Report(trace.Misuse, func() trace.Finding {
		f := journal.Stated(phrasesOf(err), rule, parties)
		f.Call = call
		return f
	})
}

func partiesAt(w *World, site *Site, others []Call) []Call {
	if !w.InsideWork() {
		return append(slices.Clip(others), w.ThisCall("call", site))
	}
	kernel := w.Machine.Running().Accessor()
	kernel.Site = cmp.Or(site, kernel.Site)
	return []Call{kernel.As("in")}
}

// ThisCall returns the current thread's call in a role, as a finding names it. It is nil without detail.
func (w *World) ThisCall(role string, site *Site) Call {
	if !w.Detail {
		return nil
	}
	t := w.current
	origin := journal.Origin{Op: trace.OpStart, Thread: t.Info}
	if t.Call != nil {
		origin = *t.Call
	}
	origin.Site = cmp.Or(site, origin.Site)
	return &journal.Use{Origin: &origin, Role: role, Step: origin.Issued}
}
