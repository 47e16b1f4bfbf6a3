package journal

import (
	"cmp"
	"slices"

	"github.com/streamsim/streamsim/actors/internal/stack"
	"github.com/streamsim/streamsim/actors/trace"
)

// An Origin is the host call behind an access or an item. It is nil in an
// execution without detail.
type Origin struct {
	Op   trace.Op
	Name string
	// Rule is the rule that lets the call return before its work is done, if one would not expect that.
	Rule   string
	Site   *stack.Site
	Issued int // the step of the call
	Thread *Info
	Stream *Info // nil for what a host thread does itself
	Device int
	Event  *Info
	// Callback is set for a call that a callback makes. It is the origin of the callback itself.
	Callback *Origin
	// Launch is set for the launch of a graph and for its nodes. It is the origin of the graph's first item.
	Launch *Origin

	item int32
}

// A Use is an access, or another operation, as a finding names it.
type Use struct {
	*Origin
	Role   string
	Step   int
	Inside *stack.Site // the line within a kernel
	// View is set for a write that no call announced. It is the line that handed out the bytes.
	View *stack.Site
}

// Party returns the use as a party to a finding.
func (u *Use) Party() trace.Party {
	issuer := cmp.Or(u.Callback, u.Origin)
	p := trace.Party{
		Role: u.Role, Site: u.Site.Position(), Inside: u.Inside.Position(), Step: u.Step,
		Stack: u.Site.Stack(), InsideStack: u.Inside.Stack(), Range: u.Site.Range(),
		Op: issuer.Op, Issued: issuer.Issued, Thread: issuer.Thread.TraceID(),
		Stream: issuer.Stream.TraceID(), On: issuer.Stream.String(), Device: issuer.Device,
		By: issuer.Thread.String(), Name: issuer.Name, Event: issuer.Event.String(),
	}
	if l := issuer.Launch; l != nil {
		p.Launch = trace.Launch{Site: l.Site.Position(), Stack: l.Site.Stack(), Stream: l.Stream.TraceID(), On: l.Stream.String(), Device: l.Device}
	}
	return p
}

// InIssueOrder returns the parties of two uses, in the order that the program issued them.
func InIssueOrder(a, b *Use) []trace.Party {
	parties := []trace.Party{a.Party(), b.Party()}
	slices.SortStableFunc(parties, func(x, y trace.Party) int { return cmp.Compare(x.Issued, y.Issued) })
	if parties[0].Issued == parties[1].Issued && (parties[0].Op == trace.OpKeptWrite || parties[0].Op == trace.OpPlain) {
		slices.Reverse(parties) // it came after the call that it shares a step with
	}
	return parties
}
