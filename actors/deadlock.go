package actors

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/streamsim/streamsim/actors/internal/core"
	"github.com/streamsim/streamsim/actors/internal/journal"
	"github.com/streamsim/streamsim/actors/trace"
)

func reportDeadlock(w *World) {
	w.end.Deadlocked = true
	if !w.aborted {
		w.Journal.Report(trace.Deadlock, func() trace.Finding { return describeDeadlock(blockedAgents(w)) })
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

// maxNotes bounds the blocked threads that a deadlock lists beside its cycle.
const maxNotes = 8

func describeDeadlock(blocked []*Agent) trace.Finding {
	chain, cyclic := findChain(blocked)
	f := trace.Finding{Summary: "deadlock: each waits for the next, and the last for something that nobody is free to do"}
	if cyclic {
		f.Summary = "deadlock: each waits for the next, and the last for the first"
	}
	for _, a := range chain {
		f.Parties = append(f.Parties, blockedParty(a))
	}
	for _, a := range blocked {
		_, isThread := a.Self.(*Thread)
		if isThread && len(f.Notes) < maxNotes && !slices.Contains(chain, a) {
			p := blockedParty(a)
			f.Notes = append(f.Notes, fmt.Sprintf("also blocked: %s (%s)", p.What, p.Site))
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
func waitsFor(a *Agent) (what string, who *Agent) {
	p := a.Obstacle()
	switch {
	case p == nil:
		return "nothing", nil
	case p.Owner == nil && p.Cause() == nil:
		return "something unknown", nil
	case p.Owner == nil:
		what, thread := p.Cause().Blame()
		return what, ifBlocked(thread)
	}
	meeting, isMeeting := p.Owner.Self.(*core.Meeting)
	if !isMeeting {
		return titleOf(p.Owner), p.Owner
	}
	what, item, thread := meeting.Absent()
	if item != nil {
		return what, item.Owner
	}
	return what, ifBlocked(thread)
}

func ifBlocked(thread *Agent) *Agent {
	if thread == nil || thread.Obstacle() == nil {
		return nil
	}
	return thread
}

func titleOf(a *Agent) string {
	t, isThread := a.Self.(*Thread)
	switch {
	case !isThread:
		return "stream " + a.Info.String()
	case t.InCallback():
		return "its callback"
	}
	return "thread " + a.Info.String()
}

func blockedParty(a *Agent) trace.Party {
	what, _ := waitsFor(a)
	use := journal.Use{Origin: a.Call, Role: "blocked", Step: max(a.Now.Steps-1, 0)}
	t, isThread := a.Self.(*Thread)
	verb := "waits for "
	switch {
	case !isThread:
		use.Origin = a.Self.(*core.StreamActor).Origin()
	case t.blockedIn == trace.OpQuery:
		verb = "polls "
	default:
		verb = "waits in " + string(t.blockedIn) + " for "
	}
	p := use.Party()
	if isThread && !t.InCallback() {
		p.What = titleOf(a)
	}
	p.What += " " + verb + what
	return p
}
