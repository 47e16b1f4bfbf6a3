package actors

import (
	"cmp"
	"slices"

	"github.com/streamsim/streamsim/actors/internal/core"
	"github.com/streamsim/streamsim/actors/internal/journal"
	"github.com/streamsim/streamsim/actors/trace"
)

func reportDeadlock(w *World) {
	w.end.Deadlocked = true
	w.end.Leaked = w.roster.Enabled.Backlog == 0 && !slices.ContainsFunc(w.threads, isForeground)
	if w.aborted {
		return
	}
	w.Journal.Report(trace.Deadlock, func() trace.Finding {
		blocked := blockedAgents(w)
		if !w.end.Leaked {
			return describeDeadlock(blocked, blocked, w.backgrounds)
		}
		leaks := leakTest(w)
		leaked := slices.DeleteFunc(slices.Clone(blocked), func(a *Agent) bool { return !leaks(a.Self.(*Thread)) })
		f := describeDeadlock(leaked, blocked, true)
		f.Remarks = trace.Text("the program has returned, and has left this blocked for ever")
		return f
	})
}

// Awaited is what a thread waits for, as far as that tells an idle worker from a thread that has leaked.
type Awaited uint8

// What a thread may wait for. A wait for a lock is known by its operation.
const (
	Work     Awaited = iota // which need never come
	Receiver                // of a value that the thread has made
	Tasks                   // of a wait group, which may be idle workers
)

func isForeground(t *Thread) bool { return !t.background }

// awaitsAThread reports whether a thread is left that the execution may not end without.
func awaitsAThread(w *World) bool {
	return len(w.threads) > 0 && (slices.ContainsFunc(w.threads, isForeground) || slices.ContainsFunc(w.threads, leakTest(w)))
}

// leakTest returns a test of whether a background thread is stuck in the middle of its work. Nothing can move.
func leakTest(w *World) func(*Thread) bool {
	someIdle := slices.ContainsFunc(w.threads, func(t *Thread) bool { return t.Awaits == Work })
	return func(t *Thread) bool {
		if t.parked || t.hasTimeLimit() {
			return false
		}
		return w.ReportBlocked || t.blockedIn == trace.OpLock || t.Awaits == Receiver || t.Awaits == Tasks && !someIdle
	}
}

func blockedAgents(w *World) []*Agent {
	blocked := w.Machine.BusyStreams()
	for _, t := range w.threads {
		blocked = append(blocked, &t.Agent)
	}
	slices.SortFunc(blocked, func(a, b *Agent) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.ID, b.ID)) })
	return blocked
}

// maxBystanders bounds the blocked threads that a deadlock lists beside its cycle. Goroutines
// are all listed, since nothing says which of those that wait on channels is to blame.
const maxBystanders = 8

// describeDeadlock follows the waits of the suspects, who are among the blocked.
func describeDeadlock(suspects, blocked []*Agent, listsAll bool) trace.Finding {
	chain, cyclic := findChain(suspects)
	f := trace.Finding{Problem: trace.Stuck, Cycle: cyclic}
	for _, a := range chain {
		f.Parties = append(f.Parties, blockedParty(a))
	}
	for _, a := range blocked {
		_, isThread := a.Self.(*Thread)
		if isThread && (listsAll || len(f.Bystanders) < maxBystanders) && !slices.Contains(chain, a) {
			f.Bystanders = append(f.Bystanders, blockedParty(a))
		}
	}
	return f
}

// findChain follows who waits for whom. It prefers a cycle, and otherwise
// returns the longest chain, which ends at something that nobody does.
func findChain(blocked []*Agent) (longest []*Agent, cyclic bool) {
	visited := map[*Agent]bool{}
	for _, a := range blocked {
		var chain []*Agent
		for a != nil && !visited[a] {
			visited[a] = true
			chain = append(chain, a)
			_, a = waitsFor(a)
		}
		if i := slices.Index(chain, a); i >= 0 {
			return chain[i:], true
		}
		if len(chain) > len(longest) {
			longest = chain
		}
	}
	return longest, false
}

// waitsFor returns what holds a blocked agent up, and who is to provide it.
func waitsFor(a *Agent) (what trace.Wait, who *Agent) {
	p := a.Obstacle()
	switch {
	case p == nil:
		return trace.Wait{Reason: "nothing"}, nil
	case p.Owner == nil && p.Cause() == nil:
		return trace.Wait{Reason: "something unknown"}, nil
	case p.Owner == nil:
		reason, thread := p.Cause().Blame()
		return trace.Wait{Reason: reason}, ifBlocked(thread)
	}
	meeting, isMeeting := p.Owner.Self.(*core.Meeting)
	if !isMeeting {
		return waitOn(p.Owner), p.Owner
	}
	reason, item, thread := meeting.Absent()
	if item != nil {
		return trace.Wait{Reason: reason}, item.Owner
	}
	return trace.Wait{Reason: reason}, ifBlocked(thread)
}

func ifBlocked(thread *Agent) *Agent {
	if thread == nil || thread.Obstacle() == nil {
		return nil
	}
	return thread
}

// waitOn returns a wait for an agent.
func waitOn(a *Agent) trace.Wait {
	t, isThread := a.Self.(*Thread)
	switch {
	case !isThread:
		return trace.Wait{Kind: trace.Stream, Name: a.Info.String()}
	case t.InCallback():
		return trace.Wait{Callback: true}
	}
	return trace.Wait{Kind: trace.Thread, Name: a.Info.String()}
}

func blockedParty(a *Agent) trace.Party {
	wait, _ := waitsFor(a)
	use := journal.Use{Origin: a.Call, Role: "blocked", Step: max(a.Now.Steps-1, 0)}
	if t, isThread := a.Self.(*Thread); isThread {
		wait.In = t.blockedIn
	} else {
		use.Origin = a.Self.(*core.StreamActor).Origin()
	}
	p := use.Party()
	p.Wait = wait
	return p
}
